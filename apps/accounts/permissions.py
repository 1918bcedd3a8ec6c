"""Reading and writing guardian's rows.

A model takes part by having `user_permissions` and `group_permissions` relations. An action such
as "change" stands for the model's permission of that name, `change_skill` for a skill.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NamedTuple

from django.apps import apps
from django.contrib.auth.models import Permission
from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext as _

from apps.accounts.actors import Actor
from apps.accounts.models import Account, GroupPermission, Team

Action = Literal["use", "change", "delete"]
OWNER_ACTIONS: tuple[Action, ...] = ("use", "change", "delete")


class Holder(NamedTuple):
    """An account or a team, as a request names it."""

    kind: str
    id: int

    def __str__(self) -> str:
        return f"{self.kind}-{self.id}"

    @classmethod
    def parse(cls, text: str) -> "Holder":
        kind, _hyphen, number = text.partition("-")
        return cls(kind, int(number))


@dataclass(frozen=True)
class Principals:
    """Holders as guardian knows them."""

    user_ids: Collection[int] = ()
    group_ids: Collection[int] = ()


@cache
def permission_id(model: type[models.Model], codename: str) -> int:
    return Permission.objects.values_list("id", flat=True).get(
        content_type__app_label=model._meta.app_label,
        content_type__model=model._meta.model_name,
        codename=codename,
    )


def _ids(model: type[models.Model], actions: Iterable[Action]) -> list[int]:
    return [permission_id(model, f"{action}_{model._meta.model_name}") for action in actions]


def _tables(model: type[models.Model]) -> tuple[Any, Any]:
    field = model._meta.get_field
    return field("user_permissions").related_model, field("group_permissions").related_model


def held_sql(
    actor: Actor, model: type[models.Model], actions: Iterable[Action], *, row_id: str
) -> tuple[str, tuple[Any, ...]]:
    """The condition that the actor, or a team of theirs, holds any of the actions on a row.

    It is SQL because the ORM takes longer to build the two subqueries than Postgres needs to
    answer them. OFFSET keeps Postgres from reading all that the actor holds to fill one page.
    """
    lookups = (
        f"EXISTS (SELECT FROM {table._meta.db_table} WHERE content_object_id = {row_id} "
        f"AND permission_id = ANY(%s) AND {holder} OFFSET 0)"
        for table, holder in zip(
            _tables(model), ["user_id = %s", "group_id = ANY(%s)"], strict=True
        )
    )
    ids = _ids(model, actions)
    return f"({' OR '.join(lookups)})", (ids, actor.user_id, ids, actor.team_group_ids)


class Holds(models.Func):
    """`held_sql` as a filter for querysets."""

    output_field = models.BooleanField()

    def __init__(self, actor: Actor, model: type[models.Model], *actions: Action) -> None:
        super().__init__(models.F("pk"))
        self.question = (actor, model, actions)

    def as_sql(self, compiler: Any, *args: Any, **kwargs: Any) -> tuple[str, tuple[Any, ...]]:
        row_id, _params = compiler.compile(self.source_expressions[0])
        return held_sql(*self.question, row_id=row_id)


def everyone(tenant_id: int) -> Principals:
    teams = Team.objects.filter(tenant_id=tenant_id, is_everyone=True)
    return Principals(group_ids=list(teams.values_list("group_id", flat=True)))


def everyone_as_holder(tenant_id: int) -> Holder:
    return Holder("team", Team.objects.get(tenant_id=tenant_id, is_everyone=True).id)


def resolve(tenant_id: int, holders: Iterable[Holder], *, field: str) -> Principals:
    """Looks holders up within the tenant, as a foreign key alone could point outside it."""
    wanted = set(holders)
    accounts = Account.objects.filter(id__in=[id_ for kind, id_ in wanted if kind == "account"])
    teams = Team.objects.filter(id__in=[id_ for kind, id_ in wanted if kind == "team"])
    user_ids = list(accounts.filter(tenant_id=tenant_id).values_list("user_id", flat=True))
    group_ids = list(teams.filter(tenant_id=tenant_id).values_list("group_id", flat=True))
    if len(user_ids) + len(group_ids) < len(wanted):
        raise ValidationError({field: _("Choose accounts and teams of this organization.")})
    return Principals(user_ids, group_ids)


def grant(rows: Sequence[Any], actions: Iterable[Action], principals: Principals) -> None:
    if not rows:
        return
    model = type(rows[0])
    permissions = _ids(model, actions)
    columns = [("user_id", principals.user_ids), ("group_id", principals.group_ids)]
    for table, (column, ids) in zip(_tables(model), columns, strict=True):
        held = [
            table(
                tenant_id=row.tenant_id,
                content_object_id=row.pk,
                permission_id=permission,
                **{column: id_},
            )
            for row in rows
            for permission in permissions
            for id_ in ids
        ]
        table.objects.bulk_create(held, ignore_conflicts=True)


def revoke_all(row: Any, actions: Iterable[Action] = OWNER_ACTIONS) -> None:
    held = {"permission_id__in": _ids(type(row), actions)}
    row.user_permissions.filter(**held).delete()
    row.group_permissions.filter(**held).delete()


def set_holders(
    row: Any, action: Action, holders: Iterable[Holder], *, field: str
) -> tuple[list[str], list[str]]:
    """Returns the names of those who gained the action, and of those who lost it."""
    before = get_holders(row, action)
    principals = resolve(row.tenant_id, holders, field=field)
    revoke_all(row, [action])
    grant([row], [action], principals)
    after = get_holders(row, action)
    return (
        [name for holder, name in after.items() if holder not in before],
        [name for holder, name in before.items() if holder not in after],
    )


def grant_new(actor: Actor, rows: Sequence[Any], *, is_shared: bool) -> None:
    """What a new definition starts with: everyone may use it, or its owner may do anything."""
    if is_shared:
        grant(rows, ["use"], everyone(actor.tenant_id))
    else:
        grant(rows, OWNER_ACTIONS, Principals(user_ids=[actor.user_id]))


def get_holders(row: Any, action: Action) -> dict[Holder, str]:
    """Who holds the action on the row, each with a name to show."""
    held = {"permission_id__in": _ids(type(row), [action])}
    teams = Team.objects.filter(group__in=row.group_permissions.filter(**held).values("group"))
    accounts = Account.objects.filter(user__in=row.user_permissions.filter(**held).values("user"))
    return _name_holders(row.tenant_id, teams, accounts)


def accounts_of(tenant_id: int, holders: Collection[Holder]) -> models.QuerySet[Account]:
    """These accounts, and the active ones in these teams."""
    named = models.Q(id__in=[id_ for kind, id_ in holders if kind == "account"])
    teams = Team.objects.filter(id__in=[id_ for kind, id_ in holders if kind == "team"])
    in_teams = models.Q(user__groups__in=teams.values("group"), suspended=False)
    return Account.objects.filter(named | in_teams, tenant_id=tenant_id).distinct()


def users_of(row: Any) -> models.QuerySet[Account]:
    return accounts_of(row.tenant_id, get_holders(row, "use"))


def possible_holders(tenant_id: int) -> dict[Holder, str]:
    return _name_holders(tenant_id, Team.objects.all(), Account.objects.all())


def _name_holders(
    tenant_id: int, teams: models.QuerySet[Team], accounts: models.QuerySet[Account]
) -> dict[Holder, str]:
    named = {
        "team": teams.order_by("-is_everyone", "name").values_list("id", "name"),
        "account": accounts.order_by("user__email").values_list("id", "user__email"),
    }
    return {
        Holder(kind, id_): name
        for kind, rows in named.items()
        for id_, name in rows.filter(tenant_id=tenant_id)
    }


def held_by(team: Team) -> dict[str, int]:
    """How many things of each kind the team may use or change."""
    tables: list[Any] = [model for model in apps.get_models() if issubclass(model, GroupPermission)]
    counts = {
        str(table.content_object.field.related_model._meta.verbose_name_plural): (
            table.objects.filter(group=team.group_id).values("content_object").distinct().count()
        )
        for table in tables
    }
    return {kind: count for kind, count in counts.items() if count}
