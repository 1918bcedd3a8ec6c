"""Moments at which higher apps add work. An app registers its functions in its `hooks.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec

from django.http import HttpRequest

P = ParamSpec("P")


class Hook(Generic[P]):
    """Unlike a signal it is typed, and runs in the order of `INSTALLED_APPS`."""

    def __init__(self) -> None:
        self._functions: list[Callable[P, None]] = []

    def register(self, function: Callable[P, None]) -> Callable[P, None]:
        self._functions.append(function)
        return function

    def run(self, *args: P.args, **kwargs: P.kwargs) -> None:
        for function in self._functions:
            function(*args, **kwargs)


@dataclass(frozen=True)
class FinishedTurn:
    tenant_id: int
    account_id: int
    turn_id: int
    successful_tool_calls: int


migrated: Hook[[]] = Hook()

# Takes a tenant's id. Runs for a new tenant, and for each one after a migration, so a function
# must add only what is missing.
tenant_prepared: Hook[[int]] = Hook()

# Takes a tenant's id before its rows go, to wait for those who are writing them.
tenant_deleting: Hook[[int]] = Hook()

# Takes a tenant's id, once its rows are gone, for what was kept outside Postgres.
tenant_deleted: Hook[[int]] = Hook()

# Takes a user's id, when every way in that they had must stop working.
credentials_revoked: Hook[[int]] = Hook()

# Takes the request and its `Actor`, as a signed-in browser enters a tenant. May refuse it.
tenant_entered: Hook[[HttpRequest, Any]] = Hook()

# Takes the `Actor` who sent a message, in the transaction that queues its turn.
turn_started: Hook[[Any]] = Hook()

# Takes a tenant's id and the message, as a worker takes up a turn. For a head start, so be quick.
turn_taken_up: Hook[[int, str]] = Hook()

# Runs in the transaction that marks a turn as done, and so exactly once for each.
turn_finished: Hook[[FinishedTurn]] = Hook()
