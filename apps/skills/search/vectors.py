"""A tenant's embeddings in this process's memory, which follow the library's two counters."""

from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock
from uuid import UUID

import numpy as np
from django.db.models import F
from django.db.models.functions import Coalesce
from numpy.typing import NDArray

from apps.skills.index import NO_OWNER
from apps.skills.models import Embedding, Library, Skill
from apps.skills.search.encoder import Vector

_STORED = np.dtype("<f2")


@dataclass(frozen=True)
class Vectors:
    """One row for each skill whose embedding is up to date."""

    ids: NDArray[np.int64]
    owners: NDArray[np.int64]
    matrix: Vector

    def of(self, skill_id: int) -> Vector | None:
        return next(iter(self.matrix[self.ids == skill_id]), None)


@dataclass
class _Loaded:
    change: int = 0
    batch: int = 0
    vectors: Vectors | None = None
    lock: Lock = field(default_factory=Lock)


@lru_cache(maxsize=32)
def _loaded(tenant_id: int, epoch: UUID, model: str) -> _Loaded:
    return _Loaded()


def pack(vector: Vector) -> bytes:
    return vector.astype(_STORED).tobytes()


def get_vectors(library: Library, model: str) -> Vectors | None:
    loaded = _loaded(library.tenant_id, library.epoch, model)
    with loaded.lock:
        if loaded.change < library.change or loaded.batch < library.embedded:
            loaded.vectors = _catch_up(loaded, library, model)
            loaded.change = max(loaded.change, library.change)
            loaded.batch = max(loaded.batch, library.embedded)
        return loaded.vectors


def _catch_up(loaded: _Loaded, library: Library, model: str) -> Vectors | None:
    old, new = loaded.vectors, _read(library, model, after=loaded.batch)
    if old is None:
        return new
    # What a skill said before its last change must not find it.
    changed = Skill.objects.filter(tenant_id=library.tenant_id, change__gt=loaded.change)
    outdated = [*changed.values_list("id", flat=True), *(new.ids if new else [])]
    kept = ~np.isin(old.ids, outdated)
    if not kept.all():
        old = Vectors(old.ids[kept], old.owners[kept], old.matrix[kept])
    if new is None:
        return old
    return Vectors(
        np.concatenate([old.ids, new.ids]),
        np.concatenate([old.owners, new.owners]),
        np.concatenate([old.matrix, new.matrix]),
    )


def _read(library: Library, model: str, *, after: int) -> Vectors | None:
    if after >= library.embedded:
        return None
    rows = Embedding.objects.filter(
        tenant_id=library.tenant_id, batch__gt=after, model=model, change=F("skill__change")
    ).values_list("skill", Coalesce("skill__owner", NO_OWNER), "vector")
    if not rows:
        return None
    ids, owners, packed = zip(*rows, strict=True)
    matrix = np.frombuffer(b"".join(packed), _STORED).reshape(len(ids), -1)
    return Vectors(np.array(ids), np.array(owners), matrix.astype(np.float32))
