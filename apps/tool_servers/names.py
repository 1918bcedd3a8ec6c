"""What models and tool rules call a lent tool: `mcp__PLUGIN_SERVER__TOOL`.

A name depends on nothing but those three, so a rule keeps its meaning through any reinstall.
"""

import hashlib
import re
from collections.abc import Collection, Iterable

from apps.core.tools import LENT_PREFIX
from apps.formats.tool_limits import (
    HASH_LENGTH,
    MAX_LENT_NAME,
    is_cut_from,
    is_ruled_out,
    without_hash,
)

_MAX_SERVER_PART = 32


def name_server(plugin: str, server: str) -> str:
    """How the names of all its tools begin. Neither part has an underscore of its own."""
    slug = re.sub(r"[^a-z0-9]+", "-", server.lower())
    part = plugin if slug == plugin else f"{plugin}_{slug}"
    return f"{LENT_PREFIX}{_fit(part, part, _MAX_SERVER_PART)}__"


def name_tool(prefix: str, remote_name: str) -> str:
    return prefix + _fit(_make_plain(remote_name), remote_name, MAX_LENT_NAME - len(prefix))


def translate(name: str, plugin: str, servers: Iterable[str]) -> str:
    """Our name for what a plugin's file calls a tool of its own servers. Any other stays as it is.

    Claude Code says `mcp__plugin_PLUGIN_SERVER__TOOL`, or `mcp__SERVER__TOOL` outside a plugin.
    Without a tool, either means the whole server.
    """
    for server in sorted(servers, key=len, reverse=True):
        theirs = f"(?:{re.escape(server)}|{_make_plain(server)})"
        pattern = rf"{LENT_PREFIX}(?:plugin_{plugin}_)?{theirs}(?:__(.*))?"
        if match := re.fullmatch(pattern, name, re.IGNORECASE):
            prefix, tool = name_server(plugin, server), match[1] or "*"
            return prefix + tool if "*" in tool else name_tool(prefix, tool)
    return name


def is_denied(name: str, rules: Collection[str]) -> bool:
    """Whether any of an agent type's denials means this tool. In doubt, it does.

    Where our name ends in a hash, a rule may spell the tool as its server does (`files.delete`) or
    as Claude Code does (`files_delete`).
    """
    if is_ruled_out(name, rules):
        return True
    stem = without_hash(name)
    if stem == name or not name.startswith(LENT_PREFIX):
        return False
    plain = ["*".join(map(_make_plain, rule.lower().split("*"))) for rule in rules]
    return is_ruled_out(stem, plain) or any(is_cut_from(name, rule) for rule in plain)


def prefix_of(tool_name: str) -> str:
    return tool_name[: tool_name.index("__", len(LENT_PREFIX)) + 2]


def _make_plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def _fit(plain: str, original: str, length: int) -> str:
    """Whatever had to be changed ends in a hash, which keeps it apart from its neighbors."""
    if plain == original and len(plain) <= length:
        return plain
    mark = hashlib.sha256(original.encode()).hexdigest()[:HASH_LENGTH]
    return f"{plain[: length - HASH_LENGTH - 1]}-{mark}"
