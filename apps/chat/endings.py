"""How a turn ends, whoever ends it: its worker, the person, or the sweep."""

from typing import Any

from django.db import transaction

from apps.accounts.baking import bake_all
from apps.chat.events import EventLog, answer_in
from apps.chat.models import Status, Turn


@transaction.atomic(savepoint=False)
def end_turn(log: EventLog, status: Status, error: str = "", **fields: Any) -> bool:
    """False if the turn is no longer as the log's writer found it, and so is another's to end."""
    turn = log.turn
    unchanged = bake_all(Turn).filter(id=turn.id, status=turn.status)
    if not unchanged.update(status=status, error=error, answer=answer_in(log.events), **fields):
        return False
    log.end(status=status, error=error)
    return True
