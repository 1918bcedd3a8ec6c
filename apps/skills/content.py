"""Checking what a person, a file or a model wants a skill to say."""

import hashlib
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, TypedDict, Unpack, cast

import orjson
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from apps.core.errors import TooLarge, format_errors_on
from apps.formats import limits
from apps.formats.errors import FormatError, LimitExceeded
from apps.formats.findings import check_skill
from apps.formats.front_matter import check_front_matter, split_front_matter
from apps.formats.names import check_name
from apps.formats.paths import SKILL_FILE, check_file_paths
from apps.formats.skill import (
    SkillDocument,
    SupportingFile,
    clean_body,
    clean_description,
    read_skill,
)
from apps.formats.text import make_storable, unify_line_ends
from apps.skills.models import Content, Skill, StoredFile, StoredFinding

# File contents by their SHA-256.
Blobs = dict[str, bytes]


@dataclass(frozen=True)
class FileChange:
    """What is None stays as the file at that path has it."""

    path: str
    data: bytes | None = None
    executable: bool | None = None


class Changes(TypedDict, total=False):
    """What is left out stays as it is. `files` is the whole list."""

    name: str
    title: str
    description: str
    body: str
    auto_offer: bool
    front_matter: Mapping[str, Any]
    files: Sequence[SupportingFile | FileChange]


def changes_from(document: SkillDocument) -> Changes:
    return cast(Changes, {field: getattr(document, field) for field in Content.FIELDS})


def apply_changes(skill: Skill, **changes: Unpack[Changes]) -> Blobs:
    """Sets and checks the fields, without saving. Returns the contents of new files."""
    blobs: Blobs = {}
    if changes.get("name", skill.name) != skill.name:
        # The title is how the old name was written.
        changes.setdefault("title", "")
    if "files" in changes:
        skill.files = _list_files(skill, changes.pop("files"), blobs)
    for field, value in changes.items():
        setattr(skill, field, value)
    _clean(skill)

    _check(skill, blobs)
    skill.lines = len(split_lines(skill.body))
    # Blank lines around the body do not survive a file, so they make no difference here.
    content = {field: getattr(skill, field) for field in Content.FIELDS} | {
        "body": clean_body(skill.body)
    }
    skill.digest = _digest(content)
    return blobs


def _digest(value: object) -> str:
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()


def _check(skill: Skill, blobs: Blobs) -> None:
    """Sets the findings. A file that is kept keeps its own, so a save reads only what it brings."""
    digests = {file["path"]: file["sha256"] for file in skill.files}
    new = [SupportingFile(path, blobs[key]) for path, key in digests.items() if key in blobs]
    kept = digests.keys() - {file.path for file in new}
    found = check_skill(
        description=skill.description,
        body=skill.body,
        front_matter=skill.front_matter,
        file_paths=digests,
        files=new,
    )
    if found:
        digests[SKILL_FILE] = _digest([skill.description, skill.body, skill.front_matter])
    findings = [
        *(
            cast(StoredFinding, asdict(f) | {"key": _digest([f, digests[f.path]])[:32]})
            for f in found
        ),
        *(finding for finding in skill.all_findings if finding["path"] in kept),
    ]
    sort_findings(skill, findings, skill.accepted_findings)


def sort_findings(skill: Skill, findings: list[StoredFinding], before: list[StoredFinding]) -> None:
    """Makes these the skill's. One that was accepted `before` stays so."""
    accepted = {finding["key"] for finding in before}
    skill.findings = [finding for finding in findings if finding["key"] not in accepted]
    skill.accepted_findings = [finding for finding in findings if finding["key"] in accepted]


def read_front_matter(text: str) -> dict[str, Any]:
    """The keys that have no field of their own, read as they would be from a file."""
    file = f"---\n{text}\n---\n"
    entries, rest = split_front_matter(file)
    if rest:
        raise FormatError(_("Write lines of “key: value”, with no “---” around them."))
    check_front_matter(dict.fromkeys(entries, ""))
    return read_skill(file.encode(), fallback_name="unnamed").front_matter


def split_lines(body: str) -> list[str]:
    return body.removesuffix("\n").split("\n") if body else []


def _clean(skill: Skill) -> None:
    with format_errors_on("name"):
        check_name(skill.name)
    with format_errors_on("description"):
        skill.description = clean_description(skill.description)
        if len(skill.description) > limits.MAX_DESCRIPTION_LENGTH:
            message = _("A description can have at most %d characters. Move the rest to the body.")
            raise FormatError(message % limits.MAX_DESCRIPTION_LENGTH)
    with format_errors_on("body"):
        skill.body = unify_line_ends(make_storable(skill.body))
        if len(skill.body.encode()) > limits.MAX_BODY_BYTES:
            raise LimitExceeded(_("A body can have at most 1 MB. Move some to a supporting file."))
    with format_errors_on("front_matter"):
        check_front_matter(skill.front_matter)
    with format_errors_on("files"):
        if len(skill.files) > limits.MAX_SKILL_FILES:
            raise LimitExceeded(_("A skill can have at most %d files.") % limits.MAX_SKILL_FILES)
        require_size(sum(file["size"] for file in skill.files), field="files")
        check_file_paths(file["path"] for file in skill.files)


def require_size(size: int, *, field: str) -> None:
    if size > limits.MAX_SKILL_BYTES:
        raise TooLarge({field: _("A skill's files can have at most 50 MB together.")})


def _list_files(
    skill: Skill, files: Sequence[SupportingFile | FileChange], blobs: Blobs
) -> list[StoredFile]:
    present = {file["path"]: file for file in skill.files}
    listed: list[StoredFile] = []
    for file in files:
        path = unicodedata.normalize("NFC", file.path)
        entry = {"path": path, "executable": False, **present.get(path, {})}
        if file.data is not None:
            sha256 = hashlib.sha256(file.data).hexdigest()
            blobs[sha256] = file.data
            entry |= {"sha256": sha256, "size": len(file.data)}
        elif path not in present:
            raise ValidationError({"files": _("There is no file “%s” to keep.") % path})
        if file.executable is not None:
            entry["executable"] = file.executable
        listed.append(cast(StoredFile, entry))
    return sorted(listed, key=lambda file: file["path"])
