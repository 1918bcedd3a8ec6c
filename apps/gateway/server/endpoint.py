"""/mcp. The SDK takes 30 MB and most of a second to load, so it waits for the first caller."""

import asyncio
from contextvars import Context
from functools import partial
from importlib import import_module

from django.core.exceptions import PermissionDenied
from django.http import Http404
from django.utils.translation import gettext as _
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from apps.accounts.actors import Actor, Trust
from apps.accounts.adapters.client import address_behind
from apps.accounts.models import Interface
from apps.accounts.services import tokens
from apps.core.errors import NotSignedIn, TooFast
from apps.core.serving import run_with_database
from apps.gateway.addresses import is_own_origin, mcp_url, public_url

_ONLY_POST = Response(status_code=405, headers={"Allow": "POST"})
_OTHER_ORIGIN = Response("The pages of other websites cannot call this server.", 403)
# The SDK's own limit, which its refusal does not name.
_MAX_BYTES = 4 * 2**20


class McpEndpoint:
    def __init__(self) -> None:
        self._starting = asyncio.Lock()
        self._sdk: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = await self._choose_answer(Request(scope))
        await answer(scope, receive, send)

    async def _choose_answer(self, request: Request) -> ASGIApp:
        # MCP asks this of every request, and the SDK sees only those with a good token.
        if not all(map(is_own_origin, request.headers.getlist("origin"))):
            return _OTHER_ORIGIN
        try:
            request.state.actor = await run_with_database(partial(_authenticate, request))
        except (PermissionDenied, Http404, TooFast) as refusal:
            return _refuse(request, refusal)
        if int(request.headers.get("content-length", 0)) > _MAX_BYTES:
            return Response(_("A request can have at most 4 MB."), 413, media_type="text/plain")
        # The SDK would answer a GET with a stream that never says anything and never ends.
        return (self._sdk or await self._start()) if request.method == "POST" else _ONLY_POST

    async def _start(self) -> ASGIApp:
        async with self._starting:
            if self._sdk is None:
                sdk = await run_in_threadpool(import_module, "apps.gateway.server.sdk")
                started: asyncio.Future[ASGIApp] = asyncio.Future()
                self._running = asyncio.create_task(sdk.run(started), context=Context())
                self._sdk = await asyncio.shield(started)
            return self._sdk


def _authenticate(request: Request) -> Actor:
    scheme, _space, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise NotSignedIn(_("Sign in through OAuth, or send an API token of the kind “agent”."))
    peer = request.client.host if request.client else ""
    client = address_behind(peer, ",".join(request.headers.getlist("x-forwarded-for")))
    actor = tokens.authenticate(secret.strip(), Interface.MCP, client=client, audience=mcp_url())
    if actor.trust != Trust.AGENT:
        raise NotSignedIn(_("MCP takes only tokens of the kind “agent”. Make one of those."))
    return actor


def _refuse(request: Request, refusal: Exception) -> Response:
    if isinstance(refusal, TooFast):
        body = {"error": "temporarily_unavailable", "error_description": str(refusal)}
        return JSONResponse(body, 429, {"Retry-After": str(refusal.wait)})
    challenge = f'Bearer resource_metadata="{public_url("oauth-resource")}"'
    if "authorization" in request.headers:
        challenge += ', error="invalid_token"'
    body = {"error": "invalid_token", "error_description": str(refusal)}
    return JSONResponse(body, 401, {"WWW-Authenticate": challenge})
