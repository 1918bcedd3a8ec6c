"""Every provider, against a server that speaks its wire format and refuses what it refuses."""

import json
from dataclasses import replace
from itertools import permutations

import pytest
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart

from apps.profiles.llm import client, history
from apps.profiles.llm.catalog import PROVIDERS
from apps.profiles.llm.types import ModelError, ToolCall, ToolResult
from tests.support.model_server import Fail, Say
from tests.support.model_server.anthropic import unmark
from tests.support.providers import (
    DEFAULTS,
    EVERY_FIELD,
    MODELS,
    QUESTION,
    ask,
    call_tools,
    complete,
    each_provider,
    joined,
    replays_reasoning,
    start_servers,
)

serve = pytest.fixture(start_servers, name="serve")


@pytest.mark.parametrize("fields", [DEFAULTS, EVERY_FIELD], ids=["defaults", "every field"])
@pytest.mark.parametrize(
    ("provider", "name"), [(provider, name) for provider in MODELS for name in MODELS[provider]]
)
def test_a_model_calls_tools_gets_its_reasoning_back_and_answers(serve, provider, name, fields):
    model, route = serve(provider, name)
    messages = call_tools(model, route, fields)
    model.script(Say("Boil the water.", chunks=5))

    with client.stream(route, ask(*messages, settings=fields)) as reply:
        batches = list(reply)

    assert joined(batches, "text") == reply.response.text == "Boil the water."
    assert len(model.requests) == 2, "The provider refused a request."
    assert replays_reasoning(model.requests[1]) is ((provider, name) != ("openai", "gpt-4.1"))
    assert reply.tokens.output == 5
    assert reply.tokens.input - 100 == reply.tokens.cached >= 300
    assert reply.tokens.cache_written == (60 if provider == "anthropic" else 0)


CHAT = {"temperature": 1.5, "top_p": 0.9, "max_tokens": 8000, "seed": 0}
CHAT |= {"response_format": {"type": "json_object"}}
PENALTIES_AND_STOP = {"frequency_penalty": 0.1, "presence_penalty": 0.2, "stop": ["END"]}
NO_SETTINGS = {"model", "messages", "input", "contents", "system", "systemInstruction", "stream"}


@pytest.mark.parametrize(
    ("provider", "name", "expected"),
    [
        (
            "anthropic",
            "claude-saga-9",
            {
                "max_tokens": 8000,
                "stop_sequences": ["END"],
                "thinking": {"type": "adaptive", "display": "summarized"},
                "output_config": {"effort": "high"},
            },
        ),
        (
            "anthropic",
            "claude-haiku-4-5",
            {
                "max_tokens": 8000,
                "stop_sequences": ["END"],
                "thinking": {"type": "enabled", "budget_tokens": 6000},
            },
        ),
        (
            "openai",
            "gpt-9",
            {
                "store": False,
                "max_output_tokens": 8000,
                "include": ["reasoning.encrypted_content"],
                "reasoning": {"effort": "high", "summary": "auto"},
                "text": {"format": {"type": "json_object"}},
            },
        ),
        (
            "openai",
            "gpt-4.1",
            {
                "store": False,
                "max_output_tokens": 8000,
                "temperature": 1.5,
                "top_p": 0.9,
                "text": {"format": {"type": "json_object"}},
            },
        ),
        (
            "gemini",
            "gemini-2.5-flash",
            {
                "temperature": 1.5,
                "topP": 0.9,
                "maxOutputTokens": 8000,
                "stopSequences": ["END"],
                "seed": 0,
                "responseMimeType": "application/json",
                "responseModalities": ["TEXT"],
                "thinkingConfig": {"include_thoughts": True, "thinking_budget": 24576},
            },
        ),
        ("xai", "grok-9", CHAT | {"reasoning_effort": "high"}),
        (
            "openrouter",
            "openai/gpt-6.2-sol",
            CHAT | PENALTIES_AND_STOP | {"reasoning": {"effort": "high", "enabled": True}},
        ),
        ("ollama", "qwen3:8b", CHAT | PENALTIES_AND_STOP | {"reasoning_effort": "high"}),
    ],
)
def test_each_field_is_sent_in_the_providers_words(serve, provider, name, expected):
    model, route = serve(provider, name)

    complete(route, replace(ask(settings=EVERY_FIELD), tools=[]))

    (sent,) = model.requests
    fields = unmark(sent.json.get("generationConfig", sent.json))
    assert {
        key: fields[key] for key in fields.keys() - NO_SETTINGS - {"stream_options"}
    } == expected
    assert b"one JSON object" in sent.body


@pytest.mark.parametrize("provider", ["ollama", "openai_compatible"])
def test_json_is_only_asked_for_where_its_mode_would_prevent_tool_calls(serve, provider):
    model, route = serve(provider)

    complete(route, ask(settings={"response_format": "json"}))

    assert "response_format" not in model.requests[0].json
    assert b"one JSON object" in model.requests[0].body


@pytest.mark.parametrize(
    ("provider", "fields"),
    [
        ("anthropic", {}),
        ("anthropic", {"stop_sequences": ["\n"]}),
        ("anthropic", {"max_tokens": 100_000, "traits": {"max_output": 64_000}}),
        ("openai", {"max_tokens": 1}),
        ("gemini", {"stop_sequences": list("abcdef")}),
    ],
)
def test_settings_are_kept_within_the_providers_limits(serve, provider, fields):
    model, route = serve(provider, MODELS[provider][1])

    complete(route, ask(settings=fields))

    assert len(model.requests) == 1


@each_provider
def test_thinking_streams_apart_from_the_answer(serve, provider):
    model, route = serve(provider)
    model.script(Say("Yes.", thinking="A question.", finish_reason="length"))

    with client.stream(route, ask(settings={"reasoning_effort": "low"})) as reply:
        batches = list(reply)

    assert (joined(batches, "thinking"), joined(batches, "text")) == ("A question.", "Yes.")
    assert reply.response.truncated


def test_every_provider_goes_on_from_anothers_history(serve):
    servers = {provider: serve(provider) for provider in PROVIDERS}
    histories = {provider: call_tools(*servers[provider]) for provider in PROVIDERS}

    for writer, reader in permutations(PROVIDERS, 2):
        model, route = servers[reader]
        model.requests.clear()
        complete(route, ask(*histories[writer]))
        (sent,) = model.requests
        assert sent.body.count(b"Boil.") == 2
        assert not replays_reasoning(sent)


@each_provider
def test_an_untidy_history_is_accepted(serve, provider):
    model, route = serve(provider)
    messages = [QUESTION, history.assistant_message(" \n"), QUESTION]
    for call_id in ["functions.SkillLoad:0", "functions.SkillLoad:0", "x" * 200]:
        parts = [TextPart("\n\n"), ToolCallPart("SkillLoad", '{"name": ', call_id)]
        result = ToolResult(ToolCall(call_id, "SkillLoad", ""), "")
        messages += [history.dump(ModelResponse(parts)), history.tool_results([result])]
    model.script(Say("", thinking="So much to say.", finish_reason="length"))

    only_thinking = complete(route, ask(*messages, QUESTION))

    assert complete(route, ask(*messages, QUESTION, only_thinking.message, QUESTION)).text


@pytest.mark.parametrize("name", ["claude-opus-5-6", "claude-saga-9"])
@pytest.mark.parametrize("change", [{"system": "Be kind."}, {"tools": []}])
def test_claude_drops_thinking_whose_beginning_changed(serve, name, change):
    model, route = serve("anthropic", name)
    request = replace(ask(*call_tools(model, route)), **change)

    answer = complete(route, request)
    complete(route, replace(request, messages=[*request.messages, answer.message, QUESTION]))

    dropping = ["block_binding" in sent.json.get("thinking", {}) for sent in model.requests]
    assert dropping == [False, False, True, True]


@pytest.mark.parametrize("provider", ["anthropic", "openai", "gemini"])
def test_reasoning_that_was_signed_for_another_key_is_left_behind(serve, provider):
    messages = call_tools(*serve(provider))
    model, route = serve(provider, key="another-key")

    assert complete(route, ask(*messages)).refused == ()
    assert [replays_reasoning(sent) for sent in model.requests] == [True, False]


@pytest.mark.parametrize(
    ("provider", "complaint", "gone", "refused"),
    [
        ("xai", "Model does not support parameter reasoningEffort.", "effort", "reasoning_effort"),
        ("ollama", '"smol" does not support thinking', "effort", "reasoning_effort"),
        ("ollama", "'temperature' cannot be set while reasoning.", "temperature", "temperature"),
        ("openai_compatible", "'max_tokens' is too large: 8000.", "max_tokens", "max_tokens"),
        ("openai_compatible", "'stop': array too long.", "END", "stop_sequences"),
        ("anthropic", "max_tokens: 8000 > 4096", "8000", "max_tokens"),
        ("openai", "You must be verified to generate reasoning summaries.", "summary", None),
        ("openai", "Encrypted content is not supported with this model.", "encrypted", None),
    ],
)
def test_what_a_provider_refuses_by_name_is_given_up(serve, provider, complaint, gone, refused):
    model, route = serve(provider)
    model.script(Fail(400, complaint))

    response = complete(route, ask(settings=EVERY_FIELD))

    assert [gone.encode() in sent.body for sent in model.requests] == [True, False]
    assert response.refused == ((refused,) if refused else ())


def test_a_makers_refusal_is_read_through_openrouter(serve):
    model, route = serve("openrouter")
    messages = call_tools(model, route)
    raw = json.dumps({"error": {"message": "Invalid `signature` in `thinking` block"}})
    error = {"code": 400, "message": "Provider returned error", "metadata": {"raw": raw}}
    model.script(Fail(400, {"error": error}))

    complete(route, ask(*messages))

    assert [replays_reasoning(sent) for sent in model.requests[1:]] == [True, False]


def test_a_refusal_that_stays_is_reported(serve):
    model, route = serve("xai")
    model.default = Fail(400, "Bad temperature.")

    with pytest.raises(ModelError, match="Bad temperature"):
        complete(route, ask())

    assert len(model.requests) == 2


@each_provider
def test_a_review_begins_with_the_last_request(serve, provider):
    model, route = serve(provider, MODELS[provider][-1])
    messages = call_tools(model, route)
    answer = complete(route, ask(*messages))

    complete(route, ask(*messages, answer.message, history.user_message("Review.")))

    last, review = (sent.json for sent in model.requests[1:])
    (key,) = last.keys() & {"messages", "input", "contents"}
    assert len(review[key]) == len(last[key]) + 2
    assert json.dumps({**review, key: review[key][:-2]}) == json.dumps(last)


def test_claude_is_asked_to_cache_through_openrouter_too(serve):
    model, route = serve("openrouter")

    complete(route, ask())

    assert b"cache_control" in model.requests[0].body
