"""Pages of a list. Nothing counts the rows, so a page costs the same however many there are."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict

Row = TypeVar("Row")
Row_co = TypeVar("Row_co", covariant=True)

DEFAULT_LIMIT = 50
MAX_LIMIT = 200

_FIELDS = {
    "limit": forms.IntegerField(required=False, min_value=1),
    "offset": forms.IntegerField(required=False, min_value=0, max_value=10**9),
}


class Sliceable(Protocol[Row_co]):
    def __getitem__(self, part: slice, /) -> Iterable[Row_co]: ...


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    previous_offset: int | None
    next_offset: int | None


@dataclass(frozen=True)
class Window:
    """The part of a list that a request asks for."""

    offset: int = 0
    limit: int = DEFAULT_LIMIT

    @classmethod
    def from_query(cls, query: QueryDict) -> "Window":
        values = {}
        for name, field in _FIELDS.items():
            try:
                values[name] = field.clean(query.get(name))
            except ValidationError as error:
                raise ValidationError({name: error}) from error
        return cls(values["offset"] or 0, min(values["limit"] or DEFAULT_LIMIT, MAX_LIMIT))

    @property
    def reach(self) -> int:
        """How many rows it takes to fill the page and to know whether another follows."""
        return self.offset + self.limit + 1

    def cut(self, rows: Sliceable[Row]) -> Page[Row]:
        found = list(rows[self.offset : self.reach])
        return Page(
            rows=found[: self.limit],
            previous_offset=max(self.offset - self.limit, 0) if self.offset else None,
            next_offset=self.offset + self.limit if len(found) > self.limit else None,
        )
