"""Reading addresses as people paste them: from a mail client, a spreadsheet or a chat."""

import re
from collections.abc import Iterator

_QUOTED_NAME = re.compile(r'"[^"\n]*" ?(?=<)')
_HEADER = re.compile(r"\A(?=[^@\n]*+\n).*?\be-?mail\b.*\n", re.IGNORECASE)
# A spreadsheet's cells before the address. One with a dot may be a mistyped address, and stays.
_NAME_COLUMNS = re.compile(r"^[^@.\n]*[,;](?=[^,;\n]*@)", re.MULTILINE)
_WORD = re.compile(r"<[^<>]*>|[^\s<]+")
_LIKE_A_HOST = re.compile(r"\w\.\w\w")


def split_addresses(text: str) -> list[str]:
    """Each once, in lower case. What is neither address nor name stays in, to be refused."""
    text = _HEADER.sub("", _QUOTED_NAME.sub(" ", text))
    lines = re.split(r"[;\r\n]", _NAME_COLUMNS.sub("", text))
    found = (word for line in lines for word in _in_line(line))
    cleaned = (word.strip("<>()[]\"'. ").lower().removeprefix("mailto:") for word in found)
    return list(dict.fromkeys(filter(None, cleaned)))


def _in_line(line: str) -> Iterator[str]:
    entries = line.split(",")
    for entry, following in zip(entries, [*entries[1:], ""], strict=True):
        if "@" in entry or "<" in entry:
            yield from _in_entry(_WORD.findall(entry))
        # Outlook leaves the comma of "Doe, Jane <jane@example.com>" unquoted.
        elif "<" not in following or _LIKE_A_HOST.search(entry):
            yield entry.strip()


def _in_entry(words: list[str]) -> Iterator[str]:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        is_name = following.startswith("<") or not ("@" in word or _LIKE_A_HOST.search(word))
        if word.startswith("<") or not is_name:
            yield word


def domain_of(email: str) -> str:
    return email.rpartition("@")[2]
