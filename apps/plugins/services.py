from collections.abc import Collection, Iterable
from importlib.metadata import version

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from apps.accounts import audit, permissions
from apps.accounts.access import get_visible
from apps.accounts.actors import Actor, Operator
from apps.accounts.models import AuditEntry, Right
from apps.accounts.permissions import Holder
from apps.accounts.services.accounts import lock_access
from apps.plugins import access
from apps.plugins.models import Plugin


@transaction.atomic
def install_own_plugin(
    operator: Operator,
    tenant_id: int,
    *,
    name: str,
    description: str,
    skills: Iterable[str] = (),
    for_everyone: bool = True,
) -> None:
    """Installs one of Skillhall's own parts, or brings it up to this release."""
    plugin, is_new = Plugin.objects.update_or_create(
        tenant_id=tenant_id,
        name=name,
        defaults={
            "description": description,
            "version": version("skillhall"),
            "skills": sorted(skills),
            "is_builtin": True,
        },
    )
    if is_new:
        if for_everyone:
            permissions.grant([plugin], ["use"], permissions.everyone(tenant_id))
        audit.record(operator, "plugin.installed", plugin)


@transaction.atomic
def update_plugin(
    actor: Actor,
    name: str,
    *,
    enabled: bool | None = None,
    grantable: bool | None = None,
    grants: Collection[Holder] | None = None,
) -> Plugin:
    plugin = _lock(actor, name)
    if enabled not in (None, plugin.enabled):
        plugin.enabled = not plugin.enabled
        plugin.save(update_fields=["enabled"])
        audit.record(actor, "plugin.enabled" if enabled else "plugin.disabled", plugin)
    if grantable not in (None, plugin.grantable):
        if plugin.is_builtin:
            message = _("Skillhall's own plugins always need a grant. Grant it to Everyone.")
            raise ValidationError({"grantable": message})
        plugin.grantable = not plugin.grantable
        plugin.save(update_fields=["grantable"])
        audit.record(actor, "plugin.restricted" if grantable else "plugin.opened", plugin)
    if grants is not None:
        _set_grants(actor, plugin, set(grants))
    return plugin


@transaction.atomic
def grant_plugin(actor: Actor, name: str, holder: Holder) -> None:
    plugin = _lock(actor, name)
    _set_grants(actor, plugin, {*permissions.get_holders(plugin, "use"), holder})


@transaction.atomic
def revoke_plugin(actor: Actor, name: str, holder: Holder) -> None:
    plugin = _lock(actor, name)
    _set_grants(actor, plugin, set(permissions.get_holders(plugin, "use")) - {holder})


def _lock(actor: Actor, name: str) -> Plugin:
    return get_visible(access.visible_plugins(lock_access(actor, Right.MANAGE_PLUGINS)), name=name)


def _set_grants(actor: Actor, plugin: Plugin, holders: set[Holder]) -> None:
    added, removed = permissions.set_holders(plugin, "use", holders, field="grants")
    AuditEntry.objects.bulk_create(
        audit.entry(actor, event, plugin, holder=name)
        for event, names in [("plugin.granted", added), ("plugin.revoked", removed)]
        for name in names
    )
