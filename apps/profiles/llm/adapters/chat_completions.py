"""Chat Completions, as xAI, OpenRouter, Ollama and compatible servers speak it."""

from typing import Any, cast

import httpx2
from openai import AsyncOpenAI
from openai.resources.chat import AsyncCompletions
from pydantic_ai.models import Model
from pydantic_ai.models.ollama import OllamaModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIChatModelSettings
from pydantic_ai.models.openrouter import OpenRouterModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.ollama import OllamaProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
from pydantic_ai.providers.openrouter import OpenRouterProvider
from pydantic_ai.settings import ModelSettings

from apps.profiles.llm import endpoint, parameters
from apps.profiles.llm.options import Options
from apps.profiles.llm.problems import Problem
from apps.profiles.llm.types import Route

SENT_AS_THEY_ARE = parameters.FIELDS.keys() - {"response_format", "reasoning_effort"}

PROFILE = OpenAIModelProfile(
    openai_system_prompt_role="system",
    supports_json_object_output=True,
    # Otherwise pydantic-ai drops settings by a rule of its own, of which the editor cannot tell.
    openai_supports_reasoning=False,
    # Ollama and other simple servers ignore the newer name of `max_tokens`.
    openai_chat_supports_max_completion_tokens=False,
    # Otherwise a stream that was cut off passes for a whole answer.
    openai_chat_streaming_requires_finish_reason=True,
    # Otherwise running totals, which some servers put in every chunk, are added up.
    openai_chat_streaming_repeats_usage_totals=True,
)


def build(route: Route, http: httpx2.AsyncClient) -> Model:
    client = build_client(route, http)
    client.chat.completions = _Completions(client)  # type: ignore[misc]  # A cached property.
    if route.provider == "ollama":
        ollama = OllamaProvider(openai_client=client)
        return OllamaModel(route.model, provider=ollama, profile=PROFILE)
    if route.provider == "openrouter":
        if "/" not in route.model:  # Its names start with the maker's.
            raise Problem.MODEL.error(route)
        openrouter = OpenRouterProvider(openai_client=client)
        return OpenRouterModel(route.model, provider=openrouter, profile=PROFILE)
    profile = PROFILE.copy()
    if parameters.GPT_REASONING.match(route.model):  # Behind a gateway they refuse the old name.
        profile["openai_chat_supports_max_completion_tokens"] = True
    provider = OpenAICompatibleProvider(route.provider, openai_client=client)
    return OpenAIChatModel(route.model, provider=provider, profile=profile)


def build_client(route: Route, http: httpx2.AsyncClient) -> AsyncOpenAI:
    return AsyncOpenAI(
        base_url=endpoint.api_url(route),
        api_key="unused",
        http_client=http,
        max_retries=0,  # It would retry an exhausted quota, and a timeout of ten minutes.
    )


def translate(route: Route, options: Options) -> ModelSettings:
    settings = cast(OpenAIChatModelSettings, options.pick(*SENT_AS_THEY_ARE))
    effort = options.values.get("reasoning_effort")
    if route.provider == "openrouter":
        # Claude caches only what is marked. The others cache by themselves.
        settings["cache"] = route.model.removeprefix("~").startswith("anthropic/")
        if effort:
            settings["thinking"] = effort
    elif effort:
        settings["openai_reasoning_effort"] = effort
    return settings


class _Completions(AsyncCompletions):
    async def create(self, **options: Any) -> Any:
        # The SDK walks each message and tool against its type hints and changes nothing, which is
        # half the cost of a request. It sends `extra_body` as it is, over the other options.
        whole = {name: given for name in ("messages", "tools") if (given := options.pop(name))}
        options["extra_body"] = {**(options["extra_body"] or {}), **whole}
        return await super().create(messages=[], **options)
