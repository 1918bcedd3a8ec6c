"""Embedded Postgres and Valkey, which listen only on private Unix sockets."""

import os
import shutil
import signal
import subprocess
from abc import abstractmethod
from pathlib import Path

from config import environment
from config.environment import SetupError
from config.runtime import binaries, locks, process, unprivileged
from config.runtime.process import Process
from config.runtime.supervisor import Program

POSTGRES_SETTINGS = {
    "listen_addresses": "",
    # Until an import has been analyzed, each turn sorts the whole library. The default is a minute.
    "autovacuum_naptime": "10s",
    "io_method": "sync",  # Saves three idle processes.
    "default_toast_compression": "lz4",  # Several times faster than the default.
    "jit": "off",  # Compiling takes longer than any of our queries.
    "log_checkpoints": "off",
    "log_min_messages": "log",  # Leaves out failed statements, which quote tenants' data.
}


def embedded_services() -> list["Service"]:
    services = {"DATABASE_URL": Postgres, "REDIS_URL": Valkey}
    return [service() for name, service in services.items() if not environment.variable(name)]


class Service(Program):
    @abstractmethod
    def prepare(self) -> list[str]:
        """Clear what a crash left behind, and return the command to run."""

    @abstractmethod
    def is_ready(self) -> bool: ...

    @property
    def log(self) -> Path:
        return environment.home() / f"{self.name}.log"

    def launch(self) -> Process:
        refusal = f"An earlier {self.name} still uses {environment.home()}. End that process first."
        # The service inherits the lock, so to get it proves that its pid and socket are stale.
        with locks.claim(self.name, refusal=refusal, patience=30) as lock:
            command = self.prepare()
            with self.log.open("a") as log:
                return Process(
                    command,
                    last_signal=self.stop_signal,
                    pass_fds=[lock],
                    stdout=log,
                    stderr=log,
                    env=_plain_environment(),
                    cwd="/",
                )

    def explain_exit(self) -> str:
        lines = self.log.read_text(errors="replace").splitlines()[-5:]
        fatal = [line for line in lines if "FATAL" in line or "PANIC" in line]
        return " ".join([f"See {self.log}:", *(fatal or lines)[-1:]])


class Postgres(Service):
    name = "postgres"
    stop_signal = signal.SIGINT  # On SIGTERM it would wait for every client to leave.
    grace = 30

    def __init__(self) -> None:
        self.data = environment.home() / "postgres"
        self.pid_file = self.data / "postmaster.pid"

    def prepare(self) -> list[str]:
        sockets = environment.socket_dir()
        if not self.data.exists():
            self._create_cluster()
        self.pid_file.unlink(missing_ok=True)
        (sockets / f"{environment.POSTGRES_SOCKET}.lock").unlink(missing_ok=True)
        return [
            *unprivileged.launcher_for(self.data),
            binaries.SERVICES.path("postgres"),
            *["-D", str(self.data), "-k", str(sockets)],
            *[f"--{name}={value}" for name, value in POSTGRES_SETTINGS.items()],
        ]

    def is_ready(self) -> bool:
        try:
            # The eighth line is the status, which is also what pg_ctl waits for.
            return self.pid_file.read_bytes().splitlines()[7].strip() == b"ready"
        except (FileNotFoundError, IndexError):
            return False

    def _create_cluster(self) -> None:
        # Made aside, so that an interrupted first start leaves no half-made cluster.
        draft = self.data.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        command = [
            *unprivileged.launcher_for(draft),
            binaries.SERVICES.path("initdb"),
            *["--pgdata", str(draft), "--username=skillhall", "--auth=trust", "--encoding=UTF8"],
            # The built-in locale knows Unicode's letter case, and no system upgrade reorders it.
            *["--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"],
        ]
        result = process.run(command, stderr=subprocess.STDOUT, env=_plain_environment(), cwd="/")
        if result.returncode:
            self.log.write_text(result.stdout)
            raise SetupError(f"Could not create the database. See {self.log}, or set DATABASE_URL.")
        draft.rename(self.data)


class Valkey(Service):
    name = "valkey"

    def prepare(self) -> list[str]:
        self._socket().unlink(missing_ok=True)
        return [
            binaries.SERVICES.path("valkey-server"),
            *["--port", "0", "--unixsocket", str(self._socket()), "--unixsocketperm", "600"],
            # Postgres holds everything that must last.
            *["--save", "", "--dir", str(environment.socket_dir()), "--loglevel", "warning"],
        ]

    def is_ready(self) -> bool:
        return self._socket().exists()

    def _socket(self) -> Path:
        return environment.socket_dir() / environment.REDIS_SOCKET


def _plain_environment() -> dict[str, str]:
    """Keep the user's locale, PG* variables and secrets away from the services."""
    return {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C", "TZ": "UTC"}
