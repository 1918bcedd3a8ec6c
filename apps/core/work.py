"""What every app's background work needs."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any

from celery import Task, current_app, shared_task
from django.core.cache import cache
from django.db import DatabaseError, connection, transaction

from apps.core.logs import request_id
from apps.core.queues import UPKEEP
from apps.core.row_security import tenant_scope

logger = logging.getLogger(__name__)


def queue_after_commit(task: "Task[Any, Any]", *args: int) -> None:
    """A queue that is down is logged and no more: the row is saved, and a sweep will find it."""
    transaction.on_commit(lambda: _queue(task, args), robust=True)


def queue_within_a_second(task: "Task[Any, Any]", *args: int) -> None:
    """As `queue_after_commit`, but one run follows all that asked for it during that second."""

    def queue_if_first() -> None:
        if cache.add(":".join(["due", task.name, *map(str, args)]), value=True, timeout=1):
            _queue(task, args, countdown=1)

    transaction.on_commit(queue_if_first, robust=True)


def _queue(task: "Task[Any, Any]", args: tuple[int, ...], **options: Any) -> None:
    headers = {"request_id": request_id.get()}
    task.apply_async(args, headers=headers, retry=False, **options)


def every(*, seconds: int) -> Callable[[Callable[[], None]], "Task[[], None]"]:
    """Makes a function a task that beat runs on whichever worker is free."""

    def schedule(function: Callable[[], None]) -> "Task[[], None]":
        task = shared_task(function)
        options: dict[str, Any] = {"queue": UPKEEP, "expires": seconds}
        current_app.add_periodic_task(seconds, task.s(), name=task.name, **options)
        return task

    return schedule


@contextmanager
def renewing(
    name: str,
    renew: Callable[[], object],
    *,
    tenant_id: int,
    seconds: float,
    until: Callable[[], bool],
) -> Iterator[None]:
    """Shows a sweep that the block's work lives, whatever it is waiting for.

    It falls silent once `until` holds, so that the sweep ends work that cannot end itself.
    """
    finished = Event()

    def keep_renewing() -> None:
        with tenant_scope(tenant_id):
            while not finished.wait(seconds) and not until():
                try:
                    renew()
                except DatabaseError as error:
                    logger.warning("%s showed no sign of life: %s", name, error)
                finally:
                    release_connection()

    Thread(target=keep_renewing, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def release_connection() -> None:
    """Returns this thread's connection to the pool. Call it before any long wait."""
    # A rehearsal runs tools in a transaction, which closing would break.
    if not connection.in_atomic_block:
        connection.close()
