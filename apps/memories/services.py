from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from apps.accounts import audit
from apps.accounts.access import get_visible
from apps.accounts.actors import Actor, Trust
from apps.accounts.models import Account
from apps.core.errors import Conflict
from apps.formats.secrets import find_secrets
from apps.formats.text import make_storable
from apps.memories import access
from apps.memories.models import MAX_MEMORIES, Memory
from apps.profiles.access import get_usable_profile


@transaction.atomic
def create_memory(actor: Actor, *, profile_id: int, text: str) -> Memory:
    """A fact that the profile already keeps is not kept twice."""
    actor.require_trust(Trust.AGENT)
    profile = get_usable_profile(actor, profile_id)
    memory = Memory(tenant_id=actor.tenant_id, account_id=actor.account_id, profile=profile)
    _write(memory, text)
    # Locked, so that two requests cannot both take the last place.
    Account.objects.select_for_update(no_key=True).get(id=actor.account_id)
    kept = access.own_memories(actor).filter(profile=profile)
    if same := kept.filter(text=memory.text).first():
        return same
    require_room(kept.count())
    memory.save()
    audit.record(actor, "memory.created", memory)
    return memory


@transaction.atomic
def update_memory(actor: Actor, memory_id: int, *, text: str) -> Memory:
    memory = _lock(actor, memory_id)
    _write(memory, text)
    memory.save(update_fields=["text"])
    audit.record(actor, "memory.updated", memory)
    return memory


@transaction.atomic
def delete_memory(actor: Actor, memory_id: int) -> None:
    memory = _lock(actor, memory_id)
    audit.record(actor, "memory.deleted", memory)
    memory.delete()


def require_room(count: int) -> None:
    if count >= MAX_MEMORIES:
        raise Conflict(_("A profile keeps at most %d memories. Delete one first.") % MAX_MEMORIES)


def as_one_line(text: str) -> str:
    return " ".join(make_storable(text).split())


def _write(memory: Memory, text: str) -> None:
    memory.text = as_one_line(text)
    memory.clean_fields(exclude=["tenant", "account", "profile"])
    if any(find_secrets(memory.text)):
        message = _("This seems to hold a key or password, which every message would send along.")
        raise ValidationError({"text": message})


def _lock(actor: Actor, memory_id: int) -> Memory:
    actor.require_trust(Trust.AGENT)
    return get_visible(access.own_memories(actor).select_for_update(), id=memory_id)
