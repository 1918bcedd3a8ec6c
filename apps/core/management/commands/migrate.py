from typing import Any

from django.core.management.commands import migrate
from django.db import connection

from apps.core import hooks

GRANTS = """
    GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO pg_database_owner;
    GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO pg_database_owner;
"""


class Command(migrate.Command):
    """Migrates as the login role, which owns the tables, and opens them to the application's."""

    def handle(self, *args: Any, **options: Any) -> None:
        with connection.cursor() as cursor:
            # Several machines may start at once.
            cursor.execute("SELECT pg_advisory_lock(hashtext('skillhall.migrate')); SET ROLE NONE")
            try:
                super().handle(*args, **options)
                cursor.execute(GRANTS)
                cursor.execute("RESET ROLE")
                if not any(options[name] for name in ("app_label", "plan", "check_unapplied")):
                    hooks.migrated.run()
            finally:
                cursor.execute("RESET ROLE; SELECT pg_advisory_unlock_all()")
