from collections.abc import Collection
from typing import Any, TypedDict, Unpack

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts import audit, permissions
from apps.accounts.access import get_visible
from apps.accounts.actors import Actor, Trust
from apps.accounts.models import Right
from apps.accounts.permissions import Holder
from apps.accounts.services.sharing import SHARING, share
from apps.agents import access
from apps.agents.models import AgentType, Kind, NamesModel, Revision, ToolMode
from apps.core.errors import NameTaken, StaleVersion, format_errors_on
from apps.formats.front_matter import check_front_matter
from apps.formats.names import check_name
from apps.formats.skill import clean_body, clean_description
from apps.formats.tool_limits import split_names

FOR_ADMINS = ("prompt_visible", *SHARING)


class Changes(TypedDict, total=False):
    """What is left out stays as it is."""

    name: str
    description: str
    prompt: str
    tool_mode: str
    tools: list[str]
    disallowed_tools: list[str]
    provider: str
    model: str
    metadata: dict[str, Any]
    prompt_visible: bool
    audience: Collection[Holder]
    editors: Collection[Holder]


@transaction.atomic
def create_type(actor: Actor, **changes: Unpack[Changes]) -> AgentType:
    """It is for everyone, unless an audience is given."""
    actor.require_to_change(Right.MANAGE_SHARED)
    agent_type = AgentType(tenant_id=actor.tenant_id, version=0)
    _write(actor, "agenttype.created", agent_type, changes)
    if "audience" not in changes:
        permissions.grant_new(actor, [agent_type], is_shared=True)
    return agent_type


@transaction.atomic
def update_type(actor: Actor, type_id: int, *, version: int, **changes: Unpack[Changes]) -> None:
    """The model of a built-in type changes for the actor alone."""
    actor.require_trust(Trust.FULL)
    builtin = access.permitted_types(actor, "use").filter(id=type_id, kind=Kind.BUILTIN).first()
    if builtin and changes.keys() <= {"provider", "model"}:
        _choose_model(actor, builtin, version, changes)
        return
    agent_type = access.get_for(actor, "change", type_id)
    if changes.keys() & set(FOR_ADMINS):
        actor.require(Right.MANAGE_SHARED)
    _check_version(agent_type, version)
    _write(actor, "agenttype.updated", agent_type, changes)


@transaction.atomic
def restore_revision(actor: Actor, type_id: int, *, revision: int, version: int) -> None:
    actor.require_trust(Trust.FULL)
    agent_type = access.get_for(actor, "change", type_id)
    _check_version(agent_type, version)
    earlier: Any = get_visible(agent_type.revisions.all(), version=revision).values()
    _write(actor, "agenttype.restored", agent_type, earlier, revision=revision)


@transaction.atomic
def delete_type(actor: Actor, type_id: int, *, version: int) -> None:
    actor.require_trust(Trust.FULL)
    agent_type = access.get_for(actor, "delete", type_id)
    _check_version(agent_type, version)
    audit.record(actor, "agenttype.deleted", agent_type)
    agent_type.delete()


def _choose_model(actor: Actor, agent_type: AgentType, version: int, changes: Changes) -> None:
    choices = access.own_choices(actor).select_for_update()
    choice, _is_new = choices.get_or_create(
        tenant_id=actor.tenant_id, account_id=actor.account_id, agent_type=agent_type
    )
    _check_version(choice, version)
    _apply(choice, changes)
    choice.clean_fields(exclude=["tenant", "account", "agent_type"])
    choice.version += 1
    choice.save()
    audit.record(
        actor, "agenttype.model_chosen", agent_type, provider=choice.provider, model=choice.model
    )


def _check_version(row: NamesModel, version: int) -> None:
    if row.version != version:
        raise StaleVersion(_("This was changed elsewhere after you opened it."))


def _write(
    actor: Actor, event: str, agent_type: AgentType, changes: Changes, **details: Any
) -> None:
    before = agent_type.values()
    if "tool_mode" in changes and changes["tool_mode"] != ToolMode.LIST:
        agent_type.tools = []
    _apply(agent_type, changes)
    clean_type(agent_type)
    agent_type.version += 1
    agent_type.updated_at = timezone.now()
    try:
        agent_type.save()
    except IntegrityError as error:
        raise NameTaken(_("Another agent type has this name. Choose another.")) from error
    values = agent_type.values()
    Revision.objects.create(
        tenant_id=actor.tenant_id,
        agent_type=agent_type,
        version=agent_type.version,
        author=actor.label,
        interface=actor.interface,
        **values,
    )
    audit.record(
        actor,
        event,
        agent_type,
        version=agent_type.version,
        changed=[name for name in values if values[name] != before[name]],
        prompt_visible=agent_type.prompt_visible,
        **details,
    )
    share(actor, agent_type, audience=changes.get("audience"), editors=changes.get("editors"))


def _apply(row: NamesModel, changes: Changes) -> None:
    for field, value in changes.items():
        if field not in SHARING:
            setattr(row, field, value)
    row.model = clean_description(row.model)
    if row.model and not row.provider:
        raise ValidationError({"provider": _("Choose the model's provider.")})
    if row.provider and not row.model:
        # Emptying only the model is how a script says that it should be the conversation's.
        if changes.get("provider"):
            raise ValidationError({"model": _("Name a model, or choose no provider.")})
        row.provider = ""


def clean_type(agent_type: AgentType) -> None:
    agent_type.description = clean_description(agent_type.description)
    agent_type.prompt = clean_body(agent_type.prompt).rstrip()
    if agent_type.tools and agent_type.tool_mode != ToolMode.LIST:
        raise ValidationError({"tools": _("Choose the mode List, or name no tools.")})
    agent_type.tools = split_names("\n".join(agent_type.tools))
    agent_type.disallowed_tools = split_names("\n".join(agent_type.disallowed_tools))
    with format_errors_on("name"):
        check_name(agent_type.name)
    with format_errors_on("metadata"):
        check_front_matter(agent_type.metadata)
    agent_type.clean_fields(exclude=["tenant"])
