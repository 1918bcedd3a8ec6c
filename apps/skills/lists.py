"""The list of skills that the editor and REST show."""

from typing import Any

from django.db.models import Q, QuerySet

from apps.accounts.actors import Actor
from apps.accounts.baking import bake
from apps.plugins.access import is_named
from apps.skills import access, store
from apps.skills.index import NO_OWNER
from apps.skills.models import Skill
from apps.skills.search import Row, Rows, search

# Not a scope of its own, but the one place where an admin sees other accounts' personal skills.
OTHERS = "others"


def list_skills(
    actor: Actor,
    *fields: Any,
    reach: int,
    q: str = "",
    scope: str = "",
    name: str = "",
    deleted: bool = False,
) -> Rows | list[Row]:
    """By name or, for a search, the first `reach` by relevance."""
    rows: Rows = bake(_listed, actor, scope, deleted).values(*fields)
    if name or (q and deleted):
        skills = _listed(actor, scope, deleted).filter(is_named(name) if name else Q())
        # The index drops what is deleted.
        rows = (skills.filter(name__icontains=q) if deleted else skills).values(*fields)
    if not q or deleted:
        return rows
    owners = None if scope == OTHERS else [NO_OWNER, actor.account_id]
    return search(store.get_library(actor.tenant_id), q, rows, owners=owners, limit=reach)


def _listed(actor: Actor, scope: str, deleted: bool) -> QuerySet[Skill]:
    skills = access.permitted_skills(actor, "view", deleted=deleted).order_by("name", "id")
    if scope == OTHERS:
        return skills.exclude(access.not_of_others(actor))
    return skills.filter(access.not_of_others(actor), **({"scope": scope} if scope else {}))
