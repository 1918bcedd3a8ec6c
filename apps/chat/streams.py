"""A turn's events as server-sent events.

A Django view authorizes the request, like any other. While the turn runs it answers with only a
header, and `follow_turns` takes over on the event loop, where an open stream holds no thread.
"""

import asyncio
from collections.abc import AsyncIterator
from datetime import timedelta
from functools import cache
from typing import Any

import redis.asyncio
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from starlette.responses import StreamingResponse
from starlette.types import ASGIApp

from apps.chat.events import END, Event, decode_entries, saved_events, stream_key
from apps.chat.models import Turn
from apps.core.serving import Handover, run_in_tenant

_HANDOVER = Handover("x-follow-turn")
MEDIA_TYPE = "text/event-stream"
HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
KEEP_ALIVE = b": waiting\n\n"
_SILENCE_SECONDS = 10
_POLL_SECONDS = 0.5
# A younger turn has next to nothing in Postgres, which then need not be asked first.
_FIRST_SAVE = timedelta(milliseconds=250)


def stream_response(request: HttpRequest, turn: Turn) -> HttpResponse:
    last_seen = request.META.get("HTTP_LAST_EVENT_ID", "")
    after = int(last_seen) if last_seen.isdecimal() and len(last_seen) < 10 else 0
    if turn.is_active:
        values = {"tenant_id": turn.tenant_id, "turn_id": turn.id, "key": stream_key(turn)}
        values |= {"after": after, "is_new": timezone.now() - turn.created_at < _FIRST_SAVE}
        return _HANDOVER.respond(values, content_type=MEDIA_TYPE)
    events = saved_events(turn.id, after=after)
    if events[-1].number == after:
        return HttpResponse(status=204)  # Tells an EventSource not to connect again.
    return HttpResponse(b"".join(map(Event.encode, events)), MEDIA_TYPE, headers=HEADERS)


def follow_turns(django: ASGIApp) -> ASGIApp:
    def stream(**values: Any) -> StreamingResponse:
        return StreamingResponse(_follow(**values), 200, HEADERS, MEDIA_TYPE)

    return _HANDOVER.wrap(django, stream)


async def _follow(**values: Any) -> AsyncIterator[bytes]:
    async for events in follow_events(**values):
        yield b"".join(map(Event.encode, events)) or KEEP_ALIVE


async def follow_events(
    tenant_id: int, turn_id: int, key: str, *, after: int = 0, is_new: bool = False
) -> AsyncIterator[list[Event]]:
    """Each event once, until the end or the turn's deletion. An empty list tells of a silence."""
    # Postgres comes first: if Redis has lost the stream, reading it would wait for the next event.
    events = [] if is_new else await _read_saved(tenant_id, turn_id, after)
    while events is not None:
        if events:
            yield events
            if events[-1].kind == END:
                return
            after = events[-1].number
        events = await _read_live(key, after)
        if not events:
            events = await _read_saved(tenant_id, turn_id, after)
        if events == []:
            yield []
            await asyncio.sleep(_POLL_SECONDS)


async def _read_live(key: str, after: int) -> list[Event]:
    """Nothing after a silence, at a gap, or when Redis is down."""
    try:
        streams: Any = await _redis().xread({key: f"0-{after}"}, block=_SILENCE_SECONDS * 1000)
    except redis.RedisError:
        return []
    return decode_entries(streams[0][1], after=after) if streams else []


async def _read_saved(tenant_id: int, turn_id: int, after: int) -> list[Event] | None:
    """None if the turn was deleted."""

    def read() -> list[Event] | None:
        events = saved_events(turn_id, after=after)
        return events if events or Turn.objects.filter(id=turn_id).exists() else None

    return await run_in_tenant(tenant_id, read)


@cache
def _redis() -> redis.asyncio.Redis:
    # Each open stream blocks a connection, for longer than the default timeout.
    return redis.asyncio.Redis.from_url(
        settings.REDIS_URL, max_connections=100_000, socket_timeout=_SILENCE_SECONDS + 5
    )
