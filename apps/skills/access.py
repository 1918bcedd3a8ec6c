"""Which skills an actor may use, see, change and delete."""

import re
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import BooleanField, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from apps.accounts.access import get_visible
from apps.accounts.actors import Actor, Trust
from apps.accounts.baking import bake
from apps.accounts.models import Right
from apps.accounts.permissions import Action, Holds
from apps.formats.names import NAME_PATTERN
from apps.plugins.access import (
    has_marketplace_plugins,
    of_usable_plugins,
    require_plugin,
    usable_plugins,
)
from apps.skills.models import PLUGIN, Revision, Skill, SkillScope, Switch

_EDITABLE = [SkillScope.PERSONAL, SkillScope.SHARED]
_ACTIONS: dict[str, tuple[Action, ...]] = {
    "view": ("use", "change"),
    "change": ("change",),
    "delete": ("delete",),
}


def has_skills(actor: Actor) -> bool:
    return PLUGIN in usable_plugins(actor)


def may_load(actor: Actor) -> bool:
    return has_skills(actor) and not actor.is_denied("SkillLoad")


def _skills(actor: Actor, *, deleted: bool = False) -> QuerySet[Skill]:
    if not has_skills(actor):
        return Skill.objects.none()
    return Skill.objects.filter(tenant_id=actor.tenant_id, deleted_at__isnull=not deleted)


def not_of_others(actor: Actor) -> Q:
    """Leaves out other accounts' personal skills. It narrows a query and authorizes nothing."""
    return Q(owner=None) | Q(owner=actor.account_id)


def catalog(actor: Actor) -> QuerySet[Skill]:
    """What this account can use now. Every prompt, tool and picker starts here."""
    is_given = of_usable_plugins(actor) | Q(Holds(actor, Skill, "use"))
    return _skills(actor).filter(not_of_others(actor), is_given)


def offerable(actor: Actor) -> QuerySet[Skill]:
    """The part of the catalog that a model may be told about."""
    skills = catalog(actor).filter(description__gt="")
    if has_marketplace_plugins(actor):
        return skills.filter(is_switched_on(actor.account_id))
    return skills.filter(auto_offer=True)


def is_switched_on(account_id: int) -> Coalesce:
    """*Offer automatically* as it is for this account."""
    switches = Switch.objects.filter(skill=OuterRef("pk"), account=account_id)
    return Coalesce(
        Subquery(switches.values("auto_offer")), "auto_offer", output_field=BooleanField()
    )


def permitted_skills(actor: Actor, action: str, *, deleted: bool = False) -> QuerySet[Skill]:
    """For managing, where an admin reaches skills that are not in their own catalog."""
    skills = _skills(actor, deleted=deleted)
    if action == "accept":
        own = Q(Holds(actor, Skill, "change"), scope=SkillScope.PERSONAL)
        return skills.filter(own | Q(owner=None) if actor.can(Right.MANAGE_SHARED) else own)
    is_admin = actor.can(Right.MANAGE_SHARED)
    is_held = Q(Holds(actor, Skill, *_ACTIONS["delete" if deleted else action]))
    if action == "view" and not deleted:
        # No role stands in for a plugin's grant.
        return skills.filter(of_usable_plugins(actor) | (Q(plugin=None) if is_admin else is_held))
    return skills.filter(Q(scope__in=_EDITABLE) if is_admin else is_held)


def may(actor: Actor, action: str, skill: Skill) -> bool:
    deleted = skill.deleted_at is not None
    return permitted_skills(actor, action, deleted=deleted).filter(id=skill.id).exists()


def get_skill(actor: Actor, action: str, skill_id: Any, *, deleted: bool = False) -> Skill:
    if skill := bake(permitted_skills, actor, action, deleted=deleted).find(id=int(skill_id)):
        return skill
    skill = get_visible(permitted_skills(actor, "view", deleted=deleted), id=skill_id)
    if skill.scope not in _EDITABLE:
        raise PermissionDenied(_("This skill is read-only. Make a copy to change it."))
    if action == "delete":
        raise PermissionDenied(_("Only an admin can delete a shared skill."))
    raise PermissionDenied(_("Only admins and this skill's editors can change it."))


def get_even_deleted(actor: Actor, skill_id: Any) -> Skill:
    """For reading its history and files, which stay open to those who could restore it."""
    deleted = permitted_skills(actor, "view", deleted=True).filter(id=skill_id)
    return deleted.first() or get_skill(actor, "view", skill_id)


def find_in_set(actor: Actor, scope: str, name: str) -> Skill | None:
    """The skill of this name among the actor's own, or among the shared ones that they see."""
    if not re.fullmatch(NAME_PATTERN, name):
        return None
    skills = permitted_skills(actor, "view").filter(not_of_others(actor))
    return skills.filter(scope=scope, name=name).first()


def require_writer(actor: Actor, scope: str) -> None:
    """The check before a skill is added to a set."""
    require_plugin(actor, PLUGIN)
    actor.require_trust(Trust.AGENT)
    if scope != SkillScope.PERSONAL:
        actor.require_to_change(Right.MANAGE_SHARED)


def visible_revisions(actor: Actor, skill: Skill) -> QuerySet[Revision]:
    """Newest first. `skill` must be one that the actor may view."""
    revisions = skill.revisions.filter(not_of_others(actor) | Q(owner=skill.owner_id))
    if skill.widened and not may(actor, "change", skill):
        revisions = revisions.filter(Q(change__gte=skill.widened) | Q(owner=actor.account_id))
    return revisions.order_by("-version")
