import asyncio
import socket
import time
from types import SimpleNamespace

import httpx2
import pytest
from django.conf import settings
from django.core.management import call_command
from starlette.testclient import TestClient

from apps.core import bridge
from config.runtime import heap
from tests.support.cast import Api


def test_the_schema_is_valid_and_generated_without_a_warning(cast, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yaml")

    assert "/api/v1/skills/{id}/" in Api("").get("schema/").json()["paths"]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "code"),
    [
        ("GET", "nowhere/", "", 404, "not_found"),
        ("GET", "teams/999999999/", "", 404, "not_found"),
        ("GET", "teams/?limit=many", "", 400, "invalid"),
        ("GET", "audit/?q=%00", "", 400, "invalid"),
        ("PUT", "teams/", "{}", 405, "method_not_allowed"),
        ("POST", "teams/", "{", 400, "parse_error"),
        ("POST", "teams/", "[" * 5000, 400, "parse_error"),
        ("POST", "teams/", "[]", 400, "invalid"),
        ("POST", "teams/", '{"name": "everyone"}', 409, "name_taken"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_is_a_problem_document(cast, method, path, body, status, code):
    response = cast.owner.api.generic(method, path, body, "application/json")

    assert (response.status_code, response.json()["code"]) == (status, code)
    assert response["Content-Type"] == "application/problem+json"
    assert response.json()["detail"]


def test_errors_come_by_field(cast):
    response = cast.owner.api.send("post", "teams/", members=[1, "two"])

    assert set(response.json()["errors"]) == {"name", "members.1"}


def test_following_next_gives_each_row_once(cast, installation):
    for number in range(4):
        cast.add(f"person-{number}")
    emails, url = [], "accounts/?limit=2"

    while url:
        page = cast.owner.api.get(url.removeprefix(f"{installation.url}/api/v1/")).json()
        emails += [row["email"] for row in page["results"]]
        url = page["next"]

    assert len(emails) == len(set(emails)) == 5


def test_health_answers_under_any_host_and_a_page_names_the_setting(installation):
    with httpx2.Client(base_url=installation.url, headers={"Host": "elsewhere.example"}) as http:
        assert http.get("/healthz").status_code == 200
        assert "SKILLHALL_PUBLIC_URL" in http.get("/").text


@pytest.mark.parametrize(
    ("header", "status"), [("Content-Length: 5000000000", 413), ("Transfer-Encoding: chunked", 411)]
)
def test_an_upload_that_could_be_too_large_is_refused_before_it_is_read(
    installation, header, status
):
    with socket.create_connection(("127.0.0.1", installation.port), timeout=10) as client:
        client.sendall(
            f"POST /api/v1/imports/ HTTP/1.1\r\nHost: localhost\r\n{header}\r\n\r\n".encode()
        )

        assert client.recv(12) == f"HTTP/1.1 {status}".encode()


@pytest.mark.parametrize("size", [1000, 200_000])
def test_a_form_that_is_cut_off_on_its_way_saves_nothing(cast, installation, size):
    secret, session = "a" * 32, cast.member.web.cookies[settings.SESSION_COOKIE_NAME].value

    def send(name, missing):
        body = f"version=0&name={name}&description=Brews.&scope=personal&body={'x' * size}"
        with socket.create_connection(("127.0.0.1", installation.port), timeout=30) as client:
            client.sendall(
                f"POST {cast.url('skills/new/')} HTTP/1.1\r\nHost: localhost\r\n"
                f"Cookie: {settings.SESSION_COOKIE_NAME}={session}; csrftoken={secret}\r\n"
                f"X-CSRFToken: {secret}\r\nContent-Type: application/x-www-form-urlencoded\r\n"
                f"Content-Length: {len(body) + missing}\r\n\r\n{body}".encode()
            )
            if missing:
                time.sleep(0.5)  # For the view to begin reading.
                client.shutdown(socket.SHUT_WR)
            client.recv(12)

    send("cut-off", missing=10)
    send("whole", missing=0)

    assert [row["name"] for row in cast.member.api.results("skills/", scope="personal")] == [
        "whole"
    ]


def test_a_client_that_stalls_in_an_upload_frees_its_thread(cast, monkeypatch):
    from config.asgi import application

    async def stalling(scope, receive, send):
        await application(scope, asyncio.Event().wait, send)

    monkeypatch.setattr(bridge, "STALL_SECONDS", 0.01)
    client = TestClient(stalling, "http://localhost")
    headers = {"Authorization": f"Bearer {cast.member.token()}"}

    response = client.post("/api/v1/skills/", json={"body": "x" * 100_000}, headers=headers)

    assert response.status_code == 400


def test_a_refusal_stays_short_however_much_is_wrong(cast):
    def refusal(count):
        return cast.owner.api.send("post", "teams/", name="A", members=["x"] * count).json()

    assert len(refusal(1000)["errors"]) == 50
    assert refusal(1_000_000)["code"] == "too_large"


def test_a_large_request_is_followed_by_a_collection_of_garbage(database, monkeypatch):
    from config.asgi import application

    collections, client = [], TestClient(application)
    monkeypatch.setattr(heap, "_received", 0)
    monkeypatch.setattr(heap, "gc", SimpleNamespace(collect=lambda: collections.append(1)))

    for expected in [0, 1, 1]:
        client.post("/nowhere/", content=bytes(10_000_000))
        assert len(collections) == expected
