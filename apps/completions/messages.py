"""A client's list of messages, as turns and instructions."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import orjson
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from apps.core.errors import TooLarge
from apps.formats.limits import MAX_MESSAGE_BYTES
from apps.formats.text import make_storable

MAX_MESSAGES = 4000

_INSTRUCTING = ("system", "developer")
_ROLES = (*_INSTRUCTING, "user", "assistant", "tool", "function")
# Providers refuse a history that begins with a greeting from the assistant.
_OPENING = "…"


class Exchange(NamedTuple):
    message: str
    answer: str


@dataclass(frozen=True)
class Dialogue:
    instructions: str
    earlier: list[Exchange]
    message: str


def read_messages(messages: list[Any], *, instruction: str = "") -> Dialogue:
    """Neighbors of one role become one message, and those with no text are left out.

    `instruction` follows the client's own system messages.
    """
    if len(messages) > MAX_MESSAGES:
        raise TooLarge({"messages": _("Send at most %d messages.") % MAX_MESSAGES})
    said = [
        (role, make_storable(text))
        for index, message in enumerate(messages)
        for role, text in _read_message(message, f"messages[{index}]")
        if text.strip()
    ]
    instructions = "\n\n".join(text for role, text in said if role in _INSTRUCTING)
    runs = groupby((one for one in said if one[0] not in _INSTRUCTING), key=lambda one: one[0])
    spoken = [(role, "\n\n".join(text for _role, text in run)) for role, run in runs]
    if not spoken and instructions:
        spoken, instructions = [("user", instructions)], ""
    if not spoken or spoken[-1][0] != "user":
        raise ValidationError({"messages": _("End with a message of the role “user” with text.")})
    instructions = "\n\n".join(filter(None, [instructions, instruction]))
    texts = [_OPENING] * (spoken[0][0] != "user") + [text for _role, text in spoken]
    if any(len(text.encode()) > MAX_MESSAGE_BYTES for text in [instructions, *texts]):
        raise TooLarge({"messages": _("A message can have at most 1 MB. Send it in parts.")})
    return Dialogue(instructions, list(map(Exchange, texts[::2], texts[1::2])), texts[-1])


def _read_message(message: Any, place: str) -> Iterator[tuple[str, str]]:
    """The client's own tool calls and their results are retold as the person's text."""
    if not isinstance(message, dict) or (role := message.get("role")) not in _ROLES:
        raise ValidationError({f"{place}.role": _("Give one of: %s.") % ", ".join(_ROLES)})
    text = _read_content(message.get("content"), f"{place}.content")
    if role in ("tool", "function"):
        yield "user", f"A tool of mine gave this result:\n{text}"
    else:
        yield role, text
    if calls := message.get("tool_calls") or message.get("function_call"):
        yield "user", f"I ran tools of my own: {orjson.dumps(calls).decode()}"


def _read_content(content: Any, place: str) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list):
        raise ValidationError({place: _("Give text, or a list of text parts.")})
    return "\n\n".join(_read_part(part, f"{place}[{index}]") for index, part in enumerate(content))


def _read_part(part: Any, place: str) -> str:
    match part:
        case {"type": "text", "text": str(text)} | {"type": "refusal", "refusal": str(text)}:
            return text
    raise ValidationError({place: _("Only text can be sent, and no images, audio or files.")})
