from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext_lazy as _

from apps.accounts.actors import Actor
from apps.accounts.models import Account
from apps.core.navigation import Group, Link, Named, add_links, panel
from apps.plugins.models import Plugin
from apps.skills import access
from apps.skills.models import PLUGIN, SkillScope

add_links(
    Link(
        Group.WORK,
        20,
        _("Skills"),
        "skills:list",
        "book",
        access.has_skills,
        is_searchable=True,
        named=Named(access.catalog, "skills:edit"),
    )
)


@panel("first-steps", "skills/step.html")
def skills_step(actor: Actor) -> dict[str, Any] | None:
    if not access.has_skills(actor):
        return None
    return {"is_done": access.catalog(actor).exclude(scope=SkillScope.BUILTIN).exists()}


@panel("home", "skills/recent_panel.html")
def recent_skills(actor: Actor) -> dict[str, Any] | None:
    skills = _newest(actor)
    return {"skills": skills} if skills else None


@panel("plugin", "skills/plugin_panel.html")
def plugin_skills(actor: Actor, plugin: Plugin) -> dict[str, Any] | None:
    is_shown = plugin.name == PLUGIN and access.has_skills(actor)
    return {"skills": _newest(actor)} if is_shown else None


@panel("account", "skills/account_panel.html")
def account_skills(actor: Actor, account: Account) -> dict[str, Any] | None:
    return {} if access.has_skills(actor) else None


@panel("skill-findings", "skills/findings_panel.html")
def open_findings(actor: Actor, names: Iterable[str], scope: str) -> dict[str, Any] | None:
    """Lets the findings of these skills in one set, such as an import's, be accepted at once."""
    flagged = access.permitted_skills(actor, "accept").exclude(findings=[]).order_by("name")
    skills = flagged.filter(scope=scope, name__in=names).values("id", "name", "version", "findings")
    return {"skills": skills} if skills else None


def _newest(actor: Actor) -> list[Any]:
    newest = access.catalog(actor).order_by("-change", "-id")
    return list(newest.values("id", "name", "description", "scope", "learned", "updated_at")[:6])
