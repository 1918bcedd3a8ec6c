from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Any

from apps.accounts.baking import bake
from apps.core.prompts import Section, Share, TurnContext, section
from apps.memories import access
from apps.memories.models import MAX_LENGTH, MAX_MEMORIES

_INTRODUCTION = "The user has asked you to remember the facts below."
_CHANGED = "The user has edited their memories. Only those in the system prompt still hold."
_PARTIAL = "Their %d oldest memories do not fit here. Say so if that may matter."
# All that a profile can keep, at four bytes a character.
_MOST_BYTES = MAX_MEMORIES * MAX_LENGTH * 4


@section("memories", Share.EXTRA)
def memories_section(turn: TurnContext, previous: Mapping[str, Any]) -> Section:
    """A new memory comes with the next message. Only an edit or a deletion costs the cache."""
    if turn.profile_id is None:
        return Section()
    own = bake(access.own_memories, turn.actor).filter(profile=turn.profile_id)
    newest = list(own.values_list("text", flat=True))
    budget = turn.budget(_MOST_BYTES, share=0.15)
    fitting = sum(size <= budget for size in accumulate(len(text.encode()) for text in newest))
    texts, told = newest[:fitting][::-1], previous.get("told", [])

    if previous and set(told) <= set(texts) and fitting == len(newest) and not turn.may_forget:
        news = _describe(text for text in texts if text not in told)
        note = news and f"New memories:\n{news}"
        return Section(previous["system"], note, {**previous, "told": texts})
    parts = [_INTRODUCTION, _describe(texts)] if newest else []
    if fitting < len(newest):
        parts.append(_PARTIAL % (len(newest) - fitting))
    system = "\n".join(parts)
    # One that was withdrawn may still stand in an earlier message's note.
    note = "" if set(told) <= set(newest) else _CHANGED
    return Section(system, note, {"system": system, "told": texts})


def _describe(texts: Iterable[str]) -> str:
    return "\n".join(f"- {text}" for text in texts)
