"""What one agent of a turn may do, and where its events go.

A turn has one root scope. Each further agent works in a branch, which is made only by narrowing
another scope: it cannot gain a tool, outlive a stop, or spend without being counted.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import asdict, dataclass, field, replace
from decimal import Decimal
from itertools import count
from threading import Lock
from typing import Any, TypeVar

from django.core.exceptions import PermissionDenied, ValidationError
from django.http import Http404
from django.utils.translation import gettext as _

from apps.chat.events import BRANCH, OVER_LIMIT
from apps.chat.leases import Halt, Lease
from apps.chat.models import Status
from apps.core.errors import explain
from apps.core.tools import Tool
from apps.core.work import release_connection
from apps.profiles.limits import OverLimit
from apps.profiles.llm.types import ModelError, Tokens

logger = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")

REFUSALS = (ValidationError, PermissionDenied, Http404)

_counting = Lock()


@dataclass
class Spent:
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    # In US dollars, of the requests whose price is known.
    cost: Decimal | None = None


@dataclass(frozen=True)
class Scope:
    lease: Lease
    tools: dict[str, Tool[Any]] = field(default_factory=dict)
    # What each prompt section noted, by the section's name.
    states: dict[str, Any] = field(default_factory=dict)
    # Without it, text is sent once it is complete.
    streams: bool = True
    # Its tools change nothing.
    read_only: bool = False
    shows_thinking: bool = True

    parent: "Scope | None" = None
    number: int | None = None
    # Its text is the turn's answer.
    speaks: bool = True
    spent: Spent = field(default_factory=Spent)
    # The whole turn's: the length of each tool result, and the numbers for branches.
    tool_outputs: list[int] = field(default_factory=list)
    numbers: Iterator[int] = field(default_factory=lambda: count(1))
    delegations: Iterator[int] = field(default_factory=lambda: count(1))

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0

    def branch(
        self,
        *,
        tools: Iterable[str],
        read_only: bool = False,
        speaks: bool = False,
        shows_thinking: bool = True,
        **labels: Any,
    ) -> "Scope":
        """Announces a branch with those of the named tools that this scope has."""
        names = set(tools)
        if read_only:
            names &= {n for n, t in self.tools.items() if t.is_read_only or t.obeys_read_only}
        child = replace(
            self,
            tools={name: tool for name, tool in self.tools.items() if name in names},
            read_only=read_only or self.read_only,
            shows_thinking=shows_thinking,
            parent=self,
            number=next(self.numbers),
            speaks=speaks and self.speaks,
            spent=Spent(),
        )
        child.emit("start", parent=self.number, **labels)
        return child

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Announces how a branch ends. A failure ends only the branch, and a halt goes on up."""
        status, error = Status.DONE, ""
        try:
            yield
        except Exception as failure:
            status, error = describe_failure(failure, self.lease)
            if isinstance(failure, Halt):
                raise
        finally:
            cost = None if self.spent.cost is None else f"{self.spent.cost:f}"
            self.emit("end", status=status, error=error, usage=asdict(self.spent) | {"cost": cost})

    def emit(self, kind: str, /, **data: Any) -> None:
        if kind == "thinking" and not self.shows_thinking:
            return
        # A card is for the person, whichever agent left it.
        if self.number is None or kind == "card" or (self.speaks and kind == "text"):
            self.lease.log.add(kind, **data)
        else:
            self.lease.log.add(BRANCH + kind, branch=self.number, **data)

    def count(self, tokens: Tokens, cost: Decimal | None) -> None:
        spent = self.spent
        with _counting:
            spent.input_tokens += tokens.input
            spent.output_tokens += tokens.output
            spent.cached_tokens += tokens.cached
            if cost is not None:
                spent.cost = (spent.cost or 0) + cost
        if self.parent:
            self.parent.count(tokens, cost)


def describe_failure(failure: Exception, lease: Lease) -> tuple[Status, str]:
    if isinstance(failure, Halt) and not str(failure):
        return Status.STOPPED, ""
    if isinstance(failure, OverLimit):
        lease.log.add(OVER_LIMIT, text=str(failure))
    if isinstance(failure, (Halt, ModelError, *REFUSALS)):
        return Status.FAILED, explain(failure)
    logger.error("Turn %d failed.", lease.turn.id, exc_info=failure)
    return Status.FAILED, _("Something went wrong. The operator's log has the cause.")


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Gives each item a thread in the caller's tenant. Raises only when all have ended."""

    def run(item: Item) -> Result:
        try:
            return work(item)
        finally:
            release_connection()

    release_connection()
    with ThreadPoolExecutor(len(items) or 1) as pool:
        futures = [pool.submit(copy_context().run, run, item) for item in items]
    return [future.result() for future in futures]
