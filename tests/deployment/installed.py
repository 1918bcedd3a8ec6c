"""Skillhall as a package: far from the checkout, with the newest dependencies, and not as root."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from config.runtime.unprivileged import NOBODY
from tests.runtime.probes import create_token, is_styled
from tests.runtime.test_packaging import CHECKOUT, build_wheel
from tests.support.installation import Installation, wait_for
from tests.test_main_job import do_the_main_job

IS_ROOT = os.geteuid() == 0
# Root's own Python may lie where no other user can read.
PYTHON = shutil.which("python3", path=os.defpath) if IS_ROOT else sys.executable
DROP_ROOT = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"] * IS_ROOT


@pytest.fixture
def folder():
    """Unlike pytest's own, another user can enter it."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_does_the_main_job(source, folder, model):
    package = build_wheel(folder) if source == "wheel" else f"git+file://{CHECKOUT}"
    subprocess.run([PYTHON, "-m", "venv", folder / "venv"], check=True)
    subprocess.run([folder / "venv/bin/pip", "install", "--quiet", package], check=True)

    command, home = folder / "skillhall", folder / "user"
    program = shlex.join([*DROP_ROOT, str(folder / "venv/bin/skillhall")])
    command.write_text(f'#!/bin/sh\ncd && exec {program} "$@"\n')
    command.chmod(0o755)
    home.mkdir()
    if IS_ROOT:
        os.chown(home, NOBODY, NOBODY)
    # With an empty cache and the default model for search, as at anyone's first start.
    env = {
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home / ".cache"),
        "SKILLHALL_EMBEDDING_MODEL": "",
    }

    with Installation(home / "data", env, executable=command) as server:
        assert psutil.Process(server.pid("web")).uids().effective != 0
        assert is_styled(server)
        do_the_main_job(server, create_token(server), model, folder / "skills")
        # The model arrives in the background.
        wait_for(lambda: any(home.glob(".cache/**/*.onnx")) or "words alone" in server.output)
        doctor = server.run("doctor")
        backup = server.run("backup", home / "backup.tar")

    assert doctor.returncode == 0, doctor.stdout
    assert "ok Search model" in " ".join(doctor.stdout.split()), server.output
    assert backup.returncode == 0, backup.stderr
    assert "Traceback" not in server.output
