"""Which skills are loaded, which are not, and which say the same."""

from datetime import timedelta
from typing import Any

from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.accounts.actors import Actor
from apps.accounts.models import Right
from apps.plugins.access import require_plugin
from apps.skills import access, store
from apps.skills.models import PLUGIN, Load, Skill
from apps.skills.search import Row, near_duplicates

MAX_GROUPS = 100


def record_load(actor: Actor, skill_id: int, *, version: int) -> None:
    Load.objects.create(
        tenant_id=actor.tenant_id, account_id=actor.account_id, skill_id=skill_id, version=version
    )


def get_usage(skill: Skill) -> dict[str, Any]:
    return skill.loads.aggregate(
        loads=Count("id"),
        accounts=Count("account", distinct=True),
        last_loaded_at=Max("created_at"),
    )


def is_unused(days: int | None) -> Q:
    """Not loaded in that many days, or ever."""
    loads = Load.objects.filter(skill=OuterRef("pk"))
    if days:
        loads = loads.filter(created_at__gte=timezone.now() - timedelta(days=days))
    return Q(~Exists(loads))


def unused_skills(actor: Actor, *, days: int | None = None) -> QuerySet[Skill]:
    """Those that have gone longest without a change come first."""
    return _tended(actor).filter(is_unused(days)).order_by("updated_at", "id")


def duplicate_groups(actor: Actor, *fields: str) -> list[list[Row]]:
    skills = _tended(actor)
    groups = near_duplicates(store.get_library(actor.tenant_id), skills, MAX_GROUPS)
    found = skills.filter(id__in=[id_ for group in groups for id_ in group]).values(*fields)
    rows = {row["id"]: row for row in found}
    return [[rows[id_] for id_ in group if id_ in rows] for group in groups]


def _tended(actor: Actor) -> QuerySet[Skill]:
    require_plugin(actor, PLUGIN)
    actor.require(Right.MANAGE_SHARED)
    return access.permitted_skills(actor, "change")
