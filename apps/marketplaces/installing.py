"""The use cases that change what a plugin from a marketplace is. Each is whole or not at all."""

import re
from collections.abc import Collection
from dataclasses import replace
from importlib.metadata import version
from urllib.parse import quote

from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts import audit
from apps.accounts.access import get_visible
from apps.accounts.actors import Actor, Operator
from apps.accounts.models import Right
from apps.accounts.permissions import Holder
from apps.accounts.services.accounts import lock_access, lock_tenant
from apps.agents.bundled import set_plugin_types
from apps.core.errors import Conflict, NameTaken, StaleVersion
from apps.formats.agent import AgentDocument
from apps.formats.plugins.bundle import Bundle
from apps.marketplaces import access
from apps.marketplaces.entries import fetch_remote, lock_marketplace
from apps.marketplaces.models import Entry, Release
from apps.plugins.models import Plugin
from apps.plugins.services import update_plugin
from apps.skills import store
from apps.skills.bundled import purge_plugin_skills, set_plugin_skills
from apps.tool_servers.names import translate
from apps.tool_servers.services import declare_servers, read_servers

KEPT_RELEASES = 10


def find_installable(actor: Actor, name: str, marketplace: int | None = None) -> Entry:
    """Without a marketplace, it is the one that was added first of those that have the name."""
    entries = access.visible_entries(actor).filter(name=name)
    if marketplace is not None:
        entries = entries.filter(marketplace=marketplace)
    if Plugin.objects.filter(tenant_id=actor.tenant_id, name=name).exists():
        raise NameTaken(
            _("A plugin named “%s” is installed already, and there can be only one.") % name
        )
    if (entry := entries.first()) is None:
        raise Http404(_("No marketplace offers a plugin of that name."))
    if entry.problem and not entry.remote:
        raise ValidationError(_("%(name)s cannot be installed. %(problem)s") % vars(entry))
    return entry


def install_plugin(
    actor: Actor,
    name: str,
    *,
    marketplace: int | None = None,
    grantable: bool = True,
    grants: Collection[Holder] = (),
) -> Plugin:
    """It starts enabled, and nobody has it unless that is said.

    A remote plugin is fetched first, which no transaction may be held around.
    """
    actor.require_to_change(Right.MANAGE_PLUGINS)
    entry = find_installable(actor, name, marketplace)
    if entry.remote:
        fetch_remote(entry)
    with transaction.atomic():
        actor = lock_access(actor, Right.MANAGE_PLUGINS)
        entry = _lock(find_installable(actor, name, entry.marketplace_id))
        if not entry.latest:
            raise Conflict(_("The marketplace changed just now. Install it again."))
        entry.plugin = Plugin.objects.create(
            tenant_id=actor.tenant_id, name=name, grantable=grantable
        )
        _apply(actor, entry, entry.releases.get(digest=entry.latest), "plugin.installed")
        return update_plugin(actor, name, grants=grants)


@transaction.atomic
def apply_update(actor: Actor, name: str, *, release: str | None = None) -> Plugin:
    """`release` is the one whose changes were shown. If a newer one has come, it is refused."""
    actor = lock_access(actor, Right.MANAGE_PLUGINS)
    entry = _lock(access.get_installed(actor, name))
    if not entry.has_update:
        raise Conflict(_("There is no update for %s. Check its marketplace for one.") % name)
    if release not in (None, entry.latest):
        raise StaleVersion(_("A newer update has come since. Look at its changes."))
    return _update(actor, entry)


@transaction.atomic
def follow_update(actor: Actor | Operator, entry: Entry) -> None:
    """For a check, on the authority of the admin who set the marketplace to be followed."""
    lock_tenant(entry.tenant_id)
    entry = _lock(entry)
    if entry.marketplace.follow and entry.has_update and not entry.is_held:
        _update(actor, entry)


@transaction.atomic
def roll_back(actor: Actor, name: str, *, release: str | None = None) -> Plugin:
    """Goes back to a release that was installed, and stays there although it is followed."""
    actor = lock_access(actor, Right.MANAGE_PLUGINS)
    entry = _lock(access.get_installed(actor, name))
    target = find_earlier(entry, release)
    entry.is_held = target.digest != entry.latest
    return _apply(actor, entry, target, "plugin.rolled_back")


def find_earlier(entry: Entry, digest: str | None = None) -> Release:
    """By default, the one that was installed before the present one."""
    earlier = access.releases_of(entry).exclude(applied_at=None).exclude(digest=entry.pinned)
    if digest:
        return get_visible(earlier, digest=digest)
    since = entry.releases.values("applied_at").filter(digest=entry.pinned)
    if (release := earlier.filter(applied_at__lt=since[:1]).first()) is None:
        raise Conflict(_("No earlier release of %s was installed.") % entry)
    return release


@transaction.atomic
def remove_plugin(actor: Actor, name: str) -> None:
    """Its skills, types, tool servers and grants go with it. Copies of its skills stay."""
    actor = lock_access(actor, Right.MANAGE_PLUGINS)
    entry = _lock(access.get_installed(actor, name))
    plugin = Plugin.objects.get(entry=entry)
    audit.record(actor, "plugin.removed", plugin, marketplace=entry.marketplace.name)
    purge_plugin_skills(plugin)
    # A worker's check takes a server before its tools, and deleting would begin with the tools.
    list(plugin.tool_servers.select_for_update().values_list("id"))
    plugin.delete()
    if entry.is_withdrawn:
        entry.delete()
        return
    entry.releases.exclude(digest=entry.latest).delete()
    entry.releases.update(applied_at=None, applied_by="")
    Entry.objects.filter(id=entry.id).update(pinned="", is_held=False, failure="")


def _lock(entry: Entry) -> Entry:
    """Takes the locks that come after the tenant's, and gives the entry as it is then."""
    store.next_change(entry.tenant_id)
    lock_marketplace(entry.marketplace_id)
    return get_visible(Entry.objects.select_related("marketplace", "plugin"), id=entry.id)


def _update(actor: Actor | Operator, entry: Entry) -> Plugin:
    release = entry.releases.get(digest=entry.latest)
    _refuse_lost_files(entry.releases.get(digest=entry.pinned).unpack(), release.unpack())
    entry.is_held = False
    return _apply(actor, entry, release, "plugin.updated")


def _refuse_lost_files(before: Bundle, after: Bundle) -> None:
    """A slip in a file must not delete the skill, type or servers that it held."""
    for path, reason in after.refused.items():
        was_read = path in {*before.skill_paths.values(), *before.agent_paths.values()}
        if was_read or (path.endswith(".json") and before.servers and path not in before.refused):
            message = _("The update is refused, as %(path)s can no longer be read. %(reason)s")
            raise ValidationError(message % {"path": path, "reason": reason})


def _apply(actor: Actor | Operator, entry: Entry, release: Release, event: str) -> Plugin:
    plugin, bundle = entry.plugin, release.unpack()
    assert plugin is not None
    _require_skillhall(entry, bundle.needs)
    plugin.version, plugin.description = release.version, bundle.description
    plugin.save(update_fields=["version", "description"])
    links = {
        name: f"{release.source_url}/{quote(path)}" for name, path in bundle.skill_paths.items()
    }
    set_plugin_skills(actor, plugin, bundle.skills, links if release.source_url else {})
    set_plugin_types(plugin, _with_our_tool_names(plugin, bundle))
    declare_servers(actor, plugin, bundle.servers)

    entry.pinned, entry.failure = release.digest, ""
    entry.save(update_fields=["plugin", "pinned", "is_held", "failure"])
    # Going back leaves the order alone, so that going back again goes further.
    if event != "plugin.rolled_back":
        release.applied_at = timezone.now()
        release.applied_by = actor.label if isinstance(actor, Actor) else ""
        release.save(update_fields=["applied_at", "applied_by"])
        old = access.releases_of(entry).exclude(applied_at=None).values("id")[KEPT_RELEASES:]
        entry.releases.filter(id__in=old).delete()
    details = {"version": release.version, "commit": release.commit, "release": release.digest}
    audit.record(actor, event, plugin, marketplace=entry.marketplace.name, **details)
    return plugin


def _with_our_tool_names(plugin: Plugin, bundle: Bundle) -> list[AgentDocument]:
    servers = read_servers(bundle.servers)[0]

    def rename(names: list[str]) -> list[str]:
        return [translate(name, plugin.name, servers) for name in names]

    return [
        replace(one, tools=rename(one.tools), disallowed_tools=rename(one.disallowed_tools))
        for one in bundle.agents
    ]


def _require_skillhall(entry: Entry, needs: str) -> None:
    if _numbers(needs) > _numbers(have := version("skillhall")):
        message = _(
            "This release of %(name)s needs Skillhall %(needs)s, and this is %(have)s. "
            "The operator can upgrade it."
        )
        raise ValidationError(message % {"name": entry.name, "needs": needs, "have": have})


def _numbers(text: str) -> list[int]:
    """The major, minor and patch numbers, whatever stands before and after them."""
    found = re.search(r"[0-9]+(?:\.[0-9]+)*", text)
    return [*map(int, found[0].split(".") if found else ()), 0, 0, 0][:3]
