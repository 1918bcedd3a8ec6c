from typing import Any

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Exists, OuterRef
from django.utils.translation import gettext_lazy as _

from apps.accounts.actors import Actor
from apps.accounts.models import Account, Right
from apps.accounts.navigation import needs
from apps.core.navigation import Group, Link, Named, add_links, panel
from apps.plugins import access
from apps.plugins.models import PluginGroupPermission, PluginUserPermission

add_links(
    Link(
        Group.ORGANIZATION,
        30,
        _("Plugins"),
        "plugins:list",
        "plug",
        needs(Right.MANAGE_PLUGINS),
        named=Named(access.visible_plugins, "plugins:edit", key="name"),
    )
)


@panel("account", "plugins/allowed_panel.html")
def allowed_plugins(actor: Actor, account: Account) -> dict[str, Any]:
    direct = PluginUserPermission.objects.filter(content_object=OuterRef("pk"), user=account.user)
    of_teams = PluginGroupPermission.objects.filter(
        content_object=OuterRef("pk"), group__user=account.user
    )
    plugins = access.visible_plugins(actor).filter(grantable=True)
    return {
        "plugins": plugins.annotate(
            is_granted=Exists(direct), teams=ArraySubquery(of_teams.values("group__team__name"))
        )
    }


@panel("home-offers", "plugins/lacking_panel.html")
def lacking_plugins(actor: Actor) -> dict[str, Any] | None:
    plugins = access.grantable_plugins(actor).exclude(name__in=access.usable_plugins(actor))[:5]
    return {"plugins": plugins, "may_grant": actor.can(Right.MANAGE_PLUGINS)} if plugins else None
