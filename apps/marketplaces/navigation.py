from typing import Any

from django.db.models import F, Q
from django.utils.translation import gettext as _

from apps.accounts.actors import Actor
from apps.accounts.models import Right
from apps.core.navigation import panel
from apps.marketplaces import access
from apps.plugins.models import Plugin
from apps.skills import reasons
from apps.skills.access import permitted_skills

MAX_LISTED = 10


@panel("plugins", "marketplaces/waiting_panel.html")
def waiting_plugins(actor: Actor) -> dict[str, Any]:
    """Those with an update or a fault."""
    installed = access.visible_entries(actor).exclude(plugin=None)
    return {"entries": installed.exclude(Q(latest=F("pinned"), problem=""))[:MAX_LISTED]}


@panel("plugin-source", "marketplaces/source_panel.html")
def plugin_source(actor: Actor, plugin: Plugin) -> dict[str, Any] | None:
    if plugin.is_builtin:
        return None
    entry = access.visible_entries(actor).filter(plugin=plugin).first()
    return {"entry": entry, "release": access.get_current(entry)} if entry else None


@panel("plugin-contents", "marketplaces/contents_panel.html")
def plugin_contents(actor: Actor, plugin: Plugin) -> dict[str, Any] | None:
    if (context := plugin_source(actor, plugin)) is None:
        return None
    ids = dict(permitted_skills(actor, "view").filter(plugin=plugin).values_list("name", "id"))
    for skill in context["release"].skills:
        skill["id"] = ids.get(f"{plugin}:{skill['name']}")
    applied = access.releases_of(context["entry"]).exclude(applied_at=None)
    return context | {
        "releases": applied.defer("skills", "agents", "notes"),
        "full_names": [f"{plugin}:{name}" for name in plugin.skills],
    }


@reasons.explainer
def explain_not_installed(actor: Actor, plugin: str, name: str) -> reasons.Reason | None:
    if not actor.can(Right.MANAGE_PLUGINS):
        return None
    entries = access.visible_entries(actor).filter(skills__contains=[name])
    if (entry := (entries.filter(name=plugin) if plugin else entries).first()) is None:
        return None
    if entry.plugin_id:
        text = _("It comes with an update of the plugin “%s”, which is not applied.")
        return reasons.Reason(text % entry, actor.url("marketplaces:changes", entry.name))
    text = _("It is in the plugin “%s”, which is not installed.")
    return reasons.Reason(text % entry, actor.url("marketplaces:entry", entry.id))
