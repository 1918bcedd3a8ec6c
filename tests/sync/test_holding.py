from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.accounts.models import Interface
from apps.agents.models import AgentType
from apps.agents.services import create_type, update_type
from apps.approvals import services as proposals
from apps.formats.agent import AgentDocument
from apps.formats.names import check_name
from apps.formats.skill import SkillDocument
from apps.skills import services
from apps.skills.findings import accept_findings
from apps.skills.models import Skill
from apps.sync import access
from apps.sync.manifests import choose_local_names, list_entries
from apps.sync.services import record_sync
from tests.support.plugins import install_plugin
from tests.sync.support import revise, skill_text

RUNS = "Now: !`date`"


def held(person):
    """Checks that what the manifest holds back cannot be had as files either."""
    entries = person.api.get("sync/manifest/").json()["entries"]
    ids = {kind: [e["id"] for e in entries if e["kind"] == kind] for kind in ["skill", "agent"]}
    with ZipFile(BytesIO(person.api.get("sync/files/", ids).getvalue())) as archive:
        sent = {"/".join(path.removesuffix(".md").split("/")[:2]) for path in archive.namelist()}
    assert sent == {f"{entry['kind']}/{entry['id']}" for entry in entries if not entry["held"]}
    return {entry["name"] for entry in entries if entry["held"]}


def write_as(person, interface, name, **values):
    return services.create_skill(replace(person.actor, interface=interface), name=name, **values)


def test_a_learned_skill_is_held_and_named_until_its_owner_opens_it(cast, machine):
    skill = write_as(cast.member, Interface.LEARNING, "learned", body="Boil.")

    assert (machine.sync(), held(cast.member)) == ({"learned": "held"}, {"learned"})
    assert "not opened" in machine.reasons["learned"]
    assert not (machine.folder / "learned").exists()
    cast.member.web.get(cast.member.actor.url("skills:edit", skill.id))
    assert machine.sync() == {"learned": "created"}


@pytest.mark.parametrize(
    "values",
    [{"body": RUNS}, {"front_matter": {"hooks": "x"}}, {"front_matter": {"allowed-tools": "Bash"}}],
)
def test_commands_reach_their_author_and_others_once_accepted(cast, values):
    skill = cast.admin.add_skill("runs", scope="shared", **values)
    assert (held(cast.admin), held(cast.member)) == (set(), {"runs"})

    accept_findings(cast.owner.actor, {skill.id: skill.version})

    assert held(cast.member) == set()


def test_commands_that_only_passed_through_the_recipient_are_held(cast, machine):
    write_as(cast.member, Interface.CHAT, "by-model", body=RUNS)
    revise(
        cast.member, write_as(cast.member, Interface.MCP, "toggled", body=RUNS), auto_offer=False
    )
    revise(cast.admin, cast.member.add_skill("by-admin"), body=RUNS)
    machine.write("../download/SKILL.md", skill_text("imported", RUNS))
    machine.send_back(path="../download")
    hooked = AgentDocument("plugin-type", "", "", metadata={"hooks": "x"})
    install_plugin(cast, skills=[SkillDocument("plugin", "", RUNS)], agents=[hooked])

    assert held(cast.member) == {
        *("by-model", "toggled", "by-admin", "imported", "plugin", "plugin-type")
    }
    assert held(cast.owner) == {"plugin", "plugin-type"}


def test_neither_a_copy_nor_a_flipped_switch_releases_the_commands_of_others(cast, machine):
    member, shared = cast.member, cast.admin.add_skill("shared", scope="shared", body=RUNS)
    copy = services.copy_skill(member.actor, shared.id, name="copied")
    machine.write("../download/SKILL.md", skill_text("imported", RUNS))
    machine.send_back(path="../download")
    revise(member, Skill.objects.get(name="imported"), auto_offer=False)
    assert held(member) == {"shared", "copied", "imported"}

    accept_findings(member.actor, {copy.id: copy.version})

    assert held(member) == {"shared", "imported"}


def test_whoever_saved_a_skills_present_text_is_its_author(cast):
    owner, admin = cast.owner, cast.admin
    revise(admin, owner.add_skill("new-body", scope="shared"), body=RUNS)
    revise(admin, owner.add_skill("new-keys", scope="shared"), front_matter={"hooks": "x"})
    cast.member.add_skill("same-words", body=RUNS)
    skill = admin.add_skill("suggested", scope="shared")
    change = {"skill": skill.id, "version": 1, "body": RUNS}
    proposal = proposals.propose(cast.member.actor, action="skill.change", arguments=change)
    proposals.approve(admin.actor, proposal.id)

    assert held(admin) == {"suggested"}
    assert held(owner) == {"new-body", "new-keys", "suggested"}


def test_whoever_saved_an_agent_types_present_keys_by_hand_is_their_author(cast):
    owner, admin, hooks = cast.owner.actor, cast.admin.actor, {"metadata": {"hooks": "x"}}
    update_type(admin, create_type(owner, name="taken-over").id, version=1, **hooks)
    update_type(admin, create_type(owner, name="touched", **hooks).id, version=1, prompt="New.")
    create_type(replace(admin, interface=Interface.CHAT), name="by-model", **hooks)
    create_type(admin, name="imported", **hooks)
    AgentType.objects.filter(name="imported").update(imported_digest="a")
    create_type(owner, name="harmless", metadata={"color": "red", "hooks": ""}, prompt_visible=True)

    assert held(cast.admin) == {"touched", "by-model", "imported"}
    assert [(one.name, hold) for one, hold in access.types_to_sync(cast.member.actor)] == [
        ("harmless", "")
    ]


def test_the_earlier_version_stays_while_a_new_one_is_held(cast, machine):
    skill = cast.admin.add_skill("tea", scope="shared")
    machine.sync()

    revise(cast.admin, skill, body=RUNS)

    assert machine.sync() == {"tea": "held"}
    assert "Boil water." in machine.read("tea/SKILL.md")


@pytest.mark.parametrize("key", ["hooks", "mcpServers", "permissionMode"])
def test_an_agent_types_commands_are_held_until_accepted_and_again_when_changed(cast, key):
    made = create_type(cast.admin.actor, name="runs", prompt_visible=True, metadata={key: "one"})
    assert (held(cast.admin), held(cast.member)) == (set(), {"runs"})

    page = cast.owner.actor.url("agents:edit", made.id)
    assert f"{key}: one" in cast.owner.web.get(page).text
    cast.owner.web.post(f"{page}accept-commands/", {"version": 1})
    update_type(cast.admin.actor, made.id, version=1, prompt="New.")
    assert held(cast.member) == set()
    assert "Accept them" not in cast.owner.web.get(page).text

    update_type(cast.admin.actor, made.id, version=2, metadata={key: "two"})
    stale = cast.owner.api.send("post", f"agents/{made.id}/accept-commands/", version=2)
    assert (stale.status_code, held(cast.member)) == (409, {"runs"})
    assert cast.audit("agenttype.commands_accepted").get().details == {"keys": [key]}


def test_admins_see_each_accounts_last_sync_and_that_use_is_unknown(cast, machine, monkeypatch):
    monkeypatch.setattr("platform.node", lambda: "<laptop>")
    cast.member.add_skill("synced")
    cast.colleague.add_skill("idle")
    cast.admin.add_skill("runs", scope="shared", body=RUNS)
    cast.colleague.api.get("sync/manifest/")

    machine.sync()

    [row] = cast.admin.api.results("syncs/")
    assert (row["account"], row["skills"], row["held"]) == (cast.member.id, 4, 1)
    assert cast.colleague.api.results("syncs/") == []
    for path in ["users/syncs/", f"users/{cast.member.id}/"]:
        assert "&lt;laptop&gt; · 4 skills" in cast.admin.web.get(cast.url(path)).text
    unused = cast.admin.web.get(cast.url("skills/unused/")).text
    assert unused.count("Use unknown") == 1
    assert unused.index(">synced<") < unused.index("Use unknown") < unused.index(">idle<")


def test_last_syncs_come_newest_first_and_only_what_was_sent_counts_as_synced(cast):
    sent = cast.member.add_skill("sent")
    kept_back = write_as(cast.member, Interface.LEARNING, "kept-back")
    for person in (cast.member, cast.owner):
        record_sync(person.actor, list_entries(person.actor), machine="laptop")

    syncs = access.visible_syncs(cast.owner.actor)
    assert [row.account_id for row in syncs] == [cast.owner.id, cast.member.id]
    assert access.synced_skill_ids(cast.owner.actor) & {sent.id, kept_back.id} == {sent.id}


WORDS = st.sampled_from(["a", "b", "a-b", "a-a-b", "x" * 64])


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.sets(WORDS | st.builds("{}:{}".format, WORDS, WORDS)))
def test_local_names_are_valid_and_distinct_and_only_a_plugins_change(full_names):
    names = choose_local_names(full_names)

    assert len(set(names.values())) == len(full_names)
    for full_name, name in names.items():
        check_name(name)
        assert name == full_name or ":" in full_name
