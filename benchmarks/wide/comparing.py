"""Timing one operation in both tenants."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from benchmarks.timing import Figure, milliseconds
from benchmarks.wide.tenants import Tenant

# How many times as long the large tenant may take, unless its output is larger still.
ALLOWED = 3
# An operation that has used this share of what it is allowed gets three times the rounds.
CLOSE = 2 / 3
REPEATS_PER_ROUND = 16


class Sample(NamedTuple):
    milliseconds: float
    size: int


@dataclass(frozen=True)
class Operation:
    name: str
    # Does it once, and checks the answer.
    run: Callable[[Tenant], Sample]
    # It goes through all that a tenant has, so it is run once.
    is_long: bool = False


def timed(act: Callable[[], Any]) -> tuple[float, Any]:
    answers = []
    return milliseconds(lambda: answers.append(act())), answers[0]


def compare(operation: Operation, tenants: Sequence[Tenant], repeats: int) -> Figure:
    """The worse of two comparisons: warm, and right after a write to the library."""

    def run(tenant: Tenant) -> Sample:
        tenant.pick()
        return operation.run(tenant)

    first = [[run(tenant)] for tenant in tenants]
    if operation.is_long:
        return _figure(operation.name, *first)
    warm, fresh = ([[] for _tenant in tenants] for _kind in range(2))

    def add_rounds(count: int) -> Figure:
        for _round in range(count):
            for tenant, samples in zip(tenants, warm, strict=True):
                samples.append(run(tenant))
            for tenant, samples in zip(tenants, fresh, strict=True):
                tenant.write()
                samples.append(run(tenant))
        figures = [_figure(operation.name, *samples) for samples in (warm, fresh)]
        return max(figures, key=_share_used)

    rounds = max(repeats // REPEATS_PER_ROUND, 1)
    figure = add_rounds(rounds)
    return add_rounds(2 * rounds) if _share_used(figure) > CLOSE else figure


def _figure(name: str, *samples: list[Sample]) -> Figure:
    small, large = (Sample(*map(statistics.median, zip(*each, strict=True))) for each in samples)
    return Figure(
        f"{name}, ms",
        ours=round(large.milliseconds, 1),
        peer=round(small.milliseconds, 1),
        ratio=round(small.milliseconds / large.milliseconds, 5),
        target=round(1 / max(ALLOWED, large.size / max(small.size, 1)), 5),
    )


def _share_used(figure: Figure) -> float:
    return figure.target / figure.ratio
