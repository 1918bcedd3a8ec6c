"""Who may use, change and delete connections and profiles. No admin reaches a personal one."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import connection
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from apps.accounts.access import get_visible, visible_accounts
from apps.accounts.actors import Actor, Trust
from apps.accounts.baking import bake
from apps.accounts.models import Right, Scope
from apps.accounts.permissions import Holds
from apps.profiles.models import Cap, Connection, Owned, Profile, Usage

M = TypeVar("M", bound=Owned)


def _permitted(actor: Actor, rows: QuerySet[M], action: str) -> QuerySet[M]:
    """`action` is "use", "view", "change" or "delete"."""
    actions: Any = ("use", "change") if action == "view" else (action,)
    allowed = Q(Holds(actor, rows.model, *actions))
    if action != "use" and actor.can(Right.MANAGE_SHARED):
        allowed |= Q(owner=None)
    return rows.filter(allowed, tenant_id=actor.tenant_id)


def permitted_connections(actor: Actor, action: str) -> QuerySet[Connection]:
    # An agent chats through connections, but has no business with their settings.
    if action != "use" and actor.trust == Trust.AGENT:
        return Connection.objects.none()
    return _permitted(actor, Connection.objects.order_by("id"), action)


def permitted_profiles(actor: Actor, action: str) -> QuerySet[Profile]:
    return _permitted(actor, Profile.objects.filter(archived=False).order_by("name", "id"), action)


def get_for(
    actor: Actor, permitted: Callable[[Actor, str], QuerySet[M]], action: str, row_id: int
) -> M:
    """One row to change or delete, locked if there is a transaction to hold the lock."""
    actor.require_trust(Trust.FULL)
    rows = permitted(actor, action).filter(id=row_id)
    if row := (rows.select_for_update(no_key=True) if connection.in_atomic_block else rows).first():
        return row
    get_visible(permitted(actor, "view"), id=row_id)
    if action == "change" and rows.model is Profile:
        raise PermissionDenied(
            _("Only admins and its editors can change this shared profile. Make your own copy.")
        )
    raise PermissionDenied(_("Only an admin can change or delete what is shared."))


def require_writer(actor: Actor, scope: str) -> int | None:
    """The check before something is added to a set. Returns its owner's id."""
    actor.require_trust(Trust.FULL)
    if scope == Scope.PERSONAL:
        return actor.account_id
    actor.require(Right.MANAGE_SHARED)
    return None


def get_usable_profile(actor: Actor, profile_id: int) -> Profile:
    if profile := bake(permitted_profiles, actor, "use").find(id=profile_id):
        return profile
    raise ValidationError(
        {"profile": _("This profile is gone, or not yours to use. Choose another.")}
    )


def usable_members(actor: Actor, profile: Profile, action: str = "use") -> list[Profile]:
    """The members that the actor may use (or "view") now, in order."""
    found = permitted_profiles(actor, action).in_bulk(profile.members) if profile.members else {}
    return [found[id_] for id_ in profile.members if id_ in found]


def hide_unseen_members(actor: Actor, profiles: Sequence[Profile]) -> None:
    """For showing profiles, not for saving them."""
    wanted = {id_ for profile in profiles for id_ in profile.members}
    seen = set(permitted_profiles(actor, "view").filter(id__in=wanted).values_list("id", flat=True))
    for profile in profiles:
        profile.members = [id_ for id_ in profile.members if id_ in seen]
        if profile.chair_id not in seen:
            profile.chair_id = None


def get_speakers(actor: Actor, profile: Profile) -> list[Profile]:
    """Whose models, prompts and parameters answer for a profile. Two or more are a council."""
    if not profile.members:
        return [profile]
    if members := usable_members(actor, profile):
        return members
    raise ValidationError(_("None of this council's members is yours to use. Choose others."))


def visible_usage(actor: Actor, *, of_tenant: bool) -> QuerySet[Usage]:
    """The actor's own requests or, for an admin who asks, everyone's."""
    rows = Usage.objects.filter(tenant_id=actor.tenant_id)
    if not of_tenant:
        return rows.filter(account_id=actor.account_id)
    actor.require(Right.MANAGE_ACCOUNTS)
    return rows


def visible_caps(actor: Actor) -> QuerySet[Cap]:
    return Cap.objects.filter(account__in=visible_accounts(actor)).order_by("account__user__email")
