"""JSON from outside. Its size alone bounds neither the memory that it takes nor its depth."""

import re
from itertools import islice
from typing import Any

import orjson
from django.utils.translation import gettext as _

from apps.core.errors import TooLarge

MAX_VALUES = 200_000
# Far below where `str` and other recursive code would fail.
MAX_DEPTH = 100
MAX_TEXT_LENGTH = 10_000_000

# Up to where the next value begins.
_STEP = re.compile(rb'(?>[^",\[{]++|"(?>[^"\\]++|\\.?)*+"?)*+(?:[,\[{]|\Z)', re.DOTALL)
# A supporting file in base64, which is the only text that may be longer.
_FILE_KEY = "content"


def read_json(data: bytes) -> Any:
    """`orjson.loads`, within the limits. Counting bytes first spares most requests the checks."""
    openings = data.count(b"[") + data.count(b"{")
    # Before parsing, as the three bytes of `{},` become 70.
    if openings + data.count(b",") > MAX_VALUES and any(
        islice(_STEP.finditer(data), MAX_VALUES + 2, None)
    ):
        raise TooLarge(_("JSON can have at most %d values. Send it in parts.") % MAX_VALUES)
    document = orjson.loads(data)
    if openings > MAX_DEPTH or len(data) > MAX_TEXT_LENGTH:
        _check(document, depth=1)
    return document


def _check(value: object, depth: int) -> None:
    if isinstance(value, str):
        if len(value) > MAX_TEXT_LENGTH:
            raise TooLarge(_("A text in JSON can have at most %d characters.") % MAX_TEXT_LENGTH)
    elif isinstance(value, list | dict):
        if depth > MAX_DEPTH:
            raise TooLarge(_("JSON can be at most %d levels deep. Flatten it.") % MAX_DEPTH)
        for part in value:
            _check(part, depth + 1)
        for key, part in value.items() if isinstance(value, dict) else ():
            if not (key == _FILE_KEY and isinstance(part, str)):
                _check(part, depth + 1)
