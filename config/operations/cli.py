"""The commands that look after an installation. Each imports Django only when it runs."""

from pathlib import Path
from typing import Annotated

import typer

from config import environment
from config.environment import SetupError


def backup(file: Path) -> None:
    """Write the database, workspaces and keys to one file. The server may be running."""
    _load_django()
    from config.operations import database
    from config.operations.backup import write_backup
    from config.runtime.checks import check_database

    if not environment.variable("DATABASE_URL") and not (environment.home() / "postgres").exists():
        raise SetupError(f"{environment.home()} holds no data. Set SKILLHALL_HOME as `up` has it.")
    with database.running():
        check_database()
        write_backup(file.absolute())
    print(f"Wrote {file}. It holds secrets: the keys, and everyone's data. Keep it private.")


def restore(
    file: Path,
    replace: Annotated[
        bool, typer.Option("--replace", help="Even if the installation has data of its own.")
    ] = False,
) -> None:
    """Bring back all that a backup holds. A running `up` pauses meanwhile."""
    _load_django()
    from config.operations.restore import restore

    if kept := restore(file, replace=replace):
        print(f"What the installation held before is in {kept}.")
    print(f"Restored {file}. It holds secrets, so keep it private or delete it.")


def rotate_key() -> None:
    """Encrypt the stored secrets with a new master key."""
    _load_django()
    from config.operations import sealed
    from config.runtime.checks import check_database

    check_database()
    environment.add_master_key()
    print(f"Sealed {sealed.reseal_all()} secrets anew.")
    if unreadable := sealed.find_unreadable():
        raise SetupError(sealed.explain_unreadable(unreadable))
    print("Only backups need the earlier master keys.")


def doctor() -> None:
    """Check the installation, and name each fix. Exits 1 if there is a problem."""
    _load_django()
    from config.operations.doctor import examine

    levels = set()
    for finding in examine():
        levels.add(finding.level)
        print(f"{finding.level:<9}{finding.subject:<16}{finding.text}".rstrip(), flush=True)
    raise typer.Exit(int("problem" in levels))


def _load_django() -> None:
    import django

    django.setup()
