"""Whether a sandbox can start. Each worker tries for itself, and tells the other processes."""

import socket
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.core.cache import cache
from django.utils.translation import gettext as _

from apps.workspace.folders import Folder
from apps.workspace.limits import Limits
from apps.workspace.sandbox import commands

REPORT_SECONDS = 30

_WORKS, _PROBLEM = "sandbox-works", "sandbox-problem"


@dataclass(frozen=True)
class Trial:
    program: Path | None
    problem: str = ""


# Set in workers only.
_own: Trial | None = None


def try_sandbox() -> Trial:
    if sys.platform != "linux":
        return Trial(None, _("The sandbox needs Linux."))
    problem = _("bubblewrap is not installed, and could not be downloaded.")
    for program in filter(Path.exists, settings.BUBBLEWRAP_PATHS):
        with tempfile.TemporaryDirectory(dir=settings.HOME) as base:
            try:
                outcome = commands.run(program, Folder(Path(base), Limits()), "true")
            except commands.CannotStart as error:
                problem = str(error)
                continue
        if not outcome.status:
            return Trial(program)
        problem = outcome.excess or outcome.output
    return Trial(None, problem)


def report() -> None:
    """Tries again while it fails, so that the operator's fix needs no restart."""
    global _own
    if not (_own and _own.program):
        _own = try_sandbox()
    key = _WORKS if _own.program else _PROBLEM
    cache.set(key, (socket.gethostname(), _own.problem), timeout=REPORT_SECONDS * 2)


def own_program() -> Path | None:
    return _own.program if _own else None


def is_available() -> bool:
    """In a worker, whether a sandbox starts here. Elsewhere, whether one starts in any worker."""
    return bool(_own.program if _own else cache.get(_WORKS))


def reported_problem() -> object:
    """The name of a machine on which none starts, and why."""
    return cache.get(_PROBLEM)
