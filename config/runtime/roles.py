"""The application's own processes, as the supervisor sees them: without importing Django."""

import os
import subprocess

from apps.core.queues import Queue
from config import environment
from config.runtime.process import Process, python_module
from config.runtime.supervisor import Program


class Web(Program):
    name = "web"
    grace = 4

    def __init__(self, host: str, port: int) -> None:
        self.command = python_module("config.runtime.web", host, str(port))

    def launch(self) -> Process:
        return _launch(self.command)


class Worker(Program):
    # Long enough for most answers, and within what systemd waits by default.
    grace = 45

    def __init__(self, queue: Queue, *, with_beat: bool = False) -> None:
        self.name = f"{queue} worker"
        self.command = python_module("config.runtime.worker", queue)
        if with_beat:
            self.command.append("--beat")

    def launch(self) -> Process:
        # Celery logs to standard error, and uses standard output only to announce its shutdown.
        return _launch(self.command, stdout=subprocess.DEVNULL)


def _launch(command: list[str], *, stdout: int | None = None) -> Process:
    env = {
        "MALLOC_ARENA_MAX": "2",  # glibc would otherwise keep up to eight heaps per core.
        **os.environ,
        "SKILLHALL_HOME": str(environment.home()),  # It may have been given as a relative path.
    }
    # Celery puts the working directory first on the import path.
    return Process(command, env=env, cwd="/", stdout=stdout)
