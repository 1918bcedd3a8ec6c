"""Calls a model from synchronous code. Import this only in workers: it takes seconds to load."""

from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import closing, contextmanager, suppress
from itertools import groupby
from queue import Empty, SimpleQueue

import anyio

from apps.profiles.llm import loop, providers
from apps.profiles.llm.exchange import Exchange
from apps.profiles.llm.text import clean
from apps.profiles.llm.types import Delta, Request, Response, Route, Tokens

BATCH_SECONDS = 0.03
SILENCE_SECONDS = 1.0


class Reply:
    """An answer as it arrives. Iterate it once, then read `response`."""

    def __init__(self, route: Route, request: Request) -> None:
        # Loading an SDK on the event loop would stall every other answer. The exchange asks for
        # the model again, and so reports a failure like any other.
        with suppress(Exception):
            providers.get_model(route)
        self._deltas: SimpleQueue[Delta | None] = SimpleQueue()
        self._exchange = Exchange(route, request, emit=self._deltas.put)
        self._future = loop.submit(self._exchange.run())
        self._future.add_done_callback(lambda _future: self._deltas.put(None))

    def __iter__(self) -> Iterator[list[Delta]]:
        """Yield batches of deltas, and an empty one after each second of silence."""
        while True:
            try:
                arrived = [self._deltas.get(timeout=SILENCE_SECONDS)]
            except Empty:
                yield []
                continue
            arrived += [self._deltas.get() for _ in range(self._deltas.qsize())]
            if batch := _merge([delta for delta in arrived if delta]):
                yield batch
            if arrived[-1] is None:
                self._future.result()  # Raises the failure, after the text that came before it.
                return
            wait([self._future], timeout=BATCH_SECONDS)

    @property
    def response(self) -> Response:
        return self._future.result()

    @property
    def tokens(self) -> Tokens:
        """The use so far, also after a failure or a stop. A refused request used none."""
        return self._exchange.tokens

    def close(self) -> None:
        self._future.cancel()


@contextmanager
def stream(route: Route, request: Request) -> Iterator[Reply]:
    """Start a request. Iterating the reply raises `ModelError`; leaving the block cancels it."""
    with closing(Reply(route, request)) as reply:
        yield reply


def warm_up() -> None:
    """Load the SDK that five providers share. The other two load in their first turn."""
    providers.get_model(Route("openai_compatible", "http://warm-up.invalid", "", "warm-up"))
    loop.submit(anyio.sleep(0)).result()  # Starts the loop, and loads AnyIO's backend for it.


def _merge(deltas: list[Delta]) -> list[Delta]:
    return [
        Delta(kind, clean("".join(delta.text for delta in run)))
        for kind, run in groupby(deltas, key=lambda delta: delta.kind)
    ]
