"""A whole installation on one machine."""

import sys
import time
from contextlib import ExitStack

from apps.core.queues import Queue
from config import environment
from config.environment import SetupError
from config.runtime import binaries, locks, network, process
from config.runtime.errors import EXPLAINED
from config.runtime.roles import Web, Worker
from config.runtime.services import embedded_services
from config.runtime.supervisor import Supervisor

HEALTH_TIMEOUT = 120  # Seconds.


def up(host: str, port: int) -> None:
    refusal = (
        f"Skillhall is already running from {environment.home()}. "
        "Stop it, or set SKILLHALL_HOME to another folder."
    )
    with (
        locks.claim("up", refusal=refusal, patience=0.2),
        ExitStack() as migrating,
        Supervisor() as supervisor,
    ):
        network.check_port(host, port)
        environment.remember_address(host, port)
        if environment.variable("DATABASE_URL") or environment.variable("REDIS_URL"):
            _run_step("config.runtime.checks")
        _start_services(supervisor)
        while True:
            supervisor.wait_until(lambda: not locks.is_held("restore"))
            with environment.lock("serving"):
                _start_application(supervisor, migrating, host, port)
                supervisor.wait_until(lambda: locks.is_held("restore"), interval=0.25)
                print("Pausing while a backup is restored.", flush=True)
                supervisor.stop(keep=1)


def _start_services(supervisor: Supervisor) -> None:
    if services := embedded_services():
        binaries.install_services()
    supervisor.start(*services)
    supervisor.wait_until(lambda: all(service.is_ready() for service in services))


def _start_application(supervisor: Supervisor, migrating: ExitStack, host: str, port: int) -> None:
    url = environment.public_url()
    # The web server waits for this lock, which on a failure outlasts it.
    migrating.enter_context(environment.lock("migration"))
    supervisor.start(Web(host, port))
    setup_link = _run_step("config.runtime.prepare")
    migrating.close()
    binaries.install_bubblewrap()
    supervisor.start(Worker(Queue.TURNS), Worker(Queue.BACKGROUND, with_beat=True))
    _wait_for_health(supervisor, host, port)

    banner = [f"Skillhall is running at {url} with its data in {environment.home()}"]
    if setup_link:
        banner.append(f"Create the first account with this one-time link: {setup_link}")
    print(*banner, "Press Ctrl-C to stop.", sep="\n", flush=True)


def _run_step(module: str) -> str:
    """Run a module in a child, so that this long-lived process stays small."""
    result = process.run(process.python_module(module))
    if result.returncode == EXPLAINED:
        sys.exit(1)
    if result.returncode:
        raise SetupError("The start failed. Fix the error printed above, then start again.")
    return result.stdout.strip()


def _wait_for_health(supervisor: Supervisor, host: str, port: int) -> None:
    deadline = time.monotonic() + HEALTH_TIMEOUT

    def is_healthy() -> bool:
        if time.monotonic() > deadline:
            raise SetupError("/healthz does not answer 200. Fix the error printed above.")
        return network.is_healthy(host, port)

    supervisor.wait_until(is_healthy, interval=0.05)
