"""Approving a server, its credential, and keeping its list of tools."""

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone
from starlette.responses import Response

from apps.accounts.models import AuditEntry
from apps.core.errors import StaleVersion
from apps.core.tools import offered_tools
from apps.tool_servers import client, listing, services, tasks
from apps.tool_servers.credentials import Credential
from apps.tool_servers.models import LentTool, ToolServer
from tests.support.installation import wait_for
from tests.support.tool_server import CLOSE, FIND, TOKEN, approve, check, checked, declare


@pytest.mark.parametrize("way", ["editor", "rest", "admin"])
def test_approving_fills_the_placeholders_and_shows_no_value_again(cast, desk, way):
    headers = {"X-Key": "${KEY}", "X-Region": "${REGION:-eu}", "X-Path": "${PATH:-none}"}
    server = declare(cast, desk.url + "?key=${KEY}", headers=headers)
    web, key = cast.admin.web, "key-of-the-desk"
    page = cast.url(f"plugins/tool-servers/{server.id}/")
    admin = f"/admin/tool_servers/toolserver/{server.id}/change/"
    assert desk.requests == []

    values = {"version": 1, "token": TOKEN}
    if way == "rest":
        path = f"tool-servers/{server.id}/approve/"
        cast.admin.api.send("post", path, **values, variables={"KEY": key})
    else:
        web.post(page if way == "editor" else admin, values | {"variable-KEY": key})

    assert checked(server).state == "ready"
    path, sent = desk.requests[-1]
    assert (path, sent["authorization"]) == (f"/mcp?key={key}", f"Bearer {TOKEN}")
    assert [sent[name.lower()] for name in headers] == [key, "eu", "none"]
    assert cast.audit("tool_server.approved").count() == 1
    kept = [*ToolServer.objects.values(), *LentTool.objects.values(), *AuditEntry.objects.values()]
    shown = [web.get(page).text, web.get(admin).text, cast.admin.api.results("tool-servers/")]
    assert "of-the-desk" not in str([kept, shown])


@pytest.mark.parametrize(
    ("credential", "message"),
    [
        ({}, "Give a value for PATH"),
        ({"variables": {"PATH": "a", "HOME": "b"}}, "only these variables: PATH"),
        ({"variables": {"PATH": "a\r\nHost: b"}}, "one line"),
        ({"variables": {"PATH": "a"}, "token": "b"}, "Leave the token out"),
    ],
)
def test_a_credential_that_does_not_fit_is_refused(cast, credential, message):
    server = declare(cast, "http://127.0.0.1/", headers={"authorization": "${PATH}"})

    with pytest.raises(ValidationError, match=message):
        services.approve_server(cast.owner.actor, server.id, version=1, **credential)


def test_a_new_address_needs_approval_again_and_never_gets_the_old_credential(cast, desk, server):
    assert declare(cast, desk.url).state == "ready"
    assert FIND in offered_tools(cast.member.actor)

    moved = declare(cast, desk.url + "?moved")

    assert (moved.state, moved.sealed_credential) == ("unapproved", "")
    assert FIND not in offered_tools(cast.member.actor)
    with pytest.raises(StaleVersion):
        approve(cast, server, token=TOKEN)
    assert approve(cast, moved).state == "ready"
    to_new = [headers for path, headers in desk.requests if "moved" in path]
    assert to_new
    assert not any("authorization" in headers for headers in to_new)


def test_a_list_that_arrives_after_a_withdrawal_is_dropped(cast, desk, server):
    definitions = client.list_tools(Credential.of(server).locate(server))
    services.withdraw_server(cast.owner.actor, server.id)

    listing._store(server, definitions)

    assert (checked(server).state, LentTool.objects.count()) == ("unapproved", 0)


def test_a_server_that_is_no_longer_named_goes(cast, server):
    unused = services.declare_servers(cast.owner.actor, server.plugin, {"desk": {"command": "x"}})

    assert list(unused) == ["desk"]
    assert not ToolServer.objects.exists()
    assert cast.audit("tool_server.removed").get().target == "desk: desk"


def test_a_waiver_lasts_only_while_its_tool_stays_the_same(cast, desk, server):
    seen = LentTool.objects.get(name=CLOSE)
    waive = {"path": f"lent-tools/{seen.id}/", "data": {"waived": True}}
    cast.admin.api.patch(**waive, content_type="application/json")
    approve(cast, server, token="another-token")
    assert LentTool.objects.get(name=CLOSE).is_waived

    desk.reword(desk.close_ticket)
    ToolServer.objects.update(check_due_at=timezone.now())
    tasks.sweep_servers()

    wait_for(LentTool.objects.filter(name=CLOSE, is_waived=False).exists)
    assert AuditEntry.objects.get(event="lent_tool.waiver_ended").target == CLOSE
    assert cast.admin.api.patch(**waive, content_type="application/json").status_code == 404


def test_tools_past_the_limits_are_left_out_and_counted(cast, server, monkeypatch):
    monkeypatch.setattr(listing, "MAX_TOOLS", 1)

    listing._store(server, client.list_tools(Credential.of(server).locate(server)))

    assert [tool.name for tool in LentTool.objects.all()] == [FIND]
    assert checked(server).problem.startswith("Tools left out: 1.")


def test_a_server_that_goes_down_says_why_and_comes_back(cast, desk, server):
    desk.stand_in = Response(f"{TOKEN} is wrong", 401)
    down = check(cast, server)
    desk.stand_in = None

    assert (down.state, down.problem) == ("down", "The server refused the credential (HTTP 401).")
    assert down.check_due_at <= timezone.now() + listing.RETRY
    assert (check(cast, server).state, checked(server).problem) == ("ready", "")


def test_approval_refuses_an_address_that_the_operator_has_not_listed(cast, desk, settings):
    server = declare(cast, "${BASE}/mcp")
    settings.ALLOWED_ENDPOINTS = []

    with pytest.raises(ValidationError, match=f"{desk.host} to SKILLHALL_ALLOWED_ENDPOINTS"):
        approve(cast, server, variables={"BASE": f"http://{desk.host}"})
