"""Which release wrote the data, as its migrations tell."""

from collections.abc import Iterable
from importlib.metadata import version

from django.db.migrations.loader import MigrationLoader

from config.environment import SetupError
from config.runtime import checks

VERSION = version("skillhall")


def applied_migrations() -> set[str]:
    """Read as the login itself, as the application's role has no rights before `migrate`."""
    with checks.connect() as login:
        if login.execute("SELECT to_regclass('django_migrations')").fetchone() == (None,):
            return set()
        rows = login.execute("SELECT app, name FROM django_migrations")
        return {f"{app}.{name}" for app, name in rows}


def known_migrations() -> set[str]:
    on_disk = MigrationLoader(None).disk_migrations
    replaced = [key for migration in on_disk.values() for key in migration.replaces]
    return {f"{app}.{name}" for app, name in [*on_disk, *replaced]}


def refuse_newer(migrations: Iterable[str], *, what: str) -> None:
    if unknown := sorted(set(migrations) - known_migrations()):
        raise SetupError(
            f"{what} comes from a newer release than {VERSION}, or from an app that is not "
            f"installed: it has the migration {unknown[0]}. Install that release or app."
        )


def require_current() -> None:
    """For a process that does not migrate the database itself."""
    applied = applied_migrations()
    refuse_newer(applied, what="The database")
    if known_migrations() - applied:
        raise SetupError("The database is from an earlier release. Run `skillhall migrate` first.")
