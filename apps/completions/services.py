"""Finds the conversation that a client's history stands for, and starts a turn in it."""

from hashlib import sha256
from typing import Any

import orjson
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.accounts.actors import Actor, Trust
from apps.chat import access, commands
from apps.chat import services as chat
from apps.chat.models import ACTIVE, Conversation, Status, Turn, first_words
from apps.chat.moving import add_past_turns
from apps.completions.answers import RULE
from apps.completions.messages import Dialogue, Exchange
from apps.completions.models import Completion

# Scripts send one opening again and again. A history's own turns are among the newest.
_MAX_CANDIDATES = 50
_COPIED = ("message", "answer", "status", "error", "transcript", "states")
# Any other turn ended before its first word, and later turns hear nothing of it.
_COUNTS = Q(status__in=ACTIVE) | ~Q(answer="") | ~Q(transcript="")


@transaction.atomic
def start_completion(actor: Actor, *, profile_id: int, dialogue: Dialogue) -> Turn:
    actor.require_trust(Trust.AGENT)
    *earlier_digests, digest = _digests(actor, profile_id, dialogue)
    known, last = _find_last_known(actor, dialogue.earlier, earlier_digests)
    if last and known == len(dialogue.earlier) and _lock_if_last(actor, last):
        conversation_id = last.conversation_id
    else:
        conversation = chat.create_conversation(actor, profile_id=profile_id)
        _fill(conversation, last, dialogue.earlier[known:])
        conversation_id = conversation.id
    turn = chat.start_turn(actor, conversation_id, message=_as_message(actor, dialogue.message))
    Completion.objects.create(
        tenant_id=actor.tenant_id, turn=turn, digest=digest, instructions=dialogue.instructions
    )
    return turn


def _digests(actor: Actor, profile_id: int, dialogue: Dialogue) -> list[str]:
    """One for each of the person's messages. Clients trim what they store, and so does this."""
    running, digests = sha256(f"{actor.account_id} {profile_id}".encode()), []
    for message, answer in [*dialogue.earlier, (dialogue.message, "")]:
        running.update(orjson.dumps(message.strip()))
        digests.append(running.hexdigest())
        running.update(orjson.dumps(answer.strip()))
    return digests


def _find_last_known(
    actor: Actor, earlier: list[Exchange], digests: list[str]
) -> tuple[int, Turn | None]:
    """How many of the first exchanges took place here, and the turn of the last of those."""
    if not earlier:
        return 0, None
    counts = {digest: count for count, digest in enumerate(digests, start=1)}
    turns = access.own_turns(actor).filter(completion__digest__in=digests)
    candidates: Any = (
        turns.exclude(status__in=ACTIVE)
        .select_related("completion")
        .only("conversation", "status", "answer", "completion__digest")
        .annotate(is_last=~Exists(_turns_after(OuterRef("conversation"), OuterRef("id"))))
    )
    matches = [
        (count, turn)
        for turn in candidates[:_MAX_CANDIDATES]
        if _gave(turn, earlier[(count := counts[turn.completion.digest]) - 1].answer)
    ]
    return max(matches, key=lambda match: (match[0], match[1].is_last), default=(0, None))


def _gave(turn: Turn, answer: str) -> bool:
    stored, shown = turn.answer.strip(), answer.strip()
    if turn.status == Status.STOPPED:  # It went on for a moment after its client had left.
        return stored.startswith(shown)
    # JSON was shown without its fence, and without what the model said before a tool call.
    if shown.startswith(("{", "[")) and stored.removesuffix("```").rstrip().endswith(shown):
        return True
    return stored == shown or answer.lstrip().startswith(turn.answer.lstrip() + RULE)


def _turns_after(conversation: Any, turn_id: Any) -> QuerySet[Turn]:
    return Turn.objects.filter(_COUNTS, conversation=conversation, id__gt=turn_id)


def _lock_if_last(actor: Actor, turn: Turn) -> bool:
    """Of two requests with one history, only the first goes on in its conversation."""
    conversation = access.own_conversations(actor).filter(id=turn.conversation_id)
    is_there = conversation.select_for_update().exists()
    return is_there and not _turns_after(turn.conversation_id, turn.id).exists()


def _fill(conversation: Conversation, last: Turn | None, unknown: list[Exchange]) -> None:
    """Known turns are copied with their tool calls, so loaded skills and caches carry over."""
    records: list[Any] = []
    if last:
        turns = Turn.objects.filter(_COUNTS, conversation=last.conversation_id, id__lte=last.id)
        records += turns.order_by("id").values(*_COPIED)
    records += [exchange._asdict() | {"status": Status.DONE} for exchange in unknown]
    if records:
        add_past_turns(conversation, [record | {"is_copy": True} for record in records])
        conversation.title = first_words(records[0]["message"])
        conversation.save(update_fields=["title"])


def _as_message(actor: Actor, text: str) -> str:
    """A slash and a word that load no skill are ordinary text, which a leading space says."""
    try:
        commands.check_message(actor, text)
    except (ValidationError, PermissionDenied):
        return f" {text}"
    return text
