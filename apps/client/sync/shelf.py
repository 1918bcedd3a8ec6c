"""One folder that sync writes into, and its record of what it wrote there.

A copy appears, changes and goes by a single rename or unlink, so an agent never reads half of one.
"""

import hashlib
import json
import os
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields, replace
from enum import Enum, auto
from pathlib import Path
from typing import get_origin

from filelock import FileLock, Timeout

from apps.formats.errors import FormatError
from apps.formats.paths import folders_above, is_skill_file

from ..errors import ClientError
from ..packing import SYNC_FOLDER, walk
from ..unpacking import create_file
from .manifest import Files
from .names import check_path

_SIGNS_OF_DAMAGE = (ValueError, TypeError, RecursionError)
_MAX_NAME_BYTES = 255


@dataclass(frozen=True)
class Copy:
    """A skill's folder or an agent type's file, as sync left it."""

    kind: str
    id: int
    name: str
    # Its name on disk.
    filename: str
    # Of the server's content that it holds. Empty for an earlier revision.
    stamp: str
    manual_only: bool
    hashes: dict[str, str]
    # Paths among those that the server's skill does not have.
    added: list[str]
    has_policy: bool = False
    # The latest time among its files, which spares reading them.
    modified: int = 0

    @property
    def main(self) -> str:
        return next((path for path in self.hashes if is_skill_file(path)), "")


class Condition(Enum):
    INTACT = auto()
    # Its main file is gone, and nothing that remains is edited.
    GONE = auto()
    # It lacks a supporting file.
    INCOMPLETE = auto()
    EDITED = auto()


def hash_data(data: bytes) -> str:
    """An editor or git that only rewrites the line ends has made no edit."""
    return hashlib.sha256(data if b"\0" in data else data.replace(b"\r\n", b"\n")).hexdigest()[:32]


def has_shelf(folder: Path, source: str) -> bool:
    return any((folder / SYNC_FOLDER).glob(f"{source}.*"))


@contextmanager
def open_shelf(folder: Path, source: str) -> Iterator["Shelf"]:
    own = folder / SYNC_FOLDER
    own.mkdir(parents=True, exist_ok=True)
    # It may have come with a repository, and nothing in it may lead elsewhere.
    if link := next((path for path in [own, *own.iterdir()] if path.resolve() != path), None):
        raise ClientError(f"{link} is a link. Remove it.")
    try:
        lock = FileLock(own / "lock").acquire(blocking=False)
    except Timeout:
        raise ClientError(f"Another sync is at work in {folder}. Wait for it to end.") from None
    with lock:
        shelf = Shelf(folder, source)
        yield shelf
        # After an interruption the journal stays, for the next run to hold against the disk.
        shelf.save()


class Shelf:
    def __init__(self, folder: Path, source: str) -> None:
        self.folder = folder
        own = folder / SYNC_FOLDER
        self._state, self._journal = own / f"{source}.json", own / f"{source}.journal"
        self._new, self._old = own / "new", own / "old"
        self._saved = {copy.id: copy for copy in self._load()}
        self.copies = dict(self._saved)
        self._recover()

    def _load(self) -> list[Copy]:
        try:
            return [_read_copy(values) for values in json.loads(self._state.read_bytes())]
        except FileNotFoundError:
            return []
        except _SIGNS_OF_DAMAGE:
            raise ClientError(
                f"{self._state} is damaged. Delete it, and sync will recognize its copies again."
            ) from None

    def _recover(self) -> None:
        for old in self._old.iterdir() if self._old.is_dir() else ():
            if not os.path.lexists(self.folder / old.name):
                old.rename(self.folder / old.name)
        self._clear()
        if self._journal.exists():
            for line in self._journal.read_bytes().splitlines():
                with suppress(*_SIGNS_OF_DAMAGE):  # The last line may be cut off.
                    if self.examine(copy := _read_copy(json.loads(line))) == Condition.INTACT:
                        self.remember(copy)
            self.save()

    def save(self) -> None:
        if self.copies != self._saved:
            draft = self._state.with_suffix(".new")
            draft.unlink(missing_ok=True)
            create_file(draft, json.dumps([vars(copy) for copy in self.copies.values()]).encode())
            draft.replace(self._state)
            self._saved = dict(self.copies)
        self._journal.unlink(missing_ok=True)

    def remember(self, copy: Copy) -> None:
        """For one that is on the disk just as it says."""
        self.copies[copy.id] = replace(copy, modified=self._modified(copy))

    def list_files(self, filename: str) -> dict[str, Path]:
        """Files and links by their paths in the copy, without clutter. No link is followed."""
        top = self.folder / filename
        if top.resolve() != top or not top.is_dir():
            return {"": top} if os.path.lexists(top) else {}
        return {_as_path(path, top): path for path in walk(top)}

    def is_untouched(self, copy: Copy) -> bool:
        """Quick, and good enough to leave a copy alone. Only `examine` may allow a change."""
        return self._modified(copy) == copy.modified != 0

    def _modified(self, copy: Copy) -> int:
        # Text and not `Path`, which would take most of the time of a run with nothing to do.
        paths = (f"{self.folder}/{copy.filename}/{path}".rstrip("/") for path in copy.hashes)
        try:
            return max((os.lstat(path).st_mtime_ns for path in paths), default=0)
        except OSError:
            return 0

    def examine(self, copy: Copy) -> Condition:
        """Files that someone added beside the copy's own make no difference."""
        present = self.list_files(copy.filename)
        if ("" in present) != ("" in copy.hashes) and os.path.lexists(self.folder / copy.filename):
            return Condition.EDITED
        for path in copy.hashes.keys() & present.keys():
            if present[path].is_symlink() or not present[path].is_file():
                return Condition.EDITED
            if hash_data(present[path].read_bytes()) != copy.hashes[path]:
                return Condition.EDITED
        if copy.main not in present:
            return Condition.GONE
        return Condition.INTACT if copy.hashes.keys() <= present.keys() else Condition.INCOMPLETE

    def write(self, copy: Copy, files: Files) -> None:
        """Puts the copy in place of the one with its id. Files that others added there stay."""
        target, before = self.folder / copy.filename, self.copies.get(copy.id)
        try:
            if copy.kind == "skill":
                self._stage_folder(target, before, files)
            else:
                create_file(self._new, files[""].data)
            if before and self.examine(before) == Condition.EDITED:
                raise FormatError("It was edited during this sync. Sync again.")
            with self._journal.open("a", encoding="ascii") as journal:
                journal.write(json.dumps(vars(copy)) + "\n")
            self._swap(target)
        finally:
            # An old copy that is not back in its place must outlive this run.
            if os.path.lexists(target) or not self._old.exists():
                self._clear()
        self.remember(copy)

    def _stage_folder(self, target: Path, before: Copy | None, files: Files) -> None:
        if target.exists():
            shutil.copytree(target, self._new, symlinks=True)
            if before:
                _delete_own(before, self._new)
        for path, file in files.items():
            check_path(path)
            staged = self._new / path
            if staged.parent.resolve() != staged.parent:
                raise FormatError(f"A link is in the way of {path!r}. Remove it.")
            try:
                staged.parent.mkdir(parents=True, exist_ok=True)
                create_file(staged, file.data, executable=file.executable)
            except (FileExistsError, NotADirectoryError):
                raise FormatError(
                    f"{path!r} clashes with a file that was added here, or with one whose name "
                    "differs only in case. Rename one."
                ) from None

    def _swap(self, target: Path) -> None:
        if not target.is_dir():
            self._new.replace(target)
            return
        # No system renames one folder over another, so for an instant there is none.
        self._old.mkdir()
        old = target.rename(self._old / target.name)
        try:
            self._new.rename(target)
        except OSError:
            old.rename(target)
            raise

    def _clear(self) -> None:
        for path in (self._new, self._old):
            if path.is_dir():
                shutil.rmtree(path)
            path.unlink(missing_ok=True)

    def remove(self, copy: Copy) -> None:
        """For one that is not edited."""
        top = self.folder / copy.filename
        if top.is_dir():
            _delete_own(copy, top)
        else:
            top.unlink(missing_ok=True)
        del self.copies[copy.id]


def _read_copy(values: dict[str, object]) -> Copy:
    copy = Copy(**values)  # type: ignore[arg-type]
    for field in fields(Copy):
        if type(getattr(copy, field.name)) is not (get_origin(field.type) or field.type):
            raise TypeError(field.name)
    paths = os.fsencode("".join([copy.filename, *copy.hashes, *copy.added]))
    if b"\0" in paths or len(os.fsencode(copy.filename)) > _MAX_NAME_BYTES:
        raise ValueError(copy.filename)
    # Like the server's paths, it must name nothing outside this folder.
    if copy.filename in ("", ".", "..") or os.path.basename(copy.filename) != copy.filename:  # noqa: PTH119
        raise ValueError(copy.filename)
    return copy


def _as_path(file: Path, top: Path) -> str:
    return unicodedata.normalize("NFC", file.relative_to(top).as_posix())


def _delete_own(copy: Copy, top: Path) -> None:
    """SKILL.md goes first, and with it the skill. Then go the folders that this has emptied."""
    own = {path: file for file in walk(top) if (path := _as_path(file, top)) in copy.hashes}
    for path in sorted(own, key=lambda path: path != copy.main):
        own[path].unlink()
    for folder in sorted({above for path in own for above in folders_above(path)}, reverse=True):
        with suppress(OSError):
            (top / folder).rmdir()
