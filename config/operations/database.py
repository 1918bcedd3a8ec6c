"""Dumping and replacing the database, with Postgres's own programs."""

import gzip
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from psycopg.conninfo import make_conninfo

from apps.core.management.commands.migrate import GRANTS
from config import environment
from config.environment import SetupError
from config.runtime import binaries, checks, locks
from config.runtime.services import Postgres
from config.runtime.supervisor import Supervisor

_BEFORE = b"BEGIN; DROP SCHEMA public CASCADE;\n"
# A dump holds no privileges. With a new epoch, each host builds its search index anew.
_AFTER = f"""
    ALTER SCHEMA public OWNER TO pg_database_owner;
    {GRANTS}
    UPDATE public.skills_library SET epoch = gen_random_uuid();
    COMMIT; ANALYZE;
""".encode()
# Postgres 15 and 16 do not know this setting.
_TOO_NEW = b"SET transaction_timeout = 0;\n"


@contextmanager
def running() -> Iterator[None]:
    """Runs the embedded Postgres meanwhile, unless `up` does."""
    binaries.install_services()
    with ExitStack() as stack:
        if not environment.variable("DATABASE_URL") and not locks.is_held("up"):
            stack.enter_context(locks.claim("up", refusal="Skillhall is starting. Try again."))
            supervisor, postgres = Supervisor(), Postgres()
            stack.callback(supervisor.stop)
            supervisor.start(postgres)
            supervisor.wait_until(postgres.is_ready)
        yield


def dump(target: Path) -> None:
    """As SQL, which an older Postgres can load too. It is one snapshot, and holds up no write."""
    plain = ["--no-owner", "--no-privileges", "--no-comments", "--schema=public"]
    with _program("pg_dump", *plain, "--compress=1", f"--file={target}"):
        pass


def load(source: IO[bytes]) -> None:
    """Replaces everything in one transaction, which only the end of a whole dump commits."""
    with _program("psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1") as psql:
        psql.write(_BEFORE)
        with gzip.open(source) as lines:
            psql.writelines(line for line in lines if line != _TOO_NEW)
        psql.write(_AFTER)


def has_people() -> bool:
    return bool(_ask("SELECT to_regclass('accounts_user')")) and bool(
        _ask("SELECT EXISTS (SELECT FROM accounts_user) OR EXISTS (SELECT FROM accounts_tenant)")
    )


def count_other_sessions() -> int:
    return int(
        _ask(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
            "AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )
    )


def _ask(sql: str) -> Any:
    with checks.connect() as connection:
        return connection.execute(sql).fetchall()[0][0]


@contextmanager
def _program(name: str, *arguments: str) -> Iterator[IO[bytes]]:
    parameters = checks.database_parameters()
    # Other users can read a command's arguments, but not its environment.
    password = parameters.pop("password")
    env = {**os.environ, **({"PGPASSWORD": password} if password else {})}
    command = [binaries.SERVICES.path(name), "--no-password", *arguments]
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(
                [*command, f"--dbname={make_conninfo(**parameters)}"],
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=errors,
            ) as program,
        ):
            assert program.stdin
            yield program.stdin
        if program.wait():
            errors.seek(0)
            causes = [line.strip() for line in errors if "error:" in line.lower()]
            raise SetupError(f"{name} failed: {' '.join(causes[:1]) or program.returncode}")
