"""Keeping the garbage collector out of requests."""

import gc

_BYTES_BETWEEN_COLLECTIONS = 16 * 2**20
_received = 0


def collect_rarely() -> None:
    """Call it first. Imports make little garbage, and a request's is gone before this many more."""
    gc.set_threshold(50_000)


def settle() -> None:
    """Call it once all is imported. A full collection would walk those objects for 100 ms."""
    gc.freeze()


def collect_after(request_bytes: int) -> None:
    """A request's body waits in cycles for the collector, which counts objects and not bytes."""
    global _received
    _received += request_bytes
    if _received > _BYTES_BETWEEN_COLLECTIONS:
        _received = 0
        gc.collect()
