"""One installation is backed up while it runs, and another is restored from that file."""

import io
import json
import os
import stat
import tarfile

import psycopg
import pytest

from config import environment
from tests.formats.uploads import make_zip, skill_file
from tests.runtime.probes import accepts, create_token, refusal
from tests.support.chat import Chat, connect
from tests.support.installation import Installation
from tests.support.model_server import ModelServer

KEY = "key-of-the-provider"


def ask(server, sql):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SKILLHALL_HOME", str(server.home))
        sockets = str(environment.socket_dir())
    with psycopg.connect(host=sockets, port=5432, user="skillhall", dbname="postgres") as login:
        cursor = login.execute(sql)
        return cursor.description and [row[0] for row in cursor]


def read_tables(server):
    """A new epoch has the search index built anew, and each start makes a set-up link."""
    names = ask(server, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    rows = "SELECT '{0}: ' || (to_jsonb(t) - 'epoch')::text FROM {0} t"
    kept = [name for name in names if name != "signin_onetimelink"]
    return sorted(ask(server, " UNION ALL ".join(map(rows.format, kept))))


def read_files(server):
    def describe(path):
        content = path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()
        return path.lstat().st_mode, content

    paths = server.home.glob("workspaces/*/*/files/**/*")
    return {str(path.relative_to(server.home)): describe(path) for path in paths}


def rewrite(backup, target, name, change):
    with tarfile.open(backup) as source, tarfile.open(target, "w") as copy:
        for member in source:
            content = source.extractfile(member).read() if member.isfile() else b""
            content = change(content) if member.name == name else content
            member.size = len(content)
            copy.addfile(member, io.BytesIO(content))
    return target


@pytest.fixture(scope="module")
def provider():
    with ModelServer(api_key=KEY) as server:
        yield server


@pytest.fixture(scope="module")
def original(tmp_path_factory, migrated, provider):
    with Installation(migrated(tmp_path_factory.mktemp("original") / "home")) as server:
        server.token = create_token(server)
        api = connect(server.url, server.token)
        api.post("skills/", json={"name": "brew-tea", "description": "Steeps žlutý čaj."})
        archive = make_zip({"skills/mow/SKILL.md": skill_file("mow")})
        api.post("marketplaces/", files={"file": ("parks.zip", archive)}).raise_for_status()
        values = {"provider": "openai_compatible", "base_url": provider.url, "api_key": KEY}
        connection = api.post("connections/", json=values).json()["id"]
        profile = api.post("profiles/", json={"connection": connection, "model": "scripted"})
        server.profile_id = profile.json()["id"]
        assert Chat(api, server.profile_id).say()["answer"] == "OK"

        files = server.home / "workspaces/1/0123/files"
        (files / "empty").mkdir(parents=True)
        (files / os.fsdecode(b"caf\xe9.sh")).write_bytes(b"\x00\xff")
        (files / os.fsdecode(b"caf\xe9.sh")).chmod(0o750)
        (files / "outside").symlink_to(server.home / "master-keys")

        server.file = server.home.with_name("backup.tar")
        server.said = server.run("backup", server.file).stdout
        server.tables = read_tables(server)
    return server


@pytest.fixture(scope="module")
def restored(tmp_path_factory, original):
    server = Installation(tmp_path_factory.mktemp("restored") / "home")
    result = server.run("restore", original.file)
    assert result.returncode == 0, result.stderr
    with server:
        yield server


def test_a_backup_is_private_and_says_that_it_holds_secrets(original):
    assert "holds secrets" in original.said
    assert stat.S_IMODE(original.file.stat().st_mode) == 0o600


def test_an_empty_home_gets_every_row_file_and_key(original, restored, provider):
    assert read_tables(restored) == original.tables
    assert len(read_files(restored)) == 3
    assert read_files(restored) == read_files(original)
    assert len({(each.home / "secret-key").read_text() for each in (original, restored)}) == 1

    api = connect(restored.url, original.token)
    assert Chat(api, original.profile_id).say()["answer"] == "OK"
    assert api.get("skills/?q=steeps").json()["results"][0]["name"] == "brew-tea"


def test_a_file_that_does_not_fit_changes_nothing(original, restored, tmp_path):
    def from_the_future(content):
        return json.dumps(json.loads(content) | {"migrations": ["skills.9999_later"]}).encode()

    whole, before = original.file, read_tables(restored)
    cut = tmp_path / "cut.tar"
    cut.write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    newer = rewrite(whole, tmp_path / "newer.tar", "manifest.json", from_the_future)
    rotten = rewrite(whole, tmp_path / "rotten.tar", "database.sql.gz", lambda data: data[:-100])

    assert "--replace" in refusal(restored.run("restore", whole))
    for file, cause in [(cut, "cut short"), (newer, "newer release"), (rotten, "damaged")]:
        assert cause in refusal(restored.run("restore", file, "--replace"))
    assert read_tables(restored) == before


def test_a_running_installation_pauses_for_a_restore_and_keeps_what_it_had(original, restored):
    api = connect(restored.url, original.token)
    assert api.post("skills/", json={"name": "added-later"}).status_code == 201
    (restored.home / "workspaces/1/0123/files/later.txt").touch()

    result = restored.run("restore", original.file, "--replace")

    assert api.get("skills/?name=added-later").json()["results"] == []
    assert read_files(restored) == read_files(original)
    [kept] = restored.home.glob("backups/before-restore-*")
    assert str(kept) in result.stdout
    with tarfile.open(kept) as archive:
        assert "workspaces/1/0123/files/later.txt" in archive.getnames()


def test_doctor_passes_what_works_and_names_each_fix(original, restored):
    healthy = restored.run("doctor")
    wrong = {
        "SKILLHALL_MASTER_KEY": "A" * 43 + "=",
        "EMAIL_URL": f"smtp://127.0.0.1:{original.port}",
    }
    ailing = restored.run("doctor", env=wrong)
    stopped = original.run("doctor")

    assert healthy.returncode == 0, healthy.stdout
    assert (ailing.returncode, stopped.returncode) == (1, 1)
    problems = [line for line in ailing.stdout.splitlines() if line.startswith("problem")]
    assert [line.split()[1] for line in problems] == ["Master", "Mail"]
    assert "Run `skillhall up` first" in stopped.stdout


def test_a_stopped_installation_is_backed_up_too(original, tmp_path):
    assert original.run("backup", tmp_path / "stopped.tar").returncode == 0
    with tarfile.open(tmp_path / "stopped.tar") as archive:
        assert archive.getmember("database.sql.gz").size > 10_000
    assert not (original.home / "postgres/postmaster.pid").exists()


def test_a_release_that_was_stored_in_one_piece_still_installs(original, restored):
    for arguments in [("marketplaces", "0001"), ()]:
        result = restored.run("migrate", *arguments)
        assert result.returncode == 0, result.stderr
    for saved in restored.home.glob("backups/before-migration-*"):
        saved.unlink()

    api = connect(restored.url, original.token)
    assert api.post("plugins/parks/install/").json()["skills"] == ["mow"]


def test_up_backs_up_before_it_migrates_and_refuses_newer_data(original, restored):
    ask(restored, "DROP TABLE django_session; DELETE FROM django_migrations WHERE app = 'sessions'")
    assert "skillhall migrate" in refusal(restored.run("worker"))
    restored.stop()

    assert accepts(restored.start(), original.token)
    [saved] = restored.home.glob("backups/before-migration-*")
    with tarfile.open(saved) as archive:
        migrations = json.load(archive.extractfile("manifest.json"))["migrations"]
    assert "accounts.0001_initial" in migrations
    assert "sessions.0001_initial" not in migrations

    ask(restored, "INSERT INTO django_migrations VALUES (DEFAULT, 'skills', '9999_later', now())")
    assert "newer release" in refusal(restored.run("beat"))
    restored.stop()
    assert "newer release" in refusal(restored.run("up", "--port", restored.port))
