import gzip
import socket
import traceback
from dataclasses import replace

import httpx2
import pytest
from pydantic_ai.exceptions import ModelHTTPError

from apps.profiles.llm import client, endpoint, exchange, failures, history, listing, providers
from apps.profiles.llm.listing import list_models
from apps.profiles.llm.types import ModelError, Request, Route, Tokens, ToolCall, ToolResult
from tests.support.model_server import Call, Cut, Fail, Hold, ModelServer, Say
from tests.support.providers import complete as complete_request

KEY = "sk-test-0123456789abcdefghij"
HELLO = Request("Be brief.", [history.user_message("Hello")], [], {})


@pytest.fixture
def model(settings, monkeypatch):
    monkeypatch.setattr(failures, "FIRST_WAIT_SECONDS", 0)
    settings.ALLOWED_ENDPOINTS = ["127.0.0.1"]
    providers.get_model.cache_clear()  # Ports get reused, and some tests change the limits.
    with ModelServer(api_key=KEY) as model:
        yield model
    providers.get_model.cache_clear()


@pytest.fixture
def route(model):
    return Route("openai_compatible", model.url, KEY, "scripted")


def complete(route):
    return complete_request(route, HELLO)


both_calls = pytest.mark.parametrize("call", [complete, list_models])


def coded(status, code):
    return Fail(status, {"error": {"message": "No.", "code": code}})


@pytest.mark.parametrize(
    ("reply", "advice", "attempts"),
    [
        (Fail(401), "Check the connection's key", 1),
        (Fail(402), "out of credit", 1),
        (coded(429, "insufficient_quota"), "out of credit", 1),
        (coded(404, "model_not_found"), "does not know the model “scripted”", 1),
        (coded(400, "context_length_exceeded"), "Start a new chat", 1),
        (Fail(400, "the request exceeds the available context size"), "Start a new chat", 1),
        (Fail(400, "library/gemma:2b does not support tools"), "cannot use tools", 1),
        (Fail(400, "Temperature is too high."), "settings.*Temperature is too high", 1),
        (Fail(429), "rate limit", 4),
        (Fail(429, headers={"Retry-After": "3600"}), "rate limit", 1),
        (Fail(503), "overloaded", 4),
        (Fail(502, b"<html>Bad gateway</html>"), r"in a few minutes\.$", 4),
        (Fail(200, b'data: {"error": {"message": "Out of memory"}}\n\n'), "Out of memory", 4),
        (Fail(200, b"<html>Welcome</html>"), "does not answer as a model API", 1),
        (Fail(200, b"data: {]\n\n"), "does not answer as a model API", 1),
        (Fail(200, b'data: {"choices": [1]}\n\n'), "does not answer as a model API", 1),
        (Fail(200, b'data: {"choices": [{"delta": {"content": "A"}}]}\n\n'), "broke off", 1),
        (Cut(""), "broke off", 2),
        (Say("A", finish_reason="error"), "broke off", 1),
        (Say("A", finish_reason="content_filter"), "content filter", 1),
    ],
)
def test_a_failure_gives_advice_after_the_right_attempts(model, route, reply, advice, attempts):
    model.default = reply

    with pytest.raises(ModelError, match=advice):
        complete(route)

    assert len(model.requests) == attempts


def test_a_passing_overload_goes_unnoticed(model, route):
    model.script(Fail(429, headers={"Retry-After": "0"}), Fail(529), Say("At last."))

    assert complete(route).text == "At last."


def test_the_wait_is_what_the_provider_asks_for():
    error = ModelHTTPError(429, "scripted", headers={"retry-after": "7"})

    assert failures.retry_delay(error, retries=0) == 7


def test_a_cut_answer_gives_its_text_then_fails_and_still_counts(model, route):
    model.script(Cut("Half an"))
    received = []

    with client.stream(route, HELLO) as reply, pytest.raises(ModelError, match="broke off"):
        received.extend(delta.text for batch in reply for delta in batch)

    assert received == ["Half an"]
    assert reply.tokens == Tokens(input=4, output=2)
    assert len(model.requests) == 1


def test_a_refused_request_uses_no_tokens(model, route):
    model.script(Fail(400))

    with client.stream(route, HELLO) as reply, pytest.raises(ModelError):
        list(reply)

    assert reply.tokens == Tokens()


def test_a_silent_model_times_out(model, route, monkeypatch):
    monkeypatch.setattr(endpoint, "TIMEOUT", httpx2.Timeout(30, read=0.05))
    model.script(Hold(""))

    with pytest.raises(ModelError, match="took too long"):
        complete(route)


def test_a_tool_call_and_its_result_must_stay_together(model, route):
    model.script(Call("SkillLoad"))
    call = complete(route).message
    stray = history.tool_results([ToolResult(ToolCall("call_1", "SkillLoad", "{}"), "Boil.")])

    for message, complaint in [(call, "have no result"), (stray, "preceding tool call")]:
        with pytest.raises(ModelError, match=complaint):
            complete_request(route, replace(HELLO, messages=[*HELLO.messages, message]))


@both_calls
@pytest.mark.parametrize("tail", ["", "\n", " x", "\0", "é", "\ud800"])
def test_a_wrong_key_appears_in_no_traceback_or_log(route, call, tail, caplog):
    route = replace(route, api_key="sk-wrong-" + "9876543210" + tail)

    with pytest.raises(ModelError, match="API key") as failure:
        call(route)

    assert "9876543210" not in f"{traceback.format_exception(failure.value)} {caplog.text} {route}"
    assert failure.value.__context__ is None


@both_calls
@pytest.mark.parametrize("echo", [KEY, f"'{KEY[:12]}…'", f"{KEY[:9]}\0{KEY[9:]}"])
def test_an_echoed_key_is_removed(model, route, call, echo):
    model.default = model.models = Fail(400, f"Bad {echo} here")

    with pytest.raises(ModelError, match=r"Bad \[key\] here"):
        call(route)


@both_calls
def test_a_redirect_is_not_followed(model, route, call):
    with ModelServer() as other:
        model.default = model.models = Fail(307, headers={"Location": f"{other.url}/models"})

        with pytest.raises(ModelError, match="redirects elsewhere"):
            call(route)

    assert other.requests == other.listings == []


@both_calls
def test_an_unlisted_local_endpoint_is_refused(model, route, call, settings):
    settings.ALLOWED_ENDPOINTS = []

    with pytest.raises(ModelError, match=f"{model.endpoint} to SKILLHALL_ALLOWED_ENDPOINTS"):
        call(route)

    assert model.requests == model.listings == []


@both_calls
def test_a_closed_port_is_unreachable(route, call):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))

        with pytest.raises(ModelError, match=r"cannot be reached.*Details"):
            call(replace(route, base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1"))


@both_calls
def test_a_compatible_servers_address_is_used_as_typed(model, route, call):
    with pytest.raises(ModelError, match="often ends in /v1"):
        call(replace(route, base_url=f"http://{model.endpoint}"))


@both_calls
def test_an_answer_is_limited_in_size(route, call, monkeypatch):
    monkeypatch.setattr(providers, "MAX_BYTES", 50)
    monkeypatch.setattr(listing, "MAX_BYTES", 50)

    with pytest.raises(ModelError, match="too large"):
        call(route)


@both_calls
def test_compression_cannot_get_around_the_limit(model, route, call):
    model.default = model.models = Fail(200, gzip.compress(b"[]"), {"Content-Encoding": "gzip"})

    with pytest.raises(ModelError, match="compressed"):
        call(route)


def test_an_answer_that_goes_on_and_on_is_cut_off(model, route, monkeypatch):
    monkeypatch.setattr(exchange, "MAX_ANSWER_BYTES", 9)
    model.script(Say("a" * 9), Say("a" * 10))

    assert complete_request(route, HELLO).text == "a" * 9
    with pytest.raises(ModelError, match="4 MB"):
        complete_request(route, HELLO)
