import random
from importlib.metadata import version

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.http import Http404
from django.test.utils import CaptureQueriesContext

from apps.core.errors import NameTaken
from apps.core.models import STATEMENT_BYTES
from apps.marketplaces import access, installing, services
from apps.marketplaces.models import Entry, Marketplace, Release
from apps.skills.models import Blob, Skill
from apps.tool_servers.models import ToolServer
from tests.marketplaces.repositories import (
    PLUGIN,
    TOWN,
    as_json,
    bodies,
    install,
    listing,
    ok,
    refusal,
    skill,
    upload,
)
from tests.skills.turns import Turn

FIRST = {"parks:mow": "Go.", "parks:survey": "Count the oaks."}
SECOND = {"parks:prune": "Go.", "parks:survey": "Count the elms."}
NEWER = {
    path: data for path, data in TOWN.items() if "mow" not in path and "ranger" not in path
} | {
    f"parks/{PLUGIN}": as_json(name="parks", version="2.0.0"),
    "parks/skills/survey/SKILL.md": skill("survey", "Count the elms."),
    "parks/skills/prune/SKILL.md": skill("prune"),
    "parks/.mcp.json": as_json(
        mcpServers={"map": {"url": "https://map.test/mcp?key=hush"}, "pdf": {"command": "npx"}}
    ),
}


@pytest.fixture
def publish(cast):
    """Installs `parks` for everyone, and gives a function that uploads a newer archive."""
    path = f"marketplaces/{ok(upload(cast.owner, TOWN))['id']}/check/"
    ok(install(cast.owner))
    return lambda files: ok(upload(cast.owner, files, path))


def post(cast, what, **values):
    return cast.owner.api.send("post", f"plugins/parks/{what}/", **values)


def state(cast):
    """All that a release sets."""
    types = [row["full_name"] for row in cast.owner.api.results("agents/") if row["plugin"]]
    servers = list(ToolServer.objects.values_list("name", flat=True))
    return ok(cast.owner.api.get("plugins/parks/"))["version"], bodies(cast.owner), types, servers


BEFORE, AFTER = ("1.0.0", FIRST, ["parks:ranger"], []), ("2.0.0", SECOND, [], ["map"])


def test_plugins_are_listed_and_one_that_is_installed_is_for_nobody_yet(cast):
    def listed(who, **query):
        return {row["name"]: row["installed"] for row in cast[who].api.results("plugins/", **query)}

    ok(upload(cast.owner, TOWN))
    assert listed("owner", installed=False) == {"parks": False, "roads": False}
    assert ok(cast.owner.api.get("plugins/parks/"))["skills"] == ["mow", "survey"]
    assert cast.member.api.get("plugins/parks/").status_code == 404

    plugin = ok(post(cast, "install"))

    assert [plugin[key] for key in ("installed", "enabled", "grantable")] == [True] * 3
    assert listed("owner") == {"parks": True, "roads": False, "skills": True, "workspace": True}
    assert listed("member") == {"skills": True}
    assert bodies(cast.member) == bodies(cast.owner) == {}
    cast.owner.api.send("post", "plugins/parks/grants/", team=cast.everyone.id)
    assert bodies(cast.member) == FIRST
    assert ok(cast.member.api.get("plugins/parks/"))["marketplace"] is None


def test_plugins_of_one_folder_each_bring_only_their_own_skills(cast):
    entries = [
        {"name": name, "source": "./", "strict": False, "skills": [f"./skills/{one}"]}
        for name, one in [("parks", "tree-survey"), ("roads", "pothole-log")]
    ]
    files = {f"skills/{name}/SKILL.md": skill(name) for name in ("tree-survey", "pothole-log")}
    ok(upload(cast.owner, files | listing(*entries)))

    installed = [ok(install(cast.owner, name))["skills"] for name in ("parks", "roads")]
    cast.owner.api.send("patch", "plugins/roads/", enabled=False)

    assert installed == [["tree-survey"], ["pothole-log"]]
    assert list(bodies(cast.member)) == ["parks:tree-survey"]


@pytest.mark.parametrize("key", ["tools", "disallowedTools"])
def test_an_agent_file_names_its_plugins_tools_as_claude_code_does(cast, key):
    ours = {
        "mcp__Tree_map__find": "mcp__parks_tree-map__find",
        "mcp__plugin_parks_Tree_map__fell": "mcp__parks_tree-map__fell",
        "mcp__Tree_map__get_*": "mcp__parks_tree-map__get_*",
        "mcp__parks": "mcp__parks__*",
        "mcp__Tree_maps__find": "mcp__Tree_maps__find",
    }
    servers = {name: {"url": "https://map.test/"} for name in ("Tree map", "parks")}
    files = {
        "parks/agents/ranger.md": f"---\nname: ranger\n{key}: {', '.join(ours)}\n---\nGo.".encode(),
        "parks/.mcp.json": as_json(**servers),
    }
    ok(upload(cast.owner, TOWN | files))

    ok(install(cast.owner))

    [ranger] = cast.owner.api.results("agents/", q="ranger")
    assert ranger["tools"] + ranger["disallowed_tools"] == list(ours.values())


def test_a_large_plugin_arrives_whole_and_no_statement_holds_all_of_it(cast):
    contents = [random.Random(seed).randbytes(STATEMENT_BYTES) for seed in range(3)]
    files = {f"parks/skills/survey/{number}.bin": data for number, data in enumerate(contents)}

    with CaptureQueriesContext(connection) as queries:
        ok(upload(cast.owner, TOWN | files))
        ok(install(cast.owner))

    assert set(contents) <= {bytes(blob.data) for blob in Blob.objects.all()}
    # Each byte is written as two characters.
    assert max(len(query["sql"]) for query in queries) < 3 * STATEMENT_BYTES


def test_a_release_that_is_replaced_while_it_is_read_is_not_found(cast, publish):
    publish(NEWER)
    waiting = Release.objects.get(version="2.0.0")
    publish(TOWN)

    with pytest.raises(Http404, match="newer release"):
        waiting.unpack()


def test_a_name_that_is_taken_is_refused(cast, publish):
    files = NEWER | listing("parks", {"name": "skills", "source": "./roads"}, name="rival")
    rival = ok(upload(cast.owner, files))["id"]

    for name in ("parks", "skills"):
        assert "installed already" in refusal(install(cast.owner, name, marketplace=rival), 409)
    assert "already a marketplace named “town”" in refusal(upload(cast.owner, NEWER), 409)
    assert state(cast) == BEFORE
    rows = cast.owner.api.results("plugins/", marketplace=rival)
    assert [(row["name"], row["installed"]) for row in rows] == [
        ("parks", False),
        ("skills", False),
    ]


def test_of_namesakes_the_first_added_is_offered_until_another_is_installed(cast):
    def offered():
        entries = access.visible_entries(cast.owner.actor).filter(name="parks")
        return [entry.marketplace.name for entry in entries]

    ok(upload(cast.owner, TOWN))
    rival = ok(upload(cast.owner, TOWN | listing("parks", name="rival")))["id"]
    assert offered() == ["town", "rival"]

    plugin = installing.install_plugin(cast.owner.actor, "parks", marketplace=rival)

    assert offered() == ["rival", "town"]
    assert (plugin.description, plugin.grantable) == ("Trees and lawns.", True)
    rows = cast.owner.api.results("marketplaces/")
    assert [(row["available"], row["installed"]) for row in rows] == [(1, 1), (2, 0)]


def test_an_archive_of_skills_is_one_plugin_even_if_it_is_called_skills(cast):
    ok(upload(cast.owner, {"tea/SKILL.md": skill("tea")}, filename="skills.zip"))

    assert ok(install(cast.owner, f"{cast.slug}-skills"))["skills"] == ["tea"]


def test_different_archives_may_have_one_file_name(cast):
    for name in ("tea", "coffee"):
        ok(upload(cast.owner, {f"{name}/SKILL.md": skill(name)}, filename="main.zip"))

    rows = cast.owner.api.results("plugins/", installed=False)
    assert {row["name"]: row["skills"] for row in rows} == {"main": ["tea"], "main-2": ["coffee"]}


def test_an_address_is_named_after_its_repository_and_added_once(cast, monkeypatch):
    def add(path):
        return services.queue_marketplace(cast.owner.actor, url=f"http://127.0.0.1/{path}").name

    monkeypatch.setattr(services, "queue_after_commit", lambda *_: None)
    monkeypatch.setattr("apps.exchange.fetching.parent.check_url", lambda url: None)
    monkeypatch.setattr(Marketplace, "next_check", lambda self: None)
    paths = ["a/tea/archive/refs/heads/main.zip", "b/tea/-/archive/v1/tea-v1.zip", "c/tea.git"]

    assert [add(path) for path in paths] == ["tea", "tea-2", "tea-3"]
    with pytest.raises(NameTaken, match="tea-2"):
        add(paths[1])


@pytest.mark.parametrize(
    ("files", "values", "cause"),
    [
        ({"README.md": b"Hello"}, {}, "holds no plugin"),
        ({".claude-plugin/marketplace.json": b"[]"}, {}, "one JSON object"),
        (TOWN, {"folder": "nowhere"}, "no folder “nowhere”"),
        (TOWN, {"follow": True}, "has a URL"),
    ],
)
def test_a_bad_source_is_refused_with_its_cause(cast, files, values, cause):
    assert cause in refusal(upload(cast.owner, files, **values))
    assert cast.owner.api.results("marketplaces/") == []


def test_an_update_waits_shows_its_changes_and_can_be_taken_back(cast, publish):
    publish(NEWER)
    assert state(cast) == BEFORE
    entry = Entry.objects.get(name="parks")
    assert [release.version for release in access.releases_of(entry)] == ["2.0.0", "1.0.0"]
    assert access.get_current(entry).version == "1.0.0"

    response = cast.owner.api.get("plugins/parks/changes/")
    changes = ok(response)
    assert {"Skill prune (new)", "Skill mow (removed)", "Agent type ranger (removed)"} < {
        *changes["parts"]
    }
    assert changes["parts"]["Skill survey"][-2:] == [
        {"kind": "removed", "text": "Count the oaks."},
        {"kind": "added", "text": "Count the elms."},
    ]
    assert "https://map.test/mcp" in response.text
    assert "hush" not in response.text

    updated = ok(post(cast, "update", release=changes["after"]["release"]))
    assert state(cast) == AFTER
    assert updated["update"] is None
    assert "“pdf” is not used" in updated["not_used"][0]

    ok(post(cast, "rollback"))
    assert state(cast) == BEFORE
    assert "No earlier release" in refusal(post(cast, "rollback"), 409)


def test_only_the_update_that_was_shown_is_applied(cast, publish):
    publish(NEWER)
    shown = ok(cast.owner.api.get("plugins/parks/"))["update"]
    publish(NEWER | {"parks/skills/survey/SKILL.md": skill("survey", "Fell them.")})

    assert "newer update" in refusal(post(cast, "update", release=shown), 409)
    assert state(cast) == BEFORE


def test_a_change_to_another_plugin_is_no_update(cast, publish):
    publish(TOWN | {"roads/skills/salt/SKILL.md": skill("salt")})

    assert "no update" in refusal(post(cast, "update"), 409)


def test_a_failure_halfway_leaves_the_old_state_whole(cast, publish, monkeypatch):
    def fail(*arguments):
        raise ValidationError("The last step failed.")

    publish(NEWER)
    monkeypatch.setattr(installing, "declare_servers", fail)

    assert refusal(post(cast, "update")) == refusal(install(cast.owner, "roads"))
    assert state(cast) == BEFORE
    assert not ok(cast.owner.api.get("plugins/roads/"))["installed"]
    monkeypatch.undo()
    ok(post(cast, "update"))
    assert state(cast) == AFTER


def test_a_slip_in_a_file_deletes_no_skill_or_type(cast, publish):
    for path in ["parks/skills/survey/SKILL.md", "parks/agents/ranger.md"]:
        publish(NEWER | {path: b"\0"})

        assert f"{path} can no longer be read. This file" in refusal(post(cast, "update"))
    assert state(cast) == BEFORE


def test_an_unreadable_list_of_servers_stops_only_an_update_that_would_lose_some(cast, publish):
    def update(files):
        publish(files)
        return post(cast, "update")

    broken = {"parks/.mcp.json": b"{"}
    inline = {f"parks/{PLUGIN}": as_json(mcpServers={"map": {"url": "https://map.test/"}})}
    ok(update(TOWN | broken))
    ok(update(TOWN | broken | inline))
    ok(update(TOWN | broken | inline | {"parks/skills/new/SKILL.md": b""}))
    ok(update(NEWER))

    assert ".mcp.json can no longer be read" in refusal(update(NEWER | broken))
    assert state(cast) == AFTER


def test_an_entry_that_lost_its_name_does_not_withdraw_the_plugin(cast, publish):
    publish(TOWN | listing({"source": "./parks"}))
    assert ok(cast.owner.api.get("plugins/parks/"))["update"] is None

    publish(TOWN | listing("roads"))
    ok(post(cast, "update"))
    assert state(cast) == ("withdrawn", {}, [], [])
    installing.remove_plugin(cast.owner.actor, "parks")
    assert [entry.name for entry in Entry.objects.all()] == ["roads"]


def test_a_release_for_a_newer_skillhall_is_refused_with_both_versions(cast, publish):
    have = version("skillhall")
    publish(
        NEWER
        | {f"parks/{PLUGIN}": as_json(minSkillhallVersion="99.1")}
        | {f"roads/{PLUGIN}": as_json(minSkillhallVersion=f">={have}")}
    )

    assert f"needs Skillhall 99.1, and this is {have}" in refusal(post(cast, "update"))
    assert state(cast) == BEFORE
    ok(install(cast.owner, "roads"))


def test_a_running_turn_keeps_the_release_that_it_began_with(cast, publish):
    turn = Turn(cast.member)
    publish(NEWER)
    ok(post(cast, "update"))

    assert "the oaks" in turn.call("SkillLoad", name="survey")
    assert "the elms" in Turn(cast.member, after=turn).call("SkillLoad", name="survey")


def test_only_the_last_releases_are_kept(cast, publish, monkeypatch):
    monkeypatch.setattr(installing, "KEPT_RELEASES", 2)
    for number in "234":
        publish(TOWN | {f"parks/{PLUGIN}": as_json(version=number)})
        if number != "3":
            ok(post(cast, "update"))

    assert [row["version"] for row in cast.owner.api.results("plugins/parks/releases/")] == [
        "4",
        "2",
    ]


def test_removing_takes_all_of_it_but_copies_and_it_can_be_installed_again(cast, publish):
    api = cast.owner.api
    files = {"parks/skills/survey/oak.txt": b"Oak", "parks/skills/mow/lawn.txt": b"Lawn"}
    path = f"marketplaces/{publish(TOWN | files)['id']}/"
    ok(post(cast, "update"))
    [survey] = api.results("skills/", name="survey")
    ok(api.send("post", f"skills/{survey['id']}/copy/", name="mine"))
    assert "first: parks." in refusal(api.delete(path), 409)
    assert "part of Skillhall" in refusal(api.delete("plugins/skills/"), 409)

    assert api.delete("plugins/parks/").status_code == 204

    assert not Skill.objects.filter(scope="plugin").exists()
    assert [bytes(blob.data) for blob in Blob.objects.all()] == [b"Oak"]
    ok(install(cast.owner))
    assert state(cast) == BEFORE
    assert [api.delete(one).status_code for one in ("plugins/parks/", path)] == [204, 204]
    assert not Entry.objects.exists()
    assert not Release.objects.exists()


def test_an_accounts_switch_is_no_permission_and_outlasts_updates(cast, publish):
    [survey] = cast.owner.api.results("skills/", name="survey")
    path = f"accounts/{cast.member.id}/plugin-skills/{survey['id']}/"

    assert not ok(cast.owner.api.send("patch", path, auto_offer=False))["auto_offer"]
    publish(NEWER)
    ok(post(cast, "update"))

    turn = Turn(cast.member)
    assert "parks:survey" not in turn.system + turn.call("ListSkills", query="survey")
    assert "the elms" in turn.call("SkillLoad", name="parks:survey")
    assert "parks:survey" in Turn(cast.colleague).system
    ok(cast.owner.api.send("patch", path, auto_offer=True))
    assert "parks:survey" in Turn(cast.member).system


def test_an_admin_learns_why_a_person_cannot_use_a_skill(cast, publish):
    api = cast.owner.api

    def why(name, asker=api):
        seen = ok(asker.get("inspection/", {"account": cast.member.id, "skill": name}))
        assert not seen["fix_url"] or cast.owner.web.get(seen["fix_url"]).status_code == 200
        return seen["reason"]

    publish(NEWER)
    assert "on offer" in why("survey")
    assert "“roads”, which is not installed" in why("pothole-log")
    assert "no skill of that name" in why("pothole-log", cast.member.api)
    assert "update of the plugin “parks”, which is not applied" in why("parks:prune")
    ok(post(cast, "update"))
    assert "no longer has it" in why("mow")
    [survey] = api.results("skills/", name="survey")
    api.send("patch", f"accounts/{cast.member.id}/plugin-skills/{survey['id']}/", auto_offer=False)
    assert "switched it off for this account" in why("survey")
    api.send("patch", "plugins/parks/", grantable=True)
    assert "not granted to this account" in why("survey")
    assert "no skill of that name" in why("survey", cast.member.api)
    api.send("patch", "plugins/parks/", enabled=False)
    assert "disabled" in why("parks:survey")
