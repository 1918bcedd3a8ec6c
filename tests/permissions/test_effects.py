"""Each action's card, and all that applying it does, against the record in `effects/`.

After a change that is meant, run this with REWRITE_EFFECTS=1 and read the diff.
"""

import os
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import pytest
from django.core.exceptions import ValidationError
from django.db.models.functions import Now

from apps.accounts.models import Token
from apps.accounts.permissions import Holder
from apps.accounts.services import accounts, teams, tenants
from apps.agents import services as agents
from apps.approvals import access, services
from apps.core.actions import all_actions
from apps.core.errors import explain
from apps.core.rest import parse
from apps.formats.skill import SupportingFile
from apps.marketplaces import installing
from apps.marketplaces.models import Entry, Marketplace, Release
from apps.marketplaces.services import queue_marketplace, update_marketplace
from apps.plugins.models import Plugin
from apps.profiles.services import caps, connections, profiles
from apps.signin.models import Invitation
from apps.signin.services import invitations
from apps.skills import services as skills
from apps.tool_servers.models import ToolServer
from tests.permissions.recording import describe_hidden, recorded, steady
from tests.permissions.rules import fill, the
from tests.permissions.tables.marketplaces import URL

RECORDS = Path(__file__).with_name("effects")
TEAM, SECRET = "name-of-a-team", "AKIA" + "Q3EGRVW7XK2PLM5N"


HOST = URL.rpartition("/")[0]


def do(action, /, **arguments):
    return action, arguments


STORIES = {
    "roles": [
        do("account.change_role", account="member", role="admin"),
        do("account.change_role", account="co-owner", role="member"),
    ],
    "accounts": [
        do("account.update", account="member", suspended=True, add_denied_tools=["Bash"]),
        do("account.update", account="member", suspended=False),
        do("account.delete", account="bystander"),
    ],
    "caps": [
        do("account.set_cap", account="colleague", weekly_cost=2.5),
        do("account.set_cap", account="member", weekly_tokens=7),
        do("account.set_cap", account="member", weekly_tokens=None),
    ],
    "credentials": [do("client.disconnect", client="Scribe"), do("token.revoke", token="leaked")],
    "teams": [
        do("team.create", name="Sales", members=["member", "admin"]),
        do("team.update", team="Sales", name="Trade", add_members="me", remove_members="admin"),
        do("notice.send", text="Hello", teams=["Trade", TEAM]),
        do("team.delete", team=TEAM),
    ],
    "organization": [
        do("notice.send", text="Hello"),
        do("settings.update", review_interval=7),
        do("tenant.rename", name="Apex"),
        do("experiments.set", views="split", tours="off"),
    ],
    "invitations": [
        do("invitation.create", email="New@example.com", role="admin", teams=[TEAM]),
        do("invitation.create", email="new@example.com", teams=["Everyone"]),
        do("invitation.renew", invitation="heir"),
        do("invitation.revoke", invitation="heir"),
    ],
    "grants": [
        do("plugin.grant", plugin="desk", to=TEAM),
        do("plugin.revoke", plugin="desk", holder="member"),
        do("plugin.update", plugin="desk", enabled=False, grantable=False),
        do("plugin.update", plugin="desk", enabled=True, grantable=True),
    ],
    "marketplaces": [
        do("marketplace.add", url=URL.replace("kit", "team/skills"), branch="next", folder="a/"),
        do("marketplace.update", marketplace="unused", follow=True, folder="b/../c"),
        do("marketplace.remove", marketplace="unused"),
    ],
    "installing": [
        do("plugin.install", plugin="roads", marketplace="town", grants=["member"]),
        do("skill.switch", account="member", skill="survey", auto_offer=False),
    ],
    "releases": [
        do("plugin.upgrade", plugin="parks"),
        do("plugin.roll_back", plugin="parks"),
    ],
    "removing": [do("plugin.remove", plugin="parks")],
    "tool_servers": [
        do("tool.waive", tool="close", waived=True),
        do("tool.waive", tool="close", waived=False),
        do("tool_server.check", server="desk"),
        do("tool_server.withdraw", server="desk"),
    ],
    "skills": [
        do("skill.write", name="new", description="New.", body=f"Use {SECRET}."),
        do("skill.write", name="new", description="New.", body=f"Do use {SECRET}."),
        do("skill.change", skill="shared", name="renamed", body=f"Use {SECRET}."),
        do("skill.set_access", skill="narrow", add_audience="member", add_editors="admin"),
    ],
    "deleted_skills": [
        do("skill.delete", skill="narrow"),
        do("skill.restore", skill="narrow", name="back"),
        do("skill.purge", skill="retired"),
        do("skill.delete", skill="shared"),
        do("skill.restore", skill="shared"),
    ],
    "agents": [
        do("agent.create", name="new", prompt="Go.", tool_mode="list", tools=["Read", "Bash"]),
        do("agent.update", agent="new", tool_mode="all", provider="openai", model="small"),
        do(
            "agent.update",
            agent="new",
            model="",
            metadata={"b": "1", "a": "2"},
            add_editors="member",
        ),
        do("agent.delete", agent="new"),
        do("agent.create", name="few", audience=["member", TEAM], prompt_visible=True),
        do("agent.update", agent="few", prompt_visible=False, remove_audience=TEAM),
    ],
    "profiles": [
        do("profile.create", name="One", connection="openai_compatible", model="a"),
        do("profile.create", name="Two", connection="openai_compatible", model="b", audience=TEAM),
        do("profile.update", profile="Two", model="c", add_members=["One"], chair="One"),
        do("profile.delete", profile="One"),
    ],
    "connections": [
        do("connection.update", connection="openai_compatible", name="Main"),
        do("connection.delete", connection="Main"),
    ],
}


def by(who, function, /, *args, **values):
    return who, function, args, values


# What no action passes: personal things, secrets, defaults, and callers other than an owner.
CALLS = {
    "own_skills": [
        by("member", skills.write_skill, scope="personal", name="mine", body="One."),
        by("member", skills.write_skill, scope="personal", name="mine", body="Two."),
        by("member", skills.create_skill, name="key", body=SECRET),
        by(
            "member",
            skills.update_skill,
            the.skill,
            version=1,
            files=[SupportingFile("a.txt", b"A")],
        ),
        by("member", skills.delete_skill, the.skill, version=2),
        by("member", skills.purge_skill, the.skill),
        by("member", skills.restore_skill, the.deleted_skill),
    ],
    "shared_skills": [
        by("admin", skills.create_skill, scope="shared", name="key", body=SECRET),
        by("admin", skills.write_skill, scope="shared", name="key", body=SECRET),
        by("admin", skills.update_skill, the.narrow_skill, version=1, body=SECRET),
        by(
            "admin",
            skills.update_skill,
            the.narrow_skill,
            version=1,
            body=SECRET,
            confirm_secrets=True,
        ),
        by("admin", skills.update_skill, the.narrow_skill, version=2, editors=the.only_colleague),
        by("admin", skills.update_skill, the.narrow_skill, version=3, audience=the.only_everyone),
        by(
            "admin",
            skills.create_skill,
            scope="shared",
            name="few",
            audience=[],
            editors=the.only_colleague,
        ),
        by("admin", skills.update_skill, the.shared_skill, version=1, scope="personal"),
    ],
    "own_agents": [
        by("member", agents.update_type, the.builtin_agent, version=1, provider="xai", model=" a "),
        by("member", agents.update_type, the.builtin_agent, version=2, model=""),
        by(
            "colleague",
            agents.update_type,
            the.agent,
            version=1,
            description=" A\n b ",
            prompt="Go. \n",
        ),
        by(
            "colleague",
            agents.update_type,
            the.agent,
            version=2,
            tool_mode="list",
            tools=["Read, Bash", "Edit"],
        ),
        by(
            "colleague",
            agents.update_type,
            the.agent,
            version=3,
            disallowed_tools=["Bash, Read", "Edit"],
        ),
        by("colleague", agents.update_type, the.agent, version=4, tool_mode="list"),
    ],
    "own_profiles": [
        by("member", profiles.create_profile, provider="ollama", api_key="a-key"),
        by("member", profiles.create_profile, provider="ollama", base_url="http://127.0.0.1:9"),
        by("member", profiles.update_profile, the.profile, version=1, provider="xai"),
        by("member", profiles.update_profile, the.profile, version=2, connection_id=the.connection),
        by(
            "member",
            connections.update_connection,
            the.connection,
            api_key="",
            allowed_models=["a"],
        ),
        by("member", connections.delete_connection, the.connection),
        by("member", profiles.delete_profile, the.profile, version=3),
        by(
            "owner",
            profiles.update_profile,
            the.owners_profile,
            version=1,
            scope="shared",
            editors=the.only_colleague,
        ),
        by(
            "owner",
            profiles.create_profile,
            scope="shared",
            provider="ollama",
            api_key="a-key",
            audience=[],
            editors=the.only_colleague,
        ),
    ],
    "marketplace_names": [
        by("admin", queue_marketplace, url=f"{HOST}/team/My%20Kit/-/archive/main/x.zip"),
        by("admin", queue_marketplace, url=f"{HOST}/a/my-kit.tar.gz", follow=True),
        by("admin", queue_marketplace, url=f"{HOST}/b/my-kit.git", credential="me:pw"),
        by("admin", queue_marketplace, url=f"{HOST}/b/my-kit.git"),
        by("admin", queue_marketplace, url=f"{HOST}/b/my-kit.git", branch="next"),
        by("admin", queue_marketplace, url=f"{HOST}/b/my-kit.git", folder="inner"),
        by("admin", queue_marketplace, url=f"{HOST}/parks"),
        by("admin", queue_marketplace, url=f"{HOST}/skills"),
        by("admin", queue_marketplace, url=f"{HOST}/other", name="My Own"),
        by(
            "admin", update_marketplace, the.unused_marketplace, branch="b", folder="f", follow=True
        ),
        by("admin", update_marketplace, the.unused_marketplace, url=f"{HOST}/moved", credential=""),
        by("admin", update_marketplace, the.marketplace, credential="me:pw"),
    ],
    "plugins": [
        by("admin", installing.install_plugin, "roads", grantable=False),
        by("admin", installing.roll_back, "parks"),
        by("admin", installing.roll_back, "parks"),
        by("admin", installing.apply_update, "parks"),
    ],
    "people": [
        by(
            "admin",
            invitations.invite,
            emails=[" A@example.com", "a@example.com", "heir@example.com"],
            teams=[the.team],
        ),
        by("admin", invitations.renew_invitation, the.invitation),
        by("admin", invitations.renew_invitation, the.invitation, show_link=True),
        by("admin", accounts.update_account, the.member, role="member", suspended=False),
        by("admin", teams.update_team, the.team, name="Renamed"),
        by("admin", teams.create_team, name="Empty"),
        by("admin", tenants.update_settings, review_interval=None),
        by("admin", caps.set_cap, the.member, weekly_cost=1),
    ],
}


def require_record(world, name, lines):
    path = RECORDS / f"{name}.txt"
    text = steady(world, lines).replace(SECRET, "a-key").lstrip() + "\n"
    if os.environ.get("REWRITE_EFFECTS"):
        path.write_text(text)
    assert text == path.read_text()


def card_of(world, proposal):
    admin = access.visible_proposals(world.admin.actor).filter(id=proposal.id, may_decide=True)
    notes = [f"reaches {proposal.reach}", *["cannot be undone"] * proposal.irreversible]
    yield f"card: {proposal.summary} ({', '.join(notes + ['for owners'] * (not admin))})"
    for label, diff in proposal.diff.items():
        yield f"  {label}: " + " | ".join(f"{line['kind']} {line['text']}" for line in diff)


@pytest.mark.parametrize("name", STORIES)
def test_action(world, name):
    lines = []
    with world.undone():
        # Values that an action must clear, or needs to find a row by.
        Token.objects.filter(account=world.member.id, kind="read").update(name="leaked")
        Entry.objects.filter(name="parks").update(failure="Failed.", is_held=True)
        Invitation.objects.update(mail_error="Failed.")
        ToolServer.objects.update(problem="Failed.", checked_at=Now())
        Marketplace.objects.filter(name="unused").update(commit="old")
        Release.objects.update(commit="tip", source_url="http://127.0.0.1:9/tree")
        Plugin.objects.filter(name="parks").update(description="Old.")
        for action_name, typed in STORIES[name]:
            owner, action, preview = world.owner.actor, all_actions()[action_name], []
            with (
                recorded(world, preview),
                patch.object(services, "_new", wraps=services._new) as drafted,
            ):
                proposal = services.propose_by_name(owner, action=action_name, arguments=typed)
            lines += ["", f"# {action_name}", *card_of(world, proposal), f"preview {preview[0]}"]
            lines.append(describe_hidden(drafted.call_args.args[3]))
            # Not through `approve`, whose own lock would hide one that the use case lacks.
            arguments = parse(action.arguments, proposal.arguments)
            with recorded(world, lines):
                action.apply(replace(owner, proposal_id=proposal.id), arguments)
    require_record(world, name, lines)


@pytest.mark.parametrize("name", CALLS)
def test_use_case(world, name, settings):
    settings.EMAIL_URL = "dummymail://"
    lines = []
    with world.undone():
        world.only_colleague = [Holder("account", world.colleague.id)]
        world.only_everyone = [Holder("team", world.cast.everyone.id)]
        for who, function, args, values in CALLS[name]:
            lines += ["", f"# {function.__name__} as {who}: {', '.join(values)}".rstrip(": ")]
            try:
                with recorded(world, lines):
                    function(world.people[who].actor, *fill(args, world), **fill(values, world))
            except ValidationError as refusal:
                lines.append(f"refuses: {explain(refusal)}")
    require_record(world, name, lines)


def test_deciding(world):
    lines = []

    def step(function, person, *args, **values):
        lines.extend(["", f"# {function.__name__} as {person.email}"])
        with recorded(world, lines):
            try:
                return function(person.actor, *args, **values)
            except services.Outdated as outdated:
                lines.append(f"refuses: {outdated.message}")
                return outdated.successor_id

    with world.undone():
        arguments = {"skill": world.skill.id, "version": 1, "name": "given"}
        sharing = step(services.propose, world.member, action="skill.share", arguments=arguments)
        lines += card_of(world, sharing)
        step(services.approve, world.admin, sharing.id, confirm_reach=sharing.reach)
        step(services.decline, world.admin, world.proposal.id, reason="Not now.")
        step(services.answer, world.owner, world.question.id, choice=1)
        step(services.decline, world.owner, world.question.id)

        arguments = {"name": "Apex"}
        naming = step(services.propose, world.admin, action="tenant.rename", arguments=arguments)
        world.cast.add("newcomer")
        successor_id = step(services.approve, world.owner, naming.id)
        world.admin.account.user.groups.remove(
            world.admin.account.user.groups.get(name__endswith="admin")
        )
        step(services.approve, world.owner, successor_id)
    require_record(world, "deciding", lines)
