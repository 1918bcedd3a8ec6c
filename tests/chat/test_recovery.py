"""Clients, Redis and workers may all go away in the middle of a turn."""

import asyncio
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from datetime import timedelta

import pytest
import redis
from django.conf import settings
from django.db import transaction
from django.db.models.functions import Now

from apps.chat import streams, tasks
from apps.chat.events import stream_key
from apps.chat.models import Checkpoint, Turn
from tests.support.chat import wait_for_a_sign_of_life, wait_until_blocked
from tests.support.installation import wait_for
from tests.support.model_server import Call, Hold


@pytest.fixture
def lost_turn(cast, chat):
    """A turn whose task never reached the queue."""
    return Turn.objects.create(tenant=cast.tenant, conversation_id=chat.id, message="Hello")


def age(turn_id):
    Turn.objects.filter(id=turn_id).update(seen_at=Now() - timedelta(minutes=1))


def delete_stream(turn_id):
    with redis.Redis.from_url(settings.REDIS_URL) as client:
        assert client.delete(stream_key(Turn.objects.get(id=turn_id)))


@pytest.mark.parametrize("stream", ["kept", "deleted"])
def test_a_client_that_reattaches_gets_each_event_once_and_in_order(chat, model, stream):
    model.script(Call("ListSkills"), hold := Hold("Half", then=" and half"))
    turn_id = chat.start()
    first = next(chat.events(turn_id))
    assert hold.started.wait(30)
    if stream == "deleted":
        delete_stream(turn_id)

    rest = chat.events(turn_id, after=first[0])
    seen = [first, next(rest)]
    hold.release()
    seen += rest

    assert [number for number, _kind, _data in seen] == list(range(1, len(seen) + 1))
    assert "".join(data.get("delta", "") for *_, data in seen) == "Half and half"
    assert list(chat.events(turn_id)) == seen
    assert list(chat.events(turn_id, after=2)) == seen[2:]
    last = {"Last-Event-ID": str(len(seen))}
    assert chat.http.get(f"turns/{turn_id}/events/", headers=last).status_code == 204


def test_saved_events_do_not_wait_for_redis(cast, lost_turn, monkeypatch):
    Checkpoint.objects.create(
        tenant=cast.tenant, turn=lost_turn, last_number=1, events=[[1, "text", {"delta": "Hi"}]]
    )
    monkeypatch.delattr(streams, "_read_live")

    async def read_first():
        turn = {"tenant_id": cast.tenant.id, "turn_id": lost_turn.id, "key": "key"}
        async with aclosing(streams._follow(**turn)) as chunks:
            return await anext(chunks)

    assert b"Hi" in asyncio.run(read_first())


def test_the_sweep_queues_a_lost_turn_again(chat, lost_turn):
    age(lost_turn.id)

    tasks.sweep_turns()

    assert chat.finish(lost_turn.id)["answer"] == "OK"


def test_a_stopped_turn_whose_tool_never_returns_is_swept_as_stopped(chat, lost_turn):
    Turn.objects.filter(id=lost_turn.id).update(status="running", stop_requested=True)
    age(lost_turn.id)

    tasks.sweep_turns()

    assert chat.finish(lost_turn.id)["status"] == "stopped"


def test_a_task_that_is_delivered_twice_runs_once(cast, chat, model):
    model.script(hold := Hold("Once"))
    turn_id = chat.start()
    assert hold.started.wait(30)

    tasks.run_turn(cast.tenant.id, turn_id)
    hold.release()

    assert chat.finish(turn_id)["answer"] == "Once"
    assert len(model.requests) == 1


def test_a_turn_that_is_stopped_in_the_queue_never_runs(cast, chat, model, lost_turn):
    chat.http.post(f"turns/{lost_turn.id}/stop/")
    tasks.run_turn(cast.tenant.id, lost_turn.id)

    assert list(chat.events(lost_turn.id)) == [(1, "end", {"status": "stopped", "error": ""})]
    assert model.requests == []


@pytest.mark.parametrize("path", ["conversations/{chat.id}/", "profiles/{chat.profile_id}/"])
def test_a_delete_waits_for_a_checkpoint_in_progress(cast, chat, lost_turn, path):
    with ThreadPoolExecutor() as pool, transaction.atomic():
        Turn.objects.filter(id=lost_turn.id).update(seen_at=Now())
        Checkpoint.objects.create(tenant=cast.tenant, turn=lost_turn, last_number=1, events=[])
        deletion = pool.submit(chat.http.delete, path.format(chat=chat))
        wait_until_blocked()

    assert deletion.result().status_code == 204
    assert not Checkpoint.objects.exists()


def test_deleting_a_conversation_hangs_up_on_the_model(chat, model):
    model.script(hold := Hold("So far"))
    chat.start()
    assert hold.started.wait(30)

    chat.http.delete(f"conversations/{chat.id}/")

    assert hold.abandoned.wait(30)


def test_a_killed_worker_leaves_the_turn_interrupted_with_its_text(cast, chat, model, installation):
    model.script(Call("ListSkills"), Hold("So far"))
    turn_id = chat.start()
    events = chat.events(turn_id)
    next(event for event in events if event[1] == "text")

    os.kill(worker := installation.pid("turns"), signal.SIGKILL)
    wait_for(lambda: installation.pid("turns") != worker)
    age(turn_id)
    tasks.sweep_turns()

    assert [(kind, data["status"]) for _number, kind, data in events] == [("end", "interrupted")]
    assert chat.finish(turn_id)["answer"] == "So far"
    assert "Try again" in cast.member.web.get(cast.url(f"chat/{chat.id}/")).text
    # This also waits for the new worker, which later tests need.
    assert chat.say("Go on")["status"] == "done"
    roles = [message["role"] for message in model.requests[2].json["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "assistant", "user"]


def test_a_worker_that_is_told_to_stop_finishes_its_turn(chat, model, installation):
    model.script(hold := Hold("Half", then=" and half"))
    turn_id = chat.start()
    assert hold.started.wait(30)

    os.kill(worker := installation.pid("turns"), signal.SIGTERM)
    for _renewal in range(2):
        wait_for_a_sign_of_life()
    hold.release()

    turn = chat.finish(turn_id)
    assert (turn["status"], turn["answer"]) == ("done", "Half and half")
    wait_for(lambda: installation.pid("turns") != worker)
    assert chat.say()["status"] == "done"
