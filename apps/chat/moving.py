"""Conversations in an archive of an account's data: what was said, as plain text."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from rest_framework import serializers

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.chat import access
from apps.chat.events import END
from apps.chat.models import ACTIVE, Checkpoint, Conversation, Status, Turn
from apps.core.account_data import Arrival, write_record
from apps.core.errors import Conflict
from apps.core.models import create_large_rows
from apps.core.reports import Outcome, Result
from apps.core.rest import Shape
from apps.formats.limits import MAX_MESSAGE_BYTES
from apps.formats.skill import SupportingFile
from apps.profiles import moving as profiles

_MAX_TURNS = 20_000
_ENDED = [status for status in Status.values if status not in ACTIVE]


def _text(**options: Any) -> serializers.CharField:
    return serializers.CharField(allow_blank=True, trim_whitespace=False, **options)


class TurnRecord(Shape):
    message = _text(max_length=MAX_MESSAGE_BYTES)
    answer = _text()
    status = serializers.ChoiceField(_ENDED)
    error = _text()
    created_at = serializers.DateTimeField()


class ConversationRecord(Shape):
    title = _text(max_length=100)
    updated_at = serializers.DateTimeField()
    profile = profiles.Reference()
    turns = serializers.ListField(child=TurnRecord(), max_length=_MAX_TURNS)


def dump_conversations(actor: Actor) -> Iterator[SupportingFile]:
    conversations = access.own_conversations(actor).select_related("profile").order_by("id")
    for number, conversation in enumerate(conversations, start=1):
        turns = list(conversation.turns.order_by("id").values(*TurnRecord().fields))
        # One that is under way would stay without its answer, as a later import only adds turns.
        if turns and turns[-1]["status"] in ACTIVE:
            turns.pop()
            if not turns:
                continue
        record = {
            "title": conversation.title,
            "updated_at": conversation.updated_at,
            "profile": profiles.refer_to(actor, conversation.profile),
            "turns": turns,
        }
        yield write_record(f"{number}.json", record)


class Importer:
    """Knows a conversation by its first message and the microsecond at which that was sent."""

    def __init__(self, arrival: Arrival) -> None:
        self.arrival = arrival
        turns = access.own_turns(arrival.actor).order_by("conversation", "id")
        firsts = turns.distinct("conversation").values_list("created_at", "message", "conversation")
        self.known: dict[tuple[datetime, int], int] = {
            (sent_at, hash(message)): conversation for sent_at, message, conversation in firsts
        }
        empty = access.own_conversations(arrival.actor).filter(turns=None)
        for updated_at, conversation in empty.values_list("updated_at", "id"):
            self.known[updated_at, 0] = conversation

    def add(self, record: dict[str, Any]) -> Result:
        turns = record["turns"]
        key = (
            (turns[0]["created_at"], hash(turns[0]["message"]))
            if turns
            else (record["updated_at"], 0)
        )
        if key in self.known:
            return self._continue(self.known[key], record)
        profile_id = profiles.resolve(self.arrival, record["profile"])
        if not self.arrival.dry_run:
            actor = self.arrival.actor
            conversation = Conversation(
                tenant_id=actor.tenant_id,
                account_id=actor.account_id,
                profile_id=profile_id,
                title=record["title"],
            )
            self._save(conversation, record["updated_at"], turns)
            self.known[key] = conversation.id
        return Result(Outcome.CREATED)

    @transaction.atomic
    def _continue(self, conversation_id: int, record: dict[str, Any]) -> Result:
        """A later export adds what was said since."""
        own = access.own_conversations(self.arrival.actor)
        conversation = own.select_for_update().get(id=conversation_id)
        here = list(conversation.turns.order_by("id").values_list("created_at", flat=True))
        there = [turn["created_at"] for turn in record["turns"]]
        if here[: len(there)] == there:
            return Result(Outcome.UNCHANGED)
        if there[: len(here)] != here:
            raise Conflict(_("It went on both here and there. Delete it here to take that one."))
        if not self.arrival.dry_run:
            self._save(conversation, record["updated_at"], record["turns"][len(here) :])
        return Result(Outcome.UPDATED)

    @transaction.atomic
    def _save(
        self, conversation: Conversation, updated_at: datetime, records: list[dict[str, Any]]
    ) -> None:
        conversation.updated_at = updated_at
        conversation.save()
        turns = add_past_turns(conversation, records)
        audit.record(self.arrival.actor, "conversation.imported", conversation, turns=len(turns))


def add_past_turns(conversation: Conversation, records: list[dict[str, Any]]) -> list[Turn]:
    """Turns that ended elsewhere, each given by its fields."""
    turns = [
        Turn(tenant_id=conversation.tenant_id, conversation=conversation, **record)
        for record in records
    ]
    create_large_rows(Turn, turns, _text_size)
    create_large_rows(Checkpoint, map(_as_events, turns), lambda saved: len(saved.turn.answer))
    return turns


def _text_size(turn: Turn) -> int:
    return len(turn.message) + len(turn.answer) + len(turn.transcript)


def _as_events(turn: Turn) -> Checkpoint:
    """Pages and clients show a turn from its events."""
    events = [
        (1, "text", {"delta": turn.answer}),
        (2, END, {"status": turn.status, "error": turn.error}),
    ]
    return Checkpoint(tenant_id=turn.tenant_id, turn=turn, last_number=len(events), events=events)
