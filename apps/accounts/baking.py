"""Querysets that are compiled once and then run with other values, for the busiest paths.

The ORM takes several times longer to build and compile a permission query than Postgres takes to
answer it. What is kept here is SQL with blanks in it. Rows are never kept, and each run fills the
blanks from its own actor.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any, Concatenate, Generic, NamedTuple, ParamSpec, Self, TypeVar
from weakref import proxy

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import BigIntegerField, Expression, Field, Model, QuerySet
from django.db.models.sql import UpdateQuery

from apps.accounts.actors import Actor
from apps.core.prepared import prepare

P = ParamSpec("P")
M = TypeVar("M", bound=Model)
Row = TypeVar("Row")
Result = TypeVar("Result")
Fact = Callable[[Actor], Hashable]

# What a source may put into a query, and what it may branch on. It can read nothing else.
_FILLED_IN = ("tenant_id", "account_id", "user_id", "team_group_ids")
_BRANCHED_ON = ("interface", "trust", "rights")
_MAX_STATEMENTS = 1000


def bake(
    source: Callable[Concatenate[Actor, P], QuerySet[Any, Row]],
    actor: Actor,
    *args: P.args,
    **kwargs: P.kwargs,
) -> "Baked[Row]":
    """Stands for `source(actor, …)`, which must make no query and read no clock.

    It may call `once_per_actor` functions. Their results and its arguments must be hashable, and
    each combination of them is compiled apart.
    """
    values = tuple(getattr(actor, name) for name in _FILLED_IN)
    return Baked(source, actor, (_Step("", args, tuple(kwargs.items())),), values)


def bake_all(model: type[M]) -> "Baked[M]":
    """Stands for `model.objects.all()`."""
    return Baked(model, None, (), ())


class _Step(NamedTuple):
    method: str
    args: tuple[Hashable, ...]
    kwargs: tuple[tuple[str, Hashable], ...] = ()


class _Place(NamedTuple):
    """Where in `Baked.given` a value is."""

    number: int


@dataclass(frozen=True)
class Baked(Generic[Row]):
    """A part of `QuerySet`'s interface. Lookups take numbers, strings and, for `any`, lists."""

    source: Any
    actor: Actor | None
    steps: tuple[_Step, ...]
    given: tuple[Any, ...]

    def filter(self, **lookups: Any) -> Self:
        return self._with_blanks("filter", lookups)

    def order_by(self, *names: str) -> Self:
        return self._then("order_by", names)

    def select_related(self, *names: str) -> Self:
        return self._then("select_related", names)

    def select_for_update(self) -> Self:
        return self._then("select_for_update", ())

    def only(self, *names: str) -> Self:
        return self._then("only", names)

    def values(self, *names: str) -> "Baked[dict[str, Any]]":
        return self._then("values", names)  # type: ignore[return-value]

    def values_list(self, *fields: Hashable, flat: bool = False) -> "Baked[Any]":
        return self._then("values_list", fields, flat=flat)

    def __iter__(self) -> Iterator[Row]:
        return iter(self._compile().fetch(self.given, plan_once=True))

    def __getitem__(self, part: slice) -> list[Row]:
        """Planned anew each time, as the best way to the first rows depends on the tenant."""
        sliced = self._then("slice", (part.start, part.stop))
        return sliced._compile().fetch(self.given, plan_once=False)

    def first(self) -> Row | None:
        return next(iter(self._then("slice", (0, 1))), None)

    def find(self, **lookups: Any) -> Row | None:
        """The one row that matches, if any does."""
        return next(iter(self.filter(**lookups)), None)

    def get(self, **lookups: Any) -> Row:
        if (row := self.find(**lookups)) is None:
            raise self.model.DoesNotExist  # type: ignore[attr-defined]
        return row

    def update(self, **changes: Any) -> int:
        """For rows that are picked by their own columns."""
        field: Any = self.model._meta.get_field
        saved = {name: field(name).get_db_prep_save(changes[name], connection) for name in changes}
        updating = self._with_blanks("update", saved)
        return updating._compile().execute(updating.given)

    @property
    def model(self) -> type[Model]:
        return self.source if self.actor is None else self._compile().rows.model

    def _then(self, method: str, args: tuple[Hashable, ...], **kwargs: Hashable) -> Self:
        return replace(self, steps=(*self.steps, _Step(method, args, tuple(kwargs.items()))))

    def _with_blanks(self, method: str, kwargs: dict[str, Any]) -> Self:
        given, places = list(self.given), {}
        for name, value in kwargs.items():
            # These change the SQL itself.
            if value is None or isinstance(value, bool) or hasattr(value, "resolve_expression"):
                places[name] = value
            else:
                places[name] = _Place(len(given))
                given.append(value)
        return replace(self._then(method, (), **places), given=tuple(given))

    def _compile(self) -> "_Statement":
        if statement := _statements.get(self._key()):
            return statement
        if len(_statements) >= _MAX_STATEMENTS:
            _statements.clear()
        statement = _Statement.of(self._build())
        _statements[self._key()] = statement  # Building may have added to the key.
        return statement

    def _key(self) -> Hashable:
        if (actor := self.actor) is None:
            return self.source, self.steps
        facts = tuple((fact, actor.recall(fact)) for fact in _consulted[self.source])
        return self.source, self.steps, facts, *(getattr(actor, name) for name in _BRANCHED_ON)

    def _build(self) -> QuerySet[Any]:
        rows: Any = None if self.actor else self.source.objects.all()
        for method, args, pairs in self.steps:
            kwargs = {k: _Blank(v.number) if isinstance(v, _Place) else v for k, v in pairs}
            if self.actor and rows is None:
                rows = self.source(_StandIn(self.actor, self.source), *args, **kwargs)
            elif method == "slice":
                rows = rows[slice(*args)]
            elif method == "update":
                rows.query = rows.order_by().query.chain(UpdateQuery)
                rows.query.add_update_values(kwargs)
            else:
                rows = getattr(rows, method)(*args, **kwargs)
        return rows  # type: ignore[no-any-return]


class _Blank(Expression):
    def __init__(self, number: int) -> None:
        super().__init__(Field())
        self.number = number

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class _StandIn(Actor):
    """Has blanks for the actor's ids, and lacks all that is not part of a statement's key."""

    _real: Actor
    _source: Hashable
    proposal_id = rehearsal = property()

    def __init__(self, real: Actor, source: Hashable) -> None:
        vars(self).update({name: getattr(real, name) for name in _BRANCHED_ON})
        vars(self).update({name: _Blank(number) for number, name in enumerate(_FILLED_IN)})
        # The statement outlives the actor, and must not keep what that has recalled.
        vars(self).update(_real=proxy(real), _source=source)

    def recall(self, function: Callable[[Actor], Result]) -> Result:
        with _noting:
            if function not in _consulted[self._source]:
                _consulted[self._source] += (function,)
        return self._real.recall(function)


@dataclass(frozen=True)
class _Statement:
    rows: QuerySet[Any]
    compiler: Any
    # Empty if no row can match.
    sql: str
    params: tuple[Any, ...]

    @classmethod
    def of(cls, rows: QuerySet[Any]) -> "_Statement":
        compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        try:
            return cls(rows, compiler, *compiler.as_sql())
        except EmptyResultSet:
            return cls(rows, compiler, "", ())

    def fetch(self, given: tuple[Any, ...], *, plan_once: bool) -> list[Any]:
        """Django itself runs the statement and makes the rows, with a compiler that is done."""
        if not self.sql:
            return []
        filled = self._fill(given, plan_once=plan_once)
        compiler, query = copy(self.compiler), copy(self.rows.query)
        compiler.connection, compiler.as_sql = connections[DEFAULT_DB_ALIAS], lambda: filled
        query.get_compiler = lambda *args, **kwargs: compiler  # type: ignore[method-assign]
        make_rows: Any = self.rows._iterable_class
        return list(make_rows(QuerySet(query.model, query)))

    def execute(self, given: tuple[Any, ...]) -> int:
        if not self.sql:
            return 0
        with connection.cursor() as cursor:
            cursor.execute(*self._fill(given, plan_once=True))
            return int(cursor.rowcount)

    def _fill(self, given: tuple[Any, ...], *, plan_once: bool) -> tuple[str, list[Any]]:
        params = [given[p.number] if isinstance(p, _Blank) else p for p in self.params]
        # A prepared statement refuses a number that its column cannot hold, which is just no match.
        fits = all(abs(p) <= BigIntegerField.MAX_BIGINT for p in params if isinstance(p, int))
        return prepare(self.sql, len(params)) if plan_once and fits else self.sql, params


_statements: dict[Hashable, _Statement] = {}
# The `once_per_actor` functions that each source has been seen to call.
_consulted: defaultdict[Hashable, tuple[Fact, ...]] = defaultdict(tuple)
_noting = Lock()
