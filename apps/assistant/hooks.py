from apps.accounts.actors import Actor
from apps.analytics import experiments
from apps.analytics.models import Experiment
from apps.assistant import access
from apps.core.hooks import turn_started


@turn_started.register
def record_exposures(actor: Actor) -> None:
    """At each message that either could answer, so both sides of a split are counted alike."""
    if access.can_be_guided(actor):
        experiments.record_exposure(actor, Experiment.FORMS)
        experiments.record_exposure(actor, Experiment.TOURS)
