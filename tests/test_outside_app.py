"""`examples/club`, switched on as an operator would."""

import json
import subprocess
import sys

import pytest
from django.db import models
from django.test.utils import isolate_apps

from apps.core.models import TenantModel
from config import environment
from tests.support.chat import Chat, connect, events_of
from tests.support.installation import Installation
from tests.support.model_server import Call, Say

# Counts as the application sees them with no tenant set, and as they are.
DELETE_TENANT = """
import django; django.setup()
from django.db import connection
from apps.accounts.actors import load_actor
from apps.accounts.models import Tenant, User
from apps.accounts.services.tenants import delete_tenant
from apps.core.row_security import tenant_scope
from examples.club.models import Booking, Event, Member

def count():
    return [kind.objects.count() for kind in (Member, Event, Booking)]

print(count())
tenant = Tenant.objects.get()
with tenant_scope(tenant.id):
    print(count())
    owner = User.objects.get(email="owner@club.example")
    delete_tenant(load_actor(tenant.id, "editor", user_id=owner.id), confirm="club")
    print(count())
"""


def test_the_club_answers_proposes_and_explains_with_no_change_to_skillhall(
    tmp_path, migrated, model
):
    with Installation(migrated(tmp_path / "home"), {"SKILLHALL_APPS": "examples.club"}) as site:
        site.run("create-tenant", "club", "--owner", "owner@club.example").check_returncode()
        site.run("create-account", "club", "ana@club.example").check_returncode()
        api = connect(
            site.url, site.run("create-token", "club", "owner@club.example").stdout.strip()
        )
        values = {"provider": "openai_compatible", "base_url": model.url}
        values = {"connection": api.post("connections/", json=values).json()["id"]}
        values |= {"name": "Scripted", "model": "scripted", "auto_title": False}
        chat = Chat(api, api.post("profiles/", json=values).json()["id"])

        def call(tool, /, **arguments):
            model.script(Call(tool, **arguments), Say("OK"))
            return events_of(chat.say(), "tool_result")[0]["text"]

        def apply(action, **arguments):
            told = call("ProposeAction", action=action, arguments=arguments)
            pending = api.get("proposals/", params={"pending": True}).json()["results"]
            assert len(pending) == 1, told
            api.post(f"proposals/{pending[0]['id']}/approve/", json={}).raise_for_status()
            return told

        def bookings():
            query = {"dataset": "club_events", "groups": ["event"], "measures": ["bookings"]}
            return json.loads(call("QueryData", **query).splitlines()[-1])

        assert "club.book" in call("Describe", query="book a place at an event")
        assert "/club/events" in call("SearchDocs", query="waiting list for a full event")
        apply("club.create_event", name="Summer dinner", date="2030-07-01", places=2)
        for name in ["Ana", "me"]:
            apply("club.enrol", account=name)
            assert "@" not in apply("club.book", member=name.replace("me", "owner"), event="dinner")
        assert bookings() == ["Summer dinner", 2]

        ana = next(a for a in api.get("accounts/").json()["results"] if a["role"] == "member")
        api.delete(f"accounts/{ana['id']}/").raise_for_status()
        assert bookings() == ["Summer dinner", 1]

        counted = subprocess.run(
            [sys.executable, "-c", DELETE_TENANT], env=site.env, capture_output=True, text=True
        )
        assert counted.stdout.splitlines() == ["[0, 0, 0]", "[1, 1, 1]", "[0, 0, 0]"], (
            counted.stderr
        )


def test_an_app_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setenv("SKILLHALL_APPS", "examples.club, examples.choir")

    with pytest.raises(environment.SetupError, match=r"names examples\.choir"):
        environment.outside_apps()


@isolate_apps("apps.core")
def test_a_table_that_forgets_row_security_fails_the_checks():
    class Forgetful(TenantModel):
        tenant = None
        name = models.TextField()

        class Meta:
            app_label = "core"
            constraints = []

    assert [fault.id for fault in Forgetful.check()] == ["skillhall.E001"]
