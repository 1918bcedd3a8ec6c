"""An agent file's limit on tools. Whatever is unclear gives fewer tools, and never more."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from .errors import LimitExceeded
from .limits import MAX_TOOL_NAME_LENGTH, MAX_TOOL_NAMES

LIMIT_KEY = re.compile(r"(?P<denies>disallowed|denied)?(?:allowed)?[-_ ]?tools", re.IGNORECASE)
# What Claude Code calls the tools that have another name here.
THEIR_NAMES = {"Search": ["Grep", "Glob"], "Delegate": ["Agent"], "SkillLoad": ["Skill"]}
READING_TOOLS = ["Read", "Search", "ListSkills", "SkillLoad"]
# Of the hash that ends a lent tool's name, where its server's own had to be changed.
HASH_LENGTH = 8
# Of a lent tool's name, as providers take no longer one.
MAX_LENT_NAME = 64

_NAMES = (
    {name.lower(): name for name in [*READING_TOOLS, "Write", "Edit", "Bash", "Delegate"]}
    | {theirs.lower(): ours for ours, names in THEIR_NAMES.items() for theirs in names}
    | {"multiedit": "Edit", "shell": "Bash", "task": "Delegate"}
)
# Not found through the front matter's keys, which a stray quote, indent or repeat can hide.
_ENTRY = re.compile(
    rf"""^(?P<indent>[^\S\n]*+)["']?{LIMIT_KEY.pattern}["']?[^\S\n]*[:：=]"""
    r"(?P<value>.*(?>\n++(?:(?P=indent)(?:[^\S\n]|[-\]}\[])|#).*)*+)",
    re.IGNORECASE | re.MULTILINE,
)
_HASH = re.compile(rf"-[0-9a-f]{{{HASH_LENGTH}}}$")
_COMMENT = re.compile(r"(?<!\S)#.*")
_ITEM = re.compile(r"(?>[^,;\n(\[\]{}]|\([^)\n]*+\)?)++")
_SWITCH = re.compile(r"(.+):\s*(true|false)", re.IGNORECASE)
_WORDS = re.compile(r"(?:(?:[A-Z][a-z]|mcp__)[\w-]*+(?:\([^)]*+\))?(?: +|$))+")
_WORD = re.compile(r"[^\s(]+(?:\([^)]*\))?")
_NEGATION = re.compile(r"\b(?:But|Except|Never|No|Not|Without)\b")
_DENIED_NAME = re.compile(r"\([^()]*+\)|([\w*][\w*-]*)")


class Limit(NamedTuple):
    # None allows all that the caller has.
    allowed: list[str] | None
    denied: list[str]


def read_limit(block: str, *, strays: str | None) -> Limit:
    """The narrowest reading of a front matter block.

    With `strays`, the text after the block, a limit that is indented or stands there counts too,
    unless there is one of its kind where it belongs.
    """
    entries = list(_ENTRY.finditer(block))
    placed = [entry for entry in entries if not entry["indent"]]
    if strays is not None:
        kinds = {bool(entry["denies"]) for entry in placed}
        others = [*entries, *_ENTRY.finditer(strays)]
        placed += [entry for entry in others if bool(entry["denies"]) not in kinds]

    allowed, denied = None, []
    for entry in placed:
        value = _COMMENT.sub("", entry["value"])
        limit = _read_denied(value) if entry["denies"] else _read_allowed(value)
        denied += limit.denied
        if limit.allowed is not None:
            named = set(limit.allowed)
            allowed = limit.allowed if allowed is None else [n for n in allowed if n in named]
    if max(len(allowed or ()), len(set(denied))) > MAX_TOOL_NAMES:
        raise LimitExceeded(f"The file names more than {MAX_TOOL_NAMES} tools. Name fewer.")
    return Limit(allowed, _unique(denied))


def split_names(text: str) -> list[str]:
    """A list as people type it. `Bash(git log, git diff)` stays one name, which no tool has."""
    return _unique(name for item in _items(text) for name in _split_words(item))


def is_ruled_out(name: str, rules: Iterable[str]) -> bool:
    return any(fnmatchcase(name.lower(), rule.lower()) for rule in rules)


def without_hash(name: str) -> str:
    return _HASH.sub("", name)


def is_cut_from(name: str, rule: str) -> bool:
    """Whether the rule may be the whole of a lent tool's name that was shortened."""
    stem = without_hash(name)
    return len(name) == MAX_LENT_NAME and stem != name and rule.lower().startswith(stem.lower())


def _read_allowed(value: str) -> Limit:
    items = list(_items(value))
    if [item.lower() for item in items] in (["*"], ["all"], ["all tools"], ["inherit"]):
        return Limit(None, [])
    switches = [_SWITCH.fullmatch(item) for item in items]
    if not items or not all(switches):
        return Limit(split_names(value), [])
    # opencode's form, such as `write: false`.
    on, off = (
        [_our_name(switch[1]) for switch in switches if switch and switch[2].lower() == state]
        for state in ("true", "false")
    )
    return Limit(_unique(on) or None, off)


def _read_denied(value: str) -> Limit:
    """`Bash(rm *)` cannot be told from other uses of Bash, so it denies them all."""
    names = [_our_name(name) for name in _DENIED_NAME.findall(value) if name]
    is_empty = not value.strip(" \t\n[]\"'")
    is_readable = names and not any(n.lower() in {"true", "yes", "all"} for n in names)
    return Limit(None if is_empty or is_readable else [], names)


def _items(text: str) -> Iterator[str]:
    for item in _ITEM.findall(text):
        if item := " ".join(item.split()).strip("-|>\"'` "):
            yield item


def _split_words(item: str) -> list[str]:
    """`Read Grep` names two tools, and `anything but Bash` names none."""
    is_list = _WORDS.fullmatch(item) and not _NEGATION.search(item)
    return [_our_name(word) for word in (_WORD.findall(item) if is_list else [item])]


def _our_name(name: str) -> str:
    name = name.strip("\"' ")
    return _NAMES.get(name.lower(), name[:MAX_TOOL_NAME_LENGTH])


def _unique(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
