"""A turn's events as OpenAI's completion, whole or in chunks."""

from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from apps.chat.events import BRANCH, END, OVER_LIMIT, Event
from apps.chat.models import Status
from apps.completions.errors import Failure
from apps.completions.shaping import Stopper, find_json

Document = dict[str, Any]

# Parts the model's words from what the chat page would show on cards.
RULE = "\n\n---\n\n"
# The turn has retried what was worth it, and another turn would run its tools again.
_NO_RETRY = {"X-Should-Retry": "false"}


@dataclass(frozen=True)
class Job:
    """A started turn, and how its client wants to hear of it."""

    tenant_id: int
    account_id: int
    conversation_id: int
    turn_id: int
    key: str
    created: int
    model: str
    streams: bool
    streams_usage: bool
    ignored: list[str]
    stops: list[str] = field(default_factory=list)
    wants_json: bool = False


class Answer:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.ending: Document = {}
        self._texts: dict[str, list[str]] = {"content": []}
        self.has_used_tools = False
        self._stopper = Stopper(job.stops)
        # While JSON is wanted: the text since the last tool call, which is held until the end.
        self._draft: list[str] = []
        self._cards: list[str] = []
        self._notices: list[str] = []
        self._limit = ""
        self._is_cut_off = False
        # The branch whose text is the answer: none, or a council's chair.
        self._speaker: int | None = None

    def read(self, events: list[Event]) -> list[Document]:
        """The deltas among these events."""
        deltas = []
        for _number, kind, data in events:
            if kind == "text" and self.job.wants_json:
                self._draft.append(data["delta"])
            elif kind == "text":
                deltas += self._add("content", self._stopper.take(data["delta"]))
            elif kind == "thinking":
                deltas += self._add("reasoning_content", data["delta"])
            elif kind in ("tool_call", f"{BRANCH}tool_call"):
                self.has_used_tools = True
                self._draft.clear()
            elif kind == "card":
                self._cards.append(data["text"])
            elif kind == f"{BRANCH}start" and data.get("stage") == "chair":
                self._speaker = data["branch"]
            elif kind in ("notice", f"{BRANCH}notice"):
                self._notices.append(data["text"])
                is_own = data.get("branch") == self._speaker
                self._is_cut_off |= is_own and data.get("topic") == "length"
            elif kind == f"{BRANCH}end" and data["error"]:
                self._notices.append(data["error"])
            elif kind == OVER_LIMIT:
                self._limit = data["text"]
            elif kind == END:
                self.ending = data
        return deltas

    def finish(self, approvals: list[str]) -> list[Document]:
        """The last deltas of a turn that has not failed, given the links to what it proposed."""
        waiting = [_("This waits for your approval: %s") % link for link in approvals]
        self._notices += waiting
        if self.job.wants_json:
            rest = self._json or "".join(self._draft)
        else:
            below = "\n\n".join(dict.fromkeys([*self._cards, *waiting]))
            rest = below and RULE + below
        return self._add("content", self._stopper.take(rest, is_last=True))

    def _add(self, name: str, text: str) -> list[Document]:
        self._texts.setdefault(name, []).append(text)
        return [{name: text}] if text else []

    @property
    def _json(self) -> str | None:
        return find_json("".join(self._draft))

    def find_failure(self) -> Failure | None:
        """Once there are no more events."""
        status = self.ending.get("status", Status.STOPPED)
        if status == Status.DONE:
            if self.job.wants_json and not (self._is_cut_off or self._json):
                text = _("The model's answer is not JSON. Try again, or try another profile.")
                return Failure(502, "invalid_json", text, headers=_NO_RETRY)
            return None
        if status == Status.STOPPED:
            text = _("The answer was stopped in Skillhall, or its conversation deleted.")
            return Failure(409, "stopped", text, headers=_NO_RETRY)
        if self._limit:
            return Failure(429, "insufficient_quota", self._limit, headers=_NO_RETRY)
        text = " ".join(dict.fromkeys([self.ending["error"], *self._notices]))
        return Failure(502, status, text, headers=_NO_RETRY)

    def whole(self, usage: Document) -> Document:
        texts = {name: "".join(pieces) for name, pieces in self._texts.items()}
        message = {"role": "assistant", "refusal": None, **texts}
        choice = _choice(self._finish_reason, message=message)
        return self._head("chat.completion") | {"choices": [choice], "usage": usage} | self._extras

    def chunk(self, delta: Document) -> Document:
        return self._chunk([_choice(None, delta=delta)])

    def last_chunk(self) -> Document:
        return self._chunk([_choice(self._finish_reason, delta={})]) | self._extras

    def usage_chunk(self, usage: Document) -> Document:
        return self._chunk([]) | {"usage": usage}

    def _chunk(self, choices: list[Document]) -> Document:
        usage = {"usage": None} if self.job.streams_usage else {}
        return self._head("chat.completion.chunk") | {"choices": choices} | usage

    def _head(self, kind: str) -> Document:
        job = self.job
        id_ = f"chatcmpl-{job.turn_id}"
        return {"id": id_, "object": kind, "created": job.created, "model": job.model}

    @property
    def _finish_reason(self) -> str:
        return "length" if self._is_cut_off and not self._stopper.has_stopped else "stop"

    @property
    def _extras(self) -> Document:
        job, notices = self.job, list(dict.fromkeys(self._notices))
        extras = {"conversation": job.conversation_id, "ignored": job.ignored, "notices": notices}
        return {"skillhall": extras}


def describe_usage(input_tokens: int, output_tokens: int, cached_tokens: int) -> Document:
    return {
        "prompt_tokens": input_tokens,
        "completion_tokens": output_tokens,
        "total_tokens": input_tokens + output_tokens,
        "prompt_tokens_details": {"cached_tokens": cached_tokens},
    }


def _choice(finish_reason: str | None, **content: Document) -> Document:
    return {"index": 0, **content, "logprobs": None, "finish_reason": finish_reason}
