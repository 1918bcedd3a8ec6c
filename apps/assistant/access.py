"""Who gets which part of the assistant. Asked at each turn, and again at each call."""

from apps.accounts.access import capabilities
from apps.accounts.actors import Actor, Trust
from apps.accounts.models import Capability
from apps.analytics import experiments
from apps.analytics.models import Experiment


def has_docs(actor: Actor) -> bool:
    return Capability.DOCS in capabilities(actor)


def can_be_guided(actor: Actor) -> bool:
    """Tours and filled forms need a browser, and only a browser acts without a token."""
    return (actor.trust == Trust.PERSON or actor.rehearsal is not None) and has_docs(actor)


def has_tours(actor: Actor) -> bool:
    return can_be_guided(actor) and experiments.is_on(actor, Experiment.TOURS)


def has_form_filling(actor: Actor) -> bool:
    return can_be_guided(actor) and experiments.is_on(actor, Experiment.FORMS)
