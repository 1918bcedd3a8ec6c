"""Every stored secret, for `rotate-key` and `doctor`. A column named `sealed_…` holds one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from allauth.mfa.models import Authenticator
from cryptography.fernet import InvalidToken, MultiFernet
from django.apps import apps
from django.db import transaction
from django.db.models import QuerySet

from apps.accounts import audit
from apps.accounts.actors import Operator
from apps.accounts.models import Interface
from apps.accounts.sweeps import tenants_with
from apps.core.models import TenantModel
from apps.core.row_security import tenant_scope
from apps.core.sealing import master_cipher

# Where in its JSON allauth keeps what it has had encrypted.
_SECOND_FACTORS = {Authenticator.Type.TOTP: "secret", Authenticator.Type.RECOVERY_CODES: "seed"}
_MAX_NAMED = 10


@dataclass(frozen=True)
class _Column:
    rows: QuerySet[Any]
    name: str
    json_key: str = ""

    def tenant_ids(self) -> list[int] | list[None]:
        return tenants_with(self.rows) if issubclass(self.rows.model, TenantModel) else [None]

    def read(self, row: Any) -> str:
        value = getattr(row, self.name)
        return str(value[self.json_key] if self.json_key else value)

    def opens(self, row: Any, cipher: MultiFernet) -> bool:
        try:
            cipher.decrypt(self.read(row))
        except InvalidToken:
            return False
        return True

    def write(self, row: Any, sealed: str) -> None:
        value = getattr(row, self.name) | {self.json_key: sealed} if self.json_key else sealed
        self.rows.filter(pk=row.pk).update(**{self.name: value})


def reseal_all() -> int:
    """Seals with the current master key all that any key opens, and says how many that were."""
    cipher, total = master_cipher(), 0
    for column in _columns():
        for tenant_id in column.tenant_ids():
            with tenant_scope(tenant_id), transaction.atomic():
                locked = column.rows.select_for_update(no_key=True)
                rows = [row for row in locked if column.opens(row, cipher)]
                for row in rows:
                    column.write(row, cipher.rotate(column.read(row)).decode())
                if tenant_id and rows:
                    details = {"kind": rows[0]._meta.model_name, "count": len(rows)}
                    operator = Operator(Interface.COMMAND)
                    audit.record(operator, "tenant.secrets_resealed", rows[0].tenant, **details)
            total += len(rows)
    return total


def find_unreadable() -> list[str]:
    """Names each row whose secret no master key opens."""
    cipher, names = master_cipher(), []
    for column in _columns():
        for tenant_id in column.tenant_ids():
            with tenant_scope(tenant_id):
                names += [_name(row) for row in column.rows.all() if not column.opens(row, cipher)]
    return names


def explain_unreadable(names: list[str]) -> str:
    rest = len(names) - _MAX_NAMED
    listed = ", ".join(names[:_MAX_NAMED]) + f" and {rest} more" * (rest > 0)
    return (
        f"No master key opens the secret of: {listed}. Put the earlier key back after the current "
        "one, in SKILLHALL_MASTER_KEY or the data folder's master-keys, or enter those again."
    )


def _columns() -> Iterator[_Column]:
    for model in apps.get_models():
        for field in model._meta.local_fields:
            if field.name.startswith("sealed_"):
                yield _Column(model._base_manager.exclude(**{field.name: ""}), field.name)
    for kind, json_key in _SECOND_FACTORS.items():
        yield _Column(Authenticator.objects.filter(type=kind), "data", json_key)


def _name(row: Any) -> str:
    whose = row.user if isinstance(row, Authenticator) else getattr(row, "tenant", None)
    return f"{row._meta.verbose_name} {row.pk}" + f" ({whose})" * bool(whose)
