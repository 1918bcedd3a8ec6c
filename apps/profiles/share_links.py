"""A share link holds its profiles itself, so it works in any tenant and installation."""

import zlib
from typing import Any
from urllib.parse import parse_qs, urlencode

import orjson
from django.conf import settings
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode
from django.utils.translation import gettext as _

from apps.core.errors import TooLarge
from apps.core.json_text import read_json

# Common proxies refuse a request line of more than 8 KB.
MAX_CODE_LENGTH = 7000
MAX_UNPACKED_BYTES = 2**20


def write_link(entries: list[dict[str, Any]]) -> str:
    data = orjson.dumps(entries)
    code = urlsafe_base64_encode(zlib.compress(data, 9))
    if len(code) > MAX_CODE_LENGTH or len(data) > MAX_UNPACKED_BYTES:
        raise TooLarge(_("This profile's prompts are too long for a link. Export it as a file."))
    return f"{settings.PUBLIC_URL}{reverse('shared-profile')}?p={code}"


def read_link(link: str) -> Any:
    """The document in a link from any installation. Nothing is fetched."""
    unpacker = zlib.decompressobj()
    try:
        packed = urlsafe_base64_decode(_code_in(link))
        document = read_json(unpacker.decompress(packed, MAX_UNPACKED_BYTES))
    except (ValueError, zlib.error):
        document = None
    if document is None or not unpacker.eof:
        raise ValidationError(_("This is not a whole share link. Ask for it again."))
    return document


def query_of(link: str) -> str:
    """What opens the link's profiles in this installation."""
    read_link(link)
    return urlencode({"p": _code_in(link)})


def _code_in(link: str) -> str:
    return parse_qs(link.partition("?")[2]).get("p", [""])[0][:MAX_CODE_LENGTH]
