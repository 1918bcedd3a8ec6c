"""The search index: a cache on this host's disk, which whoever finds it behind brings up to date.

It is not in Postgres, which ignores its full-text indexes under row security.
"""

import shutil
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from threading import Lock, Thread

import tantivy
from django.conf import settings
from filelock import FileLock

from apps.accounts.models import Tenant
from apps.core import words
from apps.core.row_security import tenant_scope
from apps.core.work import release_connection
from apps.formats.names import split_name
from apps.skills.models import Library, Skill

# Raise it when the schema or the analysis changes, and every index is built anew.
_FORMAT = 3
_BATCH = 100
# The start of a body says what it is about. The rest is found only by the word as it is spelled.
_RANKED_BODY = 50_000
# How many changed skills take about a tenth of a second to index.
FAR_BEHIND = 300

NO_OWNER = 0

_builder = tantivy.SchemaBuilder()
_builder.add_integer_field("id", indexed=True, fast=True)
_builder.add_integer_field("owner", indexed=True)
_builder.add_text_field("whole_name", tokenizer_name="raw", index_option="basic")
for _field in ("name", "description", "body"):
    _builder.add_text_field(_field, tokenizer_name="stemmed", index_option="freq")
for _field in ("roots", "spelled_name", "spelled_head", "spelled_body"):
    _builder.add_text_field(_field, tokenizer_name="spelled", index_option="basic")
SCHEMA = _builder.build()
EMPTY = tantivy.Index(SCHEMA).searcher()


@dataclass
class _Opened:
    """What this process last saw of a tenant's index."""

    view: tuple[Path, int, tantivy.Searcher] | None = None
    building: Lock = field(default_factory=Lock)

    def current(self, library: Library) -> tantivy.Searcher | None:
        view = self.view
        return view[2] if view and view[:2] == (_folder(library), library.change) else None


@lru_cache(maxsize=64)
def _opened(tenant_id: int) -> _Opened:
    return _Opened()


def get_searcher(library: Library) -> tantivy.Searcher:
    """A view that holds at least every change up to the library's number."""
    return _opened(library.tenant_id).current(library) or _open(library.tenant_id)


def get_searcher_soon(library: Library) -> tantivy.Searcher | None:
    """As `get_searcher`, but far behind it gives an older view or none, and builds meanwhile."""
    opened = _opened(library.tenant_id)
    if searcher := opened.current(library):
        return searcher
    indexed = _read_stamp(_folder(library), library)
    changed = Skill.objects.filter(tenant_id=library.tenant_id, change__gt=indexed)
    if not changed[FAR_BEHIND:].exists():
        return _open(library.tenant_id)
    view = opened.view
    if opened.building.acquire(blocking=False):
        Thread(target=_build, args=(library.tenant_id, opened), name="index").start()
    return view[2] if view else None


def delete_index(tenant_id: int) -> None:
    shutil.rmtree(_root() / str(tenant_id), ignore_errors=True)


def delete_stale_indexes() -> None:
    """Those of deleted tenants, and of another epoch or format."""
    _delete_orphans()
    for folder in list(_root().glob("*/*/")):
        tenant_id = int(folder.parent.name)
        with tenant_scope(tenant_id):
            if folder not in map(_folder, Library.objects.filter(tenant_id=tenant_id)):
                shutil.rmtree(folder, ignore_errors=True)


def _delete_orphans() -> None:
    on_disk = {int(folder.name) for folder in _root().glob("[0-9]*/")}
    for tenant_id in on_disk - set(Tenant.objects.values_list("id", flat=True)):
        delete_index(tenant_id)


def _root() -> Path:
    return Path(settings.HOME, "index")


def _folder(library: Library) -> Path:
    return _root() / f"{library.tenant_id}/{library.epoch}-{_FORMAT}"


def _read_stamp(folder: Path, library: Library) -> int:
    """The change that the index holds, or 0 if it is lost or ahead of a restored database."""
    try:
        indexed = int((folder / "change").read_text())
    except (FileNotFoundError, ValueError):
        return 0
    if indexed > library.change:
        library = Library.objects.get(id=library.id)
    return indexed if indexed <= library.change and (folder / "meta.json").exists() else 0


def _build(tenant_id: int, opened: _Opened) -> None:
    try:
        with tenant_scope(tenant_id):
            _open(tenant_id)
    finally:
        opened.building.release()
        release_connection()


def _open(tenant_id: int) -> tantivy.Searcher:
    with FileLock(_root() / f"{tenant_id}/lock"):
        library = Library.objects.get(tenant_id=tenant_id)
        opened, folder = _opened(tenant_id), _folder(library)
        if searcher := opened.current(library):
            return searcher
        try:
            searcher = _catch_up(library, after=_read_stamp(folder, library))
        except ValueError:  # The index is damaged.
            searcher = _catch_up(library, after=0)
        opened.view = (folder, library.change, searcher)
        return searcher


def _catch_up(library: Library, *, after: int) -> tantivy.Searcher:
    folder = _folder(library)
    if not after:
        # A host that runs no worker has no other occasion to tidy up.
        _delete_orphans()
        for stale in list(folder.parent.glob("*/")):
            shutil.rmtree(stale, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
    index = tantivy.Index(SCHEMA, path=str(folder))
    index.register_tokenizer("stemmed", words.STEMMED)
    index.register_tokenizer("spelled", words.SPELLED)
    if after < library.change:
        with index.writer(heap_size=32_000_000, num_threads=1) as writer:
            _write_changes(writer, library.tenant_id, after=after)
        (folder / "change").write_text(str(library.change))
    index.config_reader("manual")
    return index.searcher()


def _write_changes(writer: tantivy.IndexWriter, tenant_id: int, *, after: int) -> None:
    skills = Skill.objects.filter(tenant_id=tenant_id)
    ids = list(skills.filter(change__gt=after).order_by("id").values_list("id", flat=True))
    writer.delete_documents_by_query(tantivy.Query.term_set_query(SCHEMA, "id", ids))
    for start in range(0, len(ids), _BATCH):
        batch = skills.filter(id__in=ids[start : start + _BATCH], deleted_at=None)
        for row in batch.values_list("id", "owner", "name", "title", "description", "body"):
            writer.add_document(_document(*row))


def _document(
    id_: int, owner: int | None, name: str, title: str, description: str, body: str
) -> tantivy.Document:
    names, description, body = map(words.normalize, (f"{name} {title}", description, body))
    head = f"{names} {description}"
    document = tantivy.Document(
        whole_name=sorted({name, split_name(name)[1]}),
        name=names,
        description=description,
        body=body[:_RANKED_BODY],
        roots=" ".join(words.roots(words.SPELLED.analyze(head))),
        spelled_name=names,
        spelled_head=head,
        spelled_body=body,
    )
    document.add_integer("id", id_)
    document.add_integer("owner", owner or NO_OWNER)
    return document
