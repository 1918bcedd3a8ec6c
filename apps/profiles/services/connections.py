from decimal import Decimal
from typing import TypedDict, Unpack
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from apps.accounts import audit, permissions
from apps.accounts.access import get_visible
from apps.accounts.actors import Actor, Trust
from apps.accounts.models import Scope
from apps.core.outgoing import AddressRefused, check_url
from apps.core.work import release_connection
from apps.profiles import access, keys, routes
from apps.profiles.llm import listing
from apps.profiles.llm.catalog import PROVIDERS
from apps.profiles.llm.types import ModelError
from apps.profiles.models import Connection, Profile

MAX_KEY_LENGTH = 4096


class Changes(TypedDict, total=False):
    """What is left out stays as it is. An empty `api_key` removes the key."""

    name: str
    base_url: str
    api_key: str
    allowed_models: list[str]
    weekly_token_allowance: int | None
    weekly_cost_allowance: Decimal | None


@transaction.atomic
def create_connection(
    actor: Actor, *, provider: str, scope: str = Scope.PERSONAL, **changes: Unpack[Changes]
) -> Connection:
    owner_id = access.require_writer(actor, scope)
    connection = Connection(tenant_id=actor.tenant_id, owner_id=owner_id, provider=provider)
    _write(actor, "connection.created", connection, changes)
    permissions.grant_new(actor, [connection], is_shared=owner_id is None)
    return connection


@transaction.atomic
def update_connection(
    actor: Actor,
    connection_id: int,
    *,
    provider: str | None = None,
    scope: str | None = None,
    **changes: Unpack[Changes],
) -> Connection:
    connection = access.get_for(actor, access.permitted_connections, "change", connection_id)
    for name, value in {"provider": provider, "scope": scope}.items():
        if value not in (None, getattr(connection, name)):
            message = _("This cannot be changed. Add a new connection, and delete this one.")
            raise ValidationError({name: message})
    _write(actor, "connection.updated", connection, changes)
    return connection


@transaction.atomic
def delete_connection(actor: Actor, connection_id: int) -> None:
    connection = access.get_for(actor, access.permitted_connections, "delete", connection_id)
    audit.record(actor, "connection.deleted", connection, scope=connection.scope)
    _forget_traits(connection)
    connection.delete()


def list_models(actor: Actor, connection_id: int) -> list[str]:
    """Asks the endpoint, which also tests the address and the key."""
    actor.require_trust(Trust.FULL)
    connection = get_visible(access.permitted_connections(actor, "view"), id=connection_id)
    return _ask_for_models(connection)


def try_connection(actor: Actor, *, provider: str, **changes: Unpack[Changes]) -> list[str]:
    """Lists the models of a connection that is not saved."""
    actor.require_trust(Trust.FULL)
    connection = Connection(tenant_id=actor.tenant_id, provider=provider)
    _apply(connection, changes)
    return _ask_for_models(connection)


def _ask_for_models(connection: Connection) -> list[str]:
    route = routes.build_route(connection, "")
    release_connection()
    try:
        names = listing.list_models(route)
    except ModelError as error:
        raise ValidationError(str(error)) from None
    return [name for name in names if name in (connection.allowed_models or names)]


def _write(actor: Actor, event: str, connection: Connection, changes: Changes) -> None:
    old_url, key_changed = connection.base_url, "api_key" in changes
    _apply(connection, changes)
    connection.save()
    if connection.base_url != old_url:
        _forget_traits(connection)
    details = {"scope": connection.scope, "provider": connection.provider}
    audit.record(actor, event, connection, key_changed=key_changed, **details)


def _forget_traits(connection: Connection) -> None:
    """Each profile that may lead to another endpoint now asks about its model again."""
    automatic = Q(connection=None, tenant_id=connection.tenant_id, provider=connection.provider)
    if connection.owner_id:
        automatic &= Q(owner=connection.owner_id)
    Profile.objects.filter(Q(connection=connection) | automatic).update(traits=None)


def _apply(connection: Connection, changes: Changes) -> None:
    old_url, key = connection.base_url, changes.pop("api_key", None)
    for field, value in changes.items():
        setattr(connection, field, value)
    connection.clean_fields(exclude=["tenant", "owner"])
    provider = PROVIDERS[connection.provider]
    url = connection.base_url = connection.base_url.rstrip("/") or provider.default_endpoint
    if url != old_url or connection.pk is None:
        _check_endpoint(url)
        if key is None:
            keys.open_key(connection)  # Refuses to take a saved key along to a new endpoint.
    if key is not None:
        _check_key(key)
        keys.seal_key(connection, key)
    # A gateway in front of the provider may hold the key itself.
    if provider.needs_key and url == provider.default_endpoint and not connection.has_key:
        raise ValidationError({"api_key": _("%s needs an API key.") % provider.label})


def _check_endpoint(url: str) -> None:
    try:
        check_url(url)
    except AddressRefused as error:
        raise ValidationError({"base_url": str(error)}) from error
    parts = urlsplit(url)
    # The endpoint is shown to all who use it, so it is no place for a key.
    if parts.query or parts.fragment:
        raise ValidationError({"base_url": _("Leave out the part of the URL from “?” or “#” on.")})


def _check_key(key: str) -> None:
    if len(key) > MAX_KEY_LENGTH or not all("!" <= character <= "~" for character in key):
        message = _("This is not an API key: it has a space or an odd character, or is too long.")
        raise ValidationError({"api_key": message})
