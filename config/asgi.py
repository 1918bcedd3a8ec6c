"""The web process. Django runs as WSGI in a few threads, and streams run on the event loop.

Django's own ASGI handler halves the throughput, and holds a thread for each open stream.
"""

import os

from a2wsgi import WSGIMiddleware
from celery import current_app
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from starlette.routing import Route, Router
from starlette.types import Message, Receive, Scope, Send

from config.runtime import heap

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
wsgi = WSGIMiddleware(get_wsgi_application(), workers=8)  # type: ignore[arg-type]

from apps.chat.streams import follow_turns  # noqa: E402
from apps.completions.serving import answer_completions  # noqa: E402
from apps.core.monitoring import serve_metrics  # noqa: E402
from apps.core.serving import check_health, refuse_large_requests  # noqa: E402
from apps.gateway.addresses import MCP_PATH  # noqa: E402
from apps.gateway.server.endpoint import McpEndpoint  # noqa: E402

# Both would otherwise be loaded during someone's first request.
current_app.finalize()
get_resolver().reverse_dict  # noqa: B018


async def django(scope: Scope, receive: Receive, send: Send) -> None:
    # a2wsgi needs coroutines, and granian's functions return futures.
    async def receive_message() -> Message:
        return await receive()

    async def send_message(message: Message) -> None:
        await send(message)

    await wsgi(scope, receive_message, send_message)  # type: ignore[arg-type]
    heap.collect_after(int(dict(scope["headers"]).get(b"content-length", 0)))


mcp = McpEndpoint()
application = Router(
    routes=[
        Route("/healthz", check_health),
        Route("/metrics", serve_metrics),
        Route(MCP_PATH, mcp),
        Route(f"{MCP_PATH}/", mcp),
    ],
    redirect_slashes=False,
    default=refuse_large_requests(answer_completions(follow_turns(django))),
)
