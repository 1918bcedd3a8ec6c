"""What goes to an account's local agents, and what is held back.

A local agent has a real shell. So it gets commands only if the recipient wrote them, or someone
has accepted them.
"""

from typing import Any

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, TextChoices, Value, When

from apps.accounts.access import visible_accounts
from apps.accounts.actors import Actor, once_per_actor
from apps.accounts.models import Interface
from apps.agents import models as agents
from apps.agents.access import permitted_types
from apps.skills import models as skills
from apps.skills.access import catalog, is_switched_on
from apps.sync.models import Acceptance, LastSync, SyncedSkill

_AGENT_COMMAND_KEYS = ("hooks", "mcpServers", "permissionMode")
# Through the others, it is a model that writes in the person's name.
_BY_HAND = (Interface.EDITOR, Interface.ADMIN, Interface.REST)


class Hold(TextChoices):
    UNOPENED = "unopened"
    COMMANDS = "commands"


def skills_to_sync(actor: Actor) -> QuerySet[Any]:
    """The catalog. Each row has `held`, a `Hold` or "", and `is_offered` for this account."""
    # Flipping a switch or restoring a revision makes nobody the author of another's text.
    same_text = skills.Revision.objects.filter(
        skill=OuterRef("pk"), body=OuterRef("body"), front_matter=OuterRef("front_matter")
    )
    by_others = same_text.exclude(
        author=actor.email, interface__in=_BY_HAND, suggested_by="", is_taken_over=False
    )
    is_foreign = Q(plugin__isnull=False) | Q(imported_digest=F("digest")) | Exists(by_others)
    held = Case(
        When(unopened=True, then=Value(Hold.UNOPENED)),
        When(Q(findings__contains=[{"code": "command"}]) & is_foreign, then=Value(Hold.COMMANDS)),
        default=Value(""),
    )
    return catalog(actor).annotate(held=held, is_offered=is_switched_on(actor.account_id))


def types_to_sync(actor: Actor) -> list[tuple[agents.AgentType, str]]:
    """The agent types whose prompts the actor may read, each with a `Hold` or ""."""
    same_keys = agents.Revision.objects.filter(
        agent_type=OuterRef("pk"), metadata=OuterRef("metadata")
    )
    by_others = same_keys.exclude(author=actor.email, interface__in=_BY_HAND)
    types: Any = permitted_types(actor, "use").exclude(kind=agents.Kind.BUILTIN)
    types = types.filter(may_read_prompt=True).select_related("acceptance")
    is_foreign = Q(plugin__isnull=False) | ~Q(imported_digest="") | Exists(by_others)
    return [
        (one, Hold.COMMANDS if one.is_foreign and unaccepted_commands(one) else "")
        for one in types.annotate(is_foreign=is_foreign)
    ]


def unaccepted_commands(agent_type: agents.AgentType) -> dict[str, Any]:
    """The keys with which it runs commands in a local agent, unless just these are accepted."""
    metadata = agent_type.metadata
    commands = {key: metadata[key] for key in _AGENT_COMMAND_KEYS if metadata.get(key)}
    try:
        return {} if agent_type.acceptance.commands == commands else commands
    except Acceptance.DoesNotExist:
        return commands


def visible_syncs(actor: Actor) -> QuerySet[LastSync]:
    syncs = LastSync.objects.filter(account__in=visible_accounts(actor))
    return syncs.select_related("account__user").order_by("-synced_at", "id")


@once_per_actor
def synced_skill_ids(actor: Actor) -> set[int]:
    """The whole tenant's. It authorizes nothing."""
    return set(SyncedSkill.objects.filter(tenant=actor.tenant_id).values_list("skill", flat=True))
