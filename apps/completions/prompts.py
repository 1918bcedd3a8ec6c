from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from apps.accounts.baking import bake_all
from apps.completions.models import Completion
from apps.core.prompts import Section, TurnContext, section

_GIVEN = "My instructions for this conversation, in place of any that I gave before:\n\n{}"
_WITHDRAWN = "My earlier instructions for this conversation no longer apply."


@section("completions")
def instructions_section(turn: TurnContext, previous: Mapping[str, Any]) -> Section:
    """A client's system messages. As a note they are part of the person's own message."""
    # Only a token sends any, and they are not for the agents that a turn delegates to.
    if not (turn.actor.token_id and turn.profile_id):
        return Section(state=previous)
    given = bake_all(Completion).filter(turn__conversation=turn.conversation_id).order_by("-turn")
    text = given.values_list("instructions", flat=True).first()
    if not text:
        return Section(note=_WITHDRAWN if previous else "")
    state = {"told": sha256(text.encode()).hexdigest()}
    is_known = state == previous and not turn.may_forget
    return Section(note="" if is_known else _GIVEN.format(text), state=state)
