"""Keeping what a marketplace offers. Nothing here changes what anyone can use."""

from collections.abc import Container
from typing import NamedTuple

from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _

from apps.accounts.access import get_visible
from apps.core.models import STATEMENT_BYTES, create_large_rows
from apps.formats.errors import FormatError
from apps.formats.limits import MAX_DESCRIPTION_LENGTH, MAX_VERSION_LENGTH
from apps.formats.plugins.bundle import Bundle
from apps.formats.plugins.listing import Listed, Listing
from apps.formats.plugins.reading import read_plugin
from apps.formats.plugins.repository import read_text
from apps.marketplaces.models import Entry, Marketplace, Piece, Release
from apps.marketplaces.sources import Source, open_remote
from apps.tool_servers.services import read_servers

_LISTED_FIELDS = (
    *("description", "version", "skills", "problem", "remote", "remote_revision"),
    *("latest", "is_withdrawn"),
)
_SUMMARY = 200


class _Packed(NamedTuple):
    release: Release
    data: bytes


def lock_marketplace(marketplace_id: int) -> Marketplace:
    """Whoever changes its entries or releases holds this. It comes after the skills' counter."""
    return get_visible(Marketplace.objects.select_for_update(no_key=True), id=marketplace_id)


def save_listing(marketplace: Marketplace, source: Source, listing: Listing) -> None:
    """Makes the entries those of the listing, and reads each plugin that is in the repository."""
    assert source.repository is not None
    entries = {entry.name: entry for entry in marketplace.entries.all()}
    new = [
        Entry(tenant_id=marketplace.tenant_id, marketplace=marketplace, name=listed.name)
        for listed in listing.plugins
        if listed.name not in entries
    ]
    entries |= {entry.name: entry for entry in Entry.objects.bulk_create(new)}
    before = {name: _values(entry) for name, entry in entries.items()}
    stored = Release.objects.filter(entry__marketplace=marketplace)
    known = set(stored.values_list("entry", "digest"))
    unlisted, releases, size = dict(entries), [], 0

    for listed in listing.plugins:
        _describe(entry := unlisted.pop(listed.name), listed)
        if not (listed.remote or listed.problem):
            try:
                bundle = read_plugin(source.repository, listed)
            except FormatError as error:
                entry.problem = str(error)
                continue
            if release := _set_latest(entry, bundle, source, known):
                releases.append(release)
                size += len(release.data)
        if size > STATEMENT_BYTES:
            _save_releases(releases)
            releases, size = [], 0

    is_unsure = any(listed.is_name_guessed for listed in listing.plugins)
    for entry in unlisted.values():
        if entry.plugin_id and is_unsure:
            problem = _("It is no longer listed, or it is the plugin whose name cannot be read.")
            _describe(entry, Listed(entry.name, problem=problem))
            continue
        # Its last update takes everything out. Its grants stay, in case it comes back.
        entry.is_withdrawn, entry.problem, entry.remote = True, "", None
        if release := _set_latest(entry, Bundle(version="withdrawn"), source, known):
            releases.append(release)
    _save_releases(releases)
    Entry.objects.bulk_create(
        [entry for name, entry in entries.items() if _values(entry) != before[name]],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=_LISTED_FIELDS,
        batch_size=500,
    )
    marketplace.entries.filter(is_withdrawn=True, plugin=None).delete()
    stored.filter(applied_at=None).exclude(digest=F("entry__latest")).delete()


def fetch_remote(entry: Entry) -> None:
    """Reads a plugin that is elsewhere, unless it is pinned to what was read before."""
    listed = entry.listed
    assert listed.remote is not None
    if entry.remote_revision and entry.remote_revision in (listed.remote.ref, listed.remote.sha256):
        return
    with open_remote(entry.marketplace, listed.remote, known=entry.remote_revision) as source:
        bundle = source.repository and read_plugin(source.repository, listed)
    with transaction.atomic():
        lock_marketplace(entry.marketplace_id)
        # Another check may have come in between, with a later listing.
        if fresh := Entry.objects.filter(id=entry.id, remote=entry.remote).first():
            known = set(fresh.releases.values_list("entry", "digest"))
            if bundle and (release := _set_latest(fresh, bundle, source, known)):
                _save_releases([release])
            fresh.problem, fresh.remote_revision = "", source.commit or listed.remote.sha256
            fresh.save(update_fields=_LISTED_FIELDS)
            fresh.releases.filter(applied_at=None).exclude(digest=fresh.latest).delete()


def _values(entry: Entry) -> list[object]:
    return [getattr(entry, name) for name in _LISTED_FIELDS]


def _describe(entry: Entry, listed: Listed) -> None:
    """Sets what the listing alone says."""
    remote = listed.remote and {"source": list(listed.remote), "keys": listed.keys}
    if remote and remote == entry.remote:
        return
    entry.remote, entry.remote_revision, entry.latest, entry.skills = remote, "", "", []
    entry.problem, entry.is_withdrawn = listed.problem, False
    entry.description = read_text(listed.keys, "description", MAX_DESCRIPTION_LENGTH)
    entry.version = read_text(listed.keys, "version", MAX_VERSION_LENGTH)


def _set_latest(
    entry: Entry, bundle: Bundle, source: Source, known: Container[tuple[int, str]]
) -> _Packed | None:
    """Gives the release to save, if it is a new one."""
    entry.latest, entry.description = bundle.digest, bundle.description
    entry.version = bundle.version or bundle.digest[:7]
    entry.skills = sorted(bundle.skill_paths)
    if (entry.id, entry.latest) in known:
        return None
    release = Release(
        tenant_id=entry.tenant_id,
        entry=entry,
        digest=entry.latest,
        version=entry.version,
        commit=source.commit,
        source_url=source.url,
        skills=[
            {
                "name": one.name,
                "description": one.description[:_SUMMARY],
                "auto_offer": one.auto_offer,
            }
            for one in bundle.skills
        ],
        agents=[
            {"name": one.name, "description": one.description[:_SUMMARY]} for one in bundle.agents
        ],
        servers=list(read_servers(bundle.servers)[0]),
        notes=list_notes(bundle),
    )
    return _Packed(release, bundle.pack())


def _save_releases(packed: list[_Packed]) -> None:
    Release.objects.bulk_create(release for release, _data in packed)
    pieces = (
        Piece(
            tenant_id=release.tenant_id,
            release=release,
            start=start,
            data=data[start : start + STATEMENT_BYTES],
        )
        for release, data in packed
        for start in range(0, len(data), STATEMENT_BYTES)
    )
    create_large_rows(Piece, pieces, lambda piece: len(piece.data))


def list_notes(bundle: Bundle) -> list[str]:
    """All that a plugin has and Skillhall does not use, or uses otherwise."""
    unused = read_servers(bundle.servers)[1]
    return [
        *(f"{path} is left out. {reason}" for path, reason in bundle.refused.items()),
        *(f"The tool server “{name}” is not used. {reason}" for name, reason in unused.items()),
        *bundle.notes,
    ]
