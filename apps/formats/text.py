import io
import re
from contextlib import suppress
from itertools import filterfalse, islice
from typing import NamedTuple

import chardet

from .errors import FormatError

_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
# What editors save in. With every encoding to choose from, short texts get exotic readings.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("gb18030", "big5", "cp932", "euc-jp", "cp949"),
)
# No fewer than fit the 200,000 bytes that chardet reads.
_SAMPLED_LINES = 100_000


class Decoded(NamedTuple):
    text: str
    encoding: str

    @property
    def is_unicode(self) -> bool:
        return self.encoding.lower().startswith("utf")


def decode_text(data: bytes) -> Decoded:
    # ASCII lines read alike in all of them, and much English would outvote the lines that differ.
    # UTF-16 and UTF-32, which have NULs, cannot be cut into lines unread.
    lines = islice(filterfalse(bytes.isascii, io.BytesIO(data)), _SAMPLED_LINES)
    sample = data if b"\0" in data else b"".join(lines)
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := data.decode(encoding)):
            return Decoded(text, encoding)
    raise FormatError("This file is not readable as text. Save it as UTF-8.")


def make_storable(text: str) -> str:
    """Replace what neither Postgres nor JSON can hold: NUL and lone surrogates."""
    return _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
