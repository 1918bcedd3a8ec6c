"""Getting at the files of a marketplace or a remote plugin. Hold no transaction around a fetch."""

import hashlib
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple
from urllib.parse import quote, urlsplit

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from apps.core.errors import format_errors_on
from apps.exchange.fetching.parent import check_address, fetch
from apps.formats.errors import FormatError
from apps.formats.plugins.listing import Remote
from apps.formats.plugins.repository import Repository
from apps.formats.sources import is_archive, open_archive
from apps.marketplaces.credentials import is_same_server, open_secrets
from apps.marketplaces.models import Marketplace


class Source(NamedTuple):
    # None if it is still at the commit that was known.
    repository: Repository | None
    commit: str = ""
    # Of the page that shows its top folder.
    url: str = ""


@contextmanager
def open_marketplace(marketplace: Marketplace, upload: Any = None) -> Iterator[Source]:
    if upload:
        with _open(upload.file, marketplace.folder, field="file") as repository:
            yield Source(repository)
        return
    secrets = open_secrets(marketplace)
    url = f"{marketplace.url}?{secrets.query}" if secrets.query else marketplace.url
    remote = Remote(url, marketplace.branch, marketplace.folder, sha256="")
    with _fetch(remote, secrets.pair, known=marketplace.commit) as source:
        yield source


@contextmanager
def open_remote(marketplace: Marketplace, remote: Remote, *, known: str) -> Iterator[Source]:
    is_trusted = is_same_server(check_address(remote.url).url, marketplace.url)
    with _fetch(remote, open_secrets(marketplace).pair if is_trusted else None, known) as source:
        yield source


@contextmanager
def _fetch(remote: Remote, credentials: tuple[str, str] | None, known: str) -> Iterator[Source]:
    address = check_address(remote.url)
    if address.place and remote.ref:
        raise ValidationError({"branch": _("The URL names a branch already. Keep one of the two.")})
    place = posixpath.join(remote.ref or address.place or "HEAD", remote.folder).rstrip("/")
    with fetch(remote.url, credentials=credentials, place=place, known=known) as fetched:
        if known and fetched.commit == known:
            yield Source(None, known)
            return
        if remote.sha256 and remote.sha256 != _hash(fetched.file):
            raise ValidationError(
                {"url": _("The archive does not have the SHA-256 that is listed.")}
            )
        top, url = remote.folder, ""
        if fetched.commit:
            top = posixpath.join(fetched.name.removesuffix(".tar"), fetched.folder)
            url = _link(address.repository, fetched.commit, fetched.folder)
        with _open(fetched.file, top, field="url") as repository:
            yield Source(repository, fetched.commit, url)


@contextmanager
def _open(file: BinaryIO, folder: str, *, field: str) -> Iterator[Repository]:
    """Also turns the faults that reading it finds later into refusals."""
    with format_errors_on(field):
        if not is_archive(file):
            raise FormatError(_("This is not a git repository, a zip or a tar.gz."))
        with open_archive(file) as members:
            yield Repository(members, folder)


def _hash(file: Any) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()


def _link(repository: str, commit: str, folder: str) -> str:
    word = "src" if urlsplit(repository).hostname == "bitbucket.org" else "blob"
    return posixpath.join(repository.removesuffix(".git"), word, commit, quote(folder)).rstrip("/")
