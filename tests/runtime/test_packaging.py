import re
import subprocess
import sys
import zipfile

import pytest

from config import environment
from tests.runtime.probes import create_token, is_styled, status_of
from tests.test_main_job import do_the_main_job

CHECKOUT = environment.resource_dir()


def build_wheel(folder):
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}"]
    subprocess.run(build, cwd=CHECKOUT, check=True)
    [wheel] = folder.glob("*.whl")
    return wheel


@pytest.fixture(scope="module")
def unpacked_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    with zipfile.ZipFile(build_wheel(folder)) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def test_the_wheel_holds_the_docs_and_built_in_skills(unpacked_wheel):
    def skills(root):
        return {path.relative_to(root) for path in root.glob("apps/skills/**/*.md")}

    assert (unpacked_wheel / "config/docs/install.md").is_file()
    assert skills(unpacked_wheel) == skills(CHECKOUT) != set()


def test_the_wheel_serves_styled_pages_and_does_the_main_job(
    unpacked_wheel, make_installation, model, tmp_path
):
    (unpacked_wheel / "config/static/only-in-the-wheel.txt").touch()

    server = make_installation(env={"PYTHONPATH": str(unpacked_wheel)}).start()

    assert is_styled(server)
    assert status_of(server, "/static/only-in-the-wheel.txt") == 200
    do_the_main_job(server, create_token(server), model, tmp_path)


def test_the_command_starts_without_django(make_installation):
    result = make_installation().run("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})

    imported = set(re.findall(r"\| +(\w+)$", result.stderr, re.MULTILINE))
    assert "typer" in imported
    assert imported.isdisjoint({"django", "celery", "psycopg", "rattler"})


@pytest.mark.parametrize(("command", "option"), [("up", "--port"), ("check", "--deploy")])
def test_manage_py_has_our_commands_and_djangos(make_installation, command, option):
    python = make_installation(executable=sys.executable, env={"TERM": "dumb"})

    assert option in python.run(CHECKOUT / "manage.py", command, "--help").stdout
