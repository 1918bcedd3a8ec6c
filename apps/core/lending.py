"""How a model reaches lent tools: a few directly, and any number through two of ours.

The two hold nothing but the tools they were made from. With them, the request neither grows with
a server's list nor changes when it does.
"""

import json
from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from django.utils.text import camel_case_to_spaces
from pydantic import BaseModel, Field

from apps.core.plain_schemas import make_plain
from apps.core.ranking import rank
from apps.core.tools import LENT_PREFIX, Tool, ToolContext, ToolError, offered_tools

if TYPE_CHECKING:
    from apps.accounts.actors import Actor

Tools = Mapping[str, Tool[Any]]

FIND, CALL = "FindTools", "CallTool"
# The lent tools are offered directly while together they stay within both of these.
MAX_DIRECT = 16
DIRECT_BYTES = 3500
# What a provider's format puts around each tool.
_ENVELOPE_BYTES = 70
_MAX_DESCRIBED = 5
_MAX_NAMED = 50
_DESCRIBED_CHARACTERS = 8000


class FindArguments(BaseModel):
    query: str = Field("", description="Words, or a name.")


class CallArguments(BaseModel):
    name: str
    arguments: dict[str, Any] = Field(default_factory=dict)


class Shown(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Any]


def shown_to_model(tools: Tools) -> dict[str, Shown]:
    lent = _lent_among(tools)
    direct = _choose_direct(lent)
    ours = [tool for name, tool in tools.items() if name not in lent]
    if len(direct) < len(lent):
        ours += make_generic(lent).values()
    return {
        tool.name: Shown(tool.name, tool.description, tool.parameters) for tool in ours
    } | direct


def left_to_find(tools: Tools) -> list[str]:
    """The names of the lent tools that the model is not shown."""
    lent = _lent_among(tools)
    direct = _choose_direct(lent)
    return [name for name in lent if name not in direct]


def weigh(tools: Iterable[Shown]) -> int:
    """In bytes, as the clients send them that escape all that is not ASCII."""
    return sum(len(json.dumps(tool)) + _ENVELOPE_BYTES for tool in tools)


def get_callable(tools: Tools, actor: "Actor", name: str) -> Tool[Any]:
    """What a model that was given `tools` means by a name, if the account still has it.

    Both ways to a lent tool always work, as a model repeats what it did in earlier turns.
    """
    offered = offered_tools(actor)
    held = {name: tool for name, tool in tools.items() if name in offered}
    if tool := held.get(name) or make_generic(held).get(name):
        return tool
    raise ToolError(f"There is no tool named {name} on offer.")


def _lent_among(tools: Tools) -> Tools:
    return {name: tool for name, tool in tools.items() if name.startswith(LENT_PREFIX)}


def _choose_direct(lent: Tools) -> dict[str, Shown]:
    """None if they are many, as a model makes do with those that it sees rather than search."""
    if len(lent) > MAX_DIRECT:
        return {}
    direct = {
        name: Shown(name, tool.description, parameters)
        for name, tool in lent.items()
        if (parameters := make_plain(tool.parameters))
    }
    return direct if weigh(direct.values()) <= DIRECT_BYTES else {}


def make_generic(tools: Tools) -> Tools:
    """The two that reach the lent ones among these, if there are any."""
    if not (lent := _lent_among(tools)):
        return {}
    finding = f"Search the {LENT_PREFIX} tools of outside services, and get their arguments."
    return {
        FIND: Tool(FIND, finding, FindArguments, bool, partial(_find, lent), is_read_only=True),
        CALL: Tool(CALL, f"Call one of {FIND}.", CallArguments, bool, partial(_call, lent)),
    }


def _call(lent: Tools, context: ToolContext, call: CallArguments) -> str:
    if call.name not in lent:
        raise ToolError(f"There is no tool named {call.name[:100]} on offer. Ask {FIND}.")
    return lent[call.name].call(context, json.dumps(call.arguments))


def _find(lent: Tools, context: ToolContext, arguments: FindArguments) -> str:
    query = arguments.query.strip()
    found = [lent[query]] if query in lent else _search(lent, query)
    parts: list[str] = []
    for tool in found[:_MAX_DESCRIBED]:
        schema = json.dumps(tool.parameters, ensure_ascii=False, separators=(",", ":"))
        text = f"{tool.name}\n{tool.description}\nArguments: {schema}"
        if parts and len(text) + sum(map(len, parts)) > _DESCRIBED_CHARACTERS:
            break
        parts.append(text)
    others = [tool.name for tool in found[len(parts) :]] if found else list(lent)
    if others:
        rest = len(others) - _MAX_NAMED
        names = ", ".join(others[:_MAX_NAMED]) + f" and {rest} more" * (rest > 0)
        parts.append(f"{'Also' if found else 'Search for one of these'}: {names}")
    return "\n\n".join(parts)


def _search(lent: Tools, query: str) -> list[Tool[Any]]:
    # Servers also name their tools like `createIssue`.
    titles = {name: f"{name} {camel_case_to_spaces(name)}" for name in lent}
    return rank(query, ((tool, titles[name], tool.description) for name, tool in lent.items()))
