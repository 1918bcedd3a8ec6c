"""The two ways in which a client makes itself known: it registers, or publishes a document."""

import time
from datetime import timedelta
from secrets import token_urlsafe
from typing import Any

import httpx2
import orjson
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.core.json_text import read_json
from apps.core.outgoing import AddressRefused, GuardedSyncTransport, check_url
from apps.core.work import release_connection
from apps.gateway.addresses import is_safe_redirect, website_of
from apps.gateway.models import MAX_NAME_LENGTH, MAX_URL_LENGTH, Client

MAX_METADATA_BYTES = 16 * 1024
MAX_REDIRECTS = 10
_DOCUMENT_LIFETIME = timedelta(hours=1)
_FETCH_SECONDS = 5


def register_client(data: bytes) -> Client:
    """RFC 7591. Whatever it asks for, it gets the code grant and no secret."""
    return Client.objects.create(client_id=token_urlsafe(24), **_describe(_parse(data)))


def find_client(client_id: str) -> Client | None:
    return Client.objects.filter(client_id=client_id).first() if client_id.isprintable() else None


def read_document(client_id: str) -> None:
    """If the id is the URL of a metadata document, brings what we know of it up to date."""
    if not website_of(client_id) or len(client_id) > MAX_URL_LENGTH:
        return
    now, known = timezone.now(), find_client(client_id)
    if known and now - known.described_at < _DOCUMENT_LIFETIME:
        return
    release_connection()
    try:
        metadata = _parse(_fetch(client_id))
    except (AddressRefused, httpx2.HTTPError) as error:
        message = _("The client's description at %(url)s could not be fetched. %(cause)s")
        raise ValidationError(message % {"url": client_id, "cause": error}) from error
    if metadata.get("client_id") != client_id:
        raise ValidationError(_("The description at %s is that of another client.") % client_id)
    values = _describe(metadata) | {"described_at": now}
    Client.objects.update_or_create(client_id=client_id, defaults=values)


def _fetch(url: str) -> bytes:
    check_url(url)
    deadline, data = time.monotonic() + _FETCH_SECONDS, b""
    headers = {"Accept": "application/json", "Accept-Encoding": "identity"}
    with (
        httpx2.Client(transport=GuardedSyncTransport(), timeout=_FETCH_SECONDS) as client,
        client.stream("GET", url, headers=headers) as response,
    ):
        if response.status_code != 200:
            raise httpx2.HTTPError(_("Its server answered with status %d.") % response.status_code)
        for piece in response.iter_raw():
            data += piece
            if len(data) > MAX_METADATA_BYTES:
                break
            if time.monotonic() > deadline:
                raise httpx2.HTTPError(_("Its server is too slow."))
    return data


def _parse(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_METADATA_BYTES:
        raise ValidationError(_("A client's description can have at most 16 KB."))
    try:
        metadata = read_json(data)
    except orjson.JSONDecodeError:
        metadata = None
    if not isinstance(metadata, dict):
        raise ValidationError(_("A client's description must be a JSON object."))
    return metadata


def _describe(metadata: dict[str, Any]) -> dict[str, Any]:
    """Real clients list grants and methods that we lack, so only these two keys are read."""
    uris = metadata.get("redirect_uris")
    if not (isinstance(uris, list) and 0 < len(uris) <= MAX_REDIRECTS and all(map(_fits, uris))):
        message = _(
            "Give 1 to %d redirect_uris. Each must be https, http on localhost, or of an app's "
            "own scheme, with no user name or fragment."
        )
        raise ValidationError(message % MAX_REDIRECTS, code="invalid_redirect_uri")
    # Control characters could turn the consent page's own words around.
    name = "".join(filter(str.isprintable, str(metadata.get("client_name") or ""))).strip()
    return {"name": name[:MAX_NAME_LENGTH] or _("Unnamed client"), "redirect_uris": uris}


def _fits(uri: object) -> bool:
    return isinstance(uri, str) and len(uri) <= MAX_URL_LENGTH and is_safe_redirect(uri)
