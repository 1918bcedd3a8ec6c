"""What each app keeps about an account, for deleting it and for taking it elsewhere.

An app registers its parts in its `account_data.py`. A test fails for any table that leads to an
account and is in no part.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

import orjson
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Model, QuerySet
from django.utils.module_loading import autodiscover_modules
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from apps.core.errors import TooLarge, explain, explain_by_field
from apps.core.json_text import read_json
from apps.core.reports import Item, Outcome, Result
from apps.core.rest import Shape, parse
from apps.formats.archives.members import Member
from apps.formats.errors import FormatError
from apps.formats.limits import MB
from apps.formats.skill import SupportingFile

if TYPE_CHECKING:
    from apps.accounts.actors import Actor
    from apps.accounts.models import Account

MAX_RECORD_BYTES = 32 * MB

# A part's share of an archive, by each file's full path.
Files = dict[str, Member]


@dataclass(frozen=True)
class Arrival:
    """One import. What it reads may have been written by anyone."""

    actor: "Actor"
    scope: str
    dry_run: bool = False
    force: bool = False
    # For later parts: the id here, by a part's folder and the id in the archive.
    ids: dict[tuple[str, int], int] = field(default_factory=dict)


class Part:
    # What the dialog calls it. A part with no label is not worth a line there.
    label: ClassVar[StrOrPromise] = ""
    # The first has `account_field`, and the others' rows hang on its rows.
    models: ClassVar[tuple[type[Model], ...]]
    account_field: ClassVar[str] = "account"
    # A part gives either its folder in the archive, with `dump` and `load`, or why it has none.
    folder: ClassVar[str] = ""
    not_exported: ClassVar[str] = ""

    def rows(self, account: "Account") -> QuerySet[Any]:
        return self.models[0]._default_manager.filter(**{self.account_field: account.id})

    def delete(self, account: "Account") -> None:
        self.rows(account).delete()

    def dump(self, actor: "Actor", scope: str) -> Iterator[SupportingFile]:
        """The actor's own things or, for the scope "shared", the tenant's, as files in `folder`."""
        raise NotImplementedError

    def count(self, files: Files) -> int:
        """How many things `load` will report on."""
        return len(files)

    def load(self, arrival: Arrival, files: Files) -> Iterator[Item]:
        """Adds what `dump` wrote and is not here yet, and reports on each thing."""
        raise NotImplementedError


def write_record(path: str, record: object) -> SupportingFile:
    options = orjson.OPT_INDENT_2 | orjson.OPT_UTC_Z | orjson.OPT_APPEND_NEWLINE
    return SupportingFile(path, orjson.dumps(record, default=str, option=options))


def read_record(file: Member, shape: type[Shape]) -> dict[str, Any]:
    """A JSON file, checked as a request to REST would be."""
    if file.size > MAX_RECORD_BYTES:
        raise TooLarge(_("This file is larger than %d MB.") % (MAX_RECORD_BYTES // MB))
    try:
        return parse(shape, read_json(file.read()))
    except (FormatError, orjson.JSONDecodeError) as error:
        raise ValidationError(_("This file cannot be read: %s") % error) from error
    except TooLarge:
        raise
    except ValidationError as error:
        faults = explain_by_field(error)
        raise ValidationError(_("This is not what an export writes: %s") % faults[:300]) from error


def load_records(
    files: Files, shape: type[Shape], add: Callable[..., Result], *, kind: str, name_field: str
) -> Iterator[Item]:
    """A `load` for one JSON file a thing, where one refusal stops no other."""
    # Shorter first, which puts numbered files in their order.
    for path in sorted(files, key=lambda path: (len(path), path)):
        name = ""
        try:
            record = read_record(files[path], shape)
            name = record.get(name_field, "")
            result = add(record)
        except (ValidationError, PermissionDenied) as refusal:
            result = Result(Outcome.REFUSED, explain(refusal))
        yield Item(path, kind, name, *result)


_parts: list[Part] = []


def register(part: type[Part]) -> type[Part]:
    _parts.append(part())
    return part


@cache
def parts() -> list[Part]:
    """In the order of `INSTALLED_APPS`, lowest first."""
    autodiscover_modules("account_data")
    return _parts


def count_rows(account: "Account") -> dict[StrOrPromise, int]:
    """What deleting the account would take along."""
    return {part.label: part.rows(account).count() for part in parts() if part.label}
