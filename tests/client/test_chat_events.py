"""Reading and drawing a turn's events."""

import io
import re
import socket
import threading

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from rich.console import Console

from apps.client.chat import calls
from apps.client.chat.calls import LOST, ChatServer, Event
from apps.client.chat.screen import split_settled
from apps.client.chat.views import RichView
from apps.client.errors import ClientError

HEAD = b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
PIECES = ["\x1b]0;x\x07", "\x9b2J", "&#x202e;", "&#27;", "<http://a/%1B%07>", "[a](http://b)", "\r"]
quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)


def draw(*events, is_terminal=False):
    console = Console(file=io.StringIO(), width=70, force_terminal=is_terminal, _environ={})
    with (view := RichView(console)):
        for event in events:
            view.show([Event(*event)])
    return console.file.getvalue()


def lines(*events):
    return [line.rstrip() for line in draw(*events).splitlines() if line.strip()]


@pytest.fixture
def scripted_stream(monkeypatch):
    """A server that gives each connection the next answer, and then hangs up."""
    monkeypatch.setattr(calls, "RETRY_PAUSES", (0, 0, 0))

    def start(*answers):
        listener, resumed_after = socket.create_server(("127.0.0.1", 0)), []

        def serve():
            with listener:
                for answer in answers:
                    with listener.accept()[0] as peer:
                        resumed_after.extend(re.findall(rb"Last-Event-ID: (\d+)", peer.recv(9999)))
                        peer.sendall(answer)

        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        threading.Thread(target=serve, daemon=True).start()
        return ChatServer(url, "token").follow(1), resumed_after

    return start


def test_a_lost_connection_goes_on_from_the_last_whole_event(scripted_stream):
    events, resumed_after = scripted_stream(
        HEAD + b'id: 1\nevent: text\ndata: {"delta":"a"}\n\nid: 2\nevent: text\ndata: {"del',
        b"HTTP/1.0 502 Bad Gateway\r\n\r\n",
        b"",
        HEAD + b': waiting\n\nid: 2\nevent: text\ndata: {"delta":"b"}\n\n',
        HEAD + b"id: 3\nevent: end\ndata: {}\n\n",
    )

    assert [data.get("delta", kind) for kind, data in events if kind != LOST] == ["a", "b", "end"]
    assert resumed_after == [b"0", b"1", b"1", b"1", b"2"]


@pytest.mark.parametrize(
    ("answer", "count", "fix"),
    [(b"", 4, "chat --continue"), (b"HTTP/1.0 401 No\r\n\r\n", 2, "does not accept this token")],
)
def test_a_stream_that_stays_shut_ends_with_the_fix(scripted_stream, answer, count, fix):
    with pytest.raises(ClientError, match=fix):
        list(scripted_stream(*[answer] * count)[0])


def test_a_tools_arguments_show_as_the_model_wrote_them():
    call = {"id": "a", "name": "Brew", "ok": True}
    arguments = '{"tea": "čaj", "hot": true, "with": {"milk": ["žádné", null]}, "sugar": null}'

    shown = lines(("tool_call", call | {"arguments": arguments}), ("tool_result", call))

    assert shown == ['● Brew čaj, true, {"milk": ["žádné", null]}']


def test_tools_councils_and_children_are_shown_and_unknown_events_passed_over():
    ada, child = {"branch": 1}, {"branch": 2}
    shown = lines(
        ("confetti", {"colors": 3}),
        ("branch_start", ada | {"parent": None, "stage": "debate", "round": 2, "name": "Ada"}),
        ("branch_text", ada | {"delta": "**Oolong**"}),
        ("branch_confetti", ada),
        ("branch_end", ada | {"status": "done", "error": ""}),
        ("branch_start", child | {"parent": None, "stage": "delegation", "name": "explore"}),
        ("branch_tool_call", child | {"id": "a", "name": "Read", "arguments": '{"path":"x.csv"}'}),
        ("branch_tool_result", child | {"id": "a", "name": "Read", "ok": False, "text": "Gone."}),
        ("branch_end", child | {"status": "failed", "error": "No key."}),
        ("text", {"delta": "[red]Use[/red] List<String> :tea:, see [this](http://a.example)."}),
    )

    assert shown[0].startswith("Round 2 ─")
    assert shown[1:] == [
        "Ada",
        "  Oolong",
        "  ↳ explore began",
        "  ● explore: Read x.csv",
        "    Gone.",
        "  ↳ explore failed",
        "    No key.",
        "[red]Use[/red] List<String> :tea:, see this (http://a.example).",
    ]


@quick
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=5).map(" ".join))
@example(" ".join(PIECES))
def test_no_text_can_drive_the_terminal(text):
    drawn = draw(
        ("text", {"delta": text}),
        ("notice", {"text": text}),
        ("tool_call", {"id": "a", "name": text, "arguments": text}),
        ("tool_result", {"id": "a", "name": text, "ok": False, "text": text}),
        ("branch_start", {"branch": 1, "name": text}),
        ("branch_end", {"branch": 1, "status": "failed", "error": text}),
        is_terminal=True,
    )

    without_own = re.sub(r"\x1b\[([\d;]*m|\?25[hl]|2K|1A)|\r", "", drawn)
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", without_own)


def test_only_finished_blocks_are_settled():
    assert split_settled("One.\n\n```\na\n\nb\n") == ("One.\n", "```\na\n\nb\n")
    assert split_settled("1. a\n\n2") == ("", "1. a\n\n2")


def test_an_answer_looks_the_same_however_it_arrives():
    text = (
        "# Tea\n\nOne\ntwo.\n\n1. a\n\n2. b\n\n```py\nx = 1\n\ny\n```\n\n|a|b|\n|-|-|\n|1|2|\n\nEnd"
    )

    assert lines(*(("text", {"delta": sign}) for sign in text)) == lines(("text", {"delta": text}))
