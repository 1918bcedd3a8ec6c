"""What a turn's agents are told."""

from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Any

from apps.accounts.actors import Actor
from apps.accounts.baking import bake_all
from apps.chat.models import Turn
from apps.chat.replay import read_history
from apps.chat.windows import Window
from apps.core.prompts import TurnContext, build_sections
from apps.core.tools import offered_tools, tool_names


@dataclass(frozen=True)
class Brief:
    """Settled at the start, so that each of the turn's requests begins with the one before."""

    sections: list[str]
    # What each prompt section noted, by the section's name.
    states: dict[str, Any]
    earlier: list[str]
    notes: list[str]

    def system(self, *prompts: str) -> str:
        return "\n\n".join(filter(None, [*dict.fromkeys(prompts), *self.sections]))


def write_brief(actor: Actor, turn: Turn, windows: list[Window]) -> Brief:
    """One brief serves all who answer, so it suits the smallest of their windows."""
    earlier, last_id = read_history(turn.conversation_id, before=turn.id)
    states = bake_all(Turn).values_list("states", flat=True).get(id=last_id) if last_id else {}
    context = TurnContext(
        actor,
        turn.message,
        turn.conversation_id,
        is_first=last_id is None,
        profile_id=turn.conversation.profile_id,
        room=min(filter(None, (window.room for window in windows)), default=None),
        may_forget=any(window.may_leave_out(earlier) for window in windows),
        screen=turn.screen,
    )
    sections = build_sections(context, states)
    return Brief(
        sections=[section.system for section in sections.values()],
        states={name: section.state for name, section in sections.items()},
        earlier=earlier,
        notes=[section.note for section in sections.values() if section.note],
    )


def holding_only(actor: Actor, tools: Container[str]) -> Actor:
    """For writing a prompt: each section leaves out what is of no use without a denied tool."""
    lacking = [name for name in {*tool_names(), *offered_tools(actor)} if name not in tools]
    return replace(actor, denied_tools=[*actor.denied_tools, *lacking])
