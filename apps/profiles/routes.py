"""Which connection a profile's requests go through."""

from dataclasses import dataclass
from typing import Any

from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.db.models import Exists, F, OuterRef, QuerySet
from django.http import Http404
from django.utils.translation import gettext as _

from apps.accounts.actors import Actor
from apps.accounts.baking import bake
from apps.core.work import release_connection
from apps.profiles import access, keys
from apps.profiles.llm import listing
from apps.profiles.llm.catalog import PROVIDERS
from apps.profiles.llm.types import ModelError, Route
from apps.profiles.models import Cap, Connection, Profile

TRAITS_RETRY_SECONDS = 300


@dataclass(frozen=True)
class Channel:
    """One account's way to one model, for `calls.call_model`."""

    actor: Actor
    connection: Connection
    route: Route
    profile_id: int
    is_capped: bool


def open_channel(actor: Actor, profile: Profile) -> Channel:
    """Call it outside a transaction, and before `profile.request_settings()`."""
    if not profile.model:
        raise ValidationError(_("The profile %s has no model yet. Choose one.") % profile)
    connection = find_connection(actor, profile)
    channel = _build_channel(actor, connection, profile.id, profile.model)
    if profile.traits is None:
        _learn_traits(profile, channel)
    return channel


def reopen_channel(
    actor: Actor, *, connection_id: int, base_url: str, profile_id: int, model: str
) -> Channel:
    """The channel of an earlier request, if it still leads to the same place."""
    connection = _usable(actor).filter(id=connection_id, base_url=base_url).first()
    if connection is None:
        raise Http404(_("The conversation's connection is gone, or has another endpoint now."))
    return _build_channel(actor, connection, profile_id, model)


def find_connection(actor: Actor, profile: Profile) -> Connection:
    """The one that the profile names. Else, for its provider: one that another of the caller's
    profiles names, then the caller's own, then the tenant's. The oldest settles a tie.
    """
    if profile.connection_id:
        connection = bake(_usable, actor).find(provider=profile.provider, id=profile.connection_id)
    else:
        naming = Profile.objects.filter(owner=actor.account_id, connection=OuterRef("pk"))
        is_named = Exists(naming.filter(members=[]).exclude(id=profile.id))
        usable = _usable(actor).order_by(is_named.desc(), F("owner").asc(nulls_last=True), "id")
        connection = usable.filter(provider=profile.provider).first()
    if connection is None:
        raise ValidationError(
            _("The profile %(profile)s has no connection to %(provider)s. Give it a key.")
            % {"profile": profile, "provider": PROVIDERS[profile.provider].label}
        )
    return connection


def build_route(connection: Connection, model: str) -> Route:
    return Route(connection.provider, connection.base_url, keys.open_key(connection), model)


def _usable(actor: Actor) -> QuerySet[Connection]:
    has_cap = Exists(Cap.objects.filter(account=actor.account_id))
    return access.permitted_connections(actor, "use").annotate(caller_has_cap=has_cap)


def _build_channel(actor: Actor, connection: Any, profile_id: int, model: str) -> Channel:
    is_capped = connection.caller_has_cap and connection.owner_id is None
    return Channel(actor, connection, build_route(connection, model), profile_id, is_capped)


def _learn_traits(profile: Profile, channel: Channel) -> None:
    """Asks the endpoint once. An answer that the profile cannot keep is cached for a while."""
    key = f"traits:{profile.id}:{profile.version}:{channel.connection.cache_key}"
    if (known := cache.get(key)) is not None:
        profile.traits = known
        return
    release_connection()
    try:
        profile.traits = listing.describe_model(channel.route)
    except ModelError:  # Some servers answer chats and nothing else.
        cache.set(key, {}, TRAITS_RETRY_SECONDS)
        return
    # One person's endpoint must not decide what a shared profile sends for everyone.
    if channel.connection.owner_id in (None, profile.owner_id):
        Profile.objects.filter(id=profile.id, version=profile.version).update(traits=profile.traits)
    else:
        cache.set(key, profile.traits, TRAITS_RETRY_SECONDS)
