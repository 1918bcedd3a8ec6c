from dataclasses import asdict, replace

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts import audit
from apps.accounts.access import get_visible
from apps.accounts.actors import Actor, Rehearsal, Trust
from apps.accounts.baking import bake, bake_all
from apps.chat import access, commands, tasks
from apps.chat.endings import end_turn
from apps.chat.events import EventLog
from apps.chat.models import MAX_SCREEN_LENGTH, Conversation, Status, Turn, first_words
from apps.chat.replay import join_messages, split_messages
from apps.core import hooks
from apps.core.errors import Conflict, TooLarge
from apps.core.work import queue_after_commit
from apps.formats.limits import MAX_MESSAGE_BYTES
from apps.profiles.access import get_usable_profile


@transaction.atomic
def create_conversation(actor: Actor, *, profile_id: int) -> Conversation:
    actor.require_trust(Trust.AGENT)
    conversation = Conversation.objects.create(
        tenant_id=actor.tenant_id,
        account_id=actor.account_id,
        profile=get_usable_profile(actor, profile_id),
    )
    audit.record(actor, "conversation.created", conversation)
    return conversation


@transaction.atomic
def rename_conversation(actor: Actor, conversation_id: int, *, title: str) -> Conversation:
    conversation = _lock(actor, conversation_id)
    conversation.title = title
    conversation.clean_fields()
    conversation.save(update_fields=["title"])
    audit.record(actor, "conversation.renamed", conversation)
    return conversation


@transaction.atomic
def delete_conversation(actor: Actor, conversation_id: int) -> None:
    conversation = _lock(actor, conversation_id)
    audit.record(actor, "conversation.deleted", conversation)
    conversation.delete()


@transaction.atomic
def start_turn(actor: Actor, conversation_id: int, *, message: str, screen: str = "") -> Turn:
    conversation = _lock(actor, conversation_id)
    if len(message.encode()) > MAX_MESSAGE_BYTES:
        raise TooLarge({"message": _("A message can have at most 1 MB. Send it in parts.")})
    if not message.strip():
        raise ValidationError({"message": _("Write a message first.")})
    commands.check_message(actor, message)
    try:
        turn = Turn.objects.create(
            tenant_id=actor.tenant_id,
            conversation=conversation,
            token_id=actor.token_id,
            message=message,
            rehearsal=asdict(actor.rehearsal) if actor.rehearsal else None,
            screen=screen if len(screen) <= MAX_SCREEN_LENGTH else "",
        )
    except IntegrityError:
        raise Conflict(_("The last message is still being answered. Wait, or stop it.")) from None
    title = conversation.title = conversation.title or first_words(message)
    bake_all(Conversation).filter(id=conversation.id).update(title=title, updated_at=timezone.now())
    audit.record(actor, "turn.started", turn)
    if not actor.rehearsal:
        hooks.turn_started.run(actor)
    queue_after_commit(tasks.run_turn, actor.tenant_id, turn.id)
    return turn


@transaction.atomic
def start_rehearsal(actor: Actor, rehearsal: Rehearsal, *, profile_id: int, message: str) -> Turn:
    """A turn that changes nothing, in a conversation of its own."""
    actor.require_trust(Trust.FULL)
    conversation = create_conversation(actor, profile_id=profile_id)
    return start_turn(replace(actor, rehearsal=rehearsal), conversation.id, message=message)


@transaction.atomic
def stop_turn(actor: Actor, turn_id: int) -> Turn:
    """A running turn ends within two seconds. One that has ended stays as it is."""
    actor.require_trust(Trust.AGENT)
    turn = get_visible(access.own_turns(actor).select_for_update(of=["self"]), id=turn_id)
    if not turn.is_active:
        return turn
    if turn.status == Status.QUEUED:
        end_turn(EventLog(turn), Status.STOPPED)
    else:
        Turn.objects.filter(id=turn.id).update(stop_requested=True)
    audit.record(actor, "turn.stopped", turn)
    return access.own_turns(actor).get(id=turn.id)


@transaction.atomic
def pick_answer(actor: Actor, turn_id: int, *, branch: int) -> Turn:
    """Makes one of the compared answers the turn's, and the only one that later turns send."""
    conversation = _lock(actor, get_visible(access.own_turns(actor), id=turn_id).conversation_id)
    turn = conversation.turns.latest("id")
    if turn.id != turn_id:
        raise Conflict(_("The conversation has gone on. Only its last answers can be picked from."))
    if str(branch) not in turn.choices:
        raise ValidationError({"branch": _("Pick one of the answers that were compared.")})
    turn.answer, message = turn.choices[str(branch)]
    turn.transcript = join_messages([*split_messages(turn.transcript)[:-1], message])
    turn.picked = branch
    turn.save(update_fields=["answer", "transcript", "picked"])
    audit.record(actor, "turn.picked", turn)
    return turn


def _lock(actor: Actor, conversation_id: int) -> Conversation:
    actor.require_trust(Trust.AGENT)
    return get_visible(
        bake(access.own_conversations, actor).select_for_update(), id=conversation_id
    )
