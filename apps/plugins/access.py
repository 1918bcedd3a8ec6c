from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from apps.accounts.actors import Actor, once_per_actor
from apps.accounts.models import Right
from apps.accounts.permissions import held_sql
from apps.core.prepared import fetch_prepared
from apps.formats.names import is_name
from apps.plugins.models import Plugin


@once_per_actor
def _read_usable(actor: Actor) -> tuple[frozenset[str], str]:
    """The names of all, and the ids of those that were installed from a marketplace."""
    # Nearly every request asks, and the ORM would take longer to build this than it takes to run.
    is_granted, values = held_sql(actor, Plugin, ["use"], row_id="plugin.id")
    [(names, ids)] = fetch_prepared(
        "SELECT array_agg(name), array_agg(id) FILTER (WHERE NOT is_builtin)::text "
        "FROM plugins_plugin plugin "
        f"WHERE tenant_id = %s AND enabled AND (NOT grantable OR {is_granted})",
        actor.tenant_id,
        *values,
    )
    return frozenset(names or ()), ids or ""


def usable_plugins(actor: Actor) -> frozenset[str]:
    """The names of the plugins that exist for this account. No role bypasses a grant."""
    return _read_usable(actor)[0]


def of_usable_plugins(actor: Actor) -> Q:
    """Matches the rows that their `plugin` brings to this account. False if it has no such one."""
    if ids := _read_usable(actor)[1]:
        return Q(plugin__any=ids)
    return Q(pk__in=[])


def has_marketplace_plugins(actor: Actor) -> bool:
    return bool(_read_usable(actor)[1])


def find_meant(rows: QuerySet[Any], name: str) -> list[str]:
    """The full names that a name can mean: itself or, if no row has it, each `plugin:name`."""
    if not is_name(name):
        return []
    found = list(rows.filter(is_named(name)).order_by("name").values_list("name", flat=True))
    return [name] if name in found else found


def is_named(name: str) -> Q:
    return Q(name=name) | Q(plugin__isnull=False, name__endswith=f":{name}")


def require_plugin(actor: Actor, name: str) -> None:
    if name not in usable_plugins(actor):
        raise PermissionDenied(
            _("This needs the plugin “%s”. An admin can enable and grant it under Plugins.") % name
        )


def visible_plugins(actor: Actor) -> QuerySet[Plugin]:
    """Admins see every plugin, so as to grant it. Others see those that they may use."""
    plugins = Plugin.objects.filter(tenant_id=actor.tenant_id).order_by("name")
    if actor.can(Right.MANAGE_PLUGINS):
        return plugins
    return plugins.filter(name__in=usable_plugins(actor))


def grantable_plugins(actor: Actor) -> QuerySet[Plugin]:
    """Anyone may know these by name, so as to ask for one."""
    plugins = Plugin.objects.filter(tenant_id=actor.tenant_id, enabled=True, grantable=True)
    return plugins.order_by("name")
