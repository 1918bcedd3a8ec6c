"""The audit log. Use cases write to it inside their own transaction."""

import csv
from collections.abc import Iterator
from typing import Any

import orjson
from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from apps.accounts.actors import Actor, Newcomer, Operator
from apps.accounts.models import Account, AuditEntry, Tenant, User
from apps.core.downloads import as_cell
from apps.core.row_security import tenant_scope

_COLUMNS = [
    "created_at",
    "actor",
    "interface",
    "event",
    "target_type",
    "target_id",
    "target",
    "proposal_id",
]


def entry(
    actor: Actor | Newcomer | Operator, event: str, target: Any, **details: Any
) -> AuditEntry:
    """An entry that is not saved yet. Admins read `details`: no secret or private text."""
    return AuditEntry(
        tenant_id=target.pk if isinstance(target, Tenant) else target.tenant_id,
        account_id=actor.account_id if isinstance(actor, Actor) else None,
        actor=actor.label,
        interface=actor.interface,
        event=event,
        target_type=target._meta.model_name,
        target_id=target.pk,
        target=getattr(target, "audit_label", None) or str(target),
        details=details,
        proposal_id=actor.proposal_id if isinstance(actor, Actor) else None,
    )


def record(actor: Actor | Newcomer | Operator, event: str, target: Any, **details: Any) -> None:
    entry(actor, event, target, **details).save()


def tenant_ids_of(user: User) -> set[int]:
    """Of all the user's accounts, whether they can use them or not."""
    return set(
        Tenant.objects.filter(group_permissions__group__user=user).values_list("id", flat=True)
    )


def record_for_user(actor: Newcomer | Operator, event: str, user: User, **details: Any) -> None:
    """A user belongs to no tenant, so a change to one is logged in each that they are in."""
    for tenant_id in tenant_ids_of(user):
        with tenant_scope(tenant_id):
            record(actor, event, Account.objects.get(tenant_id=tenant_id, user=user), **details)


def export_csv(actor: Actor, entries: QuerySet[AuditEntry]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        _csv_chunks(actor, entries.order_by("-created_at", "-id")),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": 'attachment; filename="audit.csv"'},
    )


class _Echo:
    def write(self, line: str) -> str:
        return line


def _csv_chunks(actor: Actor, entries: QuerySet[AuditEntry]) -> Iterator[str]:
    writer = csv.writer(_Echo(), quoting=csv.QUOTE_ALL)
    # The mark tells Excel that the file is UTF-8.
    yield "\ufeff" + writer.writerow([*_COLUMNS, "details"])
    remaining = entries
    while True:
        # The response is read after the request's own scope has ended.
        with tenant_scope(actor.tenant_id):
            rows = list(remaining.values_list("id", "details", *_COLUMNS)[:2000])
        if not rows:
            return
        yield "".join(
            writer.writerow(map(as_cell, [*cells, orjson.dumps(details).decode()]))
            for _id, details, *cells in rows
        )
        last_id, _details, last_time, *_cells = rows[-1]
        earlier = entries.filter(created_at__lte=last_time)
        remaining = earlier.exclude(created_at=last_time, id__gte=last_id)
