"""Gives the test run an installation of its own, and a browser."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock

from config import environment
from config.runtime import heap
from tests.support.installation import Installation, is_setting

BROWSERS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"]
QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]
NO_BROWSER = "Chromium was not found. Put it on PATH, or set SKILLHALL_TEST_CHROMIUM to its path."
MIGRATE = """
from config.operations import database
from config.runtime.prepare import prepare

with database.running():
    prepare()
"""
# These take longest, and one that began last would leave the other processes idle.
FIRST = ("tests/runtime/", "tests/permissions/test_table", "tests/browser/", "tests/permissions/")

INSTALLATION = pytest.StashKey[Installation]()


def pytest_addoption(parser):
    parser.addoption(
        "--require-browser", action="store_true", help="Fail browser tests without Chromium."
    )


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config):
    """Runs as a wrapper to come before pytest-django, which reads the settings in this hook."""
    heap.collect_rarely()
    # Tests start hundreds of processes, and each would compile its imports anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False

    home = Path(tempfile.mkdtemp(prefix="skillhall-test-"))
    early_config.add_cleanup(lambda: shutil.rmtree(home))
    installation = early_config.stash[INSTALLATION] = Installation(home)

    for name in list(filter(is_setting, os.environ)):
        del os.environ[name]
    os.environ.update(installation.env, DJANGO_SETTINGS_MODULE="config.settings")
    environment.remember_address("127.0.0.1", installation.port)
    return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, as a process often waits for its server."""
    return (os.cpu_count() or 1) + 1


def pytest_collection_finish():
    heap.settle()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    def rank(item):
        group = [not item.nodeid.startswith(path) for path in FIRST]
        # Playwright's loop runs in this thread until the file ends, and would break `asyncio.run`.
        return group, "browser" in item.fixturenames

    items.sort(key=rank)


def pytest_terminal_summary(terminalreporter):
    reports = terminalreporter.stats.get("skipped", [])
    if count := sum(NO_BROWSER in report.longreprtext for report in reports):
        terminalreporter.write_line(f"Browser tests skipped: {count}. {NO_BROWSER}", yellow=True)


@pytest.fixture(scope="session")
def migrated(tmp_path_factory, worker_id):
    """Gives a home a copy of a database that is migrated once in a run, as that takes seconds."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent
    original = shared / "migrated"
    with FileLock(shared / "migrated.lock"):
        if not original.exists():
            draft = Installation(own / "migrating", executable=sys.executable)
            result = draft.run("-c", MIGRATE, env={"DJANGO_SETTINGS_MODULE": "config.settings"})
            assert result.returncode == 0, result.stderr
            # Only a power cut would show the difference.
            (draft.home / "postgres/postgresql.auto.conf").write_text("fsync = off\n")
            (draft.home / "postgres").rename(original)

    def copy_into(home):
        shutil.copytree(original, home / "postgres")
        return home

    return copy_into


@pytest.fixture(scope="session")
def installation(pytestconfig, migrated):
    """One running server, whose database this process uses too."""
    installation = pytestconfig.stash[INSTALLATION]
    migrated(installation.home)
    with installation:
        yield installation


@pytest.fixture(scope="module")
def browser(pytestconfig):
    """One for each file, as files run in any order and Playwright's loop must end with it."""
    chosen = environment.variable("SKILLHALL_TEST_CHROMIUM")
    path = next(filter(None, map(shutil.which, [chosen] if chosen else BROWSERS)), None)
    if path is None:
        if pytestconfig.getoption("require_browser"):
            pytest.fail(NO_BROWSER, pytrace=False)
        pytest.skip(NO_BROWSER)

    from playwright.sync_api import expect, sync_playwright

    # An answer passes through a worker, which can take more than the default of five seconds.
    expect.set_options(timeout=15_000)

    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Django takes Playwright's loop for async code, and would refuse every query.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=path, args=QUIET_BROWSER)
