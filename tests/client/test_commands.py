import json
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import typer
from typer.testing import CliRunner

from apps.client import login
from apps.client.cli import register


class ScriptedHandler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        status, document = self.server.reply
        if isinstance(document, dict) and "items" in document:
            document = document | {"id": 1}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(document if isinstance(document, bytes) else json.dumps(document).encode())

    do_GET = do_POST = answer  # noqa: N815

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    (tmp_path / "a.md").write_text("Skill text")
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(login, "login_path", lambda: tmp_path / "config/login.json")
    with HTTPServer(("127.0.0.1", 0), ScriptedHandler) as server:
        server.requests = []
        monkeypatch.setenv("SKILLHALL_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("SKILLHALL_TOKEN", "token")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def run(*arguments, typed=None):
    app = typer.Typer()
    register(app)
    return CliRunner().invoke(app, arguments, input=typed, catch_exceptions=False)


def item(outcome, reason=""):
    return {"path": "a.md", "kind": "skill", "name": "a", "outcome": outcome, "reason": reason}


def assert_ends_with_one_line(result, fix):
    assert (result.exit_code, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    assert fix in line


def test_import_sends_its_options_and_prints_a_line_per_file(server):
    server.reply = 200, {"items": [item("created"), item("unchanged", "A note.")]}

    result = run("import", "a.md", "--scope", "shared", "--dry-run")

    [(path, authorization, body)] = server.requests
    assert (path, authorization) == ("/api/v1/imports/", "Bearer token")
    for part in [b'"scope"\r\n\r\nshared', b'"dry_run"\r\n\r\ntrue', b'"force"\r\n\r\nfalse']:
        assert part in body
    assert b"Skill text" in body
    assert result.exit_code == 0
    assert result.stdout.splitlines() == [
        "created    a  (a.md)",
        "unchanged  a  (a.md)  A note.",
        "Dry run, nothing was saved: 1 created, 0 updated, 1 unchanged, 0 refused.",
    ]


def test_a_refusal_exits_with_1_and_its_text_stays_text(server):
    server.reply = 200, {"items": [item("refused", "[bold]x\x1b]0;title\x07\nnext\x9b")]}

    plain, as_json = run("import", "a.md"), run("import", "a.md", "--json")

    assert (plain.exit_code, as_json.exit_code) == (1, 1)
    assert plain.stdout.splitlines()[0] == "refused    a  (a.md)  [bold]x ]0;title  next "
    assert as_json.stdout.isascii()
    assert json.loads(as_json.stdout) == server.reply[1]


def test_search_prints_the_matches(server):
    skill = {"name": "tides", "scope": "shared", "description": "Reads a [tide] table."}
    server.reply = 200, {"results": [skill], "next": None}

    assert run("search", "tide", "&", "time").stdout == "tides  shared    Reads a [tide] table.\n"
    assert server.requests[0][0] == "/api/v1/skills/?q=tide+%26+time"
    assert json.loads(run("search", "tide", "--json").stdout) == server.reply[1]


def test_search_says_when_nothing_matches(server):
    server.reply = 200, {"results": [], "next": None}

    assert "No skill matches" in run("search", "tide").stdout


@pytest.mark.parametrize(
    ("reply", "fix"),
    [
        ((401, {"detail": "Bad token."}), "SKILLHALL_TOKEN"),
        ((400, {"detail": "file: Empty.", "errors": {"file": ["Empty."]}}), "file: Empty."),
        ((413, b"<html>"), "in parts"),
        ((502, b"<html>"), "its log"),
        ((200, b"<html>"), "Check SKILLHALL_URL"),
    ],
)
def test_an_error_from_the_server(server, reply, fix):
    server.reply = reply

    assert_ends_with_one_line(run("import", "a.md"), fix)


@pytest.mark.parametrize(
    ("path", "fix"),
    [
        ("gone", "Check the path"),
        ("empty", "no SKILL.md"),
    ],
)
def test_a_path_that_cannot_be_imported(server, path, fix):
    assert_ends_with_one_line(run("import", path), fix)
    assert server.requests == []


@pytest.mark.parametrize("setting", ["SKILLHALL_URL", "SKILLHALL_TOKEN"])
def test_a_missing_setting(server, monkeypatch, setting):
    monkeypatch.delenv(setting)

    assert_ends_with_one_line(run("search", "tide"), f"Set {setting}")


@pytest.mark.parametrize("url", ["https://git.test/a.git", "git@git.test:a", "github.com/a/b"])
def test_a_url_is_left_to_the_server(server, url):
    server.reply = 200, {"items": [], "error": "No such repository."}

    assert_ends_with_one_line(run("import", url), "No such repository.")
    assert f'"url"\r\n\r\n{url}'.encode() in server.requests[0][2]


def test_a_login_is_private_and_yields_to_the_environment(server, monkeypatch):
    url = login.find_login()[0]
    server.reply = 401, {}
    assert run("login", url, typed="wrong\n").exit_code == 1
    assert not login.login_path().exists()

    server.reply = 200, {"email": "a@example.com"}
    assert "a@example.com" in run("login", f"{url}/", typed="saved\n").stdout
    assert login.login_path().stat().st_mode & 0o777 == 0o600
    assert login.find_login() == (url, "token")
    monkeypatch.delenv("SKILLHALL_TOKEN")
    monkeypatch.setenv("SKILLHALL_URL", "http://elsewhere.test")
    assert login.find_login() == ("http://elsewhere.test", "")
    monkeypatch.delenv("SKILLHALL_URL")
    assert login.find_login() == (url, "saved")
    run("logout")
    assert login.find_login() == ("", "")


def test_check_needs_no_server_and_tells_by_its_status(server, tmp_path):
    texts = {"good": "Fine.", "linked": "See [it](gone.md).", "broken": "\0"}
    for name, text in texts.items():
        (tmp_path / "set" / name).mkdir(parents=True)
        (tmp_path / "set" / name / "SKILL.md").write_text(f"---\ndescription: A.\n---\n{text}")

    (tmp_path / "set/linked/key.txt").write_text("ghp_" + "x7Kq9ZbT3mWv" * 3)

    statuses = [run("check", path).exit_code for path in ["set/good", "set/linked", "gone"]]
    items = json.loads(run("check", "set", "--json").stdout)["items"]

    assert (statuses, server.requests) == ([0, 1, 2], [])
    assert {item["name"]: sorted(one["code"] for one in item["findings"]) for item in items} == {
        "good": [],
        "linked": ["missing_file", "secret"],
        "broken": ["unreadable"],
    }
    assert "linked/SKILL.md, line 1 of the body: missing_file" in run("check", "set").stdout


def test_an_unreachable_server(server, monkeypatch):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        monkeypatch.setenv("SKILLHALL_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")

        assert_ends_with_one_line(run("search", "tide"), "is running")


def test_registering_the_commands_imports_nothing_heavy():
    code = "import sys, apps.client.cli; print({'django', 'httpx2', 'yaml'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
