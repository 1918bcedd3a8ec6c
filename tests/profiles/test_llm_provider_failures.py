"""Failures, stops and the guards, with every provider's SDK."""

import json
import re
import threading
from dataclasses import replace

import pytest

from apps.profiles.llm import client, endpoint, providers
from apps.profiles.llm.types import ModelError, Tokens
from tests.support.model_server import Cut, Fail, Hold, Say
from tests.support.providers import (
    KEY,
    PATIENCE,
    ask,
    complete,
    each_provider,
    start_servers,
)

serve = pytest.fixture(start_servers, name="serve")


@each_provider
@pytest.mark.parametrize(
    ("reply", "advice", "attempts"),
    [
        (Fail(429, headers={"Retry-After": "0"}), "rate limit", 4),
        (Fail(429, headers={"Retry-After": "3600"}), "rate limit", 1),
        (Fail(529, "Overloaded"), "overloaded", 4),
        (Fail(307, headers={"Location": "/elsewhere"}), "redirects elsewhere", 1),
        (Fail(200, b"<html>Welcome</html>"), "does not answer as a model API", 1),
        (Cut("Half"), "broke off", 1),
        (Cut("Half", cleanly=True), "broke off", 1),
        (Say("A", finish_reason="content_filter"), "content filter", 1),
    ],
)
def test_a_failure_gives_advice_and_no_sdk_retries(serve, provider, reply, advice, attempts):
    model, route = serve(provider)
    model.default = reply

    with pytest.raises(ModelError, match=advice):
        complete(route, ask())

    assert len(model.requests) == attempts


def overloaded_event():
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    return Fail(200, f"event: error\ndata: {json.dumps(error)}\n\n".encode())


def gemini_wait(seconds):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{seconds}s"}]
    return Fail(429, {"error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "details": details}})


@pytest.mark.parametrize(
    ("provider", "reply", "advice", "attempts"),
    [
        ("anthropic", overloaded_event(), "overloaded", 4),
        ("anthropic", Fail(400, "Your credit balance is too low."), "out of credit", 1),
        ("anthropic", Fail(400, "prompt is too long: 9 tokens > 8 maximum"), "new chat", 1),
        ("anthropic", Fail(404, "model: claude-opus-5-6"), "does not know the model", 1),
        ("gemini", gemini_wait(0), "rate limit", 4),
        ("gemini", gemini_wait(3600), "rate limit", 1),
        ("xai", Fail(429, "Your team has used all available credits."), "out of credit", 1),
        ("xai", Fail(400, "This model's maximum prompt length is 8."), "new chat", 1),
    ],
)
def test_a_providers_own_failures_are_understood(serve, provider, reply, advice, attempts):
    test_a_failure_gives_advice_and_no_sdk_retries(serve, provider, reply, advice, attempts)


@each_provider
def test_a_wrong_key_and_an_unlisted_address_are_named(serve, provider, settings):
    model, route = serve(provider)
    unlisted, unlisted_route = serve(provider)

    with pytest.raises(ModelError, match="refused the API key"):
        complete(replace(route, api_key="wrong"), ask())
    settings.ALLOWED_ENDPOINTS = [model.endpoint]
    with pytest.raises(ModelError, match="SKILLHALL_ALLOWED_ENDPOINTS"):
        complete(unlisted_route, ask())

    assert (len(model.requests), len(unlisted.requests)) == (1, 0)


@each_provider
def test_stopping_hangs_up_and_counts_what_came(serve, provider):
    model, route = serve(provider)
    model.script(hold := Hold("x" * 40))

    with client.stream(route, ask()) as reply:
        next(filter(None, reply))

    assert hold.abandoned.wait(PATIENCE)
    assert reply.tokens.output == 10
    if provider == "anthropic":  # The only one that tells at the start what was cached.
        assert reply.tokens == Tokens(input=200, output=10, cached=100, cache_written=60)


@each_provider
def test_a_silent_model_times_out(serve, provider, monkeypatch):
    monkeypatch.setattr(endpoint, "TIMEOUT", endpoint.httpx2.Timeout(30, read=0.05))
    model, route = serve(provider)
    model.script(Hold("A"))

    with pytest.raises(ModelError, match="took too long"):
        complete(route, ask())


AMBIENT = """
    ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_PROFILE GEMINI_API_KEY GOOGLE_API_KEY
    GOOGLE_CLOUD_LOCATION GOOGLE_CLOUD_PROJECT GOOGLE_GENAI_API_VERSION OLLAMA_API_KEY
    OPENAI_ADMIN_KEY OPENAI_API_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID OPENROUTER_API_KEY
    OPENROUTER_APP_TITLE XAI_API_KEY
"""


@each_provider
@pytest.mark.parametrize("key", [KEY, ""])
def test_the_servers_environment_never_reaches_an_endpoint(serve, provider, key, monkeypatch):
    model, route = serve(provider, key=key)
    for name in AMBIENT.split():
        monkeypatch.setenv(name, "ambient")
    for name in ["ANTHROPIC", "OPENAI", "GOOGLE_GEMINI", "GOOGLE_VERTEX", "OLLAMA"]:
        monkeypatch.setenv(f"{name}_BASE_URL", f"{model.url}/ambient")
        monkeypatch.setenv(f"{name}_CUSTOM_HEADERS", "Anthropic-Beta: ambient\nX-Team: ambient")
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    monkeypatch.setenv("GOOGLE_GENAI_USE_ENTERPRISE", "true")
    monkeypatch.setenv("GOOGLE_GENAI_CLIENT_MODE", "replay")
    providers.get_model.cache_clear()

    complete(route, ask())

    (sent,) = model.requests
    assert not re.search("ambient|unused", f"{sent.path} {sent.headers} {sent.body}")
    assert model.dialect.read_key(sent) == key


def test_a_client_is_built_once_and_never_on_the_event_loop(serve, monkeypatch):
    _model, route = serve("anthropic")
    adapter, threads = providers.get_adapter("anthropic"), []
    build = adapter.build
    monkeypatch.setattr(
        adapter, "build", lambda *args: threads.append(threading.current_thread()) or build(*args)
    )
    providers.get_model.cache_clear()

    complete(route, ask())
    complete(route, ask())

    assert threads == [threading.current_thread()]


def test_anthropic_is_spoken_to_in_the_version_of_its_sdk():
    from anthropic import Anthropic

    version = Anthropic(api_key=KEY).default_headers["anthropic-version"]

    assert version == endpoint.ANTHROPIC_VERSION
