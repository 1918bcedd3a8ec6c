"""Who is acting. Every use case takes one of these first."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property, wraps
from typing import Any, TypeVar, cast

from django.core.exceptions import PermissionDenied
from django.http import Http404
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.accounts.models import Interface, Right, TokenKind
from apps.core.errors import NotSignedIn
from apps.core.prepared import fetch_prepared
from apps.formats.tool_limits import is_cut_from, is_ruled_out, without_hash

Result = TypeVar("Result")


def rule_matches(rule: str, tool_name: str) -> bool:
    """A rule may leave out the hash that ends a lent tool's name."""
    if any(is_ruled_out(name, [rule]) for name in (tool_name, without_hash(tool_name))):
        return True
    return without_hash(rule) == rule and is_cut_from(tool_name, rule)


class Trust(IntEnum):
    """How much a credential may change. Each level includes those below it."""

    READ = 0
    AGENT = 1
    FULL = 2
    PERSON = 3


class Suspended(NotSignedIn):
    """The credential is good, so the caller is known to be this account."""

    def __init__(self, tenant_id: int, account_id: int) -> None:
        super().__init__(_("This account is suspended. An admin can restore it."))
        self.tenant_id, self.account_id = tenant_id, account_id


@dataclass(frozen=True)
class Operator:
    """Whoever runs the installation. It holds no account, and so nothing inside a tenant."""

    interface: Interface
    email: str = ""

    @property
    def label(self) -> str:
        return f"{self.email} (operator)" if self.email else "operator"


@dataclass(frozen=True)
class Newcomer:
    """A user at the moment of joining a tenant, before they have an account to act through."""

    interface: Interface
    email: str

    @property
    def label(self) -> str:
        return self.email


@dataclass(frozen=True)
class Rehearsal:
    """What a model is told in a turn that changes nothing, in place of what is stored."""

    business: str = ""
    vocabulary: str = ""
    # By the skills' names.
    descriptions: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Actor:
    """An account and its rights at one moment. Load a new one for each request or tool call."""

    interface: Interface
    token_id: int | None
    trust: Trust
    tenant_id: int
    tenant_slug: str
    tenant_name: str
    account_id: int
    user_id: int
    email: str
    role: str
    # What this credential may do, and what the account's role may. Only an agent's differ.
    rights: frozenset[str]
    role_rights: frozenset[str]
    team_group_ids: list[int]
    denied_tools: list[str]
    time_zone: str
    # Set while the actor applies a proposal that it has approved.
    proposal_id: int | None = None
    rehearsal: Rehearsal | None = None
    _recalled: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def label(self) -> str:
        return self.email

    @property
    def is_outside_agent(self) -> bool:
        return self.interface == Interface.MCP

    def can(self, right: Right) -> bool:
        return right in self.rights

    def may_ask(self, right: Right) -> bool:
        """Whether the role holds the right, whatever the credential.

        Only for reading datasets, which name nobody, and for proposing, which changes nothing.
        """
        return right in self.role_rights

    def is_denied(self, tool_name: str) -> bool:
        names, patterns, loose = self._tool_rules
        rules = patterns if without_hash(tool_name) == tool_name else loose
        return tool_name.lower() in names or any(rule_matches(rule, tool_name) for rule in rules)

    @cached_property
    def _tool_rules(self) -> tuple[set[str], list[str], list[str]]:
        """Exact names apart, as an agent that lacks hundreds of lent tools has a rule for each."""
        rules = {rule.lower() for rule in self.denied_tools}
        loose = [rule for rule in rules if without_hash(rule) == rule]
        return rules, [rule for rule in loose if "*" in rule], loose

    def require(self, right: Right) -> None:
        if self.can(right):
            return
        if self.trust == Trust.AGENT:
            raise PermissionDenied(_("An agent token cannot %s. Use a full token.") % right.label)
        raise PermissionDenied(
            _("Your role does not let you %s. An owner can change your role.") % right.label
        )

    def require_trust(self, trust: Trust) -> None:
        if self.trust >= trust:
            return
        if trust == Trust.PERSON:
            raise PermissionDenied(_("No token can do this. Sign in to the editor."))
        raise PermissionDenied(
            _("A token of the kind “%(kind)s” cannot do this. Use one of the kind “%(needed)s”.")
            % {"kind": self.trust.name.lower(), "needed": trust.name.lower()}
        )

    def require_to_change(self, right: Right) -> None:
        """The check before an administrative write."""
        self.require(right)
        self.require_trust(Trust.FULL)

    def recall(self, function: Callable[["Actor"], Result]) -> Result:
        if function not in self._recalled:
            self._recalled[function] = function(self)
        return cast(Result, self._recalled[function])

    def url(self, name: str, *args: Any) -> str:
        """The path of one of this tenant's pages."""
        return reverse(name, args=(self.tenant_slug, *args))


# One statement, as every request pays for it: guardian's shortcuts would double a request's time.
_ACTOR = """
    SELECT tenant.slug, tenant.name, account.id, person.id, person.email, account.role,
        account.denied_tools, account.time_zone,
        account.suspended OR NOT person.is_active,
        EXISTS (SELECT FROM accounts_user_withheld withheld
            WHERE withheld.tenant_id = tenant.id AND withheld.user_id = person.id),
        (SELECT kind FROM accounts_token token
            WHERE token.id = %s AND token.account_id = account.id
            AND (token.expires_at IS NULL OR token.expires_at > now())),
        ARRAY(SELECT permission.codename FROM accounts_tenantgrouppermission held
            JOIN accounts_user_groups member ON member.group_id = held.group_id
            JOIN auth_permission permission ON permission.id = held.permission_id
            WHERE held.content_object_id = tenant.id AND member.user_id = person.id),
        ARRAY(SELECT team.group_id FROM accounts_team team
            JOIN accounts_user_groups member ON member.group_id = team.group_id
            WHERE team.tenant_id = tenant.id AND member.user_id = person.id)
    FROM accounts_account account
    JOIN accounts_tenant tenant ON tenant.id = account.tenant_id
    JOIN accounts_user person ON person.id = account.user_id
    WHERE tenant.id = %s AND (account.id = %s OR account.user_id = %s)
"""


def load_actor(
    tenant_id: int,
    interface: Interface,
    *,
    account_id: int | None = None,
    user_id: int | None = None,
    token_id: int | None = None,
) -> Actor:
    """The account with that id, or of that user. Call it inside the tenant's scope."""
    rows = fetch_prepared(_ACTOR, token_id, tenant_id, account_id, user_id)
    if not rows:
        raise Http404(_("This account no longer exists."))
    slug, name, account, user, email, role, denied_tools, time_zone, *standing = rows[0]
    is_suspended, is_withheld, token_kind, rights, groups = standing
    # A session is all that a stranger at this address could have: tokens come from the operator.
    if is_withheld and user_id:
        raise Http404(_("This account is waiting for its address to be confirmed."))
    if token_id and not token_kind:
        raise NotSignedIn(_("This token has expired or was revoked. Make a new one."))
    if is_suspended:
        raise Suspended(tenant_id, account)
    if Right.TAKE_PART not in rights:
        raise PermissionDenied(_("This account has no rights here. Ask an owner for a role."))
    return Actor(
        interface=interface,
        token_id=token_id,
        trust=Trust[token_kind.upper()] if token_kind else Trust.PERSON,
        tenant_id=tenant_id,
        tenant_slug=slug,
        tenant_name=name,
        account_id=account,
        user_id=user,
        email=email,
        role=role,
        # An agent never administers, whatever its account's role.
        rights=frozenset([Right.TAKE_PART] if token_kind == TokenKind.AGENT else rights),
        role_rights=frozenset(rights),
        team_group_ids=groups,
        denied_tools=denied_tools,
        time_zone=time_zone,
    )


def reload_actor(actor: Actor) -> Actor:
    fresh = load_actor(
        actor.tenant_id, actor.interface, account_id=actor.account_id, token_id=actor.token_id
    )
    return replace(fresh, proposal_id=actor.proposal_id)


def once_per_actor(function: Callable[[Actor], Result]) -> Callable[[Actor], Result]:
    """Keeps a result for as long as its actor lives, so it is as fresh as the actor's rights."""
    return wraps(function)(lambda actor: actor.recall(function))
