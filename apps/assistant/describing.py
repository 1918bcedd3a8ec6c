"""Finds entries in the catalogs. An answer's size does not grow with theirs."""

from itertools import groupby
from typing import NamedTuple

from apps.accounts.actors import Actor
from apps.core.catalogs import Catalog, Entry, all_catalogs
from apps.core.ranking import rank
from apps.core.tools import is_offered

MAX_MATCHES = 12
# Of each kind, when there is nothing to search by.
MAX_LISTED = 40


class _Found(NamedTuple):
    catalog: Catalog
    entry: Entry

    def __str__(self) -> str:
        return f"- {self.entry.name} ({self.catalog.kind}): {self.entry.summary}"

    def in_full(self, actor: Actor) -> str:
        heading = f"The {self.catalog.kind} {self.entry.name}, for {self.catalog.tool}:"
        return f"{heading}\n{self.catalog.describe(actor, self.entry.name)}"


def _open_catalogs(actor: Actor) -> list[Catalog]:
    return [catalog for catalog in all_catalogs().values() if is_offered(actor, catalog.tool)]


def describe(actor: Actor, query: str) -> str:
    """The best match comes in full, which saves most questions a second call."""
    query = query.strip().casefold()
    known = [_Found(c, entry) for c in _open_catalogs(actor) for entry in c.entries(actor)]
    if named := [found for found in known if found.entry.name.casefold() == query]:
        return "\n\n".join(found.in_full(actor) for found in named)
    if of_kind := [found for found in known if found.catalog.kind == query.removesuffix("s")]:
        return _list(of_kind) if len(of_kind) > 1 else of_kind[0].in_full(actor)
    documents = ((f, f.entry.name, f"{f.catalog.kind} {f.entry.summary}") for f in known)
    if not (matches := rank(query, documents)[:MAX_MATCHES]):
        return _list(known)
    best, *others = matches
    rest = ["", "Other matches. Give a name for its details.", *map(str, others)] if others else []
    return "\n".join([best.in_full(actor), *rest])


def _list(known: list[_Found]) -> str:
    lines = ["Give a name for its details, or English keywords to search."]
    for kind, group in groupby(known, lambda found: found.catalog.kind):
        entries = list(group)
        lines += map(str, entries[:MAX_LISTED])
        if len(entries) > MAX_LISTED:
            lines.append(f"A search finds {len(entries) - MAX_LISTED} more of the kind {kind}.")
    return "\n".join(lines)
