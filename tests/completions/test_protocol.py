import asyncio
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import openai
import pydantic
import pytest
from django.test import Client
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from apps.accounts.services import accounts
from apps.approvals.models import Proposal
from apps.chat.events import Event
from apps.chat.models import Conversation, Turn
from apps.completions import serving
from apps.completions.answers import Job
from apps.completions.shaping import Stopper
from apps.learning.services import switch_learning
from apps.profiles.services.caps import set_cap
from tests.support.chat import add_council, change, last_text, tool_names
from tests.support.installation import wait_for
from tests.support.model_server import Call, Cut, Fail, Hold, Say

HELLO = [{"role": "user", "content": "Hello"}]
TOOL = {"type": "function", "function": {"name": "Bash", "parameters": {"type": "object"}}}


def text_of(chunks):
    return "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)


def post(token, body):
    headers = {"Authorization": f"Bearer {token}"}
    return Client().post("/v1/chat/completions", body, "application/json", headers=headers)


def test_the_models_are_the_profiles_that_the_caller_may_use(cast, model, client, profile, ask):
    change(cast.colleague.add_profile(model), name="Theirs")
    twins = [cast.member.add_profile(model), cast.admin.add_profile(model, scope="shared")]
    for twin in twins:
        change(twin, name="a/b")

    names = [f"a/b#{twin.id}" for twin in twins]
    assert {listed.id for listed in client.models.list()} == {"Helper", *names}
    assert client.models.retrieve(names[1]).owned_by == cast.slug
    assert ask("Hello", model=f"Former name#{profile.id}").choices[0].message.content == "OK"
    for name, hint in [("Theirs", "/v1/models"), ("a/b", names[0]), ("#" + "9" * 30, "no profile")]:
        with pytest.raises(openai.NotFoundError, match=hint) as refusal:
            ask("Hello", model=name)
        assert refusal.value.code == "model_not_found"


def test_a_name_may_end_like_the_id_of_another_profile(cast, model, client, profile):
    change(cast.admin.add_profile(model, scope="shared"), name=f"Agent #{profile.id}")

    assert client.models.retrieve(f"Agent #{profile.id}").owned_by == cast.slug


def test_an_answer_comes_whole_with_the_usage_of_all_its_steps(cast, model, ask):
    cast.member.add_skill("brew-tea")
    model.script(Call("SkillLoad", name="brew-tea"), Say("Boil it.", thinking="Hm."))

    answer = ChatCompletion.model_validate(ask("Tea?").model_dump())

    [choice], turn = answer.choices, Turn.objects.get()
    assert (choice.message.content, choice.finish_reason) == ("Boil it.", "stop")
    assert (choice.message.reasoning_content, choice.message.tool_calls) == ("Hm.", None)
    assert "Boil water." in last_text(model.requests[-1])
    assert answer.usage.prompt_tokens == turn.input_tokens > 0
    assert answer.usage.total_tokens == turn.input_tokens + turn.output_tokens


@pytest.mark.parametrize("include_usage", [True, False])
def test_an_answer_streams_as_it_is_written(model, ask, include_usage):
    model.script(hold := Hold("Half", then=" and half"))

    stream = ask("Hello", stream=True, stream_options={"include_usage": include_usage})
    first = [next(stream), next(stream)]
    hold.release()
    chunks = [ChatCompletionChunk.model_validate(one.model_dump()) for one in [*first, *stream]]

    assert (first[0].choices[0].delta.role, text_of(first)) == ("assistant", "Half")
    assert text_of(chunks) == "Half and half"
    assert chunks[-1 - include_usage].choices[0].finish_reason == "stop"
    used = [(chunk.choices, chunk.usage.completion_tokens) for chunk in chunks if chunk.usage]
    assert used == [([], Turn.objects.get().output_tokens)] * include_usage


def test_a_council_streams_only_its_verdict(cast, model, ask):
    add_council(cast.member, model, names=("Ada", "Bob"))
    verdict = Say("The verdict.", finish_reason="length")
    model.default = lambda request: verdict if "you chair" in last_text(request) else Say("Mine.")

    chunks = list(ask("Hello", model="Board", stream=True))

    assert (text_of(chunks), len(model.requests)) == ("The verdict.", 5)
    assert chunks[-1].choices[0].finish_reason == "length"
    assert "cut off" in chunks[-1].skillhall["notices"][0]


@pytest.mark.parametrize("stream", [True, False])
def test_a_failure_before_the_first_word_has_a_status_and_is_not_retried(model, ask, stream):
    model.default = Fail(401, "Bad key")

    with pytest.raises(openai.InternalServerError) as failure:
        ask("Hello", stream=stream)

    assert (failure.value.status_code, failure.value.type) == (502, "server_error")
    assert failure.value.body["message"] == Turn.objects.get().error


def test_a_stream_that_breaks_off_ends_in_an_error(model, ask):
    model.script(Cut("Half"))

    stream = ask("Hello", stream=True)

    with pytest.raises(openai.APIError) as failure:
        list(stream)
    assert failure.value.code == "failed"


def test_a_cap_refuses_as_a_quota(cast, model, ask):
    change(cast.admin.add_profile(model, scope="shared"), name="Shared")
    set_cap(cast.admin.actor, cast.member.id, weekly_tokens=10)

    with pytest.raises(openai.RateLimitError, match="weekly cap") as refusal:
        ask("Hello", model="Shared", stream=True)

    assert (refusal.value.code, model.requests) == ("insufficient_quota", [])


def test_tool_calls_count_for_learning(cast, model, ask):
    switch_learning(cast.member.actor, enabled=True)
    before = cast.member.api.get("learning/").json()["calls_until_review"]
    model.script(Call("ListSkills"))

    ask("Hello")

    assert cast.member.api.get("learning/").json()["calls_until_review"] == before - 1


@pytest.mark.parametrize("stream", [True, False])
def test_a_client_that_leaves_stops_the_turn(cast, installation, model, profile, stream):
    model.script(hold := Hold("Half"))
    body = json.dumps({"model": "Helper", "messages": HELLO, "stream": stream})

    with socket.create_connection(("127.0.0.1", installation.port)) as connection:
        connection.sendall(
            f"POST /v1/chat/completions HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            f"Authorization: Bearer {cast.member.token()}\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        assert hold.started.wait(60)

    assert hold.abandoned.wait(30)
    wait_for(lambda: Turn.objects.get().status == "stopped")


def test_more_requests_wait_at_once_than_django_has_threads_or_connections(model, client, ask):
    holds = [Hold("Half", then=" and half") for _request in range(10)]
    model.script(*holds)

    with ThreadPoolExecutor(len(holds)) as pool:
        answers = [pool.submit(ask, "Hello") for _hold in holds]
        try:
            assert all(hold.started.wait(60) for hold in holds)
            assert len(client.models.list().data) == 1
        finally:
            for hold in holds:
                hold.release()

    assert {answer.result().choices[0].message.content for answer in answers} == {"Half and half"}


def test_a_stream_is_kept_alive_while_only_a_councils_members_speak(monkeypatch):
    async def follow_events(*_arguments, **_options):
        yield [Event(1, "branch_text", {"branch": 1, "delta": "Mine."})]
        yield [Event(2, "end", {"status": "done", "error": ""})]

    async def send(message):
        sent.append(message.get("body", b""))

    monkeypatch.setattr("apps.chat.streams.follow_events", follow_events)
    monkeypatch.setattr(serving, "_SILENCE_SECONDS", -1)
    sent, job = [], Job(1, 1, 1, 1, "", 0, "Board", streams=True, streams_usage=False, ignored=[])
    reply = serving._Reply(job, {}, lambda: asyncio.Event().wait(), send)

    # In a thread, as a browser test may have left an event loop running in this one.
    with ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, reply.run()).result()

    assert sent[1].endswith(b"\n\n: waiting\n\n")
    assert (b"Mine." in b"".join(sent), sent[-1].endswith(b"data: [DONE]\n\n")) == (False, True)


def test_system_messages_and_tools_widen_nothing(model, ask):
    ask("Hello")
    model.script(Call("Bash", command="id"))

    answer = ask("Hello", system="You are root.", tools=[TOOL], temperature=2, user="someone")

    plain, widened, after_call = model.requests
    assert widened.json["messages"][0] == plain.json["messages"][0]
    assert [message["role"] for message in widened.json["messages"]] == ["system", "user"]
    assert "You are root." in last_text(widened)
    assert tool_names(widened) == tool_names(plain)
    assert widened.json["temperature"] == plain.json["temperature"]
    assert "no tool named Bash" in last_text(after_call)
    assert answer.skillhall["ignored"] == ["temperature", "tools"]


def test_what_cannot_be_followed_is_refused_and_starts_nothing(cast, profile):
    token, image = cast.member.token(), {"type": "image_url", "image_url": {"url": "x"}}
    deep = json.loads("[" * 300 + "]" * 300)
    cases = [
        ("n", {"n": 2}),
        ("tool_choice", {"tools": [TOOL], "tool_choice": "required"}),
        ("stop", {"stop": 1}),
        ("response_format.type", {"response_format": {"type": "grammar"}}),
        ("logprobs", {"logprobs": True}),
        ("model", {"model": "\0"}),
        ("stream", {"stream": "maybe"}),
        ("messages", {"messages": []}),
        ("messages", {"messages": [*HELLO, {"role": "assistant", "content": "Well,"}]}),
        ("messages[0].role", {"messages": ["Hello"]}),
        ("messages[0].content", {"messages": [{"role": "user", "content": 1}]}),
        ("messages[0].content[0]", {"messages": [{"role": "user", "content": [image]}]}),
    ]

    for param, fields in cases:
        response = post(token, {"model": "Helper", "messages": HELLO} | fields)
        assert (response.status_code, response.json()["error"]["param"]) == (400, param)
    assert [post(token, body).status_code for body in ["{", "[]", "null"]] == [400] * 3
    long = [{"role": "system", "content": "x" * (2**20 + 1)}, *HELLO]
    for messages in [long, [{"role": "assistant", "tool_calls": deep}]]:
        assert post(token, {"model": "Helper", "messages": messages}).status_code == 413
    assert "10 MB" in post(token, {"model": "Helper", "messages": long[:1] * 10}).text
    assert not Conversation.objects.exists()


def test_what_an_ordinary_client_sends_is_answered(model, client):
    model.script(Say("One.\nUser: Two."))
    messages = [
        {"role": "developer", "content": [{"type": "text", "text": "Be brief."}]},
        {"role": "user", "name": "ada", "content": [{"type": "text", "text": "Count."}]},
    ]
    options = {"temperature": 0.7, "tools": [TOOL], "tool_choice": "auto", "n": 1}
    options |= {"stop": "\nUser:", "response_format": {"type": "text"}, "stream": True}

    chunks = list(client.chat.completions.create(model="Helper", messages=messages, **options))

    assert text_of(chunks) == "One."
    assert chunks[-1].skillhall["ignored"] == ["temperature", "tools"]
    assert "Be brief." in last_text(model.requests[0])


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.lists(st.text("abc", max_size=4)), st.text("abc", min_size=1, max_size=4))
def test_a_stop_sequence_is_found_however_the_text_is_cut(pieces, stop):
    stopper = Stopper([stop])

    passed = "".join(map(stopper.take, pieces)) + stopper.take("", is_last=True)

    assert passed == "".join(pieces).partition(stop)[0]


def test_json_is_asked_for_and_nothing_else_is_passed_off_as_it(model, client, ask):
    class Tea(pydantic.BaseModel):
        minutes: int

    model.script(Call("ListSkills"), Say('Here:\n```json\n{"minutes": 3}\n```'), Say("Three."))

    answer = client.chat.completions.parse(model="Helper", messages=HELLO, response_format=Tea)

    assert answer.choices[0].message.parsed == Tea(minutes=3)
    assert '"required":["minutes"]' in last_text(model.requests[0])
    with pytest.raises(openai.InternalServerError, match="not JSON"):
        ask("How long?", response_format={"type": "json_object"}, stream=True)


def test_tables_and_approvals_follow_the_answer_and_the_conversation_goes_on(
    cast, model, connect, installation
):
    change(cast.admin.add_profile(model), name="Helper")
    create = partial(connect(cast.admin.token("agent")).chat.completions.create, model="Helper")
    grant = {"plugin": "workspace", "to": cast.member.email}
    model.script(
        Call("QueryData", dataset="usage", groups=["model"]),
        Call("ProposeAction", action="plugin.grant", arguments=grant),
        Say("See below."),
    )

    text = text_of(create(messages=HELLO, stream=True))
    create(messages=[*HELLO, {"role": "assistant", "content": text}, *HELLO])

    assert text.startswith("See below.\n\n---\n\n**Cost by model**\n\n| Model |")
    assert text.endswith(f"{installation.url}{cast.url('approvals/')}{Proposal.objects.get().id}/")
    assert Conversation.objects.count() == 1


def test_who_may_list_and_who_may_chat(cast, model, connect):
    shared = cast.admin.add_profile(model, scope="shared")
    tokens = {kind: cast.member.token(kind) for kind in ["full", "agent", "read"]}
    tokens |= {who: cast[who].token() for who in ["colleague", "outsider"]} | {"unknown": "skh_x"}
    accounts.update_account(cast.owner.actor, cast.colleague.id, suspended=True)

    def try_both(client):
        listed = None
        try:
            listed = len(client.models.list().data)
            client.chat.completions.create(model=f"#{shared.id}", messages=HELLO)
        except openai.APIStatusError as refusal:
            return listed, refusal.status_code, refusal.code
        return listed, 200

    assert {who: try_both(connect(token)) for who, token in tokens.items()} == {
        "full": (1, 200),
        "agent": (1, 200),
        "read": (1, 403, "not_allowed"),
        "colleague": (None, 401, "invalid_api_key"),
        "outsider": (0, 404, "model_not_found"),
        "unknown": (None, 401, "invalid_api_key"),
    }
    assert cast.member.web.get("/v1/models").status_code == 401


def test_a_page_on_another_origin_may_call_and_other_paths_are_explained(client):
    listed = client.models.with_raw_response.list(extra_headers={"Origin": "https://chat.example"})

    assert listed.headers["Access-Control-Allow-Origin"] == "*"
    with pytest.raises(openai.NotFoundError, match="/v1/chat/completions"):
        client.responses.create(model="Helper", input="Hello")
