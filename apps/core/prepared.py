"""For the statements that nearly every request runs."""

from typing import Any
from weakref import WeakKeyDictionary

from django.db import connection

_calls: WeakKeyDictionary[Any, dict[str, str]] = WeakKeyDictionary()


def prepare(sql: str, count: int) -> str:
    """SQL that takes the same `count` values, and that this thread's connection plans only once.

    Under row security Postgres takes several times longer to plan a join than to run it. psycopg's
    own preparing cannot be used, as the tenant is set in the same message.
    """
    connection.ensure_connection()
    calls = _calls.setdefault(connection.connection, {})
    if sql not in calls:
        name = f"prepared_{len(calls)}"
        numbered = sql % tuple(f"${number + 1}" for number in range(count))
        # Past Django's wrappers, so that a request's count of queries does not depend on it.
        with connection.wrap_database_errors:
            connection.connection.execute(f"PREPARE {name} AS {numbered}")
        calls[sql] = f"EXECUTE {name}({', '.join(['%s'] * count)})" if count else f"EXECUTE {name}"
    return calls[sql]


def fetch_prepared(sql: str, *values: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(prepare(sql, len(values)), values)
        return list(cursor.fetchall())
