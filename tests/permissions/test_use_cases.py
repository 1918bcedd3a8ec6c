"""What the record of effects cannot show: limits, stale actors, and whose rows are left alone."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from apps.accounts.actors import reload_actor
from apps.accounts.models import Message
from apps.accounts.permissions import Holder
from apps.accounts.services import accounts, inbox, teams
from apps.approvals import access, services
from apps.approvals.models import Proposal
from apps.core.errors import Conflict
from apps.core.tools import ToolError
from apps.marketplaces import actions as market
from apps.marketplaces.installing import _numbers
from apps.marketplaces.models import Entry
from apps.profiles.models import Profile
from apps.profiles.services import connections, profiles
from apps.signin.services import invitations
from apps.skills import services as skills
from tests.approvals.conftest import ask, call, lines
from tests.permissions.copies import copy_row


@pytest.fixture(autouse=True)
def undone(world):
    with world.undone():
        yield


def test_an_actor_is_reloaded_as_who_it_is_now(world):
    before = replace(world.admin.actor, proposal_id=5)
    accounts.update_account(world.owner.actor, world.admin.id, role="member")

    after = reload_actor(before)

    assert (after.role, after.proposal_id, after.interface) == ("member", 5, "editor")
    assert (after.tenant_name, after.time_zone) == ("Acme", world.admin.account.time_zone)
    with pytest.raises(PermissionDenied):
        teams.create_team(before, name="Late")
    with pytest.raises(Exception, match="no such proposal"):
        services.approve(before, world.proposal.id)


def test_what_is_exactly_at_a_limit_is_taken(world):
    owner = world.owner.actor

    assert inbox.send_notice(owner, text="x" * 4000) == inbox.send_notice(owner, text="x") > 0
    assert invitations.invite_one(owner, email="a" * 242 + "@example.com").url
    assert len(invitations.invite(owner, emails=["a@example.com"] * 200).invitations) == 1
    key = "!~" * 2048
    assert connections.update_connection(owner, world.shared_connection.id, api_key=key).has_key
    assert ask(world.owner, "team.create", name="New", members=["me".center(400)] * 200).reach == 1


def test_an_account_has_at_most_a_hundred_proposals_waiting(world):
    waiting = Proposal.objects.filter(proposer=world.owner.id).count()
    copy_row(world.question, [{"digest": str(number)} for number in range(99 - waiting)])
    last = ask(world.owner, "team.create", name="Last")

    assert ask(world.owner, "team.create", name="Last") == last
    with pytest.raises(ToolError, match="You have 100 proposals waiting"):
        ask(world.owner, "team.create", name="More")
    assert ask(world.admin, "team.create", name="Last") != last
    assert timedelta(days=6) < last.expires_at - timezone.now() <= timedelta(days=7)


def test_a_repeated_request_is_one_proposal_in_each_conversation(world):
    def propose(conversation_id, **arguments):
        return services.propose_by_name(
            world.owner.actor,
            action="account.update",
            arguments=arguments,
            conversation_id=conversation_id,
            turn_id=9,
        )

    first = propose(1, account="namesake", suspended=True)

    assert propose(1, suspended=True, account="namesake") == first
    assert propose(2, account="namesake", suspended=True) != first
    assert (first.reach, first.question["about"][:7]) == (0, "Suspend")
    settled = services.answer(world.owner.actor, first.id, choice=0)
    assert (settled.capability, settled.conversation_id, settled.turn_id) == ("actions", 1, 9)


def test_a_proposal_waits_only_for_those_who_can_move_it(world):
    def waiting(person):
        return set(access.waiting_for(person.actor))

    assert waiting(world.owner) == {world.proposal, world.question}
    assert waiting(world.admin) == {world.proposal}
    assert waiting(world.member) == {world.call_proposal}
    assert not access.visible_proposals(world.colleague.actor)
    Proposal.objects.update(expires_at=timezone.now() - timedelta(days=1))
    assert waiting(world.owner) == set()
    with pytest.raises(Conflict, match="expired"):
        services.decline(world.owner.actor, world.proposal.id)


@pytest.mark.parametrize(
    ("conversation_id", "place"),
    [
        (1, "on a card below your answer, and the outcome comes with a later message"),
        (None, "at {url} (give them the link). For the outcome, call with proposal={id}"),
    ],
)
def test_the_model_is_told_where_the_person_decides(world, settings, conversation_id, place):
    arguments = {"email": "zofie@example.com"}

    told = call(
        world.owner.actor,
        action="invitation.create",
        arguments=arguments,
        conversation_id=conversation_id,
    )

    proposal = Proposal.objects.latest("id")
    url = settings.PUBLIC_URL + world.cast.url(f"approvals/{proposal.id}/")
    assert told.startswith(f"{proposal} is pending: Invite zofie@example.com.")
    assert told.endswith(
        f". Nothing has changed yet. The person decides {place.format(url=url, id=proposal.id)}."
    )
    assert proposal.turn_id == proposal.conversation_id == conversation_id


def test_names_are_matched_and_suggested_by_their_words(world):
    for name in ["Tea Room", "Tea Room North", "Me", *(f"Crew {n}" for n in range(6))]:
        teams.create_team(world.owner.actor, name=name)

    for typed, name in [
        ("tea-room", "Tea Room"),
        ("tearoom", "Tea Room"),
        ("north", "Tea Room North"),
        ("me", "Me"),
    ]:
        assert f"team {name}," in ask(world.owner, "team.delete", team=typed).summary
    assert (
        world.owner.email
        in ask(world.owner, "account.set_cap", account="Myself", weekly_tokens=1).summary
    )
    for typed, end in [
        ("Krew", "“Krew”. The nearest: Crew 5, Crew 4, Crew 3, Crew 2, Crew 1.\n"),
        ("zzz", "“zzz”.\n"),
    ]:
        with pytest.raises(ToolError) as refusal:
            ask(world.owner, "team.delete", team=typed)
        assert end in str(refusal.value)


def test_an_owner_hears_what_an_admin_does_to_their_skill(world):
    admin, id_ = world.admin.actor, world.skill.id
    earlier = [*Message.objects.values_list("id", flat=True)]

    skills.update_skill(world.member.actor, id_, version=1, body="Mine.")
    skills.update_skill(admin, id_, version=2, body="Theirs.")
    skills.delete_skill(admin, id_, version=3)
    skills.restore_skill(admin, id_)
    skills.purge_skill(admin, world.deleted_skill.id)

    history, trash = admin.url("skills:history", id_), admin.url("skills:deleted")
    told = Message.objects.exclude(id__in=earlier).order_by("id")
    assert [(one.account_id, *one.text.split()[:2], one.url) for one in told] == [
        (world.member.id, admin.email, verb, url)
        for verb, url in [
            ("changed", history),
            ("deleted", trash),
            ("restored", history),
            ("removed", trash),
        ]
    ]


def test_a_skill_is_widened_only_by_new_readers(world):
    colleague, member = Holder("account", world.colleague.id), Holder("account", world.member.id)
    for skill, changes, is_widened in [
        (world.shared_skill, {"editors": [member]}, False),
        (world.narrow_skill, {"editors": [colleague]}, False),
        (world.narrow_skill, {"audience": [colleague, member]}, True),
        (world.narrow_skill, {"editors": [member]}, True),
    ]:
        with world.undone():
            after = skills.update_skill(world.owner.actor, skill.id, version=1, **changes)
            assert (after.widened != skill.widened) == is_widened, changes


def test_traits_are_forgotten_only_where_the_model_may_be_another(world):
    member = world.member.actor
    automatic = {"connection_id": None}
    own, _elsewhere = copy_row(world.profile, [automatic, automatic | {"provider": "openai"}])
    copy_row(world.owners_profile, [automatic])

    def forgotten(change, *args, **values):
        with world.undone():
            Profile.objects.update(traits={})
            change(member, *args, **values)
            return set(Profile.objects.filter(traits__isnull=True).values_list("id", flat=True))

    elsewhere = {"base_url": "http://127.0.0.1:9/v1", "api_key": ""}
    assert forgotten(connections.update_connection, world.connection.id, name="New") == set()
    assert forgotten(connections.update_connection, world.connection.id, **elsewhere) == {
        *Profile.objects.filter(connection=world.connection).values_list("id", flat=True),
        own.id,
    }
    assert own.id in forgotten(connections.delete_connection, world.connection.id)
    assert forgotten(profiles.update_profile, world.profile.id, version=1, name="New") == set()
    assert forgotten(profiles.update_profile, world.profile.id, version=1, model="b") == {
        world.profile.id
    }


def test_a_preview_shows_the_release_that_came_while_it_waited_for_the_lock(world, monkeypatch):
    earlier = Entry.objects.get(name="parks").releases.get(version="1").digest
    monkeypatch.setattr(
        market, "lock_marketplace", lambda _id: Entry.objects.update(latest=earlier)
    )

    assert lines(ask(world.owner, "plugin.upgrade", plugin="parks"))["Version"][-1] == "added 1"


@pytest.mark.parametrize(
    ("text", "numbers"),
    [("", [0, 0, 0]), (">=2", [2, 0, 0]), ("v1.20rc3", [1, 20, 0]), ("1.2.3.4", [1, 2, 3])],
)
def test_a_needed_version_is_three_numbers(text, numbers):
    assert _numbers(text) == numbers
