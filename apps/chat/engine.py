"""Runs one turn, from the queue to its end.

Only workers import this, as the model client takes seconds to load.
"""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from itertools import takewhile
from typing import Any

import orjson
from django.db import transaction
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from apps.accounts.actors import Actor
from apps.accounts.baking import bake_all
from apps.chat.agents import Agent, Speaker
from apps.chat.briefs import Brief, holding_only, write_brief
from apps.chat.councils import Council
from apps.chat.endings import end_turn
from apps.chat.events import EventLog, answer_in, successful_calls
from apps.chat.invocations import load_invoked_skill
from apps.chat.leases import Lease
from apps.chat.models import Status, Turn
from apps.chat.replay import Setup, join_messages, split_messages
from apps.chat.scopes import Scope, describe_failure
from apps.chat.titles import write_title
from apps.chat.windows import Window
from apps.core import hooks
from apps.core.tools import offered_tools
from apps.profiles.access import get_speakers, get_usable_profile
from apps.profiles.llm import client, history
from apps.profiles.models import Profile, Purpose


def warm_up() -> None:
    client.warm_up()


def run_turn(turn_id: int) -> None:
    # A task may be delivered twice, and only one delivery gets the turn.
    queued = bake_all(Turn).filter(id=turn_id, status=Status.QUEUED)
    if not queued.update(status=Status.RUNNING, seen_at=Now()):
        return
    if turn := bake_all(Turn).select_related("conversation").find(id=turn_id):
        Run(turn).execute()


def interrupt_turn(turn: Turn) -> None:
    """Ends a turn whose worker is silent. Nothing runs again, so no tool runs twice."""
    log = EventLog.take_over(turn)
    transcript = _close_transcript(split_messages(turn.transcript), log)
    if turn.stop_requested:
        end_turn(log, Status.STOPPED, transcript=transcript)
    else:
        error = _("The server stopped while it was answering. You can send the message again.")
        end_turn(log, Status.INTERRUPTED, error, transcript=transcript)


def _close_transcript(messages: list[str], log: EventLog) -> str:
    """What an unfinished turn leaves to later ones: its tool calls, and the text after them."""
    last_step = takewhile(lambda event: event.kind != "tool_call", reversed(log.events))
    if messages and (text := answer_in(reversed(list(last_step))).strip()):
        messages = [*messages, history.assistant_message(text)]
    # A message that got no answer is forgotten, or sending it again would repeat it.
    return join_messages(messages) if len(messages) > 1 else ""


class Run:
    """Hands a turn to one agent or to a council, and records what comes of it."""

    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.lease = Lease(turn)
        self.scope = Scope(self.lease)
        self.agent: Agent | None = None
        # All that later turns learn of a council: the message and the verdict.
        self.minutes: list[str] = []
        self.chair_setup: Setup | None = None
        self.write_title: Callable[[], None] | None = None

    def execute(self) -> None:
        try:
            with self.lease.kept_alive():
                self._converse()
        except Exception as failure:
            self._end(*describe_failure(failure, self.lease))
        else:
            self._end(Status.DONE)
            if self.write_title:
                self.write_title()

    def _converse(self) -> None:
        hooks.turn_taken_up.run(self.turn.tenant_id, self.turn.message)
        actor = self.lease.load_actor()
        profile = get_usable_profile(actor, self.turn.conversation.profile_id)
        speakers = get_speakers(actor, profile)
        if len(speakers) > 1:
            reading = [name for name, tool in offered_tools(actor).items() if tool.is_read_only]
            windows = [Window.of(profile, member) for member in speakers]
            brief = self._prepare(holding_only(actor, reading), profile, windows)
            self._convene(Council(self.scope, brief, profile, speakers))
        else:
            speaker = Speaker.of(actor, speakers[0], within=profile)
            brief = self._prepare(actor, profile, [speaker.window])
            self.agent = Agent(
                self.scope,
                speaker,
                system=brief.system(profile.system_prompt, speakers[0].system_prompt),
                purpose=Purpose.CHAT,
                earlier=brief.earlier,
                on_progress=self._note_progress,
            )
            self.agent.answer(self.turn.message, brief.notes)
        if profile.auto_title and not brief.earlier and not actor.rehearsal:
            self.write_title = partial(write_title, actor, self.turn, speakers[0])

    def _prepare(self, actor: Actor, profile: Profile, windows: list[Window]) -> Brief:
        brief = write_brief(actor, self.turn, windows)
        self.scope = replace(
            self.scope, tools=offered_tools(actor), states=brief.states, streams=profile.streaming
        )
        return load_invoked_skill(actor, self.scope, brief)

    def _convene(self, council: Council) -> None:
        self.minutes.append(history.user_message(self.turn.message, council.brief.notes))
        self._note_progress()
        verdict = council.sit()
        self.minutes.append(history.assistant_message(verdict.text))
        if chair := verdict.chair:
            self.chair_setup = replace(chair.setup, chair_messages=chair.messages)
        self.turn.choices = {
            str(choice.branch): [choice.text, history.assistant_message(choice.text)]
            for choice in verdict.choices
        }

    def _progress(self) -> dict[str, Any]:
        setup = self.agent.setup if self.agent else self.chair_setup
        return asdict(self.scope.spent) | {
            "setup": setup.dump() if setup else "",
            "transcript": join_messages(self.agent.messages if self.agent else self.minutes),
            # A copy that no other thread can get between, and far quicker than `deepcopy`.
            "states": orjson.loads(orjson.dumps(self.scope.states)),
            "choices": self.turn.choices,
        }

    def _note_progress(self) -> None:
        self.lease.progress = self._progress()

    @transaction.atomic
    def _end(self, status: Status, error: str = "") -> None:
        turn, log, progress = self.turn, self.lease.log, self._progress()
        if status != Status.DONE:
            progress["transcript"] = _close_transcript(split_messages(progress["transcript"]), log)
        counts = status == Status.DONE and not turn.rehearsal
        if end_turn(log, status, error, **progress) and counts:
            calls = len(successful_calls(log.events))
            account_id = turn.conversation.account_id
            hooks.turn_finished.run(hooks.FinishedTurn(turn.tenant_id, account_id, turn.id, calls))
