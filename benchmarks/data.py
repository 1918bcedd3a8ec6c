"""Questions about a million model requests."""

import json
import os
from collections.abc import Iterator
from functools import partial
from typing import Any
from unittest.mock import patch

from benchmarks.skills import Tenant
from benchmarks.timing import Figure, check, median, milliseconds
from config.runtime.checks import connect
from tests.support.installation import Installation
from tests.support.model_server import ModelServer

ROWS = 1_000_000
MOST_REPEATS = 10
QUERIES: dict[str, dict[str, Any]] = {
    "by model": {"groups": ["model"]},
    "by day": {"bucket": "day"},
    "by month and model": {"bucket": "month", "groups": ["model"]},
}

# A year of requests by 200 accounts to 12 models.
_SEED = f"""
    INSERT INTO profiles_usage (tenant_id, account_id, connection_id, profile_id, is_shared, model,
        purpose, input_tokens, output_tokens, cached_tokens, cost, created_at)
    SELECT tenant.id, -(n % 200), 0, 0, true, 'model-' || n % 12, 'chat', n % 9000, n % 700, 0,
        (n % 1000) / 50000.0, now() - ({ROWS} - n) * interval '31 seconds'
    FROM accounts_tenant tenant, generate_series(1, {ROWS}) n WHERE tenant.slug = 'SLUG';
    UPDATE accounts_account SET time_zone = 'Europe/Prague'
    WHERE tenant_id = (SELECT id FROM accounts_tenant WHERE slug = 'SLUG')
"""


def _seed(installation: Installation, slug: str) -> None:
    """As the tables' owner, whom row security does not bind."""
    with patch.dict(os.environ, installation.env, clear=True), connect() as connection:
        connection.autocommit = True
        connection.execute(_SEED.replace("SLUG", slug).encode())
        # What autovacuum would have done while that many rows came in.
        connection.execute("VACUUM ANALYZE profiles_usage")


def measure(installation: Installation, model: ModelServer, repeats: int) -> Iterator[Figure]:
    tenant = Tenant(installation, model, 7)
    _seed(installation, tenant.slug)

    def ask(query: dict[str, Any]) -> None:
        query = {"dataset": "usage", "measures": ["cost", "requests"], **query}
        rows = tenant.owner.get("query/", params={"q": json.dumps(query)}).json()["rows"]
        check(sum(row[-1] for row in rows) == ROWS, "the number of requests")

    for name, query in QUERIES.items():
        taken = median(partial(milliseconds, partial(ask, query)), min(repeats, MOST_REPEATS))
        yield Figure(f"query, ms, cost of {ROWS:,} requests {name}", taken)
