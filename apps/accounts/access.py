"""Which of this app's rows an actor may see."""

from datetime import date, datetime, time
from typing import Any, NamedTuple, TypeVar

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Model, Q, QuerySet
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.actors import Actor, Trust, once_per_actor
from apps.accounts.baking import Baked
from apps.accounts.models import (
    Account,
    AuditEntry,
    Capability,
    Message,
    Right,
    Role,
    Team,
    Tenant,
    TenantSettings,
    Token,
)
from apps.core.prepared import fetch_prepared

M = TypeVar("M", bound=Model)
Row = TypeVar("Row")


def get_visible(rows: QuerySet[M, Row] | Baked[Row], **lookup: Any) -> Row:
    """One row. What the actor may not see is answered exactly as what does not exist."""
    try:
        return rows.get(**lookup)
    except ObjectDoesNotExist:
        kind = rows.model._meta.verbose_name
        raise Http404(_("There is no such %s, or you may not see it.") % kind) from None


def tenants_of(user_id: int, right: Right = Right.TAKE_PART) -> QuerySet[Tenant]:
    tenants = Tenant.objects.filter(
        group_permissions__group__user=user_id, group_permissions__permission__codename=right
    )
    return tenants.exclude(withheld_from=user_id).order_by("name", "id")


def visible_accounts(actor: Actor) -> QuerySet[Account]:
    accounts = Account.objects.filter(tenant_id=actor.tenant_id).select_related("user")
    if not actor.can(Right.MANAGE_ACCOUNTS):
        accounts = accounts.filter(id=actor.account_id)
    return accounts.order_by("user__email")


def is_last_owner(account: Account) -> bool:
    owners = Account.objects.filter(tenant_id=account.tenant_id, role=Role.OWNER, suspended=False)
    return list(owners.filter(user__is_active=True).values_list("id", flat=True)[:2]) == [
        account.id
    ]


def visible_teams(actor: Actor) -> QuerySet[Team]:
    actor.require(Right.MANAGE_ACCOUNTS)
    return Team.objects.filter(tenant_id=actor.tenant_id).order_by("-is_everyone", "name")


def members_of(team: Team) -> QuerySet[Account]:
    return Account.objects.filter(tenant_id=team.tenant_id, user__groups=team.group_id)


def visible_tokens(actor: Actor) -> QuerySet[Token]:
    """Those that people made, and not those of their connected clients."""
    return visible_credentials(actor).filter(audience="")


def visible_credentials(actor: Actor) -> QuerySet[Token]:
    """One's own. An admin sees everyone's, to be able to revoke one that leaked."""
    tokens = Token.objects.filter(tenant_id=actor.tenant_id).select_related("account__user")
    if actor.trust == Trust.AGENT:
        return tokens.none()
    if not actor.can(Right.MANAGE_ACCOUNTS):
        tokens = tokens.filter(account_id=actor.account_id)
    return tokens.order_by("-id")


def visible_audit_entries(
    actor: Actor,
    *,
    q: str = "",
    interface: str = "",
    since: date | None = None,
    until: date | None = None,
) -> QuerySet[AuditEntry]:
    actor.require(Right.READ_AUDIT)
    entries = AuditEntry.objects.filter(tenant_id=actor.tenant_id)
    for word in q.split():
        entries = entries.filter(
            Q(actor__icontains=word)
            | Q(event__icontains=word)
            | Q(target__icontains=word)
            | Q(details__icontains=word)
        )
    # As moments, since no index has each reader's days.
    zone = timezone.get_current_timezone()
    filters = {
        "interface": interface,
        "created_at__gte": since and datetime.combine(since, time.min, zone),
        "created_at__lte": until and datetime.combine(until, time.max.replace(fold=1), zone),
    }
    entries = entries.filter(**{key: value for key, value in filters.items() if value})
    return entries.order_by("-created_at", "-id")


def inbox(actor: Actor) -> QuerySet[Message]:
    messages = Message.objects.filter(tenant_id=actor.tenant_id, account_id=actor.account_id)
    return messages.none() if actor.trust == Trust.AGENT else messages.order_by("-id")


def get_settings(tenant_id: int) -> TenantSettings:
    return TenantSettings.objects.get(tenant_id=tenant_id)


class AssistantSettings(NamedTuple):
    switched_on: list[str]
    planned: set[str]
    business: str
    vocabulary: str


@once_per_actor
def assistant_settings(actor: Actor) -> AssistantSettings:
    """One statement, as every turn asks."""
    [(switched_on, planned, business, vocabulary)] = fetch_prepared(
        "SELECT settings.capabilities, plan.capabilities, business, vocabulary "
        "FROM accounts_tenantsettings settings "
        "JOIN accounts_tenant tenant ON tenant.id = settings.tenant_id "
        "LEFT JOIN accounts_plan plan ON plan.id = tenant.plan_id WHERE tenant.id = %s",
        actor.tenant_id,
    )
    planned = Capability.values if planned is None else planned
    return AssistantSettings(switched_on, set(planned), business, vocabulary)


def capabilities(actor: Actor) -> set[str]:
    """Those that the role allows, the plan includes and the tenant has switched on."""
    settings = assistant_settings(actor)
    allowed = set(settings.switched_on) & settings.planned
    return allowed if actor.may_ask(Right.MANAGE_SETTINGS) else allowed - {Capability.ACTIONS}
