from typing import Any

from celery import shared_task, signals

from apps.accounts.models import Tenant
from apps.core.work import every, queue_within_a_second
from apps.skills import index
from apps.skills.search import embedding, encoder


@signals.worker_ready.connect
def load_model(**kwargs: Any) -> None:
    """Starts on the model now, and not during someone's first turn."""
    encoder.get_encoder(wait=False)


@shared_task
def embed_skills(*tenant_ids: int) -> None:
    for tenant_id in tenant_ids if encoder.is_enabled() else ():
        embedding.embed_in_turn(tenant_id)


def queue_embedding(tenant_id: int) -> None:
    if encoder.is_enabled():
        queue_within_a_second(embed_skills, tenant_id)


@every(seconds=30)
def sweep_embeddings() -> None:
    """Catches what the queue lost, what waited for the download, and a change of model."""
    if encoder.is_enabled():
        embed_skills.delay(*Tenant.objects.values_list("id", flat=True))


@every(seconds=600)
def sweep_indexes() -> None:
    index.delete_stale_indexes()
