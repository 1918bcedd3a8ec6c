"""What the tests of the model client share."""

import json
import re
from contextlib import ExitStack

import pytest

from apps.profiles.llm import client, failures, history
from apps.profiles.llm.catalog import PROVIDERS
from apps.profiles.llm.types import (
    Request,
    Route,
    ToolResult,
    ToolSpec,
)
from tests.support.model_server import Call, ModelServer

KEY = "sk-test-0123456789abcdefghij"
PATIENCE = 30
SKILL_LOAD = ToolSpec(
    "SkillLoad",
    "Load a skill.",
    {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
)
# A current model, an older one, and one that no table knows yet.
MODELS = {
    "anthropic": ["claude-opus-5-6", "claude-haiku-4-5", "claude-saga-9"],
    "openai": ["gpt-6.2-sol", "gpt-4.1", "gpt-9"],
    "xai": ["grok-4.7", "grok-4.20-non-reasoning", "grok-9"],
    "gemini": ["gemini-3.8-flash", "gemini-2.5-flash", "gemini-9-pro"],
    "openrouter": ["anthropic/claude-opus-5.6", "openai/gpt-4.1", "newcomer/model-9"],
    "ollama": ["qwen3:8b"],
    "openai_compatible": ["scripted"],
}
DEFAULTS = {
    "temperature": 0.7,
    "max_tokens": 4096,
    "top_p": 1.0,
    "frequency_penalty": 0.0,
    "presence_penalty": 0.0,
    "stop_sequences": [],
    "response_format": "text",
    "reasoning_effort": "",
    "seed": None,
}
EVERY_FIELD = {
    "temperature": 1.5,
    "max_tokens": 8000,
    "top_p": 0.9,
    "frequency_penalty": 0.1,
    "presence_penalty": 0.2,
    "stop_sequences": ["END"],
    "response_format": "json",
    "reasoning_effort": "high",
    "seed": 0,
}
QUESTION = history.user_message("Tea?")

each_provider = pytest.mark.parametrize("provider", PROVIDERS)


def start_servers(settings, monkeypatch):
    """The `serve` fixture, which starts a provider's server and gives it with a route to it."""
    settings.ALLOWED_ENDPOINTS = ["127.0.0.1"]
    monkeypatch.setattr(failures, "FIRST_WAIT_SECONDS", 0)

    def serve(provider, name=None, key=KEY):
        model = servers.enter_context(ModelServer(api_key=key, provider=provider))
        return model, Route(provider, model.url, key, name or MODELS[provider][0])

    with ExitStack() as servers:
        yield serve


def ask(*messages, settings=DEFAULTS):
    return Request("Be brief.", list(messages or [QUESTION]), [SKILL_LOAD], settings)


def call_tools(model, route, settings=DEFAULTS):
    """A history that ends with the results of two calls, which the model thought about."""
    calls = Call("SkillLoad", name="tea") + Call("SkillLoad", name="milk")
    model.script(calls.after_thinking("A skill may know."))
    first = complete(route, ask(settings=settings))
    assert [json.loads(call.arguments)["name"] for call in first.tool_calls] == ["tea", "milk"]
    results = history.tool_results([ToolResult(call, "Boil.") for call in first.tool_calls])
    return [QUESTION, first.message, results]


def replays_reasoning(sent):
    marks = rb'"signature"|"encrypted_content"|"thoughtSignature": ?"(?!c2tpcF90)|A skill may know'
    return bool(re.search(marks, sent.body))


def joined(batches, kind):
    return "".join(delta.text for batch in batches for delta in batch if delta.kind == kind)


def complete(route, request):
    with client.stream(route, request) as reply:
        return reply.response
