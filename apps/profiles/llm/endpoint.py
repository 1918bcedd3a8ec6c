"""HTTP to a route's endpoint: where requests go, which headers they carry, how much may return."""

import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import ContextVar
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx2
from django.utils.translation import gettext as _

from apps.core.outgoing import GuardedTransport
from apps.profiles.llm.catalog import PROVIDERS
from apps.profiles.llm.problems import Problem
from apps.profiles.llm.types import ModelError, Route

# A model on a CPU may read a long prompt for minutes before it sends anything.
TIMEOUT = httpx2.Timeout(600, connect=10)

# People write these providers' addresses with the version as often as without.
VERSION_PATHS = {"anthropic": "/v1", "gemini": "/v1beta", "ollama": "/v1"}
# The SDK's own, which decides whether sampling is refused. A test keeps the two equal.
ANTHROPIC_VERSION = "2026-10-21"

_closing: ContextVar[AsyncExitStack | None] = ContextVar("closing", default=None)


def root_url(route: Route) -> str:
    url = route.base_url or PROVIDERS[route.provider].default_endpoint
    return url.rstrip("/").removesuffix(VERSION_PATHS.get(route.provider, ""))


def api_url(route: Route) -> str:
    return root_url(route) + VERSION_PATHS.get(route.provider, "")


def build_client(route: Route, *, max_bytes: int) -> httpx2.AsyncClient:
    """A client for use on `loop`. Never close it: all clients share one pool of connections."""
    headers = _headers(route)

    async def replace_headers(request: httpx2.Request) -> None:
        # SDKs add keys, organizations and arbitrary headers from the server's environment.
        betas = request.headers.get("Anthropic-Beta")
        request.headers = httpx2.Headers({"Host": request.url.netloc.decode(), **headers})
        if betas and route.provider == "anthropic":
            request.headers["Anthropic-Beta"] = betas
        request.extensions["timeout"] = TIMEOUT.as_dict()  # Gemini's SDK would wait for ever.
        if request.content:
            request.headers["Content-Type"] = "application/json"
            request.headers["Content-Length"] = str(len(request.content))

    async def check_response(response: httpx2.Response) -> None:
        if response.is_redirect:
            raise Problem.REDIRECT.error(route)
        # We ask for no compression, under which a small answer could unpack to any size.
        if response.headers.get("Content-Encoding", "identity") != "identity":
            raise ModelError(_("The endpoint compressed its answer unasked. Check its proxy."))
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _LimitedStream(response.stream, max_bytes)
        if closing := _closing.get():
            closing.push_async_callback(response.aclose)

    return httpx2.AsyncClient(
        transport=_transport(),
        timeout=TIMEOUT,
        follow_redirects=False,  # A key goes only to the endpoint that it was saved for.
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        event_hooks={"request": [replace_headers], "response": [check_response]},
    )


@asynccontextmanager
async def hanging_up() -> AsyncIterator[None]:
    """Ends the answers that began in the block. Gemini's SDK leaves that to the collector."""
    async with AsyncExitStack() as closing:
        closing.callback(_closing.reset, _closing.set(closing))
        yield


def _headers(route: Route) -> dict[str, str]:
    headers = {
        "Accept": "application/json",
        "Accept-Encoding": "identity",
        "User-Agent": "Skillhall",
    }
    if route.provider == "anthropic":
        headers["Anthropic-Version"] = ANTHROPIC_VERSION
    if not route.api_key:
        return headers
    # The HTTP library would refuse such a key too, but quote it in the exception.
    if not re.fullmatch(r"[!-~]+", route.api_key):
        raise ModelError(
            _("The API key holds a space, a line break or an unusual character. Enter it again.")
        )
    if route.provider == "gemini":
        return {**headers, "X-Goog-Api-Key": route.api_key}
    return {**headers, "Authorization": f"Bearer {route.api_key}"}


@cache
def _transport() -> GuardedTransport:
    return GuardedTransport()


class _LimitedStream(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, max_bytes: int) -> None:
        self._stream = stream
        self._remaining = max_bytes

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            self._remaining -= len(chunk)
            if self._remaining < 0:
                raise ModelError(_("The endpoint's answer is too large. Check its address."))
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
