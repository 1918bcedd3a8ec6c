"""BM25 for a few hundred texts, which are too few to keep an index of on disk."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from statistics import fmean
from typing import TypeVar

from apps.core import words

Item = TypeVar("Item")

_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75
_TITLE_WEIGHT = 3
_MAX_QUERY_LENGTH = 4000


def rank(query: str, documents: Iterable[tuple[Item, str, str]]) -> list[Item]:
    """Takes each item with its title and its text. Gives those that share a word, best first."""
    wanted = set(_terms(query[:_MAX_QUERY_LENGTH]))
    counted = [(item, *_count(title, text)) for item, title, text in documents]
    found = [each for each in counted if not wanted.isdisjoint(each[1])]
    if not found:
        return []
    spread = Counter(term for _item, terms, _length in found for term in terms.keys() & wanted)
    usual_length = fmean(length for _item, _terms, length in counted)

    def score(terms: Counter[str], length: int) -> float:
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * length / usual_length)
        return sum(
            math.log((len(counted) + 1) / (spread[term] + 0.5))
            * (terms[term] / (terms[term] + damping))
            for term in sorted(terms.keys() & wanted)
        )

    return [item for item, *_counts in sorted(found, key=lambda each: -score(*each[1:]))]


@lru_cache(maxsize=2048)
def _count(title: str, text: str) -> tuple[Counter[str], int]:
    """Every turn asks again about the same texts."""
    terms = _terms(title) * _TITLE_WEIGHT + _terms(text)
    return Counter(terms), len(terms)


def _terms(text: str) -> list[str]:
    spelled = words.SPELLED.analyze(words.normalize(text))
    telling = [word for word in spelled if word not in words.FILLERS]
    return words.stems(telling) + words.roots(telling)
