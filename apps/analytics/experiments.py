"""Features that a tenant has on, off, or on for half of its accounts."""

from hashlib import sha256

from django.db import transaction

from apps.accounts import audit
from apps.accounts.actors import Actor, once_per_actor
from apps.accounts.models import Right
from apps.analytics.models import EXPOSURE, Experiment, Mode, Observation, Switch
from apps.core.prepared import fetch_prepared


def get_modes(tenant_id: int) -> dict[str, str]:
    # Prepared, as every turn asks.
    sql = "SELECT experiment, mode FROM analytics_switch WHERE tenant_id = %s"
    saved: dict[str, str] = dict(fetch_prepared(sql, tenant_id))
    return {name: saved.get(name, Mode.ON.value) for name in Experiment.values}


@once_per_actor
def _modes(actor: Actor) -> dict[str, str]:
    return get_modes(actor.tenant_id)


def is_on(actor: Actor, experiment: Experiment) -> bool:
    """In a split, an account's side never changes, and is drawn anew for each experiment."""
    mode = _modes(actor)[experiment]
    if mode == Mode.SPLIT:
        return sha256(f"{experiment.value}:{actor.account_id}".encode()).digest()[0] < 128
    return mode == Mode.ON


def record_exposure(actor: Actor, experiment: Experiment) -> None:
    """Call it where the feature could help, on or not: a split needs both of its sides."""
    record_outcome(actor, experiment, EXPOSURE)


def record_outcome(actor: Actor, experiment: Experiment, outcome: str) -> None:
    """`outcome` is a word of the caller's own, such as "finished". Admins read it."""
    mode = _modes(actor)[experiment]
    if mode != Mode.OFF:
        Observation.objects.create(
            tenant_id=actor.tenant_id,
            account_id=actor.account_id,
            experiment=experiment,
            variant=Mode.ON if is_on(actor, experiment) else Mode.OFF,
            is_split=mode == Mode.SPLIT,
            event=outcome,
        )


@transaction.atomic
def set_modes(actor: Actor, **modes: str) -> None:
    """Takes a mode by each experiment's name."""
    actor.require_to_change(Right.MANAGE_SETTINGS)
    for name, mode in sorted(modes.items()):
        switches = Switch.objects.select_for_update()
        switch, _created = switches.get_or_create(tenant_id=actor.tenant_id, experiment=name)
        if switch.mode != mode:
            switch.mode = mode
            switch.full_clean()
            switch.save()
            audit.record(actor, "experiment.set", switch, mode=mode)
