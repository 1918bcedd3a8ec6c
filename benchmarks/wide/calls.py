"""Tools and actions, which run here and are undone, and what goes through the server."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from apps.approvals import services as proposals
from apps.core.lending import CALL, FIND, get_callable
from apps.core.tools import ToolContext, ToolError, offered_tools, tool_names
from apps.workspace.sandbox import status as sandbox
from benchmarks import library
from benchmarks.timing import check
from benchmarks.wide.comparing import Operation, Sample, timed
from benchmarks.wide.tenants import PROFILE, Tenant
from tests.permissions import tables
from tests.permissions.rules import Text, Thing, fill, the
from tests.support.chat import Chat, connect, last_text
from tests.support.installation import Installation
from tests.support.mcp import Mcp
from tests.support.model_server import Call

# Each has its arguments, and what its answer holds.
Calls = dict[str, tuple[Any, Thing | str]]

_NOTES = "/workspace/notes.txt"
_FOLDER, _URI = (Text(f"skill://{{}}{path}", [the.some_name]) for path in ("", "/SKILL.md"))
_SKILL = {"name": "made", "description": the.some_words, "body": "Made.", "scope": "personal"}
TOOLS: Calls = {
    "ListSkills": ({}, "lines"),
    "ListSkills with a query": ({"query": the.some_words}, the.some_name),
    "SkillLoad": ({"name": the.some_name}, the.some_name),
    "SkillLoad of a mistyped name": ({"name": Text("{}x", [the.some_name])}, the.some_name),
    "CreateSkill": (_SKILL, "Saved"),
    "DeleteSkill": ({"name": "name-of-a-personal-skill"}, "Deleted"),
    "Read": ({"path": "/skills/name-of-a-personal-skill/notes.txt"}, "body-of"),
    "Search": ({"pattern": "words"}, "notes.txt"),
    "Write": ({"path": "/workspace/new.txt", "content": the.some_words}, "Saved"),
    "Edit": ({"path": _NOTES, "old_string": "words", "new_string": "words"}, "Replaced"),
    "Remember": ({"text": the.some_words}, "Remembered"),
    "SearchDocs": ({"query": "add a marketplace"}, "marketplace"),
    "Describe": ({"query": "plugins"}, "dataset"),
    "QueryData": ({"dataset": "usage", "groups": ["model"]}, "model-"),
    "ShowView": ({"items": [{"component": "bar", "result": the.result}]}, "sees"),
    "FillForm": ({"form": "skill", "values": {"name": the.some_name}}, "values to check"),
    "StartTour": ({"tour": "write-a-skill"}, "tour"),
    "ProposeAction": (
        {"action": "account.update", "arguments": {"account": the.some_email, "suspended": True}},
        "pending",
    ),
    FIND: ({"query": "close"}, "mcp__desk__close"),
    CALL: ({"name": "mcp__desk__close"}, "pending"),
}
# Only a worker runs these, so they are timed with a turn around them.
IN_A_TURN: Calls = {
    "Delegate": ({"type": "custom", "task": the.some_words}, "OK"),
    "Bash": ({"command": f"cat {_NOTES}"}, "words-of"),
}
MCP: Calls = {
    "server/discover": ({}, "capabilities"),
    "tools/list": ({}, "SkillLoad"),
    "tools/call": ({"name": "SkillLoad", "arguments": {"name": the.some_name}}, "Folder"),
    "prompts/list": ({}, "args"),
    "prompts/get": ({"name": the.some_name}, "Folder"),
    "resources/list": ({}, "SKILL.md"),
    "resources/read": ({"uri": _URI}, "description"),
    "resources/directory/read": ({"uri": _FOLDER}, "SKILL.md"),
    "skills/list": ({}, "sha256"),
    "skills/get": ({"uri": _URI}, "sha256"),
}
# `logout` and `check` reach no server.
COMMANDS: Calls = {
    "login": ([the.url], "Logged in"),
    "search": ([the.some_words], the.some_name),
    "import": (["upload.md", "--scope", "shared"], "upload"),
    "sync": (["--to", "synced"], ""),
    "chat": ([the.some_words, "--profile", PROFILE], "OK"),
    "evals": (["--limit", "1", "--profile", PROFILE], PROFILE),
    "export": (["exported"], "Skills in"),
}


def operations(installation: Installation) -> Iterator[Operation]:
    check({*tool_names()} <= {*TOOLS, *IN_A_TURN}, "a tool is not timed")
    for name in TOOLS:
        yield Operation(f"tool {name}", partial(_tool, name))
    for name in IN_A_TURN:
        if name != "Bash" or sandbox.is_available():
            yield Operation(f"a turn that calls {name}", partial(_turn, name))
    yield Operation("a turn, within a cap and an allowance", partial(_turn, None))
    yield Operation("get /v1/models", partial(_as_openai, "GET", "models", PROFILE))
    yield Operation(
        "post /v1/chat/completions", partial(_as_openai, "POST", "chat/completions", "OK")
    )
    for name in tables.merged("ACTIONS"):
        yield Operation(f"propose and approve {name}", partial(_action, name))
    for method in MCP:
        yield Operation(f"MCP {method}", partial(_mcp, method))
    homes = Path(tempfile.mkdtemp(dir=installation.home.parent))
    for name in COMMANDS:
        run = partial(_command, installation, homes, name)
        yield Operation(f"skillhall {name}", run, is_long=name == "export")


def _checked(name: str, time: float, answer: str, expected: str) -> Sample:
    check(expected in answer, f"{name}: {answer[:300]}")
    return Sample(time, len(answer))


def _tool(name: str, tenant: Tenant) -> Sample:
    arguments, expected = fill(TOOLS[name], tenant)

    def act() -> str:
        actor = (tenant.owner if name == "ProposeAction" else tenant.member).actor
        states = {"skills": {"change": 2**62}}
        context = ToolContext(actor, tenant.conversation.id, tenant.turn.id, states=states)
        try:
            tool = get_callable(offered_tools(actor), actor, name.split()[0])
            return tool.call(context, json.dumps(arguments))
        except ToolError as error:
            check("mistyped" in name, f"{name}: {error}")
            return str(error)

    with tenant.undone():
        return _checked(name, *timed(act), expected)


def _action(name: str, tenant: Tenant) -> Sample:
    arguments, proposers, deciders = tables.merged("ACTIONS")[name]

    def act() -> str:
        proposer, decider = (tenant.people[min(each)].actor for each in (proposers, deciders))
        proposal = proposals.propose(proposer, action=name, arguments=fill(arguments, tenant))
        return proposals.approve(decider, proposal.id, confirm_reach=proposal.reach).outcome

    with tenant.undone():
        return _checked(name, *timed(act), "approved")


def _turn(tool: str | None, tenant: Tenant) -> Sample:
    chat = Chat(connect(tenant.url, tenant.tokens["member", "full"]), tenant.shared_profile.id)
    expected = tenant.some_words
    if tool:
        arguments, expected = fill(IN_A_TURN[tool], tenant)
        tenant.model.script(Call(tool, **arguments))
    time, turn = timed(lambda: chat.say(tenant.some_words))
    check(expected in last_text(tenant.model.requests[-1]), "what the model was sent")
    return _checked("a turn", time, turn["answer"], "OK")


def _as_openai(method: str, path: str, expected: str, tenant: Tenant) -> Sample:
    http = connect(tenant.url, tenant.tokens["member", "agent"])
    body = {"model": PROFILE, "messages": [{"role": "user", "content": tenant.some_words}]}
    time, response = timed(lambda: http.request(method, f"{tenant.url}/v1/{path}", json=body))
    return _checked(path, time, response.raise_for_status().text, expected)


def _mcp(method: str, tenant: Tenant) -> Sample:
    parameters, expected = fill(MCP[method], tenant)
    agent = Mcp(tenant.url, tenant.tokens["member", "agent"])
    with agent.http:
        time, result = timed(lambda: agent.ask(method, **parameters))
    return _checked(method, time, json.dumps(result), expected)


def _command(installation: Installation, homes: Path, name: str, tenant: Tenant) -> Sample:
    arguments, expected = fill(COMMANDS[name], tenant)
    home, token = homes / tenant.slug, tenant.tokens["owner", "full"]
    home.mkdir(exist_ok=True)
    text = "---\nname: {name}\ndescription: {description}\n---\n{body}"
    (home / "upload.md").write_text(text.format(**library.skill("upload")))
    env = {"HOME": str(home), "XDG_CONFIG_HOME": str(home), "COLUMNS": "200"}
    run = partial(
        subprocess.run,
        [installation.executable, name, *arguments],
        env=installation.env | env | {"SKILLHALL_URL": tenant.url, "SKILLHALL_TOKEN": token},
        cwd=home,
        input=token if name == "login" else "",
        capture_output=True,
        text=True,
    )
    time, result = timed(run)
    check(result.returncode == 0, f"{name}: {result.stderr}")
    sample = _checked(name, time, result.stdout, expected)
    if name in ("sync", "export"):
        check((home / arguments[-1] / tenant.some_name / "SKILL.md").exists(), name)
    if name == "export":
        return Sample(time, sum(file.stat().st_size for file in home.glob("exported/*/*")))
    return sample
