"""The block of keys between two `---` lines at the top of a Markdown file."""

import math
import re
from collections.abc import Iterable, Mapping

import yaml

from .errors import FormatError, LimitExceeded
from .lenient_yaml import check_depth, refuse_aliases
from .limits import KB, MAX_FRONT_MATTER_BYTES, MAX_KEY_LENGTH
from .slips import is_plain, looks_like_a_slip, read_entries
from .text import make_storable

NAME = "name"
DESCRIPTION = "description"
MANUAL_ONLY = "disable-model-invocation"
# Authors use plain `title` for their own ends, and it has to come back as they wrote it.
TITLE = "skillhall-title"
OWN_KEYS = (NAME, DESCRIPTION, MANUAL_ONLY, TITLE)
# In `metadata`, this says that a strict export moved some of the own keys there.
STRICT_MARK = "skillhall-strict"

# The own keys have their own limits, so a file gives them room on top of the others.
MAX_BLOCK_BYTES = 2 * MAX_FRONT_MATTER_BYTES

_INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060"
_OPENING = re.compile(
    rf"(?P<comments>(?>[\s{_INVISIBLE}]|<!--.*?-->)*+)-{{3,}}(?:[^\S\n]++(?:#[^\n]*+)?)?\n",
    re.DOTALL,
)
_MAIN_KEY = re.compile(r"^(?:name|description)[ \t]*[:：]", re.IGNORECASE | re.MULTILINE)
_STRAY_KEY = re.compile(
    r"""(?:^|[{,])[ \t"'*]*+description["'* \t]*+[:：=]""", re.IGNORECASE | re.MULTILINE
)
# Dashes with text glued on, or ones that are indented or too few and have no key below them.
_MISTYPED_CLOSING = re.compile(
    r"^(?:-{3,}+|[ \t]*+(?:--|[—–])[-—–]*+[ \t]*+\n++(?![\w-]++:|- )\S)", re.MULTILINE
)
# A heading with prose below it: the body has begun, and the next `---` is only a rule in it.
_BODY_START = re.compile(r"\n\n#+ .*\n++(?![\s#]|- |[\w-]++[:：](?!/)|.*:(?:\s|\Z)).")


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """Return each key with its value still unread, and the body."""
    opening = _OPENING.match(text)
    if not opening:
        return {}, text
    closing = _find_closing(text, opening)
    block = text[opening.end() : closing.start() if closing else None]
    # Text pasted from a web page brings no-break spaces, even as indentation.
    block = block.replace("\N{NO-BREAK SPACE}", " ")
    entries = read_entries(block[:MAX_BLOCK_BYTES])
    if not entries and _MAIN_KEY.search(block):
        raise FormatError(
            "The front matter starts with a line that is not “key: value”. "
            "Remove that line, or put “#” before it."
        )
    if not entries and (block.strip() or not closing):
        return {}, text
    if not closing or _runs_into_body(block, entries.values()):
        raise FormatError(
            "The front matter is never closed. Put “---” after its keys, unindented and alone on "
            "its line."
        )
    _check_size(len(block.encode()), limit=MAX_BLOCK_BYTES)
    refuse_aliases(entries.values())
    entries = {key.lower() if _is_own(key) else key: source for key, source in entries.items()}
    comments = re.sub(f"[{_INVISIBLE}]", "", opening["comments"]).lstrip()
    return entries, comments + text[closing.end() + 1 :]


def find_block(text: str) -> str:
    """The front matter as it was typed, whether or not it can be read."""
    if not (opening := _OPENING.match(text)):
        return ""
    closing = _find_closing(text, opening)
    return text[opening.end() : closing.start() if closing else None]


def has_stray_keys(body: str) -> bool:
    """Whether a body starts with what seems meant as front matter, say in a code fence."""
    return bool(_STRAY_KEY.search(body, 0, 2 * KB))


def check_front_matter(mapping: Mapping[str, object]) -> None:
    """Refuse other keys that would not come back the same from a file."""
    if not isinstance(mapping, Mapping):
        raise FormatError("The front matter must be a mapping of keys to values.")
    _check_value(mapping, depth=0)
    if key := next(filter(_is_own, mapping), None):
        raise FormatError(f"“{key}” has a field of its own. Set it there, not in the front matter.")
    # Writing YAML is slow, so what is far too large is refused without it.
    _check_size(len(repr(mapping)), limit=2 * MAX_BLOCK_BYTES)
    _check_size(len(dump_entries(mapping).encode()))


def dump_entries(mapping: Mapping[str, object]) -> str:
    """Write strict YAML, so that every other tool reads it too."""
    text = yaml.dump(
        dict(mapping), Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=math.inf
    )
    # Many tools, the format's validator among them, take any `---` for the end of the block.
    text = re.sub("(?<=--)-", r"\\x2d", text)
    # Unescaped, it would be read back as an ordinary space.
    return text.replace("\N{NO-BREAK SPACE}", r"\_")


def _find_closing(text: str, opening: re.Match[str]) -> re.Match[str] | None:
    before = opening["comments"]
    indent = before[len(before.rstrip(" \t")) :][:16]
    closing = re.compile(rf"^(?:{indent})?(?:-{{3,}}|\.{{3}})[^\S\n]*$", re.MULTILINE)
    return closing.search(text, opening.end())


def _runs_into_body(block: str, sources: Iterable[str]) -> bool:
    if _BODY_START.search(block) or _MISTYPED_CLOSING.search(block):
        return True
    # A rule in Markdown has a blank line above it, as have the paragraphs before it.
    return block.endswith("\n\n") and any(
        re.search(r"\n\n[^\s#]" if is_plain(source) else r"\n\n[^\s#\]}-]", source)
        for source in sources
        if not source.rstrip().endswith(('"', "</example>"))
    )


def _is_own(key: str) -> bool:
    return key.lower() in OWN_KEYS


def _check_size(size: int, limit: int = MAX_FRONT_MATTER_BYTES) -> None:
    if size > limit:
        raise LimitExceeded(
            f"The front matter is larger than {MAX_FRONT_MATTER_BYTES // KB} KB. "
            "Move long text to the body or a supporting file."
        )


def _check_value(value: object, depth: int) -> None:
    check_depth(depth)
    match value:
        case bool():
            pass
        case str():
            if make_storable(value) != value:
                raise FormatError("The front matter has a NUL or a broken character. Remove it.")
        case list():
            for item in value:
                _check_value(item, depth + 1)
        case Mapping():
            for key, item in value.items():
                _check_key(key)
                _check_value(item, depth + 1)
        case _:
            raise FormatError(
                "A front matter value is text, true, false, a list or a mapping. "
                "Put numbers in quotes, and leave out empty values."
            )


def _check_key(key: object) -> None:
    if not (isinstance(key, str) and key.isprintable() and 0 < len(key) <= MAX_KEY_LENGTH):
        raise FormatError(
            f"A front matter key is one line of 1 to {MAX_KEY_LENGTH} characters. "
            f"Change {str(key)[:40]!r}."
        )


class _Dumper(yaml.SafeDumper):
    # The rest are written as numbers, since `\t` or `\b` may be read as a typed backslash.
    ESCAPE_REPLACEMENTS = {"\n": "n", '"': '"', "\\": "\\"}  # type: ignore[misc]

    def ignore_aliases(self, data: object) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # Double quotes escape line breaks, so no value can hold a `---` line.
    style = '"' if not text.isprintable() or "---" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _represent_mapping(dumper: _Dumper, mapping: dict[str, object]) -> yaml.MappingNode:
    node = dumper.represent_dict(mapping)
    for key, _value in node.value:
        if looks_like_a_slip(key.value):
            key.style = '"'
    return node


# PyYAML would leave `1e3` and `089` bare, which readers of YAML 1.2 take for numbers.
_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"(?:0o[0-7]+|[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)$"),
    list("-+.0123456789"),
)
_Dumper.add_representer(str, _represent_text)
_Dumper.add_representer(dict, _represent_mapping)
