"""What model requests cost, and how much of it falls in this week."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from django.db.models import F, QuerySet, Sum
from django.utils import timezone

from apps.profiles.llm.types import Tokens
from apps.profiles.models import Connection, Usage

WARNING_SHARE = 0.8

SUMS = {
    "tokens": Sum(F("input_tokens") + F("output_tokens"), default=0),
    "dollars": Sum("cost", default=0),
}


def start_of_week() -> datetime:
    today = timezone.now().astimezone(UTC).date()
    return datetime.combine(today - timedelta(days=today.weekday()), time.min, UTC)


def this_week(**lookup: Any) -> QuerySet[Any]:
    return Usage.objects.filter(created_at__gte=start_of_week(), **lookup)


def add_weekly_use(connections: Sequence[Any]) -> None:
    """Gives each its `tokens_used` and `cost_used`."""
    requests = this_week(connection_id__in=[connection.id for connection in connections])
    sums = {row["connection_id"]: row for row in requests.values("connection_id").annotate(**SUMS)}
    for connection in connections:
        used = sums.get(connection.id, {"tokens": 0, "dollars": Decimal(0)})
        connection.tokens_used, connection.cost_used = used["tokens"], used["dollars"]


def share_of(used: Decimal | int, limit: Decimal | int) -> float:
    return float(used / limit) if limit else 1.0


def tighter_share(*limits: tuple[Any, Any]) -> float | None:
    """Takes pairs of a use and its limit, which may be None."""
    return max((share_of(used, limit) for used, limit in limits if limit is not None), default=None)


def share_used(connection: Any) -> float | None:
    """How much of the tighter allowance is gone, after `add_weekly_use`."""
    return tighter_share(
        (connection.tokens_used, connection.weekly_token_allowance),
        (connection.cost_used, connection.weekly_cost_allowance),
    )


def price(connection: Connection, model: str, tokens: Tokens) -> Decimal | None:
    """In US dollars: the endpoint's own price if that is known, else that of the model's maker."""
    import genai_prices  # Its table takes long to load, and only workers need it.

    if connection.provider == "ollama":
        return None
    cached = min(tokens.cached, tokens.input)
    used = genai_prices.Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=cached,
        cache_write_tokens=min(tokens.cache_written, tokens.input - cached),
    )
    for endpoint in (connection.base_url, None):
        with suppress(LookupError):
            return genai_prices.calc_price(used, model, provider_api_url=endpoint).total_price
    return None
