from secrets import token_hex
from types import SimpleNamespace

from django.core.cache import cache
from django.db import transaction

from apps.core.work import queue_within_a_second


def test_one_late_run_follows_a_burst_of_writes(cast, monkeypatch):
    sent, add = [], cache.add
    task = SimpleNamespace(
        name=token_hex(), apply_async=lambda args, **options: sent.append((args, options))
    )
    # A slow machine must not let the second pass.
    monkeypatch.setattr(cache, "add", lambda key, value, timeout: add(key, value, timeout * 600))

    with transaction.atomic():
        for tenant_id in (1, 1, 2, 1):
            queue_within_a_second(task, tenant_id)
        assert sent == []

    assert [(args, options["countdown"]) for args, options in sent] == [((1,), 1), ((2,), 1)]
