"""Who may use and who may change one shared definition."""

from collections.abc import Collection
from typing import Any

from apps.accounts import audit, permissions
from apps.accounts.actors import Actor
from apps.accounts.models import Right

Holders = Collection[permissions.Holder] | None
# What each of the two lists gives those who are in it.
SHARING: dict[str, permissions.Action] = {"audience": "use", "editors": "change"}


def share(actor: Actor, row: Any, *, audience: Holders, editors: Holders) -> None:
    """Call it inside the row's own use case. None leaves either as it is."""
    _set(actor, row, "audience", audience)
    _set(actor, row, "editors", editors)


def _set(actor: Actor, row: Any, field: str, holders: Holders) -> None:
    if holders is None:
        return
    added, removed = permissions.set_holders(row, SHARING[field], holders, field=field)
    if added or removed:
        actor.require_to_change(Right.MANAGE_SHARED)
        event = f"{row._meta.model_name}.{field}_changed"
        audit.record(actor, event, row, added=added, removed=removed)
