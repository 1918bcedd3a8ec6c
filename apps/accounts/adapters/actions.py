"""What turns a use case into an action that can be proposed and approved."""

from collections.abc import Callable, Collection, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from inspect import signature
from typing import Any

import orjson
from django.db import transaction
from django.db.models import Q
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from rest_framework import serializers

from apps.accounts import access, permissions
from apps.accounts.actors import Actor
from apps.accounts.adapters.rest import HolderField, VersionQuery
from apps.accounts.models import Account, Right
from apps.accounts.permissions import Holder
from apps.accounts.services.inbox import find_readers
from apps.accounts.services.sharing import SHARING
from apps.core.actions import Action, Arguments, Kind, Preview
from apps.core.diffs import Line, compare
from apps.core.errors import Conflict
from apps.core.rest import Shape

MAX_ITEMS = 200
_EDITS = ("add_", "remove_")

ACCOUNT = Kind(
    "account",
    access.visible_accounts,
    label="user__email",
    reach=lambda account: [account],
    is_personal=True,
)
TEAM = Kind("team", access.visible_teams, reach=access.members_of)


def nobody(row: Any) -> list[Account]:
    return []


def item_of(argument: Any) -> Any:
    """The field of one of a list's items, or else the field itself."""
    return argument.child if isinstance(argument, serializers.ListField) else argument


def kinds_of(action: Action, name: str, argument: Any) -> list[Kind]:
    """What an argument refers to, if anything. A holder is either of two kinds."""
    if isinstance(item_of(argument), HolderField):
        return [TEAM, ACCOUNT]
    return [action.names[name]] if name in action.names else []


class AdminAction(Action):
    """Proposed with `right`, and decided with the right that its preview gives as the subject."""

    right: Right

    def is_offered(self, actor: Actor) -> bool:
        return actor.may_ask(self.right)

    def authorize(self, proposer: Actor, arguments: Arguments) -> None:
        proposer.require(self.right)

    def decidable(self, actor: Actor) -> Q | None:
        return Q(subject__in=sorted(actor.rights))


@dataclass(kw_only=True)
class UseCase(AdminAction):
    """An action that is one call: `run(actor, key_of_target, **arguments)`.

    Its preview rehearses the call and rolls it back, so that it refuses whatever the use case
    would. One that does anything outside the database before its commit must give `check`.
    """

    name: str
    about: str = field()
    # Takes the arguments by name. The others show below it.
    summary: Any
    run: Callable[..., Any]
    # Takes what `run` does, and is called in its place for the preview.
    check: Callable[..., Any] | None = None
    # Takes what `run` does, and gives more for the preview to show, which must then hold.
    shows: Callable[..., Mapping[str, list[Line]]] = lambda *args, **values: {}
    right: Right
    # The right that deciding takes, if that depends on the target or the values.
    right_over: Callable[[Any, Arguments], Right] | None = None
    # What proposer and decider need besides, such as a plugin.
    needs: Callable[[Actor], bool] = lambda actor: True
    # The row that it is about, which becomes the first argument.
    target: Kind | None = None
    # What its REST endpoint takes. Fields that are `write_only` hold secrets, and are left out.
    shape: type[Shape] = Shape
    without: Collection[str] = ()
    names: Mapping[str, Kind] = field(default_factory=dict)
    # As for a PATCH. A model cannot see a list, so each comes as `add_…` and `remove_…`.
    partial: bool = False
    # The values that it would replace, given the actor and the target, if the target lacks them.
    now: Callable[[Actor, Any], Mapping[str, Any]] = lambda actor, row: {}
    # Whom it affects, if not those whom the target does.
    reach: Callable[[Any], Iterable[Account]] | None = None
    irreversible: bool = False
    # Makes of `run`'s result what the decider is shown once.
    receipt: Callable[[Any], str | None] = lambda result: None

    def __post_init__(self) -> None:
        edits = {edit + name: kind for name, kind in self.names.items() for edit in _EDITS}
        target = {self.target.name: self.target} if self.target else {}
        self.names = {**target, **self.names, **edits}
        self.arguments = type("Arguments", (self.shape,), {"get_fields": lambda _: self._fields()})

    def is_offered(self, actor: Actor) -> bool:
        return super().is_offered(actor) and self.needs(actor)

    def decidable(self, actor: Actor) -> Q | None:
        return super().decidable(actor) if self.needs(actor) else None

    def preview(self, proposer: Actor, arguments: Arguments) -> Preview:
        row, before, values = self._read(proposer, arguments)
        if self.partial and values == before:
            raise Conflict(_("It is like this already, so there is nothing to change."))
        with transaction.atomic():
            self._call(self.check or self.run, proposer, arguments, values)
            transaction.set_rollback(True)

        texts, changes, people, is_about_people = {}, {}, set(), True
        for name, argument in self.shape().fields.items():
            if (key := str(argument.source)) not in values:
                continue
            kinds = kinds_of(self, name, argument)
            old, new = _items(before.get(key)), _items(values[key])
            texts[name] = _show(proposer, kinds, new)
            if f"%({name})s" not in str(self.summary) and old != new:
                label = capfirst(name.replace("_", " "))
                changes[label] = compare(_show(proposer, kinds, old), texts[name])
            if ACCOUNT in kinds:
                people |= {_holder(each) for each in set(old) ^ set(new)}
            else:
                is_about_people = False
        if self.target:
            texts[self.target.name] = self.target.labels(proposer)[arguments[self.target.name]]

        reached = set(permissions.accounts_of(proposer.tenant_id, people))
        if not people or (row and not is_about_people):
            reach = self.reach or (self.target and self.target.reach)
            reached.update(reach(row) if reach else find_readers(proposer.tenant_id, []))
        return Preview(
            self.summary % texts,
            reach=len(reached),
            irreversible=self.irreversible,
            changes={**changes, **self._call(self.shows, proposer, arguments, values)},
            facts=[row and row.pk, sorted(account.id for account in reached)],
            subject=self.right_over(row, values) if self.right_over else self.right,
        )

    def apply(self, decider: Actor, arguments: Arguments) -> str | None:
        _row, _before, values = self._read(decider, arguments)
        return self.receipt(self._call(self.run, decider, arguments, values))

    def _fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        if self.target:
            is_id = self.target.key == "id"
            fields[self.target.name] = (
                serializers.IntegerField() if is_id else serializers.CharField()
            )
        if "version" in signature(self.run).parameters:
            fields |= VersionQuery().get_fields()
        for name, argument in self.shape().get_fields().items():
            if argument.read_only or argument.write_only or name in {*self.without, *fields}:
                continue
            if not self.partial:
                fields[name] = argument
            elif isinstance(argument, serializers.ListField):
                for edit in _EDITS:
                    fields[edit + name] = serializers.ListField(
                        child=deepcopy(argument.child),
                        required=False,
                        max_length=MAX_ITEMS,
                        help_text=argument.help_text,
                    )
            else:
                argument.required, argument.default = False, serializers.empty
                fields[name] = argument
        return fields

    def _read(self, actor: Actor, arguments: Arguments) -> tuple[Any, Arguments, Arguments]:
        """The target, the values that it has now, and those that the use case gets."""
        values = {key: value for key, value in arguments.items() if key != "version"}
        row = None
        if target := self.target:
            row = access.get_visible(target.rows(actor), **{target.key: values.pop(target.name)})
        if not self.partial:
            return row, {}, values

        now = self.now(actor, row)
        before, after = {}, {}
        for argument in self.shape().fields.values():
            key = str(argument.source)
            added, removed = (values.get(f"{edit}{key}", []) for edit in _EDITS)
            if key in values or added or removed:
                before[key] = now[key] if key in now else _value_of(row, key)
            if key in values:
                after[key] = values[key]
            elif added or removed:
                kept = [each for each in before[key] if each not in removed]
                after[key] = list(dict.fromkeys([*kept, *added]))
        return row, before, after

    def _call(
        self, function: Callable[..., Any], actor: Actor, arguments: Arguments, values: Arguments
    ) -> Any:
        key = [arguments[self.target.name]] if self.target else []
        version = {"version": arguments["version"]} if "version" in arguments else {}
        return function(actor, *key, **version, **values)


def _value_of(row: Any, key: str) -> Any:
    if key in SHARING:
        return list(permissions.get_holders(row, SHARING[key]))
    return getattr(row, key)


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _holder(value: Holder | int) -> Holder:
    return value if isinstance(value, Holder) else Holder(ACCOUNT.name, value)


def _show(actor: Actor, kinds: list[Kind], items: list[Any]) -> str:
    """A line for each, with names in place of ids."""
    labels = {
        Holder(kind.name, key) if len(kinds) > 1 else key: label
        for kind in kinds
        for key, label in kind.labels(actor).items()
    }
    return "\n".join(labels.get(each, str(each)) if kinds else _as_text(each) for each in items)


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, dict):
        return orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS).decode()
    return str(value)
