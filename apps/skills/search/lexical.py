"""Matching a query's words in the index."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from tantivy import Occur, Query, Searcher

from apps.core import words
from apps.skills.index import SCHEMA

Scores = dict[int, float]

_RANKED = ("name", "description", "body")
# By the number of terms. A body has some word of any short request by chance, but not many
# words of a long task.
_BODY_WEIGHT = {5: 0.2, 40: 0.8}
_ROOT_WEIGHT = 0.6
# A guess scores about as much as a fairly rare word in that place.
_GUESSES = {"spelled_name": 3.0, "spelled_head": 3.0, "spelled_body": 0.5}
_HEAD = ["spelled_name", "spelled_head"]
_MAX_TERMS = 64
_MAX_GUESSED = 3
# Fewer words may all be in a description by chance.
_LEAST_QUOTED = 6


class Matcher:
    """Every method looks only at the skills that `audience` matches."""

    def __init__(self, searcher: Searcher, audience: Query, depth: int) -> None:
        self._searcher, self._depth = searcher, depth
        self._audience = Query.const_score_query(audience, 0)
        # Some list of hits was cut off at `depth`.
        self.is_cut = False

    def named(self, text: str) -> list[int]:
        return list(self._run([_term("whole_name", "-".join(text.lower().split()))]))

    def only_one_with(self, spelled: list[str]) -> list[int]:
        """The skill that has all these words just as they are spelled, if no other has."""
        found = self._run([_all_of(map(_spelled, spelled))], depth=2)
        return list(found) if len(found) == 1 else []

    def quoted_by(self, spelled: list[str]) -> list[int]:
        """The skills whose name and description have all of many words. The last may be cut off."""
        telling = set(spelled[:-1]) - words.FILLERS
        if not _LEAST_QUOTED <= len(telling) <= _MAX_TERMS:
            return []
        return list(self._run([_all_of(_term("spelled_head", word) for word in telling)]))

    def keywords(self, spelled: list[str]) -> Scores:
        """Takes each also as unfinished, as having another ending and, if unknown, as mistyped."""
        spelled = [word for word in spelled if word not in words.FILLERS] or spelled
        queries = list(_weighted(words.stems(spelled)))
        for word in spelled:
            queries.append(_boost(_spelled(word), 0.1))
            start = word[:-1] if len(word) > 5 and word.isalpha() else word
            if len(word) > 1 or len(spelled) == 1:
                queries += _guess(start, distance=0, fields=_HEAD)
            if not self._run([_spelled(word)], depth=1):
                queries += [*_guess(word, distance=0, fields=["spelled_body"]), *_mistyped(word)]
        return self._run(queries)

    def sentences(self, text: str) -> Scores:
        """BM25, scaled so that a long text does not outscore a short one by its length alone."""
        every = dict.fromkeys(words.SPELLED.analyze(words.normalize(text)))
        spelled = [word for word in every if word not in words.FILLERS]
        stems = self._rarest(words.stems(spelled), ["description", "body"])
        roots = self._rarest(words.roots(spelled), ["roots"])
        queries = [*_weighted(stems), *(_boost(_term("roots", r), _ROOT_WEIGHT) for r in roots)]
        if len(spelled) <= _MAX_TERMS // 2:
            unknown = [word for word in spelled if not self._count(word, _GUESSES)]
            queries += [query for word in unknown[:_MAX_GUESSED] for query in _mistyped(word)]
        scale = math.sqrt(max(len(stems), 1))
        return {id_: score / scale for id_, score in self._run(queries).items()}

    def _count(self, term: str, fields: Iterable[str]) -> int:
        return sum(self._searcher.doc_freq(field, term) for field in fields)

    def _rarest(self, terms: list[str], fields: list[str]) -> list[str]:
        """Common words cost the most time and say the least."""
        unique = list(dict.fromkeys(terms))
        if len(unique) <= _MAX_TERMS:
            return unique
        counts = {term: count for term in unique if (count := self._count(term, fields))}
        return sorted(counts, key=counts.__getitem__)[:_MAX_TERMS]

    def _run(self, queries: list[Query], depth: int | None = None) -> Scores:
        query = _all_of([_any_of(queries), self._audience])
        limit = depth or min(self._depth, self._searcher.num_docs + 1)
        hits = self._searcher.search(query, limit=limit, count=False).hits
        self.is_cut |= len(hits) == self._depth
        ids: list[Any] = self._searcher.fast_field_values("id", [address for _, address in hits])
        return {id_: score for id_, (score, _) in zip(ids, hits, strict=True)}


def _term(field: str, term: str) -> Query:
    return Query.term_query(SCHEMA, field, term, "freq" if field in _RANKED else "basic")


def _boost(query: Query, weight: float) -> Query:
    return Query.boost_query(query, weight)


def _any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _all_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def _spelled(word: str) -> Query:
    return _any_of(_term(field, word) for field in _GUESSES)


def _weighted(stems: list[str]) -> Iterator[Query]:
    body = float(np.interp(len(stems), list(_BODY_WEIGHT), list(_BODY_WEIGHT.values())))
    for field, weight in zip(_RANKED, (1, 1, body), strict=True):
        yield from (_boost(_term(field, stem), weight) for stem in stems)


def _mistyped(word: str) -> list[Query]:
    """Short words and numbers are too close to one another to guess at."""
    if len(word) < 4 or not word.isalpha():
        return []
    fields = list(_GUESSES) if len(word) > 4 else _HEAD
    return _guess(word, distance=2 if len(word) > 8 else 1, fields=fields)


def _guess(word: str, *, distance: int, fields: list[str]) -> list[Query]:
    """Words at that distance or, at none, those that start with this one."""
    return [
        Query.const_score_query(
            Query.fuzzy_term_query(SCHEMA, field, word, distance, prefix=not distance),
            _GUESSES[field],
        )
        for field in fields
    ]
