from datetime import UTC, datetime

import pytest

from apps.accounts.models import Message
from apps.accounts.services import accounts, teams
from tests.support.interfaces import submit


def texts(person):
    return [message["text"] for message in person.api.results("inbox/")]


def test_a_notice_reaches_each_active_member_of_its_teams_once(cast):
    away = cast.add("away")
    ids = [
        teams.create_team(cast.owner.actor, name=name, members=[cast.member.id, away.id]).id
        for name in ("Support", "Sales")
    ]
    accounts.update_account(cast.owner.actor, away.id, suspended=True)

    assert cast.admin.api.send("post", "notices/", text="Hello", teams=ids).json() == {"reach": 1}
    assert (texts(cast.member), texts(cast.colleague)) == (["Hello"], [])


def test_a_notice_cannot_go_to_another_tenants_team(cast):
    [theirs] = cast.outsider.api.results("teams/")

    response = cast.admin.api.send("post", "notices/", text="Hello", teams=[theirs["id"]])

    assert list(response.json()["errors"]) == ["teams"]


def test_opening_the_inbox_marks_it_read_and_shows_text_as_text(cast):
    web = cast.member.web
    cast.owner.api.send("post", "notices/", text="<b>Hello</b>")
    assert 'class="count">1<' in web.get(cast.url()).text

    assert "&lt;b&gt;Hello" in web.get(cast.url("inbox/")).text

    assert 'class="count">1<' not in web.get(cast.url()).text
    assert [message["is_read"] for message in cast.owner.api.results("inbox/")] == [False]


def test_times_show_in_the_accounts_own_zone(cast):
    for person in (cast.member, cast.owner):
        at = datetime(2026, 1, 15, 12, tzinfo=UTC)
        Message.objects.create(tenant=cast.tenant, account=person.account, text="Hi", created_at=at)

    submit(cast.member.web, cast.url("account/preferences/"), time_zone="Asia/Tokyo")

    assert "21:00 JST" in cast.member.web.get(cast.url("inbox/")).text
    assert "12:00 UTC" in cast.owner.web.get(cast.url("inbox/")).text


@pytest.mark.parametrize("name", ["Mars/Olympus", "../../etc/passwd", "localtime"])
def test_an_unknown_zone_is_refused(cast, name):
    assert list(cast.member.api.send("patch", "me/", time_zone=name).json()["errors"]) == [
        "time_zone"
    ]
