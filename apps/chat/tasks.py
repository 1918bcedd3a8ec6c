from datetime import timedelta
from typing import Any

from celery import shared_task, signals
from django.db import transaction
from django.db.models.functions import Now

from apps.accounts.sweeps import tenants_with
from apps.chat.models import ACTIVE, Status, Turn
from apps.core.row_security import tenant_scope
from apps.core.work import every, queue_after_commit

# A running turn shows a sign of life each second.
SILENCE = timedelta(seconds=25)


@signals.worker_init.connect
def warm_up(sender: Any, **kwargs: Any) -> None:
    """Loads the model client now, and not during someone's first turn."""
    if "turns" in sender.options.get("queues", ()):
        from apps.chat import engine

        engine.warm_up()


@shared_task
def run_turn(tenant_id: int, turn_id: int) -> None:
    from apps.chat import engine

    with tenant_scope(tenant_id):
        engine.run_turn(turn_id)


@every(seconds=10)
def sweep_turns() -> None:
    """Queues again the turns that the queue lost, and ends those whose worker died."""
    silent = Turn.objects.filter(status__in=ACTIVE, seen_at__lt=Now() - SILENCE)
    for tenant_id in tenants_with(silent):
        with tenant_scope(tenant_id), transaction.atomic():
            for turn in silent.filter(tenant_id=tenant_id).select_for_update(skip_locked=True):
                _recover(turn)


def _recover(turn: Turn) -> None:
    from apps.chat import engine

    if turn.status == Status.RUNNING:
        engine.interrupt_turn(turn)
    else:
        Turn.objects.filter(id=turn.id).update(seen_at=Now())
        queue_after_commit(run_turn, turn.tenant_id, turn.id)
