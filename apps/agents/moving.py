"""Agent types from files, and as files again."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import Any

import orjson
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from apps.accounts import permissions
from apps.accounts.actors import Actor, reload_actor
from apps.accounts.models import Right, Scope
from apps.accounts.permissions import Holder
from apps.agents import access, builtin, services
from apps.agents.models import AgentType, Definition, Kind
from apps.agents.offers import Offer
from apps.core.account_data import Arrival
from apps.core.errors import Conflict, explain
from apps.core.reports import Item, Outcome, Result
from apps.formats.agent import AgentDocument, write_agent
from apps.formats.agent_sources import FoundAgent
from apps.formats.skill import SupportingFile
from apps.skills.batch import as_copy_of


def write_files(actor: Actor, folder: str = "agents") -> Iterator[SupportingFile]:
    """The custom types whose prompts the actor may read."""
    types = access.permitted_types(actor, "view").filter(kind=Kind.CUSTOM)
    for agent_type in types:
        if agent_type.may_read_prompt:
            document = AgentDocument(**agent_type.values())
            yield SupportingFile(f"{folder}/{agent_type}.md", write_agent(document))


def import_found(arrival: Arrival, agents: Iterable[FoundAgent]) -> Iterator[Item]:
    """One refusal stops no other."""
    offer = Offer(arrival.actor)
    firsts: dict[str, Item] = {}
    for path, name, document, reason in agents:
        if document is None:
            yield Item(path, "agent", name, Outcome.REFUSED, reason)
        elif first := firsts.get(name):
            yield Item(path, "agent", first.name, *as_copy_of(first))
        else:
            firsts[name] = _import_document(arrival, offer, path, document, reason)
            yield firsts[name]


def _import_document(
    arrival: Arrival, offer: Offer, path: str, document: AgentDocument, note: str
) -> Item:
    values = {name: getattr(document, name) for name in Definition.FIELDS}
    if document.name in builtin.NAMES:
        values["name"] = f"{document.name}-custom"
        note += " " + _("It is named “%s” here, as a built-in type has its name.") % values["name"]
    try:
        actor = _require_importer(arrival.actor)
        hint = document.metadata.get("model", "inherit")
        if not document.model and hint != "inherit":
            provider = offer.find_shared_provider(hint)
            values |= {"provider": provider, "model": hint if provider else ""}
        is_personal = arrival.scope == Scope.PERSONAL
        audience = [Holder("account", actor.account_id)] if is_personal else None
        outcome, reason = add_type(actor, arrival, values, audience=audience)
        if is_personal and outcome == Outcome.CREATED:
            reason = f"{_('Only you can use it, until you import it as shared.')} {reason}"
    except (ValidationError, PermissionDenied) as refusal:
        outcome, reason = Outcome.REFUSED, explain(refusal)
    return Item(path, "agent", values["name"], outcome, " ".join(f"{reason} {note}".split()))


def _require_importer(actor: Actor) -> Actor:
    actor = reload_actor(actor)
    if not actor.can(Right.MANAGE_SHARED):
        raise PermissionDenied(
            _("This is an agent type, and only an admin can add those. Skills are not affected.")
        )
    actor.require_to_change(Right.MANAGE_SHARED)
    return actor


@transaction.atomic
def add_type(
    actor: Actor, arrival: Arrival, values: dict[str, Any], *, audience: list[Holder] | None
) -> Result:
    """Creates or replaces the type of that name. No `audience` means everyone."""
    types = access.permitted_types(actor, "change").filter(name=values["name"])
    present = types.select_for_update().first()
    is_changed = not present or _replace(
        actor, arrival, present, values, for_everyone=audience is None
    )
    if not present:
        sharing: Any = {} if audience is None else {"audience": audience}
        services.create_type(actor, **values, **sharing)
    saved = types.get()
    types.update(imported_digest=_digest(saved.values()))
    transaction.set_rollback(arrival.dry_run)
    if not is_changed:
        return Result(Outcome.UNCHANGED)
    unknown = ", ".join(saved.unknown_tools())
    reason = unknown and _("No tool here is named %s.") % unknown
    return Result(Outcome.UPDATED if present else Outcome.CREATED, reason)


def _replace(
    actor: Actor,
    arrival: Arrival,
    present: AgentType,
    values: dict[str, Any],
    *,
    for_everyone: bool,
) -> bool:
    """Whether there was anything to change. A model or a visibility that was chosen here stays."""
    changes = {name: value for name, value in values.items() if name != "prompt_visible"}
    if present.model or not changes.get("model"):
        changes |= {"provider": present.provider, "model": present.model}
    is_own = list(permissions.get_holders(present, "use")) == [Holder("account", actor.account_id)]
    digest = _digest(present.values())
    if digest == _digest(present.values() | changes):
        if not (is_own and for_everyone):
            return False
    elif arrival.scope == Scope.PERSONAL and not is_own:
        raise Conflict(_("Others use the type of this name. Import it as shared to replace it."))
    elif present.imported_digest not in ("", digest) and not arrival.force:
        raise Conflict(_("It was edited here after its import. Force the import to replace it."))
    if is_own and for_everyone:
        changes["audience"] = [permissions.everyone_as_holder(actor.tenant_id)]
    services.update_type(actor, present.id, version=present.version, **changes)
    return True


def _digest(values: dict[str, Any]) -> str:
    content = values | {"provider": "", "model": ""}
    return sha256(orjson.dumps(content, option=orjson.OPT_SORT_KEYS)).hexdigest()
