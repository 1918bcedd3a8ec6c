"""Reads the entries of a manifest's `mcpServers`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from apps.tool_servers.models import MAX_URL_LENGTH, Transport

# `${NAME}` or `${NAME:-default}`. Only an admin fills one, never Skillhall's own environment.
PLACEHOLDER = re.compile(
    r"\$\{(?P<name>[A-Za-z_][\w.]{0,99})(?::-(?P<default>[^{}]*))?\}", re.ASCII
)
HEADER_VALUE = re.compile(r"[ -~]{0,8000}")

_HEADER_NAME = re.compile(r"[A-Za-z0-9_-]{1,100}")
_MAX_HEADERS = 20
# These say where a request goes and how it is read.
_OWN_HEADERS = {"host", "content-length", "transfer-encoding", "connection", "accept-encoding"}
_TRANSPORTS = {"http": Transport.HTTP, "streamable-http": Transport.HTTP, "sse": Transport.SSE}


@dataclass(frozen=True)
class Address:
    transport: str
    url: str
    headers: dict[str, str]


def read_entry(name: str, entry: Any) -> Address:
    """Refuses, with the reason, an entry that Skillhall does not use."""
    if not (name.isprintable() and 0 < len(name) <= 64):
        raise ValidationError(_("Its name must have 1 to 64 printable characters."))
    if not isinstance(entry, Mapping):
        raise ValidationError(_("Its entry is not an object."))
    kind, url = entry.get("type") or "http", entry.get("url")
    if "command" in entry or kind == "stdio":
        raise ValidationError(_("It is a local program, and Skillhall runs no plugin's code."))
    if not isinstance(kind, str) or kind not in _TRANSPORTS:
        raise ValidationError(_("Only servers of the types http and sse are used."))
    if not url or not isinstance(url, str):
        raise ValidationError(_("It has no address."))
    is_web = url.lower().startswith(("http://", "https://", "${"))
    if not (is_web and url.isprintable() and len(url) <= MAX_URL_LENGTH):
        raise ValidationError(_("Its address is not an http or https URL."))
    return Address(_TRANSPORTS[kind], url, _read_headers(entry.get("headers") or {}))


def _read_headers(headers: Any) -> dict[str, str]:
    if not isinstance(headers, Mapping) or len(headers) > _MAX_HEADERS:
        raise ValidationError(_("Its headers must be an object of at most %d.") % _MAX_HEADERS)
    for name, value in headers.items():
        is_text = isinstance(value, str) and HEADER_VALUE.fullmatch(value)
        if not (is_text and _HEADER_NAME.fullmatch(name)) or name.lower() in _OWN_HEADERS:
            raise ValidationError(_("Its header %.100a cannot be sent.") % name)
    return dict(headers)
