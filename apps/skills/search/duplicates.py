"""Skills that say nearly the same, found without comparing the text of every pair."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations, pairwise
from threading import Lock
from uuid import UUID
from zlib import crc32

import numpy as np
from django.db.models import QuerySet
from django.db.models.functions import Left

from apps.core import words
from apps.skills.models import Content, Library, Skill
from apps.skills.search.embedding import gist
from apps.skills.search.encoder import get_encoder
from apps.skills.search.vectors import Vectors, get_vectors

# How alike two skills are, from 0 to 1, and their ids.
Pair = tuple[float, int, int]
# By each skill's id.
Sketches = dict[int, Sequence[int]]

_COMPARED_BODY = 1500
# Shorter bodies are alike by chance.
_MIN_BODY = 100
_MIN_OVERLAP = 0.6
_MIN_COSINE = 0.86
_SKETCH = 64
# Texts are compared only if they share two of this many lowest hashes.
_LOWEST = 6
_BLOCK = 500


@dataclass
class _Compared:
    """What this process has found in one tenant, so that it need only compare what has changed."""

    # Each skill's change, when it was read.
    changes: dict[int, int] = field(default_factory=dict)
    descriptions: Sketches = field(default_factory=dict)
    bodies: Sketches = field(default_factory=dict)
    embedded: set[int] = field(default_factory=set)
    pairs: set[Pair] = field(default_factory=set)
    lock: Lock = field(default_factory=Lock)

    def forget(self, gone: set[int]) -> set[int]:
        """Returns the rest of their groups, which may have held together only through them."""
        groups = (group for group in _group(self.pairs) if not gone.isdisjoint(group))
        affected = gone.union(*groups)
        self.pairs = {pair for pair in self.pairs if pair[1] not in affected}
        self.embedded -= affected
        for id_ in gone:
            del self.changes[id_]
            for sketches in (self.descriptions, self.bodies):
                sketches.pop(id_, None)
        return affected - gone

    def catch_up(self, skills: QuerySet[Skill], library: Library) -> None:
        # The vectors may know nothing of a later change.
        now = dict(skills.filter(change__lte=library.change).values_list("id", "change"))
        if now != self.changes:
            new = [id_ for id_, change in now.items() if self.changes.get(id_) != change]
            texts = skills.values_list("id", "description", Left("body", _COMPARED_BODY))
            read = _sketch_all(list(texts.filter(id__in=new)))
            gone = {id_ for id_, change in self.changes.items() if now.get(id_) != change}
            loose = self.forget(gone).union(new)
            for sketches, added in zip((self.descriptions, self.bodies), read, strict=True):
                sketches |= added
                self.pairs.update(_alike_in_words(_related(sketches, loose)))
            self.changes = now
        encoder = get_encoder(wait=True) if library.embedded else None
        if vectors := get_vectors(library, encoder.id) if encoder else None:
            unseen = now.keys() - self.embedded
            self.pairs.update(_alike_in_meaning(vectors, self.embedded, unseen))
            self.embedded |= unseen.intersection(vectors.ids.tolist())


@lru_cache(maxsize=4)
def _compared(tenant_id: int, epoch: UUID) -> _Compared:
    return _Compared()


def near_duplicates(library: Library, skills: QuerySet[Skill], limit: int) -> list[list[int]]:
    """At most `limit` groups of ids from the library's `skills`, the closest first."""
    compared = _compared(library.tenant_id, library.epoch)
    with compared.lock:
        compared.catch_up(skills, library)
        return _group(compared.pairs)[:limit]


def find_twin(skill: Content, others: Sequence[Content]) -> Content | None:
    """The first of a few others that says nearly the same. None of them need be embedded yet."""
    encoder = get_encoder(wait=True)

    def is_twin(other: Content) -> bool:
        both = [(n, s.description, s.body[:_COMPARED_BODY]) for n, s in enumerate([skill, other])]
        if any(any(_alike_in_words(sketches)) for sketches in _sketch_all(both)):
            return True
        gists = [gist(each.name, each.description, each.body) for each in (skill, other)]
        if not encoder or not all(map(encoder.can_read, gists)):
            return False
        return bool(encoder.encode(gists[0]) @ encoder.encode(gists[1]) >= _MIN_COSINE)

    return next(filter(is_twin, others), None)


def _sketch_all(rows: list[tuple[int, str, str]]) -> tuple[Sketches, Sketches]:
    """Of the descriptions, and of the bodies."""
    return (
        {id_: _sketch(description) for id_, description, _body in rows},
        {id_: _sketch(body) for id_, _description, body in rows if len(body) >= _MIN_BODY},
    )


def _sketch(text: str) -> Sequence[int]:
    """MinHash: texts that share most pairs of words also share some of the lowest hashes."""
    # Unlike those of strings, the hashes of numbers are the same in every process.
    spelled = map(crc32, words.normalize(text, characters=False).lower().encode().split())
    return array("q", sorted(set(map(hash, pairwise(spelled))))[:_SKETCH])


def _related(sketches: Sketches, ids: set[int]) -> Sketches:
    """These, and all that might be like one of them."""
    lowest = {value for id_ in ids & sketches.keys() for value in sketches[id_][:_LOWEST]}
    return {id_: each for id_, each in sketches.items() if not lowest.isdisjoint(each[:_LOWEST])}


def _alike_in_words(sketches: Sketches) -> Iterator[Pair]:
    first_with: dict[tuple[int, ...], int] = {}
    for id_, sketch in sorted(sketches.items()):
        keys = combinations(sketch[:_LOWEST], 2)
        for other in {first_with.setdefault(key, id_) for key in keys} - {id_}:
            if (overlap := _overlap(sketch, sketches[other])) >= _MIN_OVERLAP:
                yield overlap, other, id_


def _overlap(first: Sequence[int], second: Sequence[int]) -> float:
    sample = sorted({*first, *second})[:_SKETCH]
    return len(set(sample).intersection(first, second)) / len(sample)


def _alike_in_meaning(vectors: Vectors, old: set[int], new: set[int]) -> Iterator[Pair]:
    """Each new skill with its nearest among the old and the earlier new, if that is near enough."""
    rows = np.flatnonzero(np.isin(vectors.ids, list(new)))
    if not len(rows):
        return
    is_ahead = ~np.isin(vectors.ids, list(old))
    for block in np.split(rows, range(_BLOCK, len(rows), _BLOCK)):
        for row, cosines in zip(block, vectors.matrix[block] @ vectors.matrix.T, strict=True):
            cosines[is_ahead] = 0
            is_ahead[row] = False
            if cosines[nearest := cosines.argmax()] >= _MIN_COSINE:
                yield float(cosines[nearest]), int(vectors.ids[nearest]), int(vectors.ids[row])


def _group(pairs: Iterable[Pair]) -> list[list[int]]:
    """Joins pairs that share a skill, and puts the groups in the order of their closest pairs."""
    group_of: dict[int, list[int]] = {}
    for _likeness, *both in sorted(pairs, key=lambda pair: (-pair[0], pair[1:])):
        small, large = sorted((group_of.setdefault(id_, [id_]) for id_ in both), key=len)
        if small is not large:
            large += small
            group_of.update(dict.fromkeys(small, large))
    return [sorted(group) for group in {group[0]: group for group in group_of.values()}.values()]
