"""A real MCP server on loopback, and a plugin that names it."""

import socket
from threading import Event, Thread

import anyio
import uvicorn
from django.db import transaction
from mcp.server.mcpserver import MCPServer
from mcp_types import ToolAnnotations

from apps.accounts.permissions import Holder
from apps.plugins.models import Plugin
from apps.plugins.services import grant_plugin
from apps.tool_servers import services
from apps.tool_servers.models import State, ToolServer
from tests.support.installation import wait_for

TOKEN = "token-of-the-desk"
READ_ONLY = ToolAnnotations(read_only_hint=True)
FIND, CLOSE = "mcp__desk__find_ticket", "mcp__desk__close_ticket"


class Desk:
    """Lends `find_ticket`, which only reads, and `close_ticket`."""

    def __init__(self, transport="http"):
        self.mcp = MCPServer("desk", log_level="WARNING")
        self.transport, self.closed = transport, []
        # The path and the headers of each request.
        self.requests = []
        # An ASGI application that answers in its place.
        self.stand_in = None
        self.hanging, self.released = Event(), Event()
        self.add(self.find_ticket, annotations=READ_ONLY)
        self.add(self.close_ticket)

    def add(self, function, **options):
        self.mcp.add_tool(function, structured_output=False, **options)

    def reword(self, function):
        self.mcp.remove_tool(function.__name__)
        self.add(function, description="Does something else now.")

    async def find_ticket(self, number: int) -> str:
        """Looks up a ticket."""
        return f"Ticket {number} is about a printer."

    async def close_ticket(self, number: int, hang: bool = False) -> str:
        """Closes a ticket for good."""
        self.closed.append(number)
        if hang:
            await self.hang()
        return f"Closed <b>{number}</b>."

    async def hang(self, *_asgi):
        self.hanging.set()
        while not self.released.is_set():
            await anyio.sleep(0.02)

    def __enter__(self):
        app = self.mcp.sse_app() if self.transport == "sse" else self.mcp.streamable_http_app()

        async def serve(scope, receive, send):
            if scope["type"] == "lifespan":
                return await app(scope, receive, send)
            path = f"{scope['path']}?{scope['query_string'].decode()}"
            self.requests.append((path, {k.decode(): v.decode() for k, v in scope["headers"]}))
            return await (self.stand_in or app)(scope, receive, send)

        listener = socket.create_server(("127.0.0.1", 0))
        self.host = f"127.0.0.1:{listener.getsockname()[1]}"
        self.url = f"http://{self.host}/{'sse' if self.transport == 'sse' else 'mcp'}"
        config = uvicorn.Config(
            serve, log_config=None, lifespan="on", ws="none", timeout_graceful_shutdown=1
        )
        self._server = uvicorn.Server(config)
        self._thread = Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()
        wait_for(lambda: self._server.started)
        return self

    def __exit__(self, *_error):
        self.released.set()
        self._server.should_exit = True
        self._thread.join()


def declare(cast, url, **entry):
    """The plugin `desk`, which only `member` is granted, names this as its one server."""
    plugin, is_new = Plugin.objects.get_or_create(tenant=cast.tenant, name="desk", version="1")
    if is_new:
        grant_plugin(cast.owner.actor, "desk", Holder("account", cast.member.id))
    assert services.declare_servers(cast.owner.actor, plugin, {"desk": {"url": url, **entry}}) == {}
    return plugin.tool_servers.get()


@transaction.atomic
def delete_servers():
    """Locked before their tools, as by a worker's check, which would otherwise deadlock with it."""
    for server in ToolServer.objects.select_for_update():
        server.delete()


def approve(cast, server, **credential):
    services.approve_server(cast.owner.actor, server.id, version=server.version, **credential)
    return checked(server)


def check(cast, server):
    services.check_server(cast.owner.actor, server.id)
    return checked(server)


def checked(server):
    """The server, once a worker has listed its tools or failed to."""
    return wait_for(ToolServer.objects.filter(id=server.id).exclude(state=State.CHECKING).first)
