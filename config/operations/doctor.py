"""Checks of a running installation. Each one that fails names its fix."""

import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

from django.conf import settings
from django.core import mail

from apps.core import metrics
from apps.core.queues import Queue
from apps.skills.search import encoder
from apps.workspace.sandbox.status import try_sandbox
from config import environment
from config.celery import app
from config.environment import SetupError
from config.operations import releases, sealed
from config.runtime import checks, network
from config.runtime.errors import first_line

LEAST_FREE_BYTES = 2**30


class Advice(Exception):
    """It works, but some part is missing."""


@dataclass(frozen=True)
class Finding:
    level: str
    subject: str
    text: str = ""


def examine() -> Iterator[Finding]:
    failed: set[Callable[[], None]] = set()
    for subject, check, *needs in _CHECKS:
        if not failed.isdisjoint(needs):
            failed.add(check)
            continue
        try:
            check()
        except SetupError as problem:
            failed.add(check)
            yield Finding("problem", subject, str(problem))
        except Advice as advice:
            yield Finding("advice", subject, str(advice))
        else:
            yield Finding("ok", subject)


def _check_disk() -> None:
    if (free := shutil.disk_usage(settings.HOME).free) < LEAST_FREE_BYTES:
        raise SetupError(f"Only {free >> 20} MB are free for {settings.HOME}. Make room there.")


def _check_migrations() -> None:
    applied = releases.applied_migrations()
    releases.refuse_newer(applied, what="The database")
    if pending := releases.known_migrations() - applied:
        raise SetupError(
            f"{len(pending)} are not applied. Restart `skillhall up`, or run `skillhall migrate`."
        )


def _check_master_key() -> None:
    environment.master_keys()
    if unreadable := sealed.find_unreadable():
        raise SetupError(sealed.explain_unreadable(unreadable))


def _check_web() -> None:
    if not (address := environment.remembered_address()):
        raise Advice("None has run on this machine. Run `skillhall doctor` where one does.")
    if not network.is_answering():
        raise SetupError(f"{address}/healthz does not answer. Run `skillhall up` or `web`.")


def _check_workers() -> None:
    # A worker that has just started answers only once it has loaded.
    for _attempt in range(10):
        workers = app.control.inspect(timeout=1).active_queues() or {}
        served = {queue["name"] for queues in workers.values() for queue in queues}
        if not (unserved := [queue for queue in Queue if queue not in served]):
            return
    raise SetupError(f"None serves the queue “{unserved[0]}”. Run `skillhall worker`.")


def _check_scheduler() -> None:
    deadline = time.monotonic() + 2 * metrics.PULSE_SECONDS
    while (age := metrics.seconds_since_pulse()) is None or age > 3 * metrics.PULSE_SECONDS:
        if time.monotonic() > deadline:
            raise SetupError("It has sent no work lately. Run one `skillhall beat`, or `up`.")
        time.sleep(0.2)


def _check_address() -> None:
    public = urlsplit(settings.PUBLIC_URL)
    if public.scheme == "https":
        return
    if public.hostname in ("127.0.0.1", "localhost", "::1"):
        raise Advice(
            f"{settings.PUBLIC_URL} works on this machine only. To serve others, put a proxy with "
            "TLS in front and set SKILLHALL_PUBLIC_URL."
        )
    raise SetupError(
        "Passwords and tokens travel unencrypted. Put a proxy with TLS in front, and set "
        "SKILLHALL_PUBLIC_URL to its https address."
    )


def _check_mail() -> None:
    if not settings.EMAIL_URL:
        raise Advice("Invitations, password resets and digests are not mailed. Set EMAIL_URL.")
    try:
        with mail.get_connection():
            pass
    except OSError as error:
        raise SetupError(f"Cannot use it ({first_line(error)}). Correct EMAIL_URL.") from None


def _check_sandbox() -> None:
    if problem := try_sandbox().problem:
        raise Advice(f"Assistants cannot run commands here. {first_line(problem)}.")


def _check_search() -> None:
    if encoder.is_enabled() and not encoder.get_encoder(wait=True):
        raise Advice(
            f"{settings.EMBEDDING_MODEL} is not here, so search goes by words alone. Let the "
            "server reach Hugging Face, or set SKILLHALL_EMBEDDING_MODEL to a folder or to none."
        )


# Each with the checks that must have passed before it.
_CHECKS: list[tuple[str, Callable[[], None], *tuple[Callable[[], None], ...]]] = [
    ("Disk", _check_disk),
    ("Postgres", checks.check_database),
    ("Migrations", _check_migrations, checks.check_database),
    ("Master key", _check_master_key, _check_migrations),
    ("Redis", checks.check_redis),
    ("Web server", _check_web, checks.check_database),
    ("Workers", _check_workers, checks.check_redis),
    ("Scheduler", _check_scheduler, _check_workers),
    ("Public address", _check_address),
    ("Mail", _check_mail),
    ("Sandbox", _check_sandbox),
    ("Search model", _check_search),
]
