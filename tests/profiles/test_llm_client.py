import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from apps.profiles.llm import client, history
from apps.profiles.llm.types import Delta, Request, Route, Tokens, ToolResult
from tests.support.model_server import Call, Fail, Hold, ModelServer, Say
from tests.support.providers import KEY, PATIENCE, SKILL_LOAD, complete, joined


@pytest.fixture
def model(settings):
    with ModelServer() as model:
        settings.ALLOWED_ENDPOINTS = [model.endpoint]
        yield model


@pytest.fixture(params=["openai_compatible", "ollama"])
def route(request, model):
    return Route(request.param, model.url, KEY, "scripted")


def ask(*messages):
    return Request(
        system="Be brief.",
        messages=list(messages or [history.user_message("Hello")]),
        tools=[SKILL_LOAD],
        settings={"temperature": 0.2, "max_tokens": 99},
    )


def test_an_answer_streams_and_is_counted(model, route):
    model.script(Say("Good morning.", chunks=4, thinking="A greeting."))

    with client.stream(route, ask()) as reply:
        batches = list(reply)

    assert joined(batches, "thinking") == "A greeting."
    assert joined(batches, "text") == reply.response.text == "Good morning."
    assert reply.tokens == reply.response.tokens == Tokens(input=200, output=8, cached=100)
    assert not reply.response.truncated


@pytest.mark.parametrize("name", ["scripted", "gpt-oss:20b", "qwen3:8b"])
def test_the_request_suits_a_simple_server(model, route, name):
    message = history.user_message("Hello", notes=["First note.", "Second note."])

    complete(replace(route, model=name), replace(ask(message), settings={"max_tokens": 99}))

    sent = model.requests[0].json
    assert sent["messages"] == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "First note.\n\nSecond note.\n\nHello"},
    ]
    assert (sent["model"], sent["max_tokens"]) == (name, 99)
    assert "max_completion_tokens" not in sent
    assert sent["tools"][0]["function"]["name"] == "SkillLoad"
    assert "strict" not in sent["tools"][0]["function"]


def test_openais_reasoning_models_work_behind_a_gateway(model):
    complete(Route("openai_compatible", model.url, KEY, "gpt-6.2-sol"), ask())

    assert model.requests[0].json["max_completion_tokens"] == 99
    assert not model.requests[0].json.keys() & {"max_tokens", "temperature"}


def test_tool_calls_and_their_results_are_replayed(model, route):
    model.script(Call("SkillLoad", name="tea") + Call.raw("SkillLoad", '{"name": '))
    question = history.user_message("Tea?")

    first = complete(route, ask(question))
    results = history.tool_results([ToolResult(call, "Boil.") for call in first.tool_calls])
    complete(route, ask(question, first.message, results, history.user_message("And?")))

    assert [call.arguments for call in first.tool_calls] == ['{"name": "tea"}', '{"name": ']
    assert model.requests[1].json["messages"][3:] == [
        *({"role": "tool", "tool_call_id": c.id, "content": "Boil."} for c in first.tool_calls),
        {"role": "user", "content": "And?"},
    ]


def test_failed_and_stopped_turns_leave_a_history_that_works(model, route):
    user, assistant = history.user_message, history.assistant_message

    complete(route, ask(user("A"), user("B"), assistant(""), user("C"), assistant("Par")))

    assert [sent["content"] for sent in model.requests[0].json["messages"][1:]] == [*"ABC", "Par"]


def test_a_later_request_repeats_the_earlier_one_byte_for_byte(model, route):
    model.script(Say("Čaj.", thinking="Tea."))
    request = ask(history.user_message("Tea? " * 1_000))

    with client.stream(route, request) as reply:
        list(reply)
    complete(route, request)
    complete(route, ask(*request.messages, reply.response.message))

    streamed, completed, longer = (sent.body for sent in model.requests)
    assert completed == streamed
    assert re.sub(rb',\{"role":"assistant".*?\}', b"", longer) == streamed != longer
    assert json.loads(streamed)["temperature"] == 0.2


def test_text_arrives_before_the_end_and_silence_gives_empty_batches(model, route, monkeypatch):
    monkeypatch.setattr(client, "SILENCE_SECONDS", 0.01)
    model.script(hold := Hold("One", then=" two"))

    with client.stream(route, ask()) as reply:
        batches = iter(reply)
        assert next(filter(None, batches)) == [Delta("text", "One")]
        assert next(batches) == []
        hold.release()
        assert joined(batches, "text") == " two"


def test_deltas_that_waited_are_merged(model, route):
    model.script(Say("Good morning.", chunks=9, thinking="A greeting."))

    with client.stream(route, ask()) as reply:
        assert reply.response.text == "Good morning."
        assert list(reply) == [[Delta("thinking", "A greeting."), Delta("text", "Good morning.")]]


def test_leaving_early_hangs_up_and_estimates_the_use(model, route):
    model.script(hold := Hold("x" * 40))

    with client.stream(route, ask(history.user_message("y" * 4_000))) as reply:
        next(filter(None, reply))

    assert hold.abandoned.wait(PATIENCE)
    assert reply.tokens.output == 10
    assert 1_000 < reply.tokens.input < 1_100


def test_use_is_estimated_when_the_server_reports_none(model, route):
    model.script(Say("x" * 40, usage=False))

    tokens = complete(route, ask()).tokens

    assert tokens.input > 0
    assert tokens.output == 10


def test_running_totals_are_not_added_up(model, route):
    def event(delta, tokens, finish_reason=None):
        usage = {"prompt_tokens": 7, "completion_tokens": tokens, "total_tokens": 7 + tokens}
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return f"data: {json.dumps({'model': 'scripted', 'choices': [choice], 'usage': usage})}\n\n"

    events = event({"content": "A"}, 1) + event({"content": "B"}, 2, "stop")
    model.script(Fail(200, events.encode()))

    assert complete(route, ask()).tokens == Tokens(input=7, output=2)


def test_an_answer_that_hits_the_limit_is_marked(model, route):
    model.script(Say("Once upon a", finish_reason="length"))

    assert complete(route, ask()).truncated


def test_text_that_postgres_would_refuse_is_cleaned(model, route):
    model.script(Say("a\0b\ud800c", thinking="\0\udc00"), Call.raw("Skill\0Load", '"\ud800"'))

    with client.stream(route, ask(history.user_message("\0\ud800"))) as reply:
        batches = list(reply)
    (call,) = complete(route, ask(reply.response.message)).tool_calls

    assert joined(batches, "text") == reply.response.text == "ab\ufffdc"
    assert joined(batches, "thinking") == "\ufffd"
    assert (call.name, call.arguments) == ("SkillLoad", '"\ufffd"')


@pytest.mark.parametrize("suffix", ["", "/", "/v1", "/v1/"])
def test_ollamas_address_may_lack_its_version(model, suffix):
    route = Route("ollama", f"http://{model.endpoint}{suffix}", "", "scripted")

    assert complete(route, ask()).text == "OK"


def test_connections_are_shared_but_keys_and_cookies_are_not(model, route):
    model.script(Fail(429, headers={"Set-Cookie": "session=1", "Retry-After": "0"}))

    complete(route, ask())
    complete(replace(route, api_key="other"), ask())

    assert len({sent.client_port for sent in model.requests}) == 1
    assert [sent.headers["Cookie"] for sent in model.requests] == [None] * 3
    assert model.requests[-1].headers["Authorization"] == "Bearer other"


def test_two_hundred_answers_stream_at_once_without_mixing(model):
    holds = [Hold(str(number), then=".") for number in range(200)]
    model.default = lambda sent: holds[int(sent.json["messages"][-1]["content"])]
    route = Route("openai_compatible", model.url, KEY, "scripted")

    with ThreadPoolExecutor(len(holds)) as threads:
        requests = [ask(history.user_message(hold.text)) for hold in holds]
        responses = threads.map(complete, [route] * len(holds), requests)
        all_started = all(hold.started.wait(PATIENCE) for hold in holds)
        for hold in holds:
            hold.release()

    assert all_started
    assert [response.text for response in responses] == [f"{hold.text}." for hold in holds]


@pytest.mark.parametrize(
    ("code", "loaded"),
    [
        ("from apps.profiles.llm import catalog, listing, parameters", ""),
        ("from apps.profiles.llm import client; client.warm_up()", "openai pydantic_ai"),
    ],
)
def test_only_workers_load_the_provider_libraries_and_only_as_needed(code, loaded):
    libraries = {"pydantic_ai", "openai", "anthropic", "google.genai"}
    report = f"import sys; print(*sorted(sys.modules.keys() & {libraries}))"

    output = subprocess.check_output([sys.executable, "-c", f"{code}; {report}"], text=True)

    assert output.strip() == loaded
