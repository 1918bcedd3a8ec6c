"""Another installation's embedded services stand in for an operator's own."""

import gzip
import io
import socket
import uuid

import psycopg
import pytest

from config import environment
from config.operations import database
from config.runtime import checks
from tests.runtime.probes import OWNER, accepts, create_token, refusal, status_of
from tests.support.installation import wait_for

pytestmark = pytest.mark.usefixtures("installation")


@pytest.fixture
def make_database():
    """Return the settings for a new database, a login with no privileges and a spare Redis."""
    sockets = environment.socket_dir()
    name = f"external_{uuid.uuid4().hex}"

    def make(options="OWNER {name}"):
        with psycopg.connect(
            host=str(sockets), port=5432, user="skillhall", dbname="postgres", autocommit=True
        ) as connection:
            connection.execute(f"CREATE ROLE {name} LOGIN")
            connection.execute(f"CREATE DATABASE {name} {options.format(name=name)}")
        return {
            "DATABASE_URL": f"postgres://{name}@:5432/{sockets}/{name}",
            "REDIS_URL": f"{environment.redis_url()}?db=7",
        }

    return make


def test_up_needs_only_a_login_that_owns_its_database(make_installation, make_database):
    env = make_database() | {"SKILLHALL_PUBLIC_URL": "https://skills.example.com/"}

    server = make_installation(env=env).start()

    assert (server.pid("postgres"), server.pid("valkey")) == (None, None)
    assert server.setup_link.startswith("https://skills.example.com/")
    assert status_of(server, "/accounts/login/", Host="skills.example.com") == 200
    assert accepts(server, create_token(server))


def test_each_role_runs_by_itself(make_installation, make_database):
    env = make_database()
    web, worker, beat = (make_installation(env=env) for _ in range(3))
    assert "skillhall migrate" in refusal(web.run("login-link", OWNER))
    assert web.run("migrate").returncode == 0

    web.launch("web", "--port", str(web.port))
    worker.launch("worker", "--queue", "turns")
    beat.launch("beat")

    assert wait_for(lambda: status_of(web, "/healthz") == 200)
    assert wait_for(lambda: list(beat.home.glob("schedule*")))
    assert wait_for(lambda: worker.pid("turns"))
    assert worker.pid("background") is None
    with socket.create_connection(("127.0.0.1", web.port)) as unfinished:
        unfinished.sendall(
            b"POST /accounts/login/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"
        )
        assert [role.stop() for role in (worker, beat, web)] == [0, 0, 0]


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ("", "OWNER TO"),
        ("OWNER {name} ENCODING LATIN1 LOCALE_PROVIDER libc TEMPLATE template0", "--encoding=UTF8"),
    ],
)
def test_an_unfit_database_is_refused(make_installation, make_database, options, fix):
    server = make_installation(env=make_database(options))

    assert fix in refusal(server.run("up", "--port", server.port))


def test_what_a_restore_loads_is_open_to_the_application_at_once(make_database, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", make_database()["DATABASE_URL"])
    dump = b"CREATE SCHEMA public; CREATE TABLE public.skills_library (epoch uuid);\n"

    database.load(io.BytesIO(gzip.compress(dump)))

    with checks.connect() as connection:
        connection.execute("SET ROLE pg_database_owner")
        assert connection.execute("SELECT * FROM skills_library").fetchall() == []
