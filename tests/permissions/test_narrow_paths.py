"""Paths that only one kind of caller or value takes."""

from base64 import b64encode
from contextlib import nullcontext
from dataclasses import replace
from importlib.metadata import version
from types import SimpleNamespace

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import Http404

from apps.accounts import access as people
from apps.accounts import permissions
from apps.accounts.actors import Trust
from apps.accounts.models import Capability, TenantSettings
from apps.accounts.permissions import Holder
from apps.accounts.services import tenants, tokens
from apps.accounts.services.inbox import find_readers
from apps.agents import services as agents
from apps.approvals import naming
from apps.approvals import services as proposals
from apps.core.actions import all_actions
from apps.core.errors import TooLarge
from apps.exchange.access import own_imports
from apps.learning.access import summarize_tenant
from apps.learning.models import Learner
from apps.marketplaces import installing
from apps.marketplaces.models import Release
from apps.plugins.services import update_plugin
from apps.profiles.access import visible_usage
from apps.profiles.services import connections
from apps.signin.access import live_invitations, visible_invitations
from apps.skills import actions as skill_actions
from apps.skills import services as skills
from tests.approvals.conftest import ask
from tests.support.cast import OPERATOR


@pytest.fixture(autouse=True)
def undone(world):
    with world.undone():
        yield


def test_a_token_is_validated_and_logged_with_its_account(world):
    with pytest.raises(ValidationError, match="name"):
        tokens.create_token(world.admin.actor, name="")
    tokens.create_token(world.admin.actor, name="New")

    details = world.cast.audit("token.created").last().details
    assert details == {"kind": "agent", "account": world.admin.email}


def test_choosing_a_built_in_type_s_model_is_logged(world):
    choice = {"provider": "openai", "model": "small"}
    agents.update_type(world.member.actor, world.builtin_agent.id, version=1, **choice)

    assert world.cast.audit("agenttype.model_chosen").get().details == choice


def test_an_agent_sees_its_imports_of_skills_and_edits_no_shared_skill(world):
    assert list(own_imports(replace(world.member.actor, trust=Trust.AGENT))) == [world.job]
    editor = replace(world.colleague.actor, trust=Trust.AGENT)
    with pytest.raises(PermissionDenied, match="“agent” cannot"):
        skills.update_skill(editor, world.shared_skill.id, version=1, body="New.")


def test_a_plugin_goes_back_to_the_release_that_is_named(world):
    digest = Release.objects.get(entry__name="parks", version="1").digest

    assert installing.roll_back(world.owner.actor, "parks", release=digest).version == "1"


def test_a_plugin_is_granted_while_another_is_off(world):
    update_plugin(world.owner.actor, "parks", enabled=False)

    assert ask(world.owner, "plugin.grant", plugin="desk", to="colleague").reach == 1


def test_an_endpoint_loses_its_last_slash(world):
    row = world.shared_connection
    saved = connections.update_connection(world.owner.actor, row.id, base_url=f"{row.base_url}/")

    assert saved.base_url == row.base_url


def test_an_invitation_that_its_inviter_still_backs_is_pending(world):
    assert {row.status for row in visible_invitations(world.admin.actor)} == {"pending"}


@pytest.mark.parametrize(
    ("value", "is_storable"),
    [("\0", False), ("\\\0", False), (r"\u0000", True), (r"\u\0000", True), (2**64, False)],
)
def test_only_a_real_nul_keeps_arguments_from_being_stored(value, is_storable):
    assert proposals._is_storable({"text": [value]}) is is_storable


def test_a_skills_name_means_one_of_the_set_that_the_action_is_for(world):
    def names(scope, **options):
        kind = skill_actions._kind(scope, **options)
        assert (kind.name, kind.reach) == ("skill", permissions.users_of)
        return set(kind.labels(world.owner.actor).values())

    assert names("shared") == {"shared", "narrow"}
    assert names("shared", deleted=True) == {"retired"}
    assert names("personal") == set()


def test_an_assistant_is_told_only_of_what_its_account_could_decide(world):
    def lacking(actor):
        told = {name for name, action in all_actions().items() if action.about}
        return told - naming.offered_actions(actor).keys()

    owner = world.owner.actor
    of_skills = {f"skill.{verb}" for verb in ["share", "change", "set_access", "restore", "purge"]}
    of_owners = {"skill.write", "skill.delete"}

    assert lacking(owner) == set()
    assert lacking(replace(owner, denied_tools=["CreateSkill"])) == {"skill.write"}
    assert lacking(world.admin.actor) == of_owners
    assert lacking(world.ungranted.actor) == of_owners | of_skills
    assert naming.offered_actions(world.member.actor) == {}


def test_no_count_or_lookup_leaves_other_tenants_to_row_security_alone(world):
    """The statements run as this tenant, so only their own filters keep its rows out."""
    stranger = world.outsider.actor
    theirs, team = stranger.tenant_id, Holder("team", world.team.id)
    Learner.objects.update_or_create(
        tenant=world.tenant, account=world.member.account, defaults={"enabled": True}
    )

    summary = summarize_tenant(stranger)

    assert (summary["learners"], summary["total"]["reviews"]) == (0, 0)
    assert not visible_usage(stranger, of_tenant=True)
    assert not live_invitations(theirs)
    assert not find_readers(theirs, [])
    assert not permissions.everyone(theirs).group_ids
    assert not permissions.possible_holders(theirs)
    assert not permissions.accounts_of(theirs, [team])
    assert not people.members_of(SimpleNamespace(tenant_id=theirs, group_id=world.team.group_id))
    for holder in (team, Holder("account", world.member.id)):
        with pytest.raises(ValidationError):
            permissions.resolve(theirs, [holder], field="to")


@pytest.mark.parametrize(
    ("path", "before", "is_refused"),
    [
        ("a/SKILL.md", {"skill_paths": {"a": "a/SKILL.md"}}, True),
        ("agents/a.md", {"agent_paths": {"a": "agents/a.md"}}, True),
        (".mcp.json", {"servers": {"a": {}}}, True),
        (".mcp.json", {}, False),
        (".mcp.json", {"servers": {"a": {}}, "refused": {".mcp.json": "Why."}}, False),
        ("new/SKILL.md", {"servers": {"a": {}}}, False),
    ],
)
def test_an_update_is_refused_only_for_a_file_that_was_read_before(path, before, is_refused):
    empty = {"skill_paths": {}, "agent_paths": {}, "servers": {}, "refused": {}}
    refusal = pytest.raises(ValidationError, match=f"as {path} can no longer be read. Why.")

    with refusal if is_refused else nullcontext():
        installing._refuse_lost_files(
            SimpleNamespace(**empty | before), SimpleNamespace(refused={path: "Why."})
        )


def test_a_plugin_may_need_just_this_release_and_no_later_one(world):
    installing._require_skillhall(world.offered_plugin, have := version("skillhall"))

    with pytest.raises(ValidationError, match=f"roads needs Skillhall 999, and this is {have}"):
        installing._require_skillhall(world.offered_plugin, "999")


def test_a_plugin_goes_back_neither_to_its_own_release_nor_to_one_that_waits(world):
    for release in Release.objects.filter(entry__name="parks").exclude(version="1"):
        with pytest.raises(Http404):
            installing.roll_back(world.owner.actor, "parks", release=release.digest)


def test_a_suggestions_files_are_limited(world, monkeypatch):
    def suggest(content):
        files = [{"path": "a.txt", "content": b64encode(content).decode()}]
        arguments = {"skill": world.shared_skill.id, "version": 1, "files": files}
        return proposals.propose(world.member.actor, action="skill.change", arguments=arguments)

    monkeypatch.setattr(skill_actions, "MAX_SUGGESTED_BYTES", 3)

    assert suggest(b"abc").diff["File a.txt"] == [{"kind": "added", "text": "abc"}]
    with pytest.raises(TooLarge, match=r"files.*at most 5 MB"):
        suggest(b"abcd")


def test_a_role_in_another_tenant_backs_no_invitation(world):
    inviter = world.invitation.inviter
    other = tenants.create_tenant(
        OPERATOR, slug=f"{world.slug}-2", name="Other", owner_email=inviter.user.email
    )
    assert world.invitation in live_invitations(world.tenant.id)

    inviter.user.groups.remove(*world.tenant.group_permissions.values_list("group", flat=True))

    assert other in people.tenants_of(inviter.user_id)
    assert world.invitation not in live_invitations(world.tenant.id)


def test_a_proposal_needs_the_capability_that_it_comes_from(world):
    def propose():
        origin = proposals.Origin(Capability.ACTIONS)
        asked = {"action": "tenant.rename", "arguments": {"name": "Apex"}}
        return proposals.propose(world.owner.actor, **asked, origin=origin)

    assert propose().action == "tenant.rename"
    TenantSettings.objects.update(capabilities=[])

    with pytest.raises(PermissionDenied, match="is off"):
        propose()
