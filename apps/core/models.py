from collections.abc import Callable, Iterable
from typing import Any, ClassVar, TypeVar

from django.core import checks
from django.db import models

from apps.core.row_security import TenantPolicy

M = TypeVar("M", bound=models.Model)

# A statement is copied many times on its way, and its connection keeps a buffer of that size.
STATEMENT_BYTES = 4 * 2**20


def create_large_rows(model: type[M], rows: Iterable[M], size: Callable[[M], int]) -> None:
    """As `bulk_create`, with a few megabytes in each statement."""
    batch, total = [], 0
    for row in rows:
        batch.append(row)
        total += size(row)
        if total >= STATEMENT_BYTES:
            model._default_manager.bulk_create(batch)
            batch, total = [], 0
    model._default_manager.bulk_create(batch)


@models.ForeignKey.register_lookup
@models.IntegerField.register_lookup
class IsAmong(models.Lookup):
    """As `in`, but the ids are one value: a list, or an array as Postgres writes it."""

    lookup_name = "any"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, column_params = self.process_lhs(compiler, connection)
        ids, params = self.process_rhs(compiler, connection)
        return f"{column} = ANY({ids}::bigint[])", (*column_params, *params)


class TenantModel(models.Model):
    """A row that belongs to one tenant. A subclass's `Meta` must keep these constraints."""

    tenant = models.ForeignKey("accounts.Tenant", models.CASCADE, related_name="+", editable=False)

    class Meta:
        abstract = True
        constraints: ClassVar[list[models.BaseConstraint]] = [
            TenantPolicy(name="%(app_label)s_%(class)s_tenant")
        ]

    @classmethod
    def check(cls, **kwargs: Any) -> list[checks.CheckMessage]:
        """A `Meta` that forgets the policy would leave the table open to every tenant."""
        faults = super().check(**kwargs)
        constraints = (cls._meta.concrete_model or cls)._meta.constraints
        if not any(isinstance(each, TenantPolicy) for each in constraints):
            hint = "Inherit Meta from TenantModel.Meta, and keep its constraints."
            faults.append(checks.Error("It has no row security.", hint, cls, "skillhall.E001"))
        return faults
