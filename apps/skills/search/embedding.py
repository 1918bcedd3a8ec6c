"""Computing embeddings, on one thread of a worker, where tenants take turns.

A backlog thus holds none of the threads that run reviews, and one core at most.
"""

import logging
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef
from django.db.models.functions import Left

from apps.core.row_security import tenant_scope
from apps.core.work import release_connection
from apps.skills.models import Embedding, Library, Skill
from apps.skills.search import encoder, vectors

logger = logging.getLogger(__name__)

BATCH = 64
# A description as long as this says enough. A shorter one is filled up from the body.
_ENOUGH = 200


_thread = ThreadPoolExecutor(1, "embedding")
_waiting: set[int] = set()
# By a library's epoch and the model: the change up to which all is embedded. It spares a scan.
_complete: dict[tuple[UUID, str], int] = {}


def embed_in_turn(tenant_id: int) -> None:
    """Returns at once. Calls for a tenant that is already in line count as one."""
    if tenant_id not in _waiting:
        _waiting.add(tenant_id)
        _thread.submit(_take_turn, tenant_id)


def _take_turn(tenant_id: int) -> None:
    _waiting.discard(tenant_id)
    try:
        # If it is still to be downloaded, a later sweep comes back.
        model = encoder.get_encoder(wait=True)
        with tenant_scope(tenant_id):
            is_more = model and embed_batch(tenant_id, model) == BATCH
    except Exception:  # The executor would keep it to itself.
        logger.exception("Could not embed the skills of tenant %s.", tenant_id)
        return
    finally:
        release_connection()
    if is_more:
        embed_in_turn(tenant_id)


def embed_batch(tenant_id: int, model: encoder.Encoder) -> int:
    """Embeds the newest skills that lack an embedding by this model, and says how many."""
    epoch, latest = Library.objects.values_list("epoch", "change").get(tenant_id=tenant_id)
    after = _complete.get((epoch, model.id), 0)
    if after == latest:
        return 0
    skills = Skill.objects.filter(tenant_id=tenant_id, deleted_at=None)
    done = Embedding.objects.filter(skill=OuterRef("id"), change=OuterRef("change"), model=model.id)
    pending = skills.filter(~Exists(done), change__gt=after).order_by("-change", "-id")
    texts = ("name", "description", Left("body", _ENOUGH))
    rows = {id_: rest for id_, *rest in pending.values_list("id", "change", *texts)[:BATCH]}
    if rows:
        stored = Embedding.objects.filter(skill__any=list(rows), model=model.id)
        known = dict(stored.values_list("digest", "vector"))
        release_connection()
        embeddings = []
        for id_, (change, *parts) in rows.items():
            text = gist(*parts)
            digest = sha256(text.encode()).hexdigest()
            vector = known.get(digest) or vectors.pack(model.encode(text))
            embeddings.append(
                Embedding(skill_id=id_, change=change, model=model.id, digest=digest, vector=vector)
            )
        _save(tenant_id, embeddings)
    if len(rows) < BATCH:
        _complete[epoch, model.id] = latest
    return len(rows)


@transaction.atomic
def _save(tenant_id: int, embeddings: list[Embedding]) -> None:
    # This takes the lock of all writes to skills, so none can change or go before the commit.
    library = Library.objects.filter(tenant_id=tenant_id)
    library.update(embedded=F("embedded") + 1)
    batch = library.get().embedded
    skills = Skill.objects.filter(id__any=[embedding.skill_id for embedding in embeddings])
    changes = dict(skills.values_list("id", "change"))
    for embedding in embeddings:
        embedding.tenant_id, embedding.batch = tenant_id, batch
    Embedding.objects.bulk_create(
        [each for each in embeddings if changes.get(each.skill_id) == each.change],
        update_conflicts=True,
        unique_fields=["skill"],
        update_fields=["change", "batch", "model", "digest", "vector"],
    )


def gist(name: str, description: str, body: str) -> str:
    """What is embedded of a skill."""
    return f"{name.replace('-', ' ')}: {description} {body[: max(_ENOUGH - len(description), 0)]}"
