"""The official SDK's server, with our handlers in it."""

import asyncio
from collections.abc import Callable, Coroutine
from importlib.metadata import version
from typing import Any, TypeVar

from django.conf import settings
from django.utils import timezone
from mcp.extensions.skills.server import Skills
from mcp.server import CacheHint, Server, ServerRequestContext, apply_extensions
from mcp.server.caching import CACHEABLE_METHODS
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_PARAMS
from starlette.types import ASGIApp

from apps.accounts.actors import Actor
from apps.core.errors import explain
from apps.core.serving import run_in_tenant
from apps.gateway.server import catalog, resources, tools

Result = TypeVar("Result")
Context = ServerRequestContext[Any, Any]

_INSTRUCTIONS = (
    "Skillhall holds the skills of this person and their organization. A skill is a written "
    "procedure. Before a task that one may cover, search with ListSkills. When one fits, call "
    "SkillLoad with its exact name and follow what it says. Its other files are on this server "
    "and not on your disk: open them with this server's Read, as /skills/NAME/PATH. A change that "
    "needs approval returns a link. Give it to the person, as only they can approve."
)


def _handler(
    function: Callable[[Actor, Any], Result],
) -> Callable[[Context, Any], Coroutine[Any, Any, Result]]:
    async def handle(context: Context, parameters: Any) -> Result:
        request: Any = context.request
        actor: Actor = request.state.actor

        def run() -> Result:
            with timezone.override(actor.time_zone):
                try:
                    return function(actor, parameters)
                except tools.FAILURES as refusal:
                    raise MCPError(INVALID_PARAMS, explain(refusal)) from refusal

        return await run_in_tenant(actor.tenant_id, run)

    return handle


def _build_server() -> Server[Any]:
    server: Server[Any] = Server(
        "skillhall",
        title="Skillhall",
        version=version("skillhall"),
        instructions=_INSTRUCTIONS,
        cache_hints=dict.fromkeys(CACHEABLE_METHODS, CacheHint(ttl_ms=0, scope="private")),  # type: ignore[arg-type]
        # No tool takes an argument from a header. Unless told, it lists them before each call.
        get_tool_input_schema=lambda name: None,
        on_list_tools=_handler(tools.list_tools),
        on_call_tool=_handler(tools.call_tool),
        on_list_prompts=_handler(catalog.list_prompts),
        on_get_prompt=_handler(catalog.get_prompt),
        on_list_resources=_handler(resources.list_resources),
        on_read_resource=_handler(resources.read_resource),
    )
    skills = Skills(
        list_skills=_handler(resources.list_skills),
        get_skill=_handler(resources.get_skill),
        read_directory=_handler(resources.read_directory),
    )
    apply_extensions(server, [skills])
    return server


_manager = StreamableHTTPSessionManager(
    _build_server(),
    stateless=True,
    json_response=True,
    security_settings=TransportSecuritySettings(
        allowed_hosts=[host + port for host in settings.ALLOWED_HOSTS for port in ("", ":*")],
        validate_origin=False,  # The endpoint has done it.
    ),
)


async def run(started: "asyncio.Future[ASGIApp]") -> None:
    """Serves for as long as the process lives."""
    async with _manager.run():
        started.set_result(_manager.handle_request)
        await asyncio.Future()
