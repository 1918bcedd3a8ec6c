"""The web process. Django runs in a few threads, and streams run on the event loop."""

import os

from celery import current_app
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send

from apps.core.bridge import Bridge
from config.runtime import heap

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
bridge = Bridge(get_wsgi_application(), threads=8)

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
    await bridge(scope, receive, send)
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
