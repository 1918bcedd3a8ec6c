"""Turns, OpenAI's protocol, and what models and tool servers send back."""

from django.conf import settings

from apps.accounts.permissions import Holder
from apps.formats.limits import KB, MB
from apps.plugins.services import grant_plugin
from apps.tool_servers.models import LentTool
from tests.limits.lab import Refused, limit, lines
from tests.support.chat import last_text
from tests.support.model_server import Call, Say
from tests.support.tool_server import READ_ONLY, Desk, approve, declare, delete_servers


@limit(1 * MB, [1 * MB + 1, 9 * MB], "1 MB")
def message(lab, size):
    lab.say(Say("Yes."), message=lines(size))
    assert lines(size) in last_text(lab.model.requests[0])


@limit(25, [26], "25 steps")
def steps_in_a_turn(lab, count):
    assert lab.say(*[Call("ListSkills")] * (count - 1), Say("Done."))["answer"] == "Done."


@limit(4 * MB, [200 * MB], "4 MB")
def answer_of_a_model(lab, size):
    turn = lab.say(Say("*a* " * (size // 4), chunks=size // (64 * KB)))
    assert len(turn["answer"]) >= size - 1
    lab.browse(f"chat/{turn['conversation']}/")


def complete(lab, texts, **options):
    roles = ["user", "assistant"] * len(texts)
    messages = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]
    messages[-1]["role"] = "user"
    url = f"{settings.PUBLIC_URL}/v1/chat/completions"
    answer = lab.post(url, model=lab.profile.name, messages=messages, **options)
    assert answer["choices"][0]["message"]["content"] == "OK"
    sent = "".join(message["content"] for message in lab.model.requests[0].json["messages"])
    assert all(text in sent for text in texts)


@limit(4000, [4001, 60_000], "4000 messages")
def messages_in_a_completion(lab, count):
    complete(lab, [f"Number {number}." for number in range(count)])


@limit(10 * MB - KB, [10 * MB, 200 * MB], "10 MB")
def bytes_in_a_completion(lab, size):
    complete(lab, [letter * (size // 11) for letter in "abcdefghijk"])


@limit(1 * MB, [1 * MB + 1, 9 * MB], "1 MB")
def message_in_a_completion(lab, size):
    complete(lab, ["a" * size])


@limit(16, [17, 190_000], "16")
def stops_in_a_completion(lab, count):
    complete(lab, ["Hello"], stop=[f"<{number}>" for number in range(count)])


def lend(lab, desk):
    server = approve(lab.cast, declare(lab.cast, desk.url))
    grant_plugin(lab.cast.owner.actor, "desk", Holder("account", lab.cast.owner.id))
    return server


def call_lent(lab, function, **arguments):
    with Desk() as desk:
        desk.add(function, annotations=READ_ONLY)
        lend(lab, desk)
        try:
            return lab.call(Call(f"mcp__desk__{function.__name__}", **arguments))
        finally:
            delete_servers()


@limit(4 * MB - 20 * KB, [4 * MB, 200 * MB], "4 MB")
def answer_of_a_tool_server(lab, size):
    def talk():
        return "a" * size

    assert "a" * 50_000 + "…" in call_lent(lab, talk)


@limit(99_900, [100_000, 900_000], "100,000")
def arguments_for_a_tool_server(lab, size):
    def measure(text: str):
        return f"{len(text)} letters"

    assert f"{size} letters" in call_lent(lab, measure, text="a" * size)


@limit(500, [501, 2000], "Tools left out")
def tools_of_a_server(lab, count):
    with Desk() as desk:
        for number in range(count - 2):
            desk.add(desk.find_ticket, name=f"t{number}")
        problem, kept = lend(lab, desk).problem, LentTool.objects.count()
        delete_servers()
    assert kept == 500
    if problem:
        raise Refused(problem)
