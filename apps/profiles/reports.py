"""Sums of model requests, for people to read."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import Count, Q, Sum
from django.db.models.functions import TruncDate
from django.utils.translation import gettext as _

from apps.accounts.access import get_visible, visible_accounts
from apps.accounts.actors import Actor
from apps.profiles import access, usage
from apps.profiles.models import Cap, Purpose

_SUMS = {
    "requests": Count("id"),
    "input": Sum("input_tokens", default=0),
    "output": Sum("output_tokens", default=0),
    "cached": Sum("cached_tokens", default=0),
    "unpriced": Count("id", filter=Q(cost=None)),
    **usage.SUMS,
}


def summarize(actor: Actor, *, of_tenant: bool, days: int) -> dict[str, Any]:
    """The last `days` in the actor's time zone, in all and in groups of `key` and `label`."""
    zone = ZoneInfo(actor.time_zone)
    first = datetime.now(zone).date() - timedelta(days=days - 1)
    rows = access.visible_usage(actor, of_tenant=of_tenant)
    rows = rows.filter(created_at__gte=datetime.combine(first, time.min, zone))

    # These three have few values, so one pass over the requests serves them all.
    keys = rows.values("model", "purpose", day=TruncDate("created_at", tzinfo=zone))
    cells = list(keys.annotate(**_SUMS))
    on_day = {row["key"]: row for row in _add_up(cells, "day")}
    dates = (first + timedelta(days=number) for number in range(days))
    nothing = dict.fromkeys(_SUMS, 0)
    by_day = [on_day.get(day, nothing) | {"key": day, "label": str(day)} for day in dates]
    by_account = _add_up(rows.values("account_id").annotate(**_SUMS), "account_id")
    accounts = visible_accounts(actor).filter(id__in=[row["key"] for row in by_account])
    emails = dict(accounts.values_list("id", "user__email"))
    purposes = dict(Purpose.choices)
    return {
        "total": {name: sum(day[name] for day in by_day) for name in _SUMS},
        "by_day": by_day,
        "by_model": [row | {"label": row["key"]} for row in _add_up(cells, "model")],
        "by_purpose": [row | {"label": purposes[row["key"]]} for row in _add_up(cells, "purpose")],
        "by_account": [
            row | {"label": emails.get(row["key"], _("A deleted account"))} for row in by_account
        ],
    }


def _add_up(cells: Iterable[Any], column: str) -> list[dict[str, Any]]:
    groups: dict[Any, dict[str, Any]] = defaultdict(lambda: dict.fromkeys(_SUMS, 0))
    for cell in cells:
        for name in _SUMS:
            groups[cell[column]][name] += cell[name]
    rows = [sums | {"key": key} for key, sums in groups.items()]
    return sorted(rows, key=lambda row: (-row["tokens"], row["key"]))


def describe_cap(actor: Actor, account_id: int) -> dict[str, Any]:
    """An account's cap, with what it has used of the tenant's connections this week."""
    get_visible(visible_accounts(actor), id=account_id)
    cap = Cap.objects.filter(account=account_id).first() or Cap()
    used = usage.this_week(account_id=account_id, is_shared=True).aggregate(**usage.SUMS)
    return {
        "weekly_tokens": cap.weekly_tokens,
        "weekly_cost": cap.weekly_cost,
        "tokens_used": used["tokens"],
        "cost_used": used["dollars"],
        "share": usage.tighter_share(
            (used["tokens"], cap.weekly_tokens), (used["dollars"], cap.weekly_cost)
        ),
    }
