"""Skills that say nearly the same, found without comparing the text of every pair."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise
from zlib import crc32

import numpy as np
from django.db.models import QuerySet
from django.db.models.functions import Left

from apps.core import words
from apps.skills.models import Content, Library, Skill
from apps.skills.search.embedding import gist
from apps.skills.search.encoder import get_encoder
from apps.skills.search.vectors import get_vectors

# How alike two skills are, from 0 to 1, and their ids.
Pair = tuple[float, int, int]

_COMPARED_BODY = 1500
# Shorter bodies are alike by chance.
_MIN_BODY = 100
_MIN_OVERLAP = 0.6
_MIN_COSINE = 0.86
_SKETCH = 64
_BLOCK = 500


def near_duplicates(skills: QuerySet[Skill], limit: int) -> list[list[int]]:
    """At most `limit` groups of ids from one tenant's `skills`, the closest first."""
    texts = skills.order_by("id").values_list(
        "id", "tenant", "description", Left("body", _COMPARED_BODY)
    )
    rows = list(texts)
    if not rows:
        return []
    pairs = [
        *_alike_in_text([(id_, description, body) for id_, _, description, body in rows]),
        *_alike_in_meaning(Library.objects.get(tenant_id=rows[0][1]), [row[0] for row in rows]),
    ]
    return _group(sorted(pairs, key=lambda pair: -pair[0]))[:limit]


def find_twin(skill: Content, others: Sequence[Content]) -> Content | None:
    """The first of a few others that says nearly the same. None of them need be embedded yet."""
    encoder = get_encoder(wait=True)

    def is_twin(other: Content) -> bool:
        both = [(n, s.description, s.body[:_COMPARED_BODY]) for n, s in enumerate([skill, other])]
        if any(_alike_in_text(both)):
            return True
        gists = [gist(each.name, each.description, each.body) for each in (skill, other)]
        if not encoder or not all(map(encoder.can_read, gists)):
            return False
        return bool(encoder.encode(gists[0]) @ encoder.encode(gists[1]) >= _MIN_COSINE)

    return next(filter(is_twin, others), None)


def _alike_in_text(rows: list[tuple[int, str, str]]) -> Iterator[Pair]:
    yield from _alike_in_words((id_, description) for id_, description, _body in rows)
    yield from _alike_in_words((id_, body) for id_, _, body in rows if len(body) >= _MIN_BODY)


def _alike_in_words(texts: Iterable[tuple[int, str]]) -> Iterator[Pair]:
    """MinHash: texts that share most pairs of words also share some of the lowest hashes."""
    sketches: dict[int, list[int]] = {}
    first_with: dict[tuple[int, ...], int] = {}
    for id_, text in texts:
        # Unlike those of strings, the hashes of numbers are the same in every process.
        spelled = map(crc32, words.normalize(text, characters=False).lower().encode().split())
        sketch = sketches[id_] = sorted(set(map(hash, pairwise(spelled))))[:_SKETCH]
        keys = combinations(sketch[:6], 2)
        for other in {first_with.setdefault(key, id_) for key in keys} - {id_}:
            if (overlap := _overlap(sketch, sketches[other])) >= _MIN_OVERLAP:
                yield overlap, other, id_


def _overlap(first: list[int], second: list[int]) -> float:
    sample = sorted({*first, *second})[:_SKETCH]
    return len(set(sample).intersection(first, second)) / len(sample)


def _alike_in_meaning(library: Library, wanted: list[int]) -> Iterator[Pair]:
    """Each skill with its nearest later one, if they are near enough."""
    encoder = get_encoder(wait=True) if library.embedded else None
    if not (vectors := get_vectors(library, encoder.id) if encoder else None):
        return
    is_wanted = np.isin(vectors.ids, wanted)
    ids, matrix = vectors.ids[is_wanted].tolist(), vectors.matrix[is_wanted]
    for start in range(0, len(ids), _BLOCK):
        cosines = matrix[start : start + _BLOCK] @ matrix[start:].T
        cosines[np.tril_indices(len(cosines))] = 0
        for row, column in enumerate(cosines.argmax(axis=1)):
            if cosines[row, column] >= _MIN_COSINE:
                yield float(cosines[row, column]), ids[start + row], ids[start + column]


def _group(pairs: list[Pair]) -> list[list[int]]:
    """Joins pairs that share a skill, and keeps the order of each group's first pair."""
    group_of: dict[int, list[int]] = {}
    for _likeness, *both in pairs:
        small, large = sorted((group_of.setdefault(id_, [id_]) for id_ in both), key=len)
        if small is not large:
            large += small
            group_of.update(dict.fromkeys(small, large))
    return [sorted(group) for group in {group[0]: group for group in group_of.values()}.values()]
