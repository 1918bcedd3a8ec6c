import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from mcp.extensions.skills._verification import verify_file
from starlette.testclient import TestClient

from apps.accounts.services import accounts
from apps.accounts.services.tokens import MAX_GUESSES
from apps.formats.skill import SupportingFile, write_skill
from apps.gateway.server import catalog, resources
from apps.gateway.server.endpoint import McpEndpoint
from apps.plugins.models import Plugin
from apps.skills.models import Load, Skill
from tests.permissions.copies import copy_row
from tests.support.mcp import LEGACY, Mcp
from tests.support.workspace import grant_workspace

TEA = "skill://brew-tea/SKILL.md"
NOTES = SupportingFile("docs/notes.md", b"Green tea.")


@pytest.mark.parametrize(("kind", "status"), [("agent", 200), ("read", 401), ("full", 401)])
def test_only_an_agent_token_is_taken(cast, installation, kind, status):
    assert Mcp(installation.url, cast.owner.token(kind)).status == status


def test_a_caller_with_no_token_is_told_where_to_get_one(installation):
    mcp = Mcp(installation.url, None)

    refusal = mcp.post("tools/list")

    [url] = re.findall(r'resource_metadata="(.+?)"', refusal.headers["WWW-Authenticate"])
    assert (refusal.status_code, mcp.http.get(url).json()["resource"]) == (401, mcp.url)


def test_guessing_tokens_is_slowed_down_for_that_address_only(database):
    def guess(address, number):
        # In this process, as every test reaches the server from one address.
        client = TestClient(McpEndpoint(), client=(address, 1))
        return client.post("/mcp", headers={"Authorization": f"Bearer guess-{number}"})

    answers = [guess("192.0.2.77", number) for number in range(MAX_GUESSES + 1)]

    assert [answer.status_code for answer in answers] == [401] * MAX_GUESSES + [429]
    assert answers[-1].headers["Retry-After"] == "60"
    assert guess("192.0.2.78", 0).status_code == 401


@pytest.mark.parametrize(
    ("header", "status"),
    [({"Host": "elsewhere.test"}, 421), ({"Origin": "https://elsewhere.test"}, 403), ({}, 200)],
)
def test_another_site_cannot_call_it(cast, mcp, header, status):
    assert mcp(cast.owner).post("tools/list", header).status_code == status


@pytest.mark.parametrize("method", ["POST", "GET", "OPTIONS"])
def test_another_sites_page_is_refused_before_its_token_is_looked_at(database, settings, method):
    def status(origin):
        client = TestClient(McpEndpoint())
        return client.request(method, "/mcp", headers={"Origin": origin}).status_code

    foreign = ["https://elsewhere.test", "http://localhost.elsewhere.test", "null"]
    assert {*map(status, foreign)} == {403}
    assert {*map(status, [settings.PUBLIC_URL, "http://localhost:6274"])} == {401}


def test_a_request_that_is_too_large_is_told_the_limit(cast, mcp):
    response = mcp(cast.owner).post("tools/list", cursor="a" * 2**22)

    assert (response.status_code, "4 MB" in response.text) == (413, True)


def test_the_address_may_end_in_a_slash_and_opens_no_stream(cast, mcp):
    agent = mcp(cast.member, revision=LEGACY)
    agent.url += "/"
    headers = {"Authorization": f"Bearer {agent.token}", "Accept": "text/event-stream"}

    with agent.http.stream("GET", agent.url, headers=headers) as stream:
        assert (agent.status, stream.status_code) == (200, 405)


def test_the_assistant_tells_an_agent_only_of_what_it_can_reach(cast, mcp, installation):
    agent = mcp(cast.owner)

    assert f"]({installation.url}/t/" in agent.call("SearchDocs", query="sync")
    assert "plugin.grant (action)" in agent.call("Describe", query="actions")
    assert "ShowView" not in agent.call("Describe", query="view")
    for tool in ["SearchDocs", "Describe", "ListSkills"]:
        assert not agent.call(tool, query="a\0b").startswith("Error")


def test_a_skill_is_written_loaded_and_deleted(cast, mcp):
    agent = mcp(cast.member)

    agent.call("CreateSkill", name="greet", description="Greets.", body="Hi $0.", scope="personal")

    assert "Hi Ada." in agent.call("SkillLoad", name="greet", args="Ada")
    assert cast.audit("skill.created").get().interface == "mcp"
    agent.call("DeleteSkill", name="greet")
    assert agent.call("SkillLoad", name="greet").startswith("Error: There is no skill")


def test_read_opens_a_skills_files_and_no_workspace(cast, mcp):
    cast.owner.add_skill(files=[NOTES])
    grant_workspace(cast, cast.owner)
    agent = mcp(cast.owner)

    assert "Green tea." in agent.call("Read", path="/skills/brew-tea/docs/notes.md")
    assert agent.call("Read", path="/workspace/").endswith("begins with /skills/.")
    assert not agent.names("tools") & {"Remember", "Write", "Edit", "Search", "Bash", "Delegate"}
    assert agent.call("Write", path="a.txt", content="A") is None


def ways_in(agent):
    """For each way to a skill, whether it gave `brew-tea`."""
    answers = {
        "tool": agent.call("SkillLoad", name="brew-tea"),
        "prompt": agent.ask("prompts/get", name="brew-tea"),
        "resource": agent.ask("resources/read", uri=TEA),
        "entry": agent.ask("skills/get", uri=TEA),
        "folder": agent.ask("resources/directory/read", uri="skill://brew-tea/docs"),
        "file": agent.ask("resources/read", uri="skill://brew-tea/docs/notes.md"),
        "read": agent.call("Read", path="/skills/brew-tea/docs/notes.md"),
    }
    lists = {kind: agent.ask(f"{kind}/list") for kind in ["prompts", "resources", "skills"]}
    return {way: bool(a) and not str(a).startswith("Error") for way, a in answers.items()} | {
        kind: "brew-tea" in str(listed) for kind, listed in lists.items()
    }


def test_a_personal_skill_reaches_only_its_owners_agent_and_each_load_counts(cast, mcp):
    cast.member.add_skill(files=[NOTES])

    assert all(ways_in(mcp(cast.member)).values())
    for other in [cast.admin, cast.outsider]:
        assert not any(ways_in(mcp(other)).values())
    assert Load.objects.count() == 3


@pytest.mark.parametrize("denied", ["SkillLoad", "Read"])
def test_a_denied_tool_cannot_be_had_another_way(cast, mcp, denied):
    cast.member.add_skill(files=[NOTES])
    accounts.update_account(cast.owner.actor, cast.member.id, denied_tools=[denied])

    ways = ways_in(mcp(cast.member))

    closed = {way for way, is_open in ways.items() if not is_open}
    assert closed == ({"file", "read"} if denied == "Read" else set(ways))


def test_a_manual_only_skill_is_a_prompt_and_is_offered_to_no_model(cast, mcp):
    cast.member.add_skill(auto_offer=False, files=[NOTES])

    ways = ways_in(mcp(cast.member))

    assert {way for way, is_open in ways.items() if not is_open} == {"resources", "skills"}


def test_a_prompt_fills_in_its_arguments_and_is_not_cut_at_a_page(cast, mcp):
    cast.member.add_skill(body="Stir.\n" * 600 + "Serve $ARGUMENTS.")

    prompt = mcp(cast.member).ask("prompts/get", name="brew-tea", arguments={"args": "two cups"})

    assert prompt["messages"][0]["content"]["text"].endswith("Serve two cups.")


def test_a_plugins_skill_has_a_folder_of_its_own(cast, mcp):
    plugin = Plugin.objects.create(
        tenant=cast.tenant, name="brew-tea", enabled=True, grantable=False
    )
    own = cast.member.add_skill(files=[NOTES])
    lent = {"name": "brew-tea:docs", "scope": "plugin", "plugin_id": plugin.id, "owner_id": None}
    copy_row(own, [lent | {"body": "From the plugin."}])
    agent = mcp(cast.member)

    [uri] = [s["uri"] for s in agent.ask("skills/list")["skills"] if "docs/SKILL" in s["uri"]]

    assert uri == "skill://brew-tea.plugin/docs/SKILL.md"
    assert "From the plugin." in agent.ask("resources/read", uri=uri)["contents"][0]["text"]


def test_lists_come_in_pages_that_cost_the_same(cast, mcp):
    def count_queries(list_page):
        actor = cast.member.actor
        with CaptureQueriesContext(connection) as queries:
            list_page(actor, None)
        return len(queries)

    skill = cast.member.add_skill(files=[NOTES])
    lists = [catalog.list_prompts, resources.list_resources, resources.list_skills]
    few = list(map(count_queries, lists))
    copy_row(skill, [{"name": f"copy-{number}"} for number in range(catalog.PAGE_SIZE)])
    agent = mcp(cast.member)

    assert list(map(count_queries, lists)) == few
    for kind in ["prompts", "resources", "skills"]:
        first = agent.ask(f"{kind}/list")
        last = agent.ask(f"{kind}/list", cursor=first["nextCursor"])
        assert (len(first[kind]), first["cacheScope"]) == (catalog.PAGE_SIZE, "private")
        assert "nextCursor" not in last
        assert len(set(map(str, first[kind] + last[kind]))) == Skill.objects.count()
        assert len(first[kind] + last[kind]) == Skill.objects.count()


def test_bad_input_is_refused_by_name(cast, mcp):
    cast.member.add_skill(files=[NOTES])
    agent = mcp(cast.member, revision=LEGACY)

    assert agent.call("SkillLoad").startswith("Error: Invalid arguments. name")
    assert agent.call("SkillLoad", name="a\0b").startswith("Error: There is no skill")
    assert agent.call("Absent") is None
    assert agent.ask("prompts/list", cursor="\0") is None
    assert agent.ask("resources/directory/read", uri="skill://brew-tea/docs/notes.md") is None
    assert agent.ask("skills/get", uri="skill://brew-tea/docs/SKILL.md") is None
    for uri in ["skill://\0/SKILL.md", "skill://brew-tea/%00", "skill://brew-tea", "other://a"]:
        assert agent.ask("resources/read", uri=uri) is None


TEXT = st.text("0123456789eox.+-_:#~ '\"\\\nyn\u00a0\u2028é", max_size=6)


@settings(
    max_examples=150,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    TEXT, st.dictionaries(st.sampled_from(["license", "hooks", "metadata"]), TEXT | st.lists(TEXT))
)
@example("1e3", {})
@example("long " * 400, {"metadata": {"089": "0o7"}})
def test_a_host_reads_the_front_matter_that_was_listed(description, front_matter):
    skill = Skill(name="tea", description=description, body="Boil.", front_matter=front_matter)

    verify_file(resources._entry(skill), "SKILL.md", write_skill(resources._document(skill)))
