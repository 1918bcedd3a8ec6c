"""One order from two kinds of evidence: the words that match, and how close the meaning is."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any, Literal

import numpy as np
from django.db.models import QuerySet
from tantivy import Query, Searcher

from apps.accounts.baking import Baked
from apps.core import words
from apps.skills import index
from apps.skills.models import Library, Skill
from apps.skills.search.encoder import Encoder, Vector, get_encoder
from apps.skills.search.lexical import Matcher, Scores
from apps.skills.search.vectors import Vectors, get_vectors

Row = dict[str, Any]
Rows = QuerySet[Skill, Any] | Baked[Row]

# The same for the first pages of a list, which would otherwise not agree on the order.
_DEPTH = 250
_MAX_KEYWORDS = 3
# Characters that are read at either end of a text, and the most that count as a request in it.
_END, _REQUEST = 3000, 250
_SENTENCE_END = re.compile(r"(?<=[.?!])\s|(?<=[。？！])")

# What a point of BM25 is worth in cosine.
_WORDS_WEIGHT = 0.03
# The cosine that a skill needs if none of its words match. Every text has some nearest neighbors,
# and those of a keyword are more often chance.
_NEAR_SENTENCE, _NEAR_KEYWORD = 0.15, 0.42
_MAX_NEAR_KEYWORD = 3
_CONVINCING = 0.42

# The tenants that this process has searched by meaning. A small library's turns never search.
_searched: set[int] = set()


def expect_search(tenant_id: int, text: str) -> None:
    """Has the model read the text while the caller is busy with other things."""
    if tenant_id in _searched and (encoder := get_encoder(wait=False)):
        for part in filter(encoder.can_read, _split(text)):
            encoder.read_ahead(part)


def search(
    library: Library,
    text: str,
    rows: Rows,
    *,
    owners: Collection[int] | None,
    limit: int,
    wait: bool = True,
) -> list[Row]:
    """The best of `rows`, which must have "id" among their values.

    `rows` decides what may be seen, and `owners` only spares it the hits that it would turn down
    anyway. Without `wait`, it does without an index that is far behind or a model being read.
    """
    parts = _split(text)
    if not parts:
        return []
    searcher = index.get_searcher(library) if wait else index.get_searcher_soon(library)
    encoder = get_encoder(wait=wait) if library.embedded else None
    vectors = get_vectors(library, encoder.id) if encoder else None
    if vectors:
        _searched.add(library.tenant_id)
    passages = [_Passage(part, encoder if vectors else None) for part in parts]

    depth = max(_DEPTH, limit)
    ranker = _Ranker(searcher, vectors, depth, "owner", owners)
    # Only what may be seen, as the order must tell nothing of a hidden description.
    quoted, _ = _fetch(rows, ranker.matcher.quoted_by(passages[0].spelled), limit)
    passages[0].quoted = [row["id"] for row in quoted]
    if vectors and len(quoted) == 1 and (known := vectors.of(quoted[0]["id"])) is not None:
        # A part of one description means what that skill does, which spares running the model.
        passages[0].vector = known
    ranked = ranker.rank(passages)
    found, is_any_hidden = _fetch(rows, ranked, limit)
    if is_any_hidden and len(found) < limit and (ranker.is_cut or not found):
        # Hidden skills may have taken the places of others. Listing all of `rows` is slow but sure.
        visible = list(rows.order_by().values_list("id", flat=True))
        ranked = _Ranker(searcher, vectors, depth, "id", visible).rank(passages)
        found, _ = _fetch(rows, ranked, limit)
    return found


def _fetch(rows: Rows, ranked: list[int], limit: int) -> tuple[list[Row], bool]:
    found: list[Row] = []
    asked = 0
    for ids in (ranked[: limit + 10], ranked[limit + 10 :]):
        if ids and len(found) < limit:
            by_id = {row["id"]: row for row in rows.filter(id__any=ids).order_by()}
            found += [by_id[id_] for id_ in ids if id_ in by_id]
            asked += len(ids)
    return found[:limit], len(found) < asked


def _split(text: str) -> list[str]:
    """The text and, if it is long, its end and its start, where a request stands beside a paste."""
    text = text.strip()
    if len(text) > 2 * _END:
        text = f"{text[:_END]}\n{text[-_END:]}"
    parts = [text]
    if len(text) > 2 * _REQUEST:
        last, first = _pieces(text[-_REQUEST:]), _pieces(text[:_REQUEST])
        parts += [" ".join(reversed(_enough(reversed(last)))), " ".join(_enough(first))]
    return [part for part in parts if any(map(str.isalnum, part))]


def _pieces(text: str) -> list[str]:
    return text.splitlines() if "\n" in text else _SENTENCE_END.split(text)


def _enough(pieces: Iterable[str]) -> list[str]:
    """The fewest pieces that say more than a greeting or thanks."""
    taken: list[str] = []
    for piece in pieces:
        if len("".join(taken).encode()) < 15:
            taken.append(piece)
    return taken


@dataclass
class _Passage:
    text: str
    encoder: Encoder | None
    # The skills whose descriptions it repeats.
    quoted: Sequence[int] = ()

    @cached_property
    def spelled(self) -> list[str]:
        return words.SPELLED.analyze(words.normalize(self.text, characters=False))

    @cached_property
    def vector(self) -> Vector | None:
        model = self.encoder
        return model.encode(self.text) if model and model.can_read(self.text) else None


class _Ranker:
    """Ranks the skills whose `field` has one of `values`, or all skills if that is None."""

    def __init__(
        self,
        searcher: Searcher | None,
        vectors: Vectors | None,
        depth: int,
        field: Literal["owner", "id"],
        values: Collection[int] | None,
    ) -> None:
        self._vectors, self._depth, self._is_cut = vectors, depth, False
        audience = Query.all_query()
        self._included: Any = slice(None)
        if values is not None:
            audience = Query.term_set_query(index.SCHEMA, field, list(values))
            if vectors:
                column = vectors.owners if field == "owner" else vectors.ids
                self._included = np.isin(column, list(values))
        self.matcher = Matcher(searcher or index.EMPTY, audience, depth)

    @property
    def is_cut(self) -> bool:
        """More skills matched than were ranked."""
        return self._is_cut or self.matcher.is_cut

    def rank(self, passages: list[_Passage]) -> list[int]:
        whole, *ends = passages
        is_keywords = len(whole.spelled) <= _MAX_KEYWORDS
        ranked = self._by_keywords(whole) if is_keywords else self._with_ends(whole, ends)
        # Whoever types a skill's name means that skill, however often others repeat its words.
        return list(dict.fromkeys([*self.matcher.named(whole.text), *whole.quoted, *ranked]))

    def _with_ends(self, whole: _Passage, ends: list[_Passage]) -> list[int]:
        """Nothing tells which part is the request, so the best for each end gets a high place."""
        scores = self._by_sentences(whole)
        winners = []
        for end in ends:
            of_end = self._by_sentences(end)
            best = _best_first(of_end)[:3]
            winners += [*best[:1], *(id_ for id_ in best if of_end[id_] >= _CONVINCING)]
        ranked = _best_first(scores)
        return [*ranked[:2], *winners, *ranked[2:]]

    def _by_sentences(self, passage: _Passage) -> Scores:
        matched = self.matcher.sentences(passage.text)
        floor = _NEAR_SENTENCE if matched else 2 * _NEAR_SENTENCE
        return self._blend(passage, matched, floor=floor, most=self._depth)

    def _by_keywords(self, passage: _Passage) -> list[int]:
        matched = self.matcher.keywords(passage.spelled)
        scores = self._blend(passage, matched, floor=_NEAR_KEYWORD, most=_MAX_NEAR_KEYWORD)
        ranked = _best_first(scores)
        if len(passage.text.split()) > 1:
            return ranked
        ranked.sort(key=lambda id_: id_ not in matched)
        return [*self.matcher.only_one_with(passage.spelled), *ranked]

    def _blend(self, passage: _Passage, matched: Scores, *, floor: float, most: int) -> Scores:
        """Adds closeness in meaning to `matched`, and the `most` skills that are closest."""
        if self._vectors is None or passage.vector is None:
            return {id_: _WORDS_WEIGHT * score for id_, score in matched.items()}
        ids = self._vectors.ids[self._included]
        # Unlike `@`, this stays on one thread.
        cosines = np.vecdot(self._vectors.matrix, passage.vector)[self._included]
        near = np.flatnonzero(cosines >= floor)
        self._is_cut |= len(near) > most
        near = near[np.argsort(-cosines[near])[:most]]
        wanted = np.union1d(near, np.flatnonzero(np.isin(ids, list(matched))))
        scores = dict(zip(ids[wanted].tolist(), cosines[wanted].tolist(), strict=True))
        # A skill that waits for its embedding is taken to rank by meaning as it does by words.
        stand_ins = sorted(scores.values(), reverse=True)[: len(matched)]
        for id_, stand_in in zip_longest(_best_first(matched), stand_ins, fillvalue=0):
            scores[id_] = scores.get(id_, stand_in) + _WORDS_WEIGHT * matched[id_]
        return scores


def _best_first(scores: Scores) -> list[int]:
    return sorted(scores, key=lambda id_: (-scores[id_], id_))
