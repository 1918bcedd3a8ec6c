import csv
import io
from datetime import UTC, datetime, timedelta

import pytest
from django.db import DatabaseError

from apps.accounts.models import AuditEntry
from apps.accounts.services import accounts, teams


@pytest.mark.parametrize(
    "change", [lambda rows: rows.update(actor="nobody"), lambda rows: rows.delete()]
)
def test_the_database_refuses_to_change_the_log(cast, change):
    with pytest.raises(DatabaseError, match="append-only"):
        change(AuditEntry.objects.all())


def test_an_entry_says_who_did_what_and_how(interface, cast):
    interface.update_account("admin", cast.member, role="admin")

    [entry] = cast.owner.api.results("audit/", q="role_changed", interface=interface.name)
    assert (entry["actor"], entry["target"]) == (cast.admin.email, cast.member.email)
    assert entry["details"] == {"before": "member", "after": "admin"}


@pytest.mark.parametrize(
    ("query", "found"), [({"since": "2001-01-01"}, True), ({"until": "2001-01-01"}, False)]
)
def test_the_page_filters_by_day(cast, query, found):
    assert ("tenant.created" in cast.admin.web.get(cast.url("audit/"), query).text) is found


def test_a_day_is_the_readers(cast):
    accounts.set_time_zone(cast.owner.actor, time_zone="Asia/Tokyo")
    midnight, tick = datetime(2020, 1, 1, 15, tzinfo=UTC), timedelta(microseconds=1)
    AuditEntry.objects.bulk_create(
        AuditEntry(tenant=cast.tenant, target_id=0, event=event, created_at=time)
        for event, time in {
            "too.early": midnight - tick,
            "the.first": midnight,
            "the.last": midnight + timedelta(days=1) - tick,
            "too.late": midnight + timedelta(days=1),
        }.items()
    )

    day = {"since": "2020-01-02", "until": "2020-01-02"}
    text = cast.owner.web.get(cast.url("audit/"), day).text

    assert ("the.first" in text, "the.last" in text) == (True, True)
    assert ("too.early" in text, "too.late" in text) == (False, False)


@pytest.mark.parametrize("path", ["audit/", "audit/export/"])
def test_members_cannot_read_the_log(cast, path):
    assert cast.member.web.get(cast.url(path)).status_code == 403
    assert cast.member.api.get(path).status_code == 403


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1"])
def test_no_exported_cell_is_a_formula(cast, name):
    teams.create_team(cast.owner.actor, name=name)

    response = cast.owner.web.get(cast.url("audit/export/"), {"q": "team.created"})

    [row] = csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig")))
    assert row["target"] == f"'{name}"


def test_a_long_export_has_every_entry_once(cast):
    values = {"tenant": cast.tenant, "event": "many", "interface": "rest"}
    # The export's batches end among entries of the same moment.
    times = [datetime(2020, 1, 1 + number // 300, tzinfo=UTC) for number in range(4500)]
    AuditEntry.objects.bulk_create(
        AuditEntry(target_id=number, created_at=time, **values) for number, time in enumerate(times)
    )

    text = cast.owner.api.get("audit/export/?q=many").getvalue().decode()

    assert [int(row["target_id"]) for row in csv.DictReader(io.StringIO(text))] == [*range(4500)][
        ::-1
    ]


def test_searching_for_a_person_finds_what_was_done_to_their_teams(cast):
    team = teams.create_team(cast.owner.actor, name="Support", members=[cast.member.id])
    cast.owner.api.send("post", "plugins/skills/grants/", team=team.id)
    teams.delete_team(cast.owner.actor, team.id)

    deleted, created = cast.owner.api.results("audit/", q=f"{cast.member.email} team.")

    assert created["event"] == "team.created"
    assert deleted["details"] == {"members": [cast.member.email], "held": {"plugins": 1}}


def test_the_log_does_not_name_a_personal_profile_or_connection(cast, model):
    profile = cast.member.add_profile(model, name="My clinic")
    cast.member.api.send("patch", f"profiles/{profile.id}/", name="My therapist", version=1)

    targets = [entry["target"] for entry in cast.owner.api.results("audit/")]

    assert f"Personal profile {profile.id}" in targets
    assert not any("My " in target for target in targets)


def test_the_admin_counts_a_long_log_only_a_few_pages_ahead(cast):
    values = {"tenant": cast.tenant, "event": "many", "interface": "rest"}
    AuditEntry.objects.bulk_create(AuditEntry(target_id=number, **values) for number in range(1050))

    def look(page):
        response = cast.owner.web.get("/admin/accounts/auditentry/", {"q": "many", "p": page})
        shown = response.context_data["cl"]
        return shown.result_count, "There are more" in response.text, shown.result_list[0].target_id

    assert [look(1), look(10), look(11)] == [
        (1000, True, 1049),
        (1050, False, 149),
        (1050, False, 49),
    ]
