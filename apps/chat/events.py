"""A turn's events. Redis carries each at once, and Postgres keeps them all.

Events are numbered from 1 in both, so a reader can fill any gap in Redis from Postgres.
"""

import logging
from collections.abc import Iterable
from threading import Lock
from typing import Any, NamedTuple

import orjson
import redis
from django.db import transaction
from django.db.models import Max, Q

from apps.chat.models import ACTIVE, Checkpoint, Turn
from apps.core.redis_client import redis_client

logger = logging.getLogger(__name__)

END = "end"
# Tells a program that a cap or an allowance is why the turn, or a branch of it, fails.
OVER_LIMIT = "over_limit"
# Begins the kind of each event that is from a branch, such as a council's member.
BRANCH = "branch_"
_KEEP_WHILE_RUNNING = 3600
_KEEP_AFTER_END = 60


class Event(NamedTuple):
    number: int
    kind: str
    data: dict[str, Any]

    def encode(self) -> bytes:
        """As a server-sent event."""
        head = f"id: {self.number}\nevent: {self.kind}\ndata: ".encode()
        return head + orjson.dumps(self.data) + b"\n\n"


def stream_key(turn: Turn) -> str:
    # The time tells this turn from one of the same id in a database that was since replaced.
    return f"turn:{turn.tenant_id}:{turn.id}:{turn.created_at.timestamp()}"


def decode_entries(entries: Any, *, after: int) -> list[Event]:
    """The events among a Redis stream's entries that follow that number with no gap."""
    events: list[Event] = []
    for _entry_id, fields in entries:
        event = Event(*orjson.loads(fields[b"event"]))
        if event.number != after + len(events) + 1:
            break
        events.append(event)
    return events


def unpack(checkpoints: Iterable[Checkpoint]) -> list[Event]:
    return [Event(*event) for checkpoint in checkpoints for event in checkpoint.events]


def saved_events(turn_id: int, *, after: int = 0) -> list[Event]:
    """The end is always among them: a client may have seen events that were never saved."""
    may_matter = Q(last_number__gt=after) | ~Q(turn__status__in=ACTIVE)
    checkpoints = Checkpoint.objects.filter(may_matter, turn_id=turn_id).order_by("last_number")
    return [event for event in unpack(checkpoints) if event.number > after or event.kind == END]


def unsaved_events(turn: Turn, *, after: int) -> list[Event]:
    try:
        return decode_entries(
            redis_client().xrange(stream_key(turn), min=f"0-{after + 1}"), after=after
        )
    except redis.RedisError:
        return []


def events_so_far(turn: Turn) -> list[Event]:
    """Makes no query if the turn's checkpoints were prefetched."""
    events = unpack(sorted(turn.checkpoints.all(), key=lambda saved: saved.last_number))
    return events + unsaved_events(turn, after=len(events)) if turn.is_active else events


def successful_calls(events: Iterable[Event]) -> list[dict[str, Any]]:
    """The `tool_call` of each result that was no error, whichever of the turn's agents made it."""
    asked, found = {}, []
    for _number, kind, data in events:
        key = data.get("branch"), data.get("id")
        if kind.removeprefix(BRANCH) == "tool_call":
            asked[key] = data
        elif kind.removeprefix(BRANCH) == "tool_result" and data["ok"]:
            found.append(asked[key])
    return found


def answer_in(events: Iterable[Event]) -> str:
    return "".join(event.data["delta"] for event in events if event.kind == "text")


class EventLog:
    """Writes one turn's events. Only whoever holds the turn may have one."""

    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.events: list[Event] = []
        self._may_have_saved = False
        self._is_live = True
        self._adding = Lock()

    @classmethod
    def take_over(cls, turn: Turn) -> "EventLog":
        """Goes on from another's log, with what clients got from Redis after its last save."""
        log = cls(turn)
        log.events = saved_events(turn.id)
        log._may_have_saved = True
        log.events += unsaved_events(turn, after=len(log.events))
        return log

    def add(self, kind: str, /, **data: Any) -> None:
        """From any thread."""
        with self._adding:
            self._publish(self._append(kind, data), _KEEP_WHILE_RUNNING)

    def save(self) -> None:
        """Hold the turn's lock. Only Postgres knows whether the last save was committed."""
        saved = 0
        if self._may_have_saved:
            saved = self.turn.checkpoints.aggregate(last=Max("last_number", default=0))["last"]
        if unsaved := self.events[saved:]:
            self._may_have_saved = True
            Checkpoint.objects.create(
                tenant_id=self.turn.tenant_id,
                turn=self.turn,
                last_number=unsaved[-1].number,
                events=unsaved,
            )

    def end(self, **data: Any) -> None:
        """Clients hear of it after the commit, so that they then read the finished turn."""
        event = self._append(END, data)
        self.save()
        self._is_live = True
        transaction.on_commit(lambda: self._publish(event, _KEEP_AFTER_END))

    def _append(self, kind: str, data: dict[str, Any]) -> Event:
        self.events.append(Event(len(self.events) + 1, kind, data))
        return self.events[-1]

    def _publish(self, event: Event, keep: int) -> None:
        if not self._is_live:
            return
        key, fields = stream_key(self.turn), {"event": orjson.dumps(tuple(event))}
        try:
            with redis_client().pipeline(transaction=False) as pipeline:
                pipeline.xadd(key, fields, id=f"0-{event.number}")  # type: ignore[arg-type]
                pipeline.expire(key, keep)
                pipeline.execute()
        except redis.RedisError as error:
            # Waiting for Redis at each token would slow the turn. Readers fall back on Postgres.
            self._is_live = False
            logger.warning("Turn %d goes on without Redis: %s", self.turn.id, error)
