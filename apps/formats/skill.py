"""One skill, and its form as a SKILL.md file."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from typing import Any

from .errors import FormatError, LimitExceeded
from .front_matter import (
    DESCRIPTION,
    MANUAL_ONLY,
    MAX_BLOCK_BYTES,
    NAME,
    STRICT_MARK,
    TITLE,
    check_front_matter,
    dump_entries,
    split_front_matter,
)
from .lenient_yaml import Value, read_text, read_value
from .limits import MAX_BODY_BYTES, MAX_DESCRIPTION_LENGTH, MAX_TITLE_LENGTH, MB
from .names import normalize_name
from .text import decode_text, make_storable, unify_line_ends

# The limits count UTF-8, and the same text takes up to twice the room as UTF-16.
MAX_SKILL_FILE_BYTES = 2 * (MAX_BODY_BYTES + MAX_BLOCK_BYTES)

_STANDARD_TEXT_KEYS = {"allowed-tools", "compatibility", "license", "metadata"}
_INTEGER = re.compile(r"0|[1-9][0-9]{0,14}")
_LINK_AS_TEXT = re.compile(r"(?:\.\./[^\n]+|[\w./-]+)\.md")
_LFS_POINTER = "version https://git-lfs.github.com/spec/"
_HEADING = re.compile(r"^# +(\S.*)", re.MULTILINE)


@dataclass(frozen=True)
class SupportingFile:
    path: str
    data: bytes = field(repr=False)
    executable: bool = False

    def __post_init__(self) -> None:
        # macOS spells accents decomposed, and a path must stay the same through an archive.
        object.__setattr__(self, "path", unicodedata.normalize("NFC", self.path))


@dataclass(frozen=True)
class SkillDocument:
    name: str
    description: str
    body: str
    title: str = ""
    """The name as it was written, if that had to be normalized."""
    auto_offer: bool = True
    front_matter: dict[str, Any] = field(default_factory=dict)
    """The keys that have no field here."""
    files: tuple[SupportingFile, ...] = ()


def read_skill(data: bytes, *, fallback_name: str) -> SkillDocument:
    """Read a SKILL.md. Without a name it takes `fallback_name`, or else its first heading."""
    if len(data) > MAX_SKILL_FILE_BYTES:
        raise _body_too_large()
    text = unify_line_ends(decode_text(data).text)
    if not text.strip():
        raise FormatError("The file is empty. Write the skill in it, or remove it.")
    _refuse_stand_in(text)
    entries, body = split_front_matter(text)

    body = clean_body(body)
    if len(body.encode()) > MAX_BODY_BYTES:
        raise _body_too_large()
    description = clean_description(read_text(entries.pop(DESCRIPTION, "")))
    if len(description) > MAX_DESCRIPTION_LENGTH:
        raise LimitExceeded(
            f"The description has {len(description):,} characters, and the limit is "
            f"{MAX_DESCRIPTION_LENGTH:,}. Move the detail to the body."
        )

    written_name = _read_word(entries.pop(NAME, "")) or clean_description(fallback_name)
    written_name = written_name or _first_heading(body)
    name = normalize_name(written_name)
    title = read_text(entries.pop(TITLE, "")) or ("" if name == written_name else written_name)
    manual_only = _read_switch(entries.pop(MANUAL_ONLY, ""))

    front_matter = {key: _read_other(key, source) for key, source in entries.items()}
    check_front_matter(front_matter)
    document = SkillDocument(
        name=name,
        description=description,
        body=body,
        title=clean_description(title)[:MAX_TITLE_LENGTH].rstrip(),
        auto_offer=not manual_only,
        front_matter=front_matter,
    )
    return _undo_strict(document)


def write_skill(document: SkillDocument) -> bytes:
    """The document's SKILL.md, which `read_skill` reads back the same."""
    entries: dict[str, object] = {NAME: document.name, DESCRIPTION: document.description}
    if document.title:
        entries[TITLE] = document.title
    if not document.auto_offer:
        entries[MANUAL_ONLY] = True
    for key, value in document.front_matter.items():
        entries[key] = value if key in _STANDARD_TEXT_KEYS else _unquote_integers(value)
    return f"---\n{dump_entries(entries)}---\n\n{clean_body(document.body)}".encode()


def clean_description(text: str) -> str:
    """One line: each break, with the space around it, becomes a single space."""
    return " ".join(filter(None, map(str.strip, make_storable(text).splitlines())))


def clean_body(text: str) -> str:
    """LF line ends, no blank lines around the text, and one final line end."""
    text = unify_line_ends(make_storable(text)).rstrip()
    leading_space = len(text) - len(text.lstrip())
    # The first line keeps its indentation, which can make it a code block.
    text = text[text.rfind("\n", 0, leading_space) + 1 :]
    return text and text + "\n"


def _refuse_stand_in(text: str) -> None:
    if text.startswith(_LFS_POINTER):
        raise FormatError("This is a Git LFS pointer. Run “git lfs pull”, and import that copy.")
    if _LINK_AS_TEXT.fullmatch(text.strip()):
        raise FormatError(
            "This holds only a path, as a link does that was checked out on Windows. "
            "Import the file that it names."
        )


def _read_word(source: str) -> str:
    """Read a name or a switch. Unlike in prose, ` #` here starts a comment, unless as in `#12`."""
    text = clean_description(read_text(source))
    if source.lstrip().startswith(("'", '"')):
        return text
    return re.sub(r"^[“„‘]([^“”]*)[”“’]$", r"\1", re.split(r"\s#(?!\d)", text)[0].rstrip())


def _read_switch(source: str) -> bool:
    word = _read_word(source).lower()
    if word in {"true", "yes", "on", "1"}:
        return True
    if word in {"false", "no", "off", "0", "null", "~", ""} or word.startswith("#"):
        return False
    raise FormatError(f"“{MANUAL_ONLY}” is {word[:40]!r}. Write true or false.")


def _undo_strict(document: SkillDocument) -> SkillDocument:
    """Take back the fields that a strict export had to keep in `metadata`."""
    others = dict(document.front_matter)
    metadata = others.pop("metadata", None)
    if not isinstance(metadata, dict) or STRICT_MARK not in metadata:
        return document
    rest = {key: value for key, value in metadata.items() if key != STRICT_MARK}
    description = document.description
    # Unless someone has rewritten the short one since.
    if description.endswith("…") and str(rest.get(DESCRIPTION)).startswith(description[:-1]):
        description = clean_description(str(rest.pop(DESCRIPTION, "")))[:MAX_DESCRIPTION_LENGTH]
    title = clean_description(str(rest.pop(TITLE, document.title)))[:MAX_TITLE_LENGTH]
    manual_only = _read_switch(str(rest.pop(MANUAL_ONLY, "")))
    return replace(
        document,
        description=description,
        title=title,
        auto_offer=document.auto_offer and not manual_only,
        front_matter=others | ({"metadata": rest} if rest else {}),
    )


def _read_other(key: str, source: str) -> Value:
    value = read_value(source)
    # The brackets of `argument-hint: [file]` mean "optional", not a list.
    if key == "argument-hint" and value and source.lstrip(" \t").startswith("["):
        return read_text(source)
    return value


def _unquote_integers(value: object) -> object:
    """Local agents need a hook's `timeout: 30` as a number. It reads back as the same text."""
    match value:
        case str() if _INTEGER.fullmatch(value):
            return int(value)
        case list():
            return [_unquote_integers(item) for item in value]
        case dict():
            return {key: _unquote_integers(item) for key, item in value.items()}
    return value


def _first_heading(body: str) -> str:
    if heading := _HEADING.search(body):
        return clean_description(heading[1])
    raise FormatError("The skill has no name. Add “name: …” to its front matter.")


def _body_too_large() -> LimitExceeded:
    return LimitExceeded(
        f"The body is larger than {MAX_BODY_BYTES // MB} MB. Move parts of it to supporting files."
    )
