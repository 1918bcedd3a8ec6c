"""A real `skillhall up`, for tests and benchmarks."""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

SKILLHALL = Path(sys.executable).with_name("skillhall")
BANNER_END = "Press Ctrl-C to stop."
ROLES = {
    "web": "config.runtime.web",
    "turns": "config.runtime.worker turns",
    "background": "config.runtime.worker background",
    "postgres": "bin/postgres",
    "valkey": "bin/valkey-server",
}
PYTHON_ROLES = ["web", "turns", "background"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, *, timeout=60):
    """Return the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition.__qualname__} was still false after {timeout} s.")
        time.sleep(0.05)
    return value


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def is_setting(name):
    """Say whether a variable could lead a test to the developer's own installation."""
    if name in {"SKILLHALL_CONDA_CHANNEL", "SKILLHALL_TEST_CHROMIUM"}:
        return False
    return name in {"DATABASE_URL", "REDIS_URL", "EMAIL_URL"} or name.startswith("SKILLHALL_")


class Installation:
    def __init__(self, home, env=None, executable=SKILLHALL, port=None):
        self.home = Path(home)
        self.executable = executable
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {
            **{name: value for name, value in os.environ.items() if not is_setting(name)},
            "SKILLHALL_HOME": str(home),
            "SKILLHALL_ALLOWED_ENDPOINTS": "127.0.0.1",
            "SKILLHALL_EMBEDDING_MODEL": "none",
            **(env or {}),
        }
        # The browser tests set this for themselves, and it would hide mistakes in the server.
        self.env.pop("DJANGO_ALLOW_ASYNC_UNSAFE", None)
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # As in `bin/start`.
        self.process = None
        self._log = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def output(self):
        """Everything that the latest start has printed so far."""
        descriptor = self._log.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    @property
    def setup_link(self):
        match = re.search(r"one-time link: (\S+)", self.output)
        return match and match[1]

    def launch(self, *args):
        """Begin a long-running command, without waiting for it."""
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (It is read after the stop too.)
        self.home.parent.mkdir(parents=True, exist_ok=True)
        self.process = subprocess.Popen(
            [self.executable, *args],
            env=self.env,
            cwd=self.home.parent,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
        )

    def start(self):
        """Run `up` until its banner, which it prints once /healthz answers."""
        self.launch("up", "--port", str(self.port))
        try:
            wait_for(
                lambda: BANNER_END in self.output or self.process.poll() is not None, timeout=300
            )
        finally:
            if BANNER_END not in self.output:
                self.stop()
        assert BANNER_END in self.output, f"Skillhall did not start:\n{self.output}"
        return self

    def stop(self, how=signal.SIGTERM):
        """Return the exit status."""
        self.process.send_signal(how)
        try:
            return self.process.wait(timeout=60)
        finally:
            self.process.kill()

    def kill(self):
        """Send SIGKILL to `up` alone, and wait for its children to notice."""
        children = self.children()
        self.stop(signal.SIGKILL)
        wait_for(lambda: not any(map(is_alive, children)))

    def run(self, *args, env=None):
        return subprocess.run(
            [self.executable, *map(str, args)],
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def pid(self, role):
        """Return the process id of one of `ROLES`, or None while it is not running."""
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                if ROLES[role] in " ".join(child.cmdline()):
                    return child.pid
        return None
