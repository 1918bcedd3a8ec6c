from typing import Any

from django.utils.translation import gettext_lazy as _

from apps.accounts.actors import Actor
from apps.chat import access
from apps.core.navigation import Group, Link, Named, add_links, panel

add_links(
    Link(
        Group.WORK,
        10,
        _("Chat"),
        "chat:new",
        "chat",
        named=Named(access.own_conversations, "chat:conversation", "title"),
    )
)


@panel("first-steps", "chat/step.html")
def chat_step(actor: Actor) -> dict[str, Any]:
    return {"is_done": access.own_conversations(actor).exists()}


@panel("home", "chat/recent_panel.html")
def recent_conversations(actor: Actor) -> dict[str, Any] | None:
    conversations = access.own_conversations(actor).values("id", "title", "updated_at")[:6]
    return {"conversations": conversations} if conversations else None
