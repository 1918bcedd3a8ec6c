import contextlib
import gzip
import posixpath
import re
import stat
import tarfile
import tempfile
from collections.abc import Iterator
from functools import partial
from typing import IO, BinaryIO

from ..limits import KB, MB
from .members import (
    MAX_ENTRIES,
    CappedReader,
    Kind,
    Member,
    check_import_size,
    collect_members,
    reporting_damage,
)

_GZIP = b"\x1f\x8b"
_MAX_HEADER_BYTES = 64 * KB
_MAX_GLOBAL_HEADERS = 32
_MAX_PADDING_BYTES = 4 * MB
_ROOM_FOR_HEADERS = MAX_ENTRIES * 2 * KB
# Longer than any file's name can be.
_LONG_NUMBER = re.compile(rb"(?<!\d)\d{256}")


class _HeaderReader(CappedReader):
    """An unpatched `tarfile` takes quadratic time over a run of digits (CVE-2024-6232)."""

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        if len(data) > tarfile.BLOCKSIZE and _LONG_NUMBER.search(data):
            raise tarfile.ReadError
        return data


def is_tar(start: bytes) -> bool:
    return start.startswith(_GZIP) or start[257:263] in {b"ustar\0", b"ustar "}


@contextlib.contextmanager
def open_tar(file: BinaryIO) -> Iterator[dict[str, Member]]:
    """Check the headers, then unpack once to a temporary file: gzip cannot seek backwards."""
    compressed = file.read(len(_GZIP)) == _GZIP
    file.seek(0)
    stream = gzip.GzipFile(fileobj=file, mode="rb") if compressed else file
    with tempfile.TemporaryFile() as unpacked:
        with reporting_damage("The archive"):
            members = collect_members(_list_members(stream, unpacked if compressed else file))
        if compressed:
            for piece in _read_again(stream):
                unpacked.write(piece)
        yield members


def _read_again(stream: BinaryIO | gzip.GzipFile) -> Iterator[bytes]:
    """Read on past the last member, as gzip verifies its checksum only at the very end."""
    end = stream.tell() + _MAX_PADDING_BYTES
    stream.seek(0)
    with reporting_damage("The archive"):
        while piece := stream.read(MB):
            if stream.tell() > end:
                raise tarfile.ReadError
            yield piece


def _list_members(stream: BinaryIO | gzip.GzipFile, contents: IO[bytes]) -> Iterator[Member]:
    reader = _HeaderReader(stream, _MAX_HEADER_BYTES)
    with tarfile.TarFile(fileobj=reader, encoding="utf-8", errors="replace") as archive:
        while info := archive.next():
            if info.size < 0 or len(archive.pax_headers) > _MAX_GLOBAL_HEADERS:
                raise tarfile.ReadError
            yield _make_member(info, contents)
            check_import_size(size=archive.offset - _ROOM_FOR_HEADERS)
            # `tarfile` would keep every header.
            archive.members.clear()  # type: ignore[attr-defined]
        # `tarfile` takes a broken header for the end, and would drop the rest without a word.
        reader.seek(archive.offset)
        if reader.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError


def _make_member(info: tarfile.TarInfo, contents: IO[bytes]) -> Member:
    kind: Kind = "special"
    target = info.linkname
    if info.isdir():
        kind = "folder"
    elif info.isfile() and not info.issparse():
        kind = "file"
    elif info.issym():
        kind = "link"
    elif info.islnk():
        # A hard link's target starts from the archive's root.
        to_root = "../" * posixpath.normpath(info.name).count("/")
        kind, target = "link", posixpath.join(to_root, target)
    read = partial(_read, contents, info.offset_data, info.size)
    return Member(info.name, kind, info.size, bool(info.mode & stat.S_IXUSR), read, target)


def _read(contents: IO[bytes], offset: int, size: int) -> bytes:
    contents.seek(offset)
    return contents.read(size)
