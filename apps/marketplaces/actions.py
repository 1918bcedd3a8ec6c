from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.accounts.actors import Actor
from apps.accounts.adapters.actions import UseCase, nobody
from apps.accounts.models import Account, Right
from apps.core.actions import Kind, add_actions
from apps.core.diffs import Line, compare
from apps.core.errors import Conflict
from apps.core.outgoing import AddressRefused
from apps.exchange.fetching.addresses import read_address
from apps.marketplaces import access, installing, services
from apps.marketplaces.changes import find_changes
from apps.marketplaces.entries import lock_marketplace
from apps.marketplaces.models import Entry, Marketplace, Release
from apps.marketplaces.serializers import InstallInput, MarketplaceAddress, MarketplaceSettings
from apps.plugins.actions import PLUGIN, users_of_plugin
from apps.plugins.models import Plugin
from apps.skills.models import Library

MARKETPLACE = Kind("marketplace", access.visible_marketplaces, reach=nobody)
AVAILABLE = Kind(
    "plugin",
    # One row for each name, although several marketplaces may have it.
    lambda actor: access.visible_entries(actor).order_by("name").distinct("name"),
    key="name",
    reach=nobody,
)


def _users_of_plugins(marketplace: Marketplace) -> set[Account]:
    plugins = Plugin.objects.filter(entry__marketplace=marketplace)
    return {account for plugin in plugins for account in users_of_plugin(plugin)}


def _check_url(actor: Actor, *, url: str = "", **settings: Any) -> None:
    """Asks no name server: nothing that a model wrote leaves before it is approved."""
    try:
        address = read_address(url)
    except AddressRefused as refusal:
        raise ValidationError({"url": str(refusal)}) from None
    if not urlsplit(address.url).netloc:
        raise ValidationError({"url": _("Give the URL of a repository or an archive.")})
    if address.credentials or urlsplit(address.url).query:
        raise Conflict(_("This URL may hold a credential. Add it on the page Marketplaces."))


def _check_install(actor: Actor, name: str, marketplace: int | None = None, **rest: Any) -> None:
    if installing.find_installable(actor, name, marketplace).remote:
        raise Conflict(_("%s has to be fetched from elsewhere. Install it from its page.") % name)


def _hold(entry: Entry) -> Entry:
    """So that no check brings a newer release between the preview and what it shows."""
    Library.objects.select_for_update().get(tenant_id=entry.tenant_id)
    lock_marketplace(entry.marketplace_id)
    entry.refresh_from_db()
    return entry


def _name_release(release: Release) -> str:
    return f"{release.version} {release.digest}".strip()


def _show_install(
    actor: Actor, name: str, marketplace: int | None = None, **rest: Any
) -> dict[str, list[Line]]:
    entry = _hold(installing.find_installable(actor, name, marketplace))
    release = entry.releases.get(digest=entry.latest)
    texts = {
        _("Marketplace"): entry.marketplace.name,
        _("Release"): _name_release(release),
        _("Skills"): "\n".join(entry.skills),
        _("Agent types"): "\n".join(one["name"] for one in release.agents),
    }
    return {label: compare("", text) for label, text in texts.items() if text}


def _show_changes(actor: Actor, name: str, release: str | None) -> dict[str, list[Line]]:
    found = find_changes(actor, name, release=release)
    releases = compare(_name_release(found.before), _name_release(found.after))
    return {_("Release"): releases, **found.parts}


def _show_update(actor: Actor, name: str) -> dict[str, list[Line]]:
    return _show_changes(actor, name, _hold(access.get_installed(actor, name)).latest)


def _show_rollback(actor: Actor, name: str) -> dict[str, list[Line]]:
    earlier = installing.find_earlier(_hold(access.get_installed(actor, name)))
    return _show_changes(actor, name, earlier.digest)


add_actions(
    UseCase(
        name="marketplace.add",
        about="Add a public marketplace of plugins by its URL. It installs nothing.",
        summary=gettext_lazy("Add the marketplace at %(url)s."),
        run=services.queue_marketplace,
        check=_check_url,
        right=Right.MANAGE_PLUGINS,
        shape=MarketplaceAddress,
        without=["credential"],
        reach=nobody,
    ),
    UseCase(
        name="marketplace.update",
        about="Follow a marketplace for automatic updates, stop that, or change its branch.",
        summary=gettext_lazy("Change the marketplace %(marketplace)s."),
        run=services.update_marketplace,
        right=Right.MANAGE_PLUGINS,
        target=MARKETPLACE,
        shape=MarketplaceSettings,
        without=["url", "credential"],
        partial=True,
        reach=_users_of_plugins,
    ),
    UseCase(
        name="marketplace.remove",
        about="Remove a marketplace from which nothing is installed.",
        summary=gettext_lazy("Remove the marketplace %(marketplace)s."),
        run=services.remove_marketplace,
        right=Right.MANAGE_PLUGINS,
        target=MARKETPLACE,
    ),
    UseCase(
        name="plugin.install",
        about="Install a plugin that a marketplace offers, and give it to teams or people.",
        summary=gettext_lazy("Install the plugin %(plugin)s."),
        run=installing.install_plugin,
        check=_check_install,
        shows=_show_install,
        right=Right.MANAGE_PLUGINS,
        target=AVAILABLE,
        shape=InstallInput,
        # A grant to Everyone does the same, and can be taken back.
        without=["grantable"],
        names={"marketplace": MARKETPLACE},
    ),
    UseCase(
        name="plugin.upgrade",
        about="Apply the update that waits for an installed plugin.",
        summary=gettext_lazy("Update the plugin %(plugin)s."),
        run=installing.apply_update,
        shows=_show_update,
        right=Right.MANAGE_PLUGINS,
        target=PLUGIN,
    ),
    UseCase(
        name="plugin.roll_back",
        about="Undo a plugin's last update: go back to the release before.",
        summary=gettext_lazy("Take the plugin %(plugin)s back to its earlier release."),
        run=installing.roll_back,
        shows=_show_rollback,
        right=Right.MANAGE_PLUGINS,
        target=PLUGIN,
    ),
    UseCase(
        name="plugin.remove",
        about="Uninstall a plugin that came from a marketplace.",
        summary=gettext_lazy("Remove the plugin %(plugin)s, with its skills and grants."),
        run=installing.remove_plugin,
        right=Right.MANAGE_PLUGINS,
        target=PLUGIN,
        irreversible=True,
    ),
)
