"""A start that cannot work ends with one line that names the fix."""

import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.runtime.probes import OWNER, refusal
from tests.support.installation import free_port


def refusal_of_up(installation):
    return refusal(installation.run("up", "--port", installation.port))


@pytest.fixture
def empty_mirror(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_busy_port(make_installation):
    installation = make_installation()

    with socket.create_server(("127.0.0.1", installation.port), reuse_port=True):
        line = refusal_of_up(installation)

    assert f"Port {installation.port} is in use" in line
    assert "--port" in line


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "postgres://app:hunter2@127.0.0.1:{port}/app"),
        ("DATABASE_URL", "postgres://app:hunter2@127.0.0.1:port/app"),
        ("DATABASE_URL", "mysql://app:hunter2@127.0.0.1:{port}/app"),
        ("REDIS_URL", "redis://:hunter2@127.0.0.1:{port}/0"),
        ("REDIS_URL", ":hunter2@127.0.0.1:{port}"),
        ("SKILLHALL_PUBLIC_URL", "skills.example.com"),
        ("SKILLHALL_MASTER_KEY", "hunter2"),
    ],
)
def test_a_setting_that_leads_nowhere(make_installation, name, value):
    line = refusal_of_up(make_installation(env={name: value.format(port=free_port())}))

    assert name in line
    assert "hunter2" not in line


def test_a_failed_download(make_installation, empty_mirror, tmp_path):
    env = {
        "HOME": str(tmp_path),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "SKILLHALL_CONDA_CHANNEL": f"http://app:hunter2@{empty_mirror}/conda-forge",
    }

    line = refusal_of_up(make_installation(env=env))

    assert line.startswith("Could not download")
    assert "SKILLHALL_CONDA_CHANNEL" in line
    assert "hunter2" not in line


def test_a_service_that_keeps_dying(make_installation):
    installation = make_installation()
    (installation.home / "postgres").mkdir(mode=0o700, parents=True)

    result = installation.run("up", "--port", installation.port)

    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith("postgres keeps stopping")
    assert "postgresql.conf" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("command", [["create-token", "acme", OWNER], ["worker"], ["beat"]])
def test_a_command_without_a_running_installation(make_installation, command):
    result = make_installation().run(*command)

    assert "Run `skillhall up` first" in refusal(result)
    assert result.stdout == ""
