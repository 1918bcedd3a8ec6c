"""Marketplaces and what they offer are for those who manage plugins."""

from django.db.models import Count, F, Q, QuerySet
from django.utils.translation import gettext as _

from apps.accounts.access import get_visible
from apps.accounts.actors import Actor
from apps.accounts.models import Right
from apps.core.errors import Conflict
from apps.marketplaces.models import Entry, Marketplace, Release
from apps.plugins.access import visible_plugins


def visible_marketplaces(actor: Actor) -> QuerySet[Marketplace]:
    actor.require(Right.MANAGE_PLUGINS)
    return Marketplace.objects.filter(tenant_id=actor.tenant_id).order_by("name")


def counted_marketplaces(actor: Actor) -> QuerySet[Marketplace]:
    return visible_marketplaces(actor).annotate(
        available=Count("entries"), installed=Count("entries__plugin")
    )


def visible_entries(actor: Actor, q: str = "") -> QuerySet[Entry]:
    """Of several with one name, the installed one comes first, and then the one added first."""
    actor.require(Right.MANAGE_PLUGINS)
    entries = Entry.objects.filter(tenant_id=actor.tenant_id).select_related("marketplace")
    for word in q.split()[:20]:
        entries = entries.filter(
            Q(name__icontains=word) | Q(description__icontains=word) | Q(skills__icontains=word)
        )
    return entries.order_by("name", F("plugin").asc(nulls_last=True), "marketplace_id")


def get_installed(actor: Actor, name: str) -> Entry:
    actor.require(Right.MANAGE_PLUGINS)
    plugin = get_visible(visible_plugins(actor), name=name)
    if (entry := visible_entries(actor).filter(plugin=plugin).first()) is None:
        raise Conflict(
            _("%s is part of Skillhall, and changes with it. You can disable it.") % name
        )
    return entry


def releases_of(entry: Entry) -> QuerySet[Release]:
    """One that waits comes first, then those that were installed, newest first."""
    return entry.releases.order_by(F("applied_at").desc(nulls_first=True))


def get_current(entry: Entry) -> Release | None:
    """The installed release, or else the one that would be. A remote plugin may have none yet."""
    return releases_of(entry).filter(digest=entry.pinned or entry.latest).first()
