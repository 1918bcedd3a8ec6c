"""An import itself, the same in a request as on a worker."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from typing import BinaryIO, NamedTuple

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.models import Account, Scope, Tenant
from apps.agents import moving as agents
from apps.core.account_data import Arrival
from apps.core.errors import format_errors_on
from apps.core.reports import Item
from apps.exchange import access, data_archive
from apps.exchange.fetching.parent import fetch
from apps.exchange.models import Contents
from apps.formats.sources import open_archive, open_skills
from apps.skills.batch import import_found, stored_text


class Upload(NamedTuple):
    file: BinaryIO
    name: str


@contextmanager
def open_import(
    arrival: Arrival,
    contents: str,
    source: Upload | str,
    *,
    while_waiting: Callable[[], None] = lambda: None,
) -> Iterator[tuple[int, Iterator[Item]]]:
    """How many things an upload or a URL holds, and an iterator that imports them."""
    access.require_importer(arrival.actor, contents, arrival.scope)
    field = "url" if isinstance(source, str) else "file"
    with ExitStack() as stack:
        if isinstance(source, str):
            fetched = stack.enter_context(fetch(source, while_waiting=while_waiting))
            source = Upload(fetched.file, fetched.name)
        with format_errors_on(field):
            if contents == Contents.DATA:
                opened = data_archive.load(arrival, stack.enter_context(open_archive(source.file)))
                if not arrival.dry_run:
                    record_data_move(arrival.actor, "data.imported", arrival.scope)
            else:
                stored = partial(stored_text, arrival)
                total, skills, types = stack.enter_context(open_skills(*source, stored))
                items = chain(import_found(arrival, skills), agents.import_found(arrival, types))
                opened = total, items
            yield opened


def record_data_move(actor: Actor, event: str, scope: str) -> None:
    if scope == Scope.PERSONAL:
        audit.record(actor, event, Account.objects.get(id=actor.account_id), scope=scope)
    else:
        audit.record(actor, event, Tenant.objects.get(id=actor.tenant_id), scope=scope)
