import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.agents.models import AgentType
from apps.tool_servers.names import name_server, name_tool, prefix_of, translate
from apps.tool_servers.services import MAX_SERVERS, read_servers

URL = "https://desk.example/mcp"
quickly = settings(max_examples=60, derandomize=True, deadline=None, database=None)
texts = st.text(min_size=1, max_size=80) | st.text("ab_-. ", min_size=1, max_size=80)
plugins = st.from_regex(r"[a-z0-9-]{1,64}", fullmatch=True)
values = st.recursive(
    st.none() | st.integers() | st.text() | st.sampled_from([URL, "sse"]),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["type", "url", "headers"]), inner)
    ),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ({"command": "npx", "url": URL}, "local program"),
        ({"type": "ws", "url": URL}, "http and sse"),
        ({"type": "http", "url": ""}, "no address"),
        ({"url": "file:///notes"}, "not an http"),
        ({"url": URL, "headers": {"Host": "other.example"}}, "'Host' cannot be sent"),
        ({"url": URL, "headers": {"Key": "a\r\nb"}}, "'Key' cannot be sent"),
        ("./servers.json", "not an object"),
    ],
)
def test_an_unused_entry_has_a_reason_and_spoils_no_other(entry, reason):
    remote, unused = read_servers({"odd": entry, "desk": {"type": "sse", "url": URL}})

    assert (list(remote), list(unused)) == (["desk"], ["odd"])
    assert reason in unused["odd"]


def test_servers_are_limited_and_cannot_share_their_tools_names():
    names = ["My Desk", "my_desk", *map(str, range(MAX_SERVERS))]

    _remote, unused = read_servers({name: {"url": URL} for name in names})

    assert list(unused) == ["my_desk", names[-1]]


@quickly
@given(values)
def test_any_entry_is_either_used_or_explained(entry):
    remote, unused = read_servers({"desk": entry})

    assert [*remote, *unused] == ["desk"]


@quickly
@given(plugins, texts, st.sets(texts, min_size=2, max_size=4))
def test_names_suit_every_provider_and_stay_apart(plugin, server, tools):
    prefix = name_server(plugin, server)
    names = {name_tool(prefix, tool) for tool in tools}

    assert len(names) == len(tools)
    assert all(re.fullmatch(r"mcp__[A-Za-z0-9_-]{1,59}", name) for name in names)
    assert {prefix_of(name) for name in names} == {prefix}


@pytest.mark.parametrize("rest", ["", "_" + "x" * 35])
def test_an_accounts_rule_needs_no_hash(cast, rest):
    prefix = name_server("desk", "box")
    rules = {"denied_tools": [f"{prefix}Files_Delete{rest}"]}
    cast.admin.api.send("patch", f"accounts/{cast.member.id}/", **rules)

    assert cast.member.actor.is_denied(name_tool(prefix, f"files.delete{rest}"))
    assert not cast.member.actor.is_denied(name_tool(prefix, "files.delete.all"))


@pytest.mark.parametrize("tool", ["files.delete", "files.delete." + "x" * 60])
def test_a_denial_holds_however_it_spells_a_tool_with_a_dot(tool):
    prefix = name_server("desk", "my.box")
    spellings = [tool, tool.replace(".", "_"), "files.del*", f"{tool}*"]
    theirs = [f"mcp__{server}__{one}" for server in ("my.box", "my_box") for one in spellings]
    rules = [prefix + one for one in spellings] + [translate(r, "desk", ["my.box"]) for r in theirs]

    for rule in rules:
        agent_type = AgentType(disallowed_tools=[rule])
        assert not agent_type.allows(name_tool(prefix, tool)), rule
        assert agent_type.allows(name_tool(prefix, "files.read")), rule
