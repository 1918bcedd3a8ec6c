"""Front matter read as people write it: `key: text`, nested by indentation.

A YAML parser cuts a value at ` #`, fails on a second colon and retypes `1.10` or `no`. So the
layout is read here, and YAML gets only the values that ask for it with a quote, a bracket or a
block marker. Whatever it cannot parse stays the text that was typed.
"""

import contextlib
import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import yaml

from .errors import FormatError, LimitExceeded
from .limits import MAX_FRONT_MATTER_DEPTH
from .text import make_storable

Value: TypeAlias = "str | bool | list[Value] | dict[str, Value]"

_QUOTED = r"""(?:"(?>[^"\\]|\\[\s\S])*+"|'(?>[^']|'')*+')"""
_COMMENT = r"(?:[ \t]+#.*)?"
_PLAIN_KEY = r"""(?!-\s)[^\s"'#\[{](?>[^\n:]|:(?=\S))*+"""
# A quoted value is part of the match, so that a line inside it starts no new key.
_KEY = re.compile(
    rf"^(?P<key>{_QUOTED}[ \t]*|{_PLAIN_KEY}):(?=\s|\Z)(?:[ \t]+{_QUOTED}[ \t]*$)?", re.MULTILINE
)
_ITEM = re.compile(r"^-(?=\s|\Z)", re.MULTILINE)
_BOOLEAN = re.compile(rf"(true|false){_COMMENT}", re.IGNORECASE)
_BLOCK_MARKER = re.compile(rf"[|>][-+\d]{{0,2}}{_COMMENT}")
# Between two indented lines of text, YAML allows no comment, so that line is text too.
_COMMENT_LINE = re.compile(r"^(?:#.*|[ \t]+#(?!\S).*+(?!\n[ \t]+[^\s#]))\n?", re.MULTILINE)
# A Windows path or a pattern such as `\bword`: nobody means a tab or a backspace there.
_TYPED_BACKSLASH = re.compile(r"\b[A-Za-z]:\\[rtLNP0]|(?<!\\)(?>\\\\)*+\\[abefv]")
_CONTENT_LINE = re.compile(r"^([ \t]*+)[^\s#]", re.MULTILINE)
# Quotes around the whole value, as in 'It's late', but not those of "ship" or "deploy".
_WRAPPED = re.compile(r"""(["'])(?!(?>(?!\1).)*+(?<=\S)\1\W)(.*)\1""", re.DOTALL)


def split_pairs(text: str) -> list[tuple[str, str]]:
    """Each outermost key as typed, and all that follows its colon. None unless one comes first."""
    text = _dedent(text)
    keys = [key for key in _KEY.finditer(text) if not _is_in_parentheses(key["key"])]
    if not keys or _CONTENT_LINE.search(text, 0, keys[0].start()):
        return []
    ends = [key.start() for key in keys[1:]] + [len(text)]
    return [
        (key["key"], text[key.end("key") + 1 : end]) for key, end in zip(keys, ends, strict=True)
    ]


def is_block(source: str) -> bool:
    return bool(_BLOCK_MARKER.fullmatch(source.partition("\n")[0].strip()))


def read_text(source: str) -> str:
    """Read a value that is text whatever it looks like."""
    head, _, rest = source.strip(" \t").partition("\n")
    if source.lstrip().startswith('"') and _TYPED_BACKSLASH.search(source):
        source = re.sub(r'\\(?!")', r"\\\\", source)
    if is_block(head) or source.lstrip().startswith(("'", '"')):
        with contextlib.suppress(yaml.YAMLError):
            if isinstance(value := _parse_yaml(source, depth=0), str):
                return value
    lines = ["" if is_block(head) else head, *_COMMENT_LINE.sub("", rest).split("\n")]
    text = " ".join(filter(None, (line.strip(" \t") for line in lines)))
    return wrapped[2] if (wrapped := _WRAPPED.fullmatch(text)) else text


def read_value(source: str, depth: int = 1) -> Value:
    """Read text, true or false, a list or a mapping."""
    check_depth(depth)
    head, _, rest = source.partition("\n")
    head = head.strip(" \t")
    has_more = _CONTENT_LINE.search(rest)
    if has_more and (not head or head.startswith("# ")):
        return _read_nested(_dedent(rest), depth)
    if not has_more and (boolean := _BOOLEAN.fullmatch(head)):
        return boolean[1].lower() == "true"
    if head.startswith(("[", "{")) and not head.startswith("{{"):
        with contextlib.suppress(yaml.YAMLError):
            return _parse_yaml(source, depth)
    return read_text(source)


def check_depth(depth: int) -> None:
    if depth > MAX_FRONT_MATTER_DEPTH:
        raise LimitExceeded(
            f"The front matter is nested more than {MAX_FRONT_MATTER_DEPTH} levels deep. "
            "Flatten it."
        )


def refuse_aliases(sources: Iterable[str]) -> None:
    """Refuse a real alias, which would otherwise be kept as the meaningless text `*name`."""
    anchors = set()
    # One value at a time, so that one that is not YAML hides none of the others.
    for source in sources:
        if "&" not in source and "*" not in source:
            continue
        with contextlib.suppress(yaml.YAMLError):
            for event in _events("value:" + source, depth=0):
                if isinstance(event, yaml.AliasEvent):
                    if event.anchor in anchors:
                        raise FormatError(
                            f"The front matter uses the YAML alias *{event.anchor}, and aliases "
                            "are not expanded. Write the value out in its place."
                        )
                elif isinstance(event, yaml.NodeEvent):
                    anchors.add(event.anchor)


def _is_in_parentheses(key: str) -> bool:
    """As the colon of `Bash(echo: x)` is."""
    return not key.startswith(("'", '"')) and key.count("(") > key.count(")")


def _read_nested(text: str, depth: int) -> Value:
    check_depth(depth)
    preamble, *items = _ITEM.split(text)
    if items and not _CONTENT_LINE.search(preamble):
        # A space in place of the dash keeps an item's first line aligned with its others.
        return [_read_nested(_dedent(" " + item), depth + 1) for item in items]
    if pairs := split_pairs(text):
        return {read_text(key): read_value(source, depth + 1) for key, source in pairs}
    content = _CONTENT_LINE.search(text)
    return read_value(_indent_rest(text[content.start() if content else 0 :]), depth)


def _indent_rest(text: str) -> str:
    """Undo the dedent that put the lines of a `- |` item at the margin."""
    return re.sub(r"\n(?=.)", "\n ", text) if text.startswith(("|", ">")) else text


def _dedent(text: str) -> str:
    """Unlike `textwrap.dedent`, go by the first line, so that a stray comment does no harm."""
    first = _CONTENT_LINE.search(text)
    if not first or not first[1]:
        return text
    indent = rf"[ \t]{{1,{len(first[1])}}}"
    if first[1].startswith("\t"):
        # A tab has no fixed width, so lines indented with spaces count as its siblings.
        indent = rf" +|{indent}"
    return re.sub(rf"(?m)^(?:{indent})", "", text)


def _parse_yaml(source: str, depth: int) -> Value:
    # Parsing to the end first makes trailing text an error, as in `[file] [options]`.
    events = iter(list(_events("value: " + source.lstrip(" \t"), depth - 1)))
    start = next(event for event in events if isinstance(event, yaml.MappingStartEvent))
    match _build(start, events):
        case {"value": value, **others} if not others:
            return value
    raise yaml.YAMLError


def _events(text: str, depth: int) -> Iterator[yaml.Event]:
    for event in yaml.parse(text, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        check_depth(depth)
        yield event


def _build(event: yaml.Event, events: Iterator[yaml.Event]) -> Value:
    if isinstance(event, yaml.ScalarEvent):
        if event.style is None and event.value.lower() in {"true", "false"}:
            return bool(event.value.lower() == "true")
        # JSON writers escape an emoji as two surrogates, which YAML leaves apart.
        joined = event.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return make_storable(joined)
    if isinstance(event, yaml.AliasEvent):
        raise yaml.YAMLError
    children = []
    while not isinstance(child := next(events), yaml.CollectionEndEvent):
        children.append(_build(child, events))
    if isinstance(event, yaml.SequenceStartEvent):
        return children
    if not all(isinstance(key, str) for key in children[::2]):
        raise yaml.YAMLError
    return dict(zip(map(str, children[::2]), children[1::2], strict=True))
