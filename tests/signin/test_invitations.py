import re

import pytest
from django.utils import timezone

from apps.accounts import access
from apps.accounts.models import Account, User
from apps.accounts.services import accounts, teams
from apps.signin import tasks
from apps.signin.models import Invitation
from apps.signin.services import invitations
from tests.signin.support import Visitor, address, shown_link
from tests.support.cast import Api
from tests.support.installation import free_port
from tests.support.interfaces import submit
from tests.support.races import race


def invite(cast, who, through, **values):
    """Gives the link, if the answer shows one."""
    email, person = address(cast), cast[who]
    if through == "rest":
        response = person.api.send("post", "invitations/", email=email, **values)
    elif through == "editor":
        response = submit(person.web, cast.url("users/invite/"), emails=email, **values)
    else:
        response = submit(person.web, "/admin/signin/invitation/add/", email=email, **values)
    link = re.search(r"/join/[\w/-]+", response.text)
    return link and link[0]


@pytest.mark.parametrize("through", ["editor", "rest", "admin"])
def test_an_invitation_brings_its_role_and_teams_once(cast, visitor, through):
    team = teams.create_team(cast.owner.actor, name="Support")
    for who, role in [("member", "member"), ("admin", "owner")]:
        assert not invite(cast, who, through, role=role)
    assert not Invitation.objects.exists()
    link = invite(cast, "owner", through, role="owner", teams=[team.id])

    assert visitor.get(link).status_code == 200
    assert "too common" in visitor.join(link, "password").text
    visitor.join(link)

    assert visitor.get(cast.url()).context["actor"].role == "owner"
    assert str(access.members_of(team).get()) == address(cast)
    assert Visitor().join(link).status_code == 404
    assert cast.audit("invitation.created").get().interface == through
    assert cast.audit("invitation.accepted").get().details["teams"] == ["Support"]


def test_forty_pasted_addresses_get_a_link_each(cast):
    emails = [address(cast, f"p{number}") for number in range(40)]
    text = "; ".join(f"Doe, P <{email.upper()}>" for email in [*emails, *emails, cast.owner.email])

    refused = submit(cast.admin.web, cast.url("users/invite/"), emails=f"{text}\nbob@")
    assert "“bob@”" in refused.text
    assert not Invitation.objects.exists()
    context = submit(cast.admin.web, cast.url("users/invite/"), emails=text).context

    assert [row.email for row in context["links"]] == emails
    assert len({row.url for row in context["links"]}) == 40
    assert list(context["invited"].skipped) == [cast.owner.email]


@pytest.mark.parametrize("end", ["revoke", "renew", "expire", "lower", "suspend", "delete", "none"])
def test_what_ends_a_link(cast, visitor, end):
    inviter = cast.add("second", "owner")
    link, owner = shown_link(inviter, address(cast), role="owner"), cast.owner
    path = f"invitations/{Invitation.objects.get().id}/"
    {
        "revoke": lambda: owner.api.delete(path),
        "renew": lambda: owner.api.send("post", f"{path}renew/"),
        "expire": lambda: Invitation.objects.update(expires_at=timezone.now()),
        "lower": lambda: accounts.update_account(owner.actor, inviter.id, role="admin"),
        "suspend": lambda: accounts.update_account(owner.actor, inviter.id, suspended=True),
        "delete": lambda: accounts.delete_account(owner.actor, inviter.id),
        "none": lambda: None,
    }[end]()

    visitor.join(link)

    assert visitor.is_in(cast) is (end == "none")


def test_renewing_revives_a_void_invitation_but_only_within_ones_rights(cast, visitor):
    inviter = cast.add("second", "owner")
    shown_link(inviter, address(cast), role="owner")
    accounts.update_account(cast.owner.actor, inviter.id, suspended=True)
    [row] = cast.admin.api.results("invitations/")
    path = f"invitations/{row['id']}/"

    assert row["status"] == "void"
    for api, status in [
        (cast.admin.api, 403),
        (Api(cast.owner.token("read")), 403),
        (cast.outsider.api, 404),
    ]:
        assert api.send("post", f"{path}renew/").status_code == status
        assert api.delete(path).status_code == status
    visitor.join(cast.owner.api.send("post", f"{path}renew/").json()["url"])
    assert visitor.is_in(cast)


def test_an_address_is_invited_once_and_only_into_this_tenants_teams(cast):
    foreign = cast.outsider.api.send("post", "teams/", name="Theirs").json()["id"]

    def post(**values):
        return cast.admin.api.send("post", "invitations/", email=address(cast), **values)

    assert [post(teams=[foreign]).status_code, post().status_code] == [400, 201]
    assert post().status_code == 409
    Invitation.objects.update(expires_at=timezone.now())
    assert post().status_code == 201


def test_a_link_used_twice_at_once_makes_one_account(cast):
    link = shown_link(cast.owner, address(cast))

    race(lambda visitor: visitor.join(link), visitors := [Visitor(), Visitor()])

    assert sorted(visitor.is_in(cast) for visitor in visitors) == [False, True]


def test_a_leftover_invitation_does_not_let_a_leaver_back_in(cast):
    link = shown_link(cast.owner, address(cast))
    leaver = cast.add("new")
    accounts.delete_account(cast.owner.actor, leaver.id)

    assert Visitor().post(link, {"password": "a long phrase"}).status_code == 404


def test_an_invitation_looks_the_same_for_someone_with_a_user_elsewhere(cast):
    def look(email):
        answer = cast.admin.api.send("post", "invitations/", email=email).json()
        page = re.sub(r'value="\w{64}"', "", Visitor().get(answer["url"]).text)
        page = re.sub(r'"X-CSRFToken": "\w+"|/join/[\w/-]+', "", page).replace(email, "")
        return page, answer | dict.fromkeys(["id", "email", "url", "expires_at"])

    assert look(cast.outsider.email) == look(address(cast))


@pytest.mark.parametrize("is_mailed", [True, False])
def test_a_link_never_signs_in_as_a_proven_user_who_joins_when_signed_in(
    cast, visitor, mailbox, is_mailed
):
    email = cast.outsider.email
    link = shown_link(cast.owner, email)
    if is_mailed:
        mailbox.messages.clear()
        invitations.renew_invitation(cast.owner.actor, Invitation.objects.get().id)
        link = mailbox.take_link(email)

    assert "Sign in first" in visitor.join(link).text
    assert cast.member.web.post(link).status_code == 404
    assert not visitor.is_in(cast.other)
    assert not User.objects.get(email=email).has_usable_password()
    assert not Account.objects.filter(user__email=email).exists()

    assert cast.outsider.web.post(link, follow=True).context["actor"].tenant_slug == cast.slug


def test_a_mailed_link_is_not_shown_and_a_refused_address_stops_no_other(cast, mailbox, visitor):
    emails = [address(cast, "unknown"), address(cast)]

    response = submit(cast.admin.web, cast.url("users/invite/"), emails=" ".join(emails))

    assert "/join/" not in response.text
    sent, failed = cast.admin.api.results("invitations/")
    assert (sent["delivery"], failed["delivery"]) == ("sent", "failed")
    assert "No such mailbox" in failed["mail_error"]
    visitor.join(mailbox.take_link(address(cast)))
    assert visitor.is_in(cast)


def test_a_mail_server_that_is_down_is_reported_and_loses_nothing(cast, mailbox, settings):
    settings.EMAIL_PORT = free_port()
    invitations.invite(cast.admin.actor, emails=[address(cast, "a"), address(cast, "b")])

    assert "could not be emailed" in access.inbox(cast.admin.actor).get().text
    assert cast.admin.web.get(cast.url("users/")).text.count("Not sent") == 2

    settings.EMAIL_PORT = mailbox.port
    first = Invitation.objects.get(email=address(cast, "a"))
    cast.admin.web.post(cast.url(f"users/invitations/{first.id}/renew/"))
    assert Visitor().get(mailbox.take_link(first.email)).status_code == 200


def test_mail_that_the_queue_lost_is_sent_by_the_sweep(cast, mailbox, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tasks.send_invitations, "apply_async", lambda *args, **kwargs: None)
        invitations.invite_one(cast.admin.actor, email=address(cast))
    assert not mailbox.messages

    tasks.send_lost_invitations()
    tasks.send_lost_invitations()

    # The sweep also finds what other tests have left.
    own = [message["To"] for message in mailbox.messages if cast.slug in message["To"]]
    assert own == [address(cast)]


def test_inviting_someone_again_adds_teams_and_keeps_their_link(cast):
    first = cast.admin.api.send("post", "invitations/", email="new@example.com").json()
    team = cast.admin.api.send("post", "teams/", name="Support").json()["id"]
    digest = Invitation.objects.get().digest

    again = cast.admin.api.send(
        "post", "invitations/", email="new@example.com", teams=[team]
    ).json()

    assert (again["id"], again["teams"]) == (first["id"], [team])
    assert Invitation.objects.get().digest == digest
