"""What a model is told about the catalog, within a budget that does not grow with it."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate
from json.encoder import encode_basestring_ascii

from apps.accounts.actors import Actor
from apps.accounts.baking import bake
from apps.skills import access
from apps.skills.index import NO_OWNER
from apps.skills.models import Library
from apps.skills.search import Row, search

MAX_LISTED = 100
# Places that an account's own newest skills keep, however many shared ones are newer.
OWN_PLACES = 50
# Just enough for the longest names with no descriptions.
LISTING_BYTES = 8_600
LEAST_LISTING_BYTES = 1_000
MAX_MATCHES = 8
MATCHES_BYTES = 2_400

_CUT = "..."
_FIELDS = ("id", "change", "name", "description", "lines")


@dataclass(frozen=True)
class Listing:
    skills: list[Row]
    # Some descriptions were shortened, or some skills left out.
    is_partial: bool


def list_offers(actor: Actor, *, size: int = LISTING_BYTES) -> Listing:
    """The skills that changed last, by name."""
    newest = bake(access.offerable, actor).order_by("-change", "-id").values(*_FIELDS)
    rows = newest[: MAX_LISTED + 1]
    own = newest.filter(owner=actor.account_id)[:OWN_PLACES] if len(rows) > MAX_LISTED else []
    chosen = list({row["id"]: row for row in [*own, *rows]}.values())[:MAX_LISTED]
    chosen = _as_rehearsed(actor, chosen)
    fitted = fit(chosen, size)
    listed = sorted(fitted, key=lambda row: row["name"])
    return Listing(listed, is_partial=len(rows) > MAX_LISTED or fitted != chosen)


def match_offers(
    actor: Actor,
    library: Library,
    text: str,
    *,
    limit: int = MAX_MATCHES,
    size: int = MATCHES_BYTES,
    wait: bool = True,
) -> list[Row]:
    """The skills that fit the text, best first."""
    rows = bake(access.offerable, actor).values(*_FIELDS)
    owners = [NO_OWNER, actor.account_id]
    found = search(library, text, rows, owners=owners, limit=limit, wait=wait)
    return fit(_as_rehearsed(actor, found), size)


def _as_rehearsed(actor: Actor, skills: list[Row]) -> list[Row]:
    staged = actor.rehearsal.descriptions if actor.rehearsal else {}
    return [s | {"description": staged[s["name"]]} if s["name"] in staged else s for s in skills]


def describe(skills: Iterable[Row]) -> str:
    return "\n".join(_line(skill, skill["description"]) for skill in skills)


def _line(skill: Row, description: str) -> str:
    return f"- {skill['name']} ({skill['lines']} lines): {description}"


def _size(text: str) -> int:
    """Bytes on the wire, where some providers' clients escape all that is not ASCII."""
    return len(encode_basestring_ascii(text)) - len('""')


def fit(skills: list[Row], budget: int, *, line: Callable[[Row, str], str] = _line) -> list[Row]:
    """Shortens the longest descriptions, all to one size, until the lines fit.

    Where even the names are too much, the last skills are left out.
    """
    totals = list(accumulate((_size(line(skill, "\n")) for skill in skills), initial=0))
    skills = skills[: bisect_right(totals, budget) - 1]
    room = budget - totals[len(skills)]
    sizes = [_size(skill["description"]) for skill in skills]
    if sum(sizes) <= room:
        return skills
    # The short ones stay whole, and the others share what those leave.
    ascending = sorted(sizes)
    used = enumerate(accumulate(ascending[:-1], initial=0))
    cap = max((room - total) // (len(sizes) - whole) for whole, total in used)
    return [
        skill if size <= cap else skill | {"description": _shorten(skill["description"], cap)}
        for skill, size in zip(skills, sizes, strict=True)
    ]


def _shorten(text: str, size: int) -> str:
    room = size - len(_CUT)
    if room <= 0:
        return ""
    text = text[:room]
    if _size(text) > room:
        text = text[: bisect_right(range(len(text)), room, key=lambda end: _size(text[:end])) - 1]
    return text + _CUT
