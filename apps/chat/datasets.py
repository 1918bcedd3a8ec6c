from django.db.models import Count

from apps.accounts.datasets import own_or_all
from apps.chat.models import Checkpoint, Conversation, Turn
from apps.core.datasets import Dataset, mark_personal, register

mark_personal(Conversation, "title")
mark_personal(Turn, "message", "answer", "choices", "error", "screen")
mark_personal(Turn, "setup", "transcript", "states", "token_id", "rehearsal")
mark_personal(Checkpoint, "events")

register(
    Dataset(
        "turns",
        "How many chat messages were sent, and how many answers failed. None of their text.",
        Turn,
        rows=lambda actor: own_or_all(Turn, "conversation__account")(actor).filter(is_copy=False),
        fields={"status": "status", "date": "created_at"},
        measures={
            "turns": Count("*"),
            "conversations": Count("conversation", distinct=True),
            "accounts": Count("conversation__account", distinct=True),
        },
        time="date",
    )
)
