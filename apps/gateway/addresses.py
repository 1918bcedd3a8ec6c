"""Where outside agents find this installation, and where they may have a browser sent."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from django.conf import settings
from django.urls import reverse

MCP_PATH = "/mcp"
LOOPBACK = ("localhost", "127.0.0.1", "[::1]")

# Narrower than what is allowed in a URL, so that no browser reads another host than we show.
_REDIRECT = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+.-]*):"
    r"(?://(?P<host>[A-Za-z0-9._-]+|\[::1\])(?::[0-9]{1,5})?(?=[/?]|\Z)|(?=/[^/]))"
    r"(?P<rest>[\w.~%!$&'()*+,;=:@/?-]*)",
    re.ASCII,
)
# A browser handles these itself, where any other leads to an app.
_UNSAFE_SCHEMES = {"about", "blob", "data", "file", "ftp", "javascript", "vbscript", "ws", "wss"}
_PRIVATE_ENDINGS = (".localhost", ".local", ".internal", ".lan", ".corp", ".home.arpa", ".test")


def mcp_url() -> str:
    return f"{settings.PUBLIC_URL}{MCP_PATH}"


def public_url(name: str) -> str:
    return f"{settings.PUBLIC_URL}{reverse(name)}"


def is_safe_redirect(uri: str) -> bool:
    """https, plain http to the person's own computer, or an app's own scheme (RFC 8252)."""
    parts = _REDIRECT.fullmatch(uri)
    if parts is None or parts["scheme"] in _UNSAFE_SCHEMES:
        return False
    if parts["scheme"] == "http":
        return parts["host"] in LOOPBACK
    return parts["scheme"] != "https" or bool(parts["host"])


def is_registered_redirect(uri: str, registered: list[str]) -> bool:
    return _without_loopback_port(uri) in map(_without_loopback_port, registered)


def _without_loopback_port(uri: str) -> str:
    """A program on the person's computer listens on whichever port is free."""
    parts = _REDIRECT.fullmatch(uri)
    if parts and parts["scheme"] == "http":
        return f"http://{parts['host']}{parts['rest'] or '/'}"
    return uri


def website_of(uri: str) -> str:
    """The host that a safe redirect leads to, or nothing if it stays on the person's computer."""
    parts = _REDIRECT.fullmatch(uri)
    return parts["host"] if parts and parts["scheme"] == "https" else ""


def is_own_origin(origin: str) -> bool:
    """This installation's, or that of a program on the person's computer."""
    local = [f"http://{host}/" for host in LOOPBACK]
    return origin == settings.PUBLIC_URL or _without_loopback_port(origin) in local


def is_local_only() -> bool:
    return urlsplit(settings.PUBLIC_URL).hostname in {host.strip("[]") for host in LOOPBACK}


def is_private() -> bool:
    """By the look of the address. Asking DNS from in here would say little about outside."""
    host = urlsplit(settings.PUBLIC_URL).hostname or ""
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_PRIVATE_ENDINGS)
