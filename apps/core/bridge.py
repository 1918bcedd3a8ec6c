"""Runs Django's WSGI handler on a few threads of an ASGI server.

Its ASGI handler halves the throughput, and holds a thread for each open stream. a2wsgi's
middleware changes threads for each part of a message, which costs a read a third of its time. Here
a short request and its whole answer cross once each.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from contextvars import copy_context
from io import BytesIO
from typing import Any

from a2wsgi.wsgi import Body, build_environ
from django.core.exceptions import BadRequest
from django.core.handlers.wsgi import WSGIHandler
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope, Send

# A longer body is read as the view asks for it, so that it can be refused unread.
_SHORT_BYTES = 64 * 1024
# A client that falls silent in such a body holds a thread for this long.
STALL_SECONDS = 20


class Bridge:
    def __init__(self, handler: WSGIHandler, *, threads: int) -> None:
        self._handler, self._pool = handler, ThreadPoolExecutor(threads, "django")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        loop = asyncio.get_running_loop()

        # Other threads need coroutines, and granian's functions return futures.
        async def receive_one() -> Any:
            with suppress(TimeoutError):
                async with asyncio.timeout(STALL_SECONDS):
                    message = await receive()
                if message["type"] == "http.request":
                    return message
            # Django would take the part for the whole, and after an `OSError` go on with nothing.
            raise BadRequest("The request was cut off.")

        async def send_all(messages: list[Message]) -> None:
            for message in messages:
                await send(message)

        def respond() -> list[Message]:
            """What is left to send. A stream stays on its thread, which has its connection."""
            messages: list[Message] = []
            response: Any = self._handler(environ, lambda *head: messages.append(_start(*head)))  # type: ignore[arg-type]
            with closing(response):
                if not response.streaming:
                    return [*messages, _body(response.content)]
                for chunk in response:
                    messages.append(_body(chunk, is_last=False))
                    asyncio.run_coroutine_threadsafe(send_all(messages), loop).result()
                    messages = []
            return [*messages, _body(b"")]

        environ: Any = build_environ(scope, Body(loop, receive_one))  # type: ignore[arg-type]
        with suppress(ClientDisconnect):
            if 0 < int(environ.get("CONTENT_LENGTH", 0)) <= _SHORT_BYTES:
                environ["wsgi.input"] = BytesIO(await Request(scope, receive).body())
            await send_all(await loop.run_in_executor(self._pool, copy_context().run, respond))


def _start(status: str, headers: list[tuple[str, str]]) -> Message:
    raw = [(name.lower().encode(), value.strip().encode("latin-1")) for name, value in headers]
    return {"type": "http.response.start", "status": int(status[:3]), "headers": raw}


def _body(content: bytes, *, is_last: bool = True) -> Message:
    return {"type": "http.response.body", "body": content, "more_body": not is_last}
