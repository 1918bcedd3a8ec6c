"""The placeholders of a skill's body, filled as Claude Code fills them."""

import re
from collections.abc import Mapping

from .errors import LimitExceeded
from .limits import MAX_BODY_BYTES, MAX_MESSAGE_BYTES

MAX_FILLED_LENGTH = MAX_BODY_BYTES + MAX_MESSAGE_BYTES

_PLACEHOLDER = re.compile(
    r"""\$(?:
        (?P<folder>\{CLAUDE_SKILL_DIR\})
        | ARGUMENTS\[(?P<index>\d{1,6})\]
        | (?P<position>\d{1,6})(?!\w|[.,]\d)  # Not a price, such as $1.00, $2,000 or $5K.
        | (?P<name>[A-Za-z_]\w*+(?>-\w++)*+)
    )""",
    re.ASCII | re.VERBOSE,
)
# `shlex` would take the apostrophes of "don't move Ann's desk" for quotes, and eat the
# backslashes of a Windows path.
_QUOTING = re.compile(r""""((?>\\.|[^"\\])*+)"|(?<!\w)'([^']*+)'(?!\w)|\\([ "'])""", re.DOTALL)
_ARGUMENT = re.compile(rf"(?:{_QUOTING.pattern}|\S)+", re.DOTALL)


def fill_arguments(
    body: str, arguments: str, *, front_matter: Mapping[str, object], folder: str
) -> str:
    """Fill every placeholder in one pass, so that an argument is never read as one itself."""
    words = _split(arguments)
    positions = {name: position for position, name in enumerate(_declared_names(front_matter))}
    length = len(body)
    arguments_used = False

    def look_up(placeholder: re.Match[str]) -> str | None:
        name = placeholder["name"]
        if name is None:
            index = int(placeholder["index"] or placeholder["position"])
            return words[index] if index < len(words) else None
        # A hyphen may be part of a declared name, or plain text after it.
        for known in (name, name.partition("-")[0]):
            if known == "ARGUMENTS":
                return arguments + name.removeprefix(known)
            if (position := positions.get(known)) is not None:
                return "".join(words[position : position + 1]) + name.removeprefix(known)
        return None

    def fill(placeholder: re.Match[str]) -> str:
        nonlocal arguments_used, length
        value = folder if placeholder["folder"] else look_up(placeholder)
        if value is None:
            return placeholder[0]
        arguments_used |= not placeholder["folder"]
        length += len(value) - len(placeholder[0])
        if length > MAX_FILLED_LENGTH:
            raise LimitExceeded("With these arguments the skill is too long. Pass shorter ones.")
        return value

    filled = _PLACEHOLDER.sub(fill, body)
    if words and not arguments_used:
        return f"{filled.rstrip()}\n\nARGUMENTS: {arguments}\n"
    return filled


def _split(arguments: str) -> list[str]:
    return [_QUOTING.sub(_unquote, word[0]) for word in _ARGUMENT.finditer(arguments)]


def _unquote(quoting: re.Match[str]) -> str:
    double, single, escaped = quoting.groups("")
    return double.replace('\\"', '"') + single + escaped


def _declared_names(front_matter: Mapping[str, object]) -> list[str]:
    match front_matter.get("arguments"):
        case str(names):
            return names.replace(",", " ").split()
        case list(items):
            return [str(item.get("name") if isinstance(item, dict) else item) for item in items]
    return []
