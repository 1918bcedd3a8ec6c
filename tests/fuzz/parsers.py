"""Each parser that is ours, with samples of what it reads. It may only answer or refuse."""

import io
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import orjson
from django.core.exceptions import ValidationError

from apps.analytics import language, layouts, periods
from apps.approvals.telling import hide_people
from apps.chat.commands import read_invocation
from apps.client.errors import ClientError
from apps.client.packing import SYNC_FOLDER
from apps.client.sync.shelf import Copy, Shelf
from apps.completions import messages, options, shaping
from apps.core import diffs, rest
from apps.core.json_text import read_json
from apps.core.markdown import render_markdown
from apps.core.outgoing import AddressRefused
from apps.exchange.fetching.addresses import read_address
from apps.formats import agent, skill
from apps.formats.arguments import fill_arguments
from apps.formats.errors import FormatError
from apps.formats.findings import check_skill
from apps.formats.plugins.listing import list_plugins
from apps.formats.plugins.reading import read_plugin
from apps.formats.plugins.repository import MARKETPLACE, PLUGIN, Repository
from apps.formats.sources import open_archive, open_skills
from apps.formats.text import make_storable
from apps.gateway.addresses import is_safe_redirect
from apps.learning.questions import read_answer
from apps.profiles import entries
from apps.profiles.llm.types import ModelError
from apps.signin.addresses import split_addresses
from apps.skills.serializers import SkillInput
from apps.tool_servers.services import read_servers
from tests.formats.uploads import Link, make_tar, make_zip, skill_file

REFUSALS = (AddressRefused, ClientError, FormatError, ModelError, ValidationError)


@dataclass
class Parser:
    function: Callable[[str], object]
    samples: tuple
    longest: int
    """How much text can reach it, up to what is enough to tell how its time grows."""

    def read(self, text):
        """Says whether it took the text."""
        try:
            self.function(text)
        except REFUSALS:
            return False
        return True


PARSERS = {}


def parser(*samples, longest=64_000):
    def register(function):
        PARSERS[function.__name__] = Parser(function, samples, longest)

    return register


def as_bytes(text):
    return text.encode(errors="surrogateescape")


def assert_storable(value):
    assert b"\\u0000" not in orjson.dumps(value).replace(b"\\\\", b"")


SKILL = """\
<!-- A note -->
---
name: Brew Tea # the name
description: >-
  Brews tea. Use when: asked to
allowed-tools: [Read, "Bash(git *)"]
argument-hint: [kind]
disable-model-invocation: true
metadata:
  quoted: "a\\tb \\u00e9"
  single: 'it''s'
  flow: {a: [1, &b 2], c: d}
  steps:
    - name: one
      run: |
        echo 1
---
# Steps

Boil water.
"""
AGENT = """\
---
name: reviewer
description: Reviews code. <example>
user: "Look"
</example>
tools: Read Grep, Bash(git log)
disallowedTools:
  - Write # never
  - mcp__*
permissionMode: plan
skillhall-model: openai/gpt-5
---
You review.
allowed-tools: write: false
"""
MARKDOWN = """\
# Tea
See [the notes](notes/a%20b.md#top "Notes"), [it][ref] and <https://example.com>. Run !`date`.

[ref]: ../other.md

> 1. *Boil* **water** &amp; ~~wait~~

| a | b |
|---|--:|
| 1 | 2 |

```python
print("tea")
```
"""
SECRETS = """\
password: "hunter22x" token = abc12345 Bearer abcd1234 curl -s -u me:pass1234 https://me:pw1@host
sk-ant-api03-aB3dE9fGaB3dE9fGaB3dE9fG eyJhbGciOiJI.eyJzdWIiOiIx.c2lnbmF0dXJlc2lnbg \u200b
-----BEGIN PRIVATE KEY-----
bm90IGEga2V5LCBvbmx5IGEgc2FtcGxl
"""
SERVERS = {"desk": {"type": "http", "url": "https://${HOST:-a}/mcp", "headers": {"A": "${B}"}}}
MANIFEST = {
    "name": "kit",
    "version": "1.0",
    "skills": ["./skills"],
    "agents": ["./agents/a.md"],
    "commands": "./commands",
    "mcpServers": SERVERS,
}
FILES = {
    "kit/skills/a/SKILL.md": skill_file("a"),
    f"kit/skills/a/{'é' * 60}.txt": b"Notes",
    "kit/skills/b": Link("a"),
    "kit/agents/a.md": b"---\nname: a\ndescription: A\ntools: Read\n---\nWork.",
    "kit/commands/c.md": b"Run $ARGUMENTS.",
}


@parser(SKILL, "---\nname: a\ndescription: Brews\ntea: hot\n  tags: a, b\n\n---\nBoil.")
def skill_files(text):
    document = skill.read_skill(as_bytes(text), fallback_name="a")
    assert_storable(vars(document))
    assert skill.read_skill(skill.write_skill(document), fallback_name="a") == document


@parser(AGENT)
def agent_files(text):
    assert_storable(vars(agent.read_agent(as_bytes(text), fallback_name="a")))


@parser(MARKDOWN, SECRETS)
def findings(text):
    check_skill(description="A", body=make_storable(text), front_matter={}, file_paths=["a/b.md"])


@parser(MARKDOWN)
def markdown(text):
    render_markdown(make_storable(text))


@parser(MARKDOWN)
def differences(text):
    diffs.compare(text, text[len(text) // 2 :] + MARKDOWN)


@parser("/kit:brew \"green tea\" don't 'a b' c\\ d", "/skill:a $0 $ARGUMENTS[1] $kind-x $1.00")
def slash_commands(text):
    arguments = found.arguments if (found := read_invocation(text)) else text
    fill_arguments(text, arguments, front_matter={"arguments": "kind"}, folder="/skills/a")


def read_upload(data):
    with open_skills(io.BytesIO(data), "upload") as source:
        for found in [*source.skills, *source.agents]:
            assert_storable([found.path, found.name, found.reason])


@parser(*(make(FILES).decode("latin-1") for make in [make_zip, make_tar]))
def archives(text):
    read_upload(text.encode("latin-1", "replace"))


@parser("a/SKILL.md\na/x/b.md\nskills/c>../a\na/d>x\ndocs/a/skill.md\nagents/e.agent.md\nf.skill")
def paths_in_archives(text):
    """Each line is a file, or a link with its target."""
    lines = (line.partition(">") for line in text.split("\n")[:300])
    read_upload(make_tar({path: Link(to) if to else skill_file("a") for path, _, to in lines}))


def read_repository(files):
    with open_archive(io.BytesIO(make_zip(FILES | files))) as members:
        repository = Repository(members)
        for listed in list_plugins(repository, "market").plugins:
            assert_storable([listed.name, listed.keys, listed.problem])
            if not (listed.remote or listed.problem):
                bundle = read_plugin(repository, listed)
                assert_storable([bundle.notes, bundle.refused, read_servers(bundle.servers)[1]])
                assert bundle.unpack(bundle.pack()).digest == bundle.digest


@parser(MANIFEST)
def plugin_manifests(text):
    read_repository({f"kit/{PLUGIN}": as_bytes(text)})


@parser(
    {
        "name": "market",
        "metadata": {"pluginRoot": "./"},
        "plugins": [
            MANIFEST | {"source": "./kit"},
            {"name": "far", "source": {"source": "github", "repo": "a/b", "path": "c", "sha": "d"}},
        ],
    }
)
def marketplace_files(text):
    read_repository({MARKETPLACE: as_bytes(text)})


@parser(
    "https://me:pw@example.com:8/a/b/-/tree/main/c%20d?e#f", "git@example.com:a/b", longest=4000
)
def urls(text):
    read_address(text)


@parser("http://127.0.0.1:8/back?a=b", "https://example.com/back", "app:/back", longest=500)
def redirects(text):
    is_safe_redirect(text)


@parser(
    'Name,Email\nAnn,a@example.com\n"Doe, J" <j@example.com>; Doe, K <k@example.com> b.example',
    longest=50_000,
)
def email_addresses(text):
    split_addresses(text)
    hide_people(text, typed="a@example.com")


def read_request(text):
    try:
        return read_json(as_bytes(text))
    except orjson.JSONDecodeError as error:
        raise FormatError from error


@parser(
    {
        "name": "a",
        "front_matter": {"a": ["b"]},
        "scope": "shared",
        "auto_offer": True,
        "audience": [{"team": 1}],
        "files": [{"path": "a.txt", "content": "YQ==", "executable": True}],
    }
)
def rest_bodies(text):
    rest.parse(SkillInput, read_request(text))


@parser(
    {
        "model": "a",
        "messages": [
            {"role": "system", "content": [{"type": "text", "text": "Be brief."}]},
            {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
            {"role": "tool", "content": "Done."},
        ],
        "stop": ["END"],
        "n": 1,
        "stream_options": {"include_usage": True},
        "response_format": {"type": "json_schema", "json_schema": {"schema": {}}},
    }
)
def completions(text):
    values = rest.parse(options.CompletionInput, body := read_request(text))
    options.check_options(body)
    instruction = options.ask_for_format(values["response_format"])
    assert_storable(messages.read_messages(values["messages"], instruction=instruction).message)


@parser(
    [
        {"id": 1, "name": "A", "model": "a", "temperature": 0.5, "stopSequences": "a, b"},
        {"id": 2, "name": "B", "members": [1, {"id": 3, "model": "c"}], "chair": 3},
        {"name": "C", "max_tokens": 9, "members": [{"model": "d", "provider": "openai"}]},
    ]
)
def profile_files(text):
    entries.Reading(entries.parse_file(as_bytes(text)))


@parser(
    {
        "dataset": "usage",
        "filters": [{"field": "model", "op": "contains", "value": 1}],
        "groups": ["model"],
        "limit": 5,
        "period": "last_7_days",
    }
)
def queries(text):
    language.read(language.DataQuery, read_request(text))


@parser("last_7_days", "this quarter", "1000-01-01..2999-12-31", longest=200)
def spans_of_days(text):
    periods.parse_period(text, date(2027, 1, 2)).moments(ZoneInfo("Pacific/Kiritimati"))


@parser({"items": [{"component": "stack", "items": [{"component": "text", "text": "A *b*"}]}]})
def views(text):
    layouts.as_markdown(language.read(layouts.Layout, make_storable(text)))


@parser('Here:\n```json\n{"changes": [{"name": "a", "description": "b", "body": "c"}]}\n```\n')
def answers_in_json(text):
    shaping.find_json(text := make_storable(text))
    read_answer(SimpleNamespace(text=text, tool_calls=[], truncated=False))


COPY = Copy("skill", 1, "a", "a", "stamp", manual_only=False, hashes={"SKILL.md": "0"}, added=[])


@parser(vars(COPY))
def sync_state(text):
    with tempfile.TemporaryDirectory() as folder:
        (own := Path(folder, SYNC_FOLDER)).mkdir()
        (own / "server.json").write_bytes(as_bytes(f"[{text}]"))
        (own / "server.journal").write_bytes(as_bytes(text))
        shelf = Shelf(Path(folder), "server")
        for copy in shelf.copies.values():
            shelf.is_untouched(copy)
            shelf.examine(copy)
