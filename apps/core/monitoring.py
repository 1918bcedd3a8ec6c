"""Gives each request an id, a line in the log and a count, and serves the counts to Prometheus."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from secrets import compare_digest, token_hex
from typing import Any

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from redis import RedisError
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from apps.core import metrics
from apps.core.logs import request_id
from apps.core.middleware import Handler
from apps.core.queues import UPKEEP, Queue

logger = logging.getLogger("access")

_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_GIVEN_ID = re.compile(r"[A-Za-z0-9_.-]{8,64}")
_REQUESTS = Histogram(
    "skillhall_request_seconds",
    "Requests to this process, until their answers began.",
    ["route", "method", "status"],
    buckets=[0.005, 0.025, 0.1, 0.5, 2.5, 10],
)


def observe_requests(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        given = request.META.get("HTTP_X_REQUEST_ID", "")
        id_ = given if _GIVEN_ID.fullmatch(given) else token_hex(8)
        request.id = id_  # type: ignore[attr-defined]
        token, started = request_id.set(id_), time.perf_counter()
        try:
            response = get_response(request)
            response["X-Request-ID"] = id_
            _note(request, response.status_code, time.perf_counter() - started)
            return response
        finally:
            request_id.reset(token)

    return middleware


def _note(request: HttpRequest, status: int, seconds: float) -> None:
    # The route's name, as a path can hold a one-time link.
    route = request.resolver_match.view_name if request.resolver_match else "unknown"
    method = request.method if request.method in _METHODS else "other"
    _REQUESTS.labels(route, method, status).observe(seconds)
    fields = {"route": route, "method": method, "status": status, "ms": round(seconds * 1000, 1)}
    logger.info("%(method)s %(route)s %(status)d, %(ms)s ms", fields, extra={"fields": fields})


def serve_metrics(request: Request) -> Response:
    if not settings.METRICS_TOKEN:
        return PlainTextResponse("Set SKILLHALL_METRICS_TOKEN to serve metrics.", 404)
    given = request.headers.get("authorization", "").encode()
    if not compare_digest(given, f"Bearer {settings.METRICS_TOKEN}".encode()):
        return PlainTextResponse("Send the metrics token.", 401, {"WWW-Authenticate": "Bearer"})
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


class _Installation(Collector):
    def describe(self) -> list[Metric]:
        """Without it, registering would collect once."""
        return []

    def collect(self) -> Iterator[Metric]:
        pool: Any = connection.pool  # type: ignore[attr-defined]
        waiting = pool.get_stats().get("requests_waiting", 0)
        yield GaugeMetricFamily(
            "skillhall_database_waiting", "This process's threads that await a connection.", waiting
        )
        of_workers = []
        with suppress(RedisError):
            of_workers = list(_of_workers())
        yield GaugeMetricFamily("skillhall_redis_up", "Whether Redis answers.", bool(of_workers))
        yield from of_workers


def _of_workers() -> Iterator[Metric]:
    queued = GaugeMetricFamily("skillhall_queued_tasks", "Tasks that wait.", labels=["queue"])
    for name in [*Queue, UPKEEP]:
        queued.add_metric([name], metrics.queue_length(name))
    runs = CounterMetricFamily("skillhall_tasks", "Tasks that ended.", labels=["task", "outcome"])
    for labels, count in metrics.task_runs().items():
        runs.add_metric(labels, count)
    spent = CounterMetricFamily("skillhall_task_seconds", "Their time.", labels=["task"])
    for name, seconds in metrics.task_seconds().items():
        spent.add_metric([name], seconds)
    yield from (queued, runs, spent)
    if (age := metrics.seconds_since_pulse()) is not None:
        yield GaugeMetricFamily(
            "skillhall_scheduler_silence_seconds", "Since scheduled work last ran.", age
        )


REGISTRY.register(_Installation())
