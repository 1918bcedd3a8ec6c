"""The skills and agent types in an upload: one Markdown file, a zip, a tar or a tar.gz."""

import hashlib
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import BinaryIO, NamedTuple

from .agent_sources import FoundAgent, find_agent_files, is_agent_file, read_agents
from .archives.members import Member
from .archives.tars import is_tar, open_tar
from .archives.tree import Tree
from .archives.zips import is_zip, open_zip
from .errors import FormatError
from .fingerprints import fingerprint
from .front_matter import has_stray_keys
from .layout import SkillFolder, find_skill_folders, name_from_path, rank
from .names import normalize_name
from .skill import MAX_SKILL_FILE_BYTES, SkillDocument, SupportingFile, read_skill
from .text import decode_text, make_storable

_MAX_NOTES = 5
_EXTENSION = re.compile(r"(?:\.(?:md|markdown|txt|zip|skill|tar|tgz|gz))+$", re.IGNORECASE)
_WEB_PAGE = re.compile(rb"\s*<(?:!doctype html|html)", re.IGNORECASE)
_MARKDOWN_NAME = re.compile(r"[^.]*|.*\.(?:md|mdc|markdown|txt)", re.IGNORECASE)

# Gives the description and body of the skill that already has a name, or "".
StoredText = Callable[[str], str]


@dataclass(frozen=True)
class Found:
    path: str
    name: str
    skill: SkillDocument | None
    """None if it was refused."""
    reason: str
    """Why it was refused, or else what the person should know about how it was read."""


class Source(NamedTuple):
    total: int
    skills: Iterator[Found]
    agents: Iterable[FoundAgent] = ()


@contextmanager
def open_skills(
    file: BinaryIO, filename: str, stored: StoredText | None = None
) -> Iterator[Source]:
    """Raises any fault of the whole upload. Its skills are then read one at a time."""
    filename = posixpath.basename(make_storable(filename).replace("\\", "/"))
    start = _peek(file)
    if is_archive(file):
        with open_archive(file) as members:
            folders = find_skill_folders(tree := Tree(members))
            agents = find_agent_files(tree, folders)
            if stored:
                folders = _keep_holders(folders, filename, stored)
            if not (total := len(folders) + len(agents)):
                raise FormatError(
                    "The upload holds no SKILL.md and no agent type. Put each skill in a folder "
                    "with one, and agent types in a folder named agents."
                )
            yield Source(total, read_folders(folders, filename), read_agents(agents))
    elif _WEB_PAGE.match(start):
        raise FormatError("This is a web page. Import the raw file, or its repository.")
    elif _MARKDOWN_NAME.fullmatch(filename) or start.startswith(b"---"):
        data = file.read(MAX_SKILL_FILE_BYTES + 1)
        main = Member(filename, "file", len(data), executable=False, read=lambda: data)
        if is_agent_file(filename, data):
            yield Source(1, iter([]), read_agents({filename: main}))
        else:
            yield Source(1, iter([_read_folder(SkillFolder(filename, main), filename)]))
    else:
        raise FormatError(
            "This is not a Markdown file, a zip or a tar.gz. Upload the skills as one of those."
        )


def is_archive(file: BinaryIO) -> bool:
    return is_zip(start := _peek(file)) or is_tar(start)


def open_archive(file: BinaryIO) -> AbstractContextManager[dict[str, Member]]:
    return open_tar(file) if is_tar(start := _peek(file)) and not is_zip(start) else open_zip(file)


def find_skills(members: dict[str, Member], filename: str = "") -> Source:
    folders = find_skill_folders(Tree(members))
    return Source(len(folders), read_folders(folders, filename))


def _peek(file: BinaryIO) -> bytes:
    file.seek(0)
    start = file.read(512)
    file.seek(0)
    return start


def _keep_holders(
    folders: list[SkillFolder], filename: str, stored: StoredText
) -> list[SkillFolder]:
    """Of equal claims to a name, put first the one that an earlier import gave it to."""
    claims: dict[str, list[int]] = defaultdict(list)
    for position, folder in enumerate(folders):
        with suppress(FormatError):
            claims[_read_main(folder, filename).name].append(position)
    ordered = list(folders)
    for name, (first, *others) in claims.items():
        rivals = [
            other for other in others if rank(folders[other].path) == rank(folders[first].path)
        ]
        if rivals and (words := set(stored(name).split())):
            scores = {
                p: _likeness(_read_main(folders[p], filename), words) for p in [first, *rivals]
            }
            best = max(scores, key=scores.__getitem__)
            ordered[first], ordered[best] = folders[best], folders[first]
    return ordered


def _likeness(skill: SkillDocument, words: set[str]) -> float:
    own = {*skill.description.split(), *skill.body.split()}
    return len(own & words) / len(own | words)


def _read_main(folder: SkillFolder, filename: str) -> SkillDocument:
    return read_skill(folder.read_main(), fallback_name=_fallback_name(folder, filename))


def read_folders(folders: list[SkillFolder], filename: str) -> Iterator[Found]:
    holders: dict[str, SkillFolder] = {}
    digests: dict[str, str] = {}
    clashes: dict[tuple[str, str], list[SkillFolder]] = defaultdict(list)
    for folder in folders:
        found = _read_folder(folder, filename)
        if found.skill:
            digest = _digest(found.skill)
            holders.setdefault(found.name, folder)
            if digests.setdefault(found.name, digest) != digest:
                clashes[found.name, digest].append(folder)
                continue
        yield found

    # Renaming comes last, so that a made-up name never displaces one that an author chose.
    for (name, _), copies in clashes.items():
        holder = holders[name]
        new_name = name_from_path(name, copies[0].folder, holder.folder, taken=holders)
        holders[new_name] = copies[0]
        note = f"Renamed to “{new_name}”, as {holder.path} is another skill named “{name}”."
        for folder in copies:
            found = _read_folder(folder, filename)
            skill = found.skill and replace(found.skill, name=new_name)
            yield Found(found.path, new_name, skill, f"{found.reason} {note}".strip())


def _read_folder(folder: SkillFolder, filename: str) -> Found:
    fallback_name = _fallback_name(folder, filename)
    try:
        data = folder.read_main()
        skill = read_skill(data, fallback_name=fallback_name)
        files = tuple(
            SupportingFile(path, member.read(), member.executable)
            for path, member in sorted(folder.files.items())
        )
    except FormatError as error:
        return Found(folder.path, fallback_name and normalize_name(fallback_name), None, str(error))

    notes = [f"“{skill.title}” is named “{skill.name}” here."] if skill.title else []
    if not (decoded := decode_text(data)).is_unicode:
        words = " ".join(islice((w for w in decoded.text.split() if not w.isascii()), 4))[:40]
        notes.append(
            f"Read as {decoded.encoding}, as in “{words}”. If that is wrong, save it as UTF-8."
        )
    if not skill.description and has_stray_keys(skill.body):
        notes.append(
            "Its description and the keys beside it were read as body text. Put them at the very "
            "top, as “key: value” lines between two lines of “---”."
        )
    members = [folder.main, *folder.files.values()]
    if guessed := next((member for member in members if member and member.is_name_guessed), None):
        notes.append(
            f"The zip does not say how names such as {guessed.path!r} are encoded. If that is "
            "garbled, import the folder itself."
        )
    notes += folder.notes[:_MAX_NOTES]
    if len(folder.notes) > _MAX_NOTES:
        notes.append(f"Skipped {len(folder.notes) - _MAX_NOTES:,} more.")
    return Found(folder.path, skill.name, replace(skill, files=files), " ".join(notes))


def _fallback_name(folder: SkillFolder, filename: str) -> str:
    return posixpath.basename(folder.folder) or _name_upload(filename)


def strip_extension(filename: str) -> str:
    return _EXTENSION.sub("", filename)


def _name_upload(filename: str) -> str:
    stem = strip_extension(filename)
    return "" if stem.lower() == "skill" else stem


def _digest(skill: SkillDocument) -> str:
    files = [
        (file.path, file.executable, hashlib.sha256(file.data).hexdigest()) for file in skill.files
    ]
    return fingerprint(vars(skill) | {"files": files})
