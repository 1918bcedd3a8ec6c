"""Finds a provider's adapter. Each loads an SDK, which takes seconds, so only on first use."""

import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib import import_module
from typing import Protocol, cast

import httpx2
import orjson
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from apps.profiles.llm import endpoint
from apps.profiles.llm.options import Options
from apps.profiles.llm.types import Route, ToolSpec

# A streamed token takes about 300 bytes, and the longest answers have 128,000.
MAX_BYTES = 64 * 2**20

ADAPTERS = {
    "anthropic": "anthropic",
    "openai": "responses",
    "xai": "chat_completions",
    "gemini": "gemini",
    "openrouter": "chat_completions",
    "ollama": "chat_completions",
    "openai_compatible": "chat_completions",
}

# Two threads that enter an SDK's circular imports at different points may see half a module.
_importing = threading.Lock()


class Adapter(Protocol):
    def build(self, route: Route, http: httpx2.AsyncClient) -> Model:
        """`http` replaces all headers, so an SDK that demands a key is given a stand-in."""

    def translate(self, route: Route, options: Options) -> ModelSettings: ...


@cache
def get_adapter(provider: str) -> Adapter:
    with _importing:
        return cast(Adapter, import_module(f"apps.profiles.llm.adapters.{ADAPTERS[provider]}"))


@lru_cache(maxsize=512)
def get_model(route: Route) -> Model:
    http = endpoint.build_client(route, max_bytes=MAX_BYTES)
    model = get_adapter(route.provider).build(route, http)
    # It would rewrite each tool's schema at every request, which `define_tools` has done.
    vars(model)["customize_request_parameters"] = lambda parameters: parameters
    return model


def define_tools(route: Route, tools: Sequence[ToolSpec]) -> list[ToolDefinition]:
    """With their schemas as that provider's model takes them."""
    return list(_define_tools(route, orjson.dumps(tools)))


@lru_cache(maxsize=256)
def _define_tools(route: Route, tools: bytes) -> list[ToolDefinition]:
    model, specs = get_model(route), (ToolSpec(**tool) for tool in orjson.loads(tools))
    plain = [
        ToolDefinition(
            name=spec.name,
            description=spec.description,
            parameters_json_schema=spec.parameters,
            strict=False,
        )
        for spec in specs
    ]
    parameters = ModelRequestParameters(function_tools=plain)
    return type(model).customize_request_parameters(model, parameters).function_tools
