"""What a turn sent to the model, kept so that it can be sent again byte for byte."""

from dataclasses import dataclass
from typing import Any

import orjson

from apps.accounts.baking import bake_all
from apps.chat.models import Turn
from apps.profiles.llm.types import Request, ToolSpec


@dataclass(frozen=True)
class Setup:
    """All of a turn's requests but their messages."""

    connection_id: int
    base_url: str
    model: str
    system: str
    tools: list[ToolSpec]
    settings: dict[str, Any]
    # How many of the conversation's first messages the last request was sent without.
    left_out: int = 0
    context_size: int | None = None
    # A council's chair's own messages, which the turn's transcript keeps only the gist of.
    chair_messages: list[str] | None = None

    def dump(self) -> str:
        return orjson.dumps(self).decode()

    @classmethod
    def load(cls, text: str) -> "Setup":
        values = orjson.loads(text)
        return cls(**values | {"tools": [ToolSpec(**tool) for tool in values["tools"]]})

    def request(self, messages: list[str]) -> Request:
        return Request(self.system, messages, self.tools, self.settings)


def join_messages(messages: list[str]) -> str:
    """A transcript has one message a line, as JSON text has no line breaks."""
    return "\n".join(messages)


def split_messages(transcript: str) -> list[str]:
    return transcript.split("\n") if transcript else []


def read_history(conversation_id: int, *, before: int) -> tuple[list[str], int | None]:
    """The messages of the turns with lower ids, and the id of the last that has a transcript."""
    turns = bake_all(Turn).filter(conversation_id=conversation_id, id__lt=before).order_by("id")
    messages: list[str] = []
    last_id = None
    for turn_id, transcript, message, answer in turns.values_list(
        "id", "transcript", "message", "answer"
    ):
        if transcript:
            messages += split_messages(transcript)
            last_id = turn_id
        elif answer.strip():
            messages += _retell(message, answer)
    return messages, last_id


def read_exchange(turn: Turn, setup: Setup) -> list[str]:
    """The messages of a finished turn's last request, and the answer to it."""
    earlier, _last_id = read_history(turn.conversation_id, before=turn.id)
    return earlier[setup.left_out :] + (setup.chair_messages or split_messages(turn.transcript))


def _retell(message: str, answer: str) -> list[str]:
    """An imported turn has only its text, as a transcript could name URLs that would be fetched."""
    from apps.profiles.llm import history  # Slow to load, and only workers come here.

    return [history.user_message(message), history.assistant_message(answer)]
