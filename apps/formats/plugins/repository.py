"""The files of a marketplace or of a plugin, with paths that start at its top."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import orjson

from ..agent_sources import find_agent_files
from ..archives.members import Member, check_import_size
from ..archives.tree import Tree
from ..errors import FormatError, LimitExceeded
from ..layout import SkillFolder, find_skill_folders
from ..limits import MAX_MANIFEST_BYTES, MB
from ..paths import SKILL_FILE, folders_above, is_absolute
from ..skill import clean_description
from ..text import decode_text

MANIFESTS = ".claude-plugin"
MARKETPLACE = f"{MANIFESTS}/marketplace.json"
PLUGIN = f"{MANIFESTS}/plugin.json"
PARTS = ("skills", "agents", "commands")

Keys = dict[str, Any]


class Repository:
    def __init__(self, members: dict[str, Member], folder: str = "") -> None:
        """Starts at `folder`, which may be inside the one folder that wraps an archive."""
        top = _find_top(Tree(members), folder)
        prefix = top and f"{top}/"
        inside = {
            path.removeprefix(prefix): m for path, m in members.items() if path.startswith(prefix)
        }
        self.tree = Tree({path: replace(member, path=path) for path, member in inside.items()})
        self._bytes_read = 0

    def find(self, root: str, path: str) -> str | None:
        """Where a manifest's path ends, if that is in the repository."""
        path = path.removeprefix("${CLAUDE_PLUGIN_ROOT}/")
        return None if is_absolute(path) else self.tree.resolve(posixpath.join(root, path))

    def file(self, path: str | None) -> Member | None:
        member = self.tree.members.get(self.tree.resolve(path or "") or "")
        return member if member and member.kind == "file" else None

    def read_json(self, path: str) -> Keys:
        """Empty if there is no such file."""
        if (member := self.file(path)) is None:
            return {}
        if member.size > MAX_MANIFEST_BYTES:
            raise LimitExceeded(f"{path} is larger than {MAX_MANIFEST_BYTES // MB} MB.")
        self.count(member.size)
        try:
            # Postgres cannot store NUL, and writing refuses what is nested too deeply to handle.
            keys = orjson.loads(decode_text(member.read()).text.replace(r"\u0000", r"\ufffd"))
            orjson.dumps(keys)
        except (FormatError, orjson.JSONDecodeError, orjson.JSONEncodeError) as error:
            raise FormatError(f"{path} is not valid JSON: {error}") from error
        if not isinstance(keys, dict):
            raise FormatError(f"{path} must hold one JSON object.")
        return keys

    def count(self, size: int) -> None:
        """Any number of plugins can name the same files, so the archive's size bounds nothing."""
        self._bytes_read += size
        check_import_size(size=self._bytes_read)

    def skills_in(self, path: str) -> list[SkillFolder]:
        """The skills at or below a path, and those that it holds links to."""
        children = self.tree.list_folder(path) if self.tree.is_folder(path) else ()
        links = [child for _name, child in children if child in self.tree.members]
        places = [path, *filter(None, map(self.tree.resolve, links))]
        return [skill for place in places for skill in self._skills_by_place.get(place, ())]

    def markdown_in(self, path: str) -> Iterator[tuple[str, Member]]:
        """The Markdown files at or below a path."""
        pending = [path]
        while pending:
            if self.tree.is_folder(path := pending.pop()):
                pending += reversed([child for _name, child in self.tree.list_folder(path)])
            elif path.lower().endswith(".md") and (member := self.file(path)):
                yield path, member

    @cached_property
    def skills(self) -> list[SkillFolder]:
        return find_skill_folders(self.tree)

    @cached_property
    def agents(self) -> dict[str, Member]:
        return find_agent_files(self.tree, self.skills)

    @cached_property
    def _skills_by_place(self) -> dict[str, list[SkillFolder]]:
        by_place = defaultdict(list)
        for skill in self.skills:
            for place in (skill.path, *folders_above(skill.path)):
                by_place[place].append(skill)
        return by_place


def read_text(keys: Keys, name: str, limit: int) -> str:
    value = keys.get(name)
    return clean_description(str(value))[:limit] if isinstance(value, str | int | float) else ""


def _find_top(tree: Tree, folder: str) -> str:
    tops = [""]
    while tree.is_folder(tops[-1]) and len(children := list(tree.list_folder(tops[-1]))) == 1:
        [(name, path)] = children
        is_content = name in PARTS or name.startswith(".") or f"{path}/{SKILL_FILE}" in tree.members
        if not tree.is_folder(path) or (is_content and not tree.is_folder(f"{path}/{MANIFESTS}")):
            break
        tops.append(path)
    if not folder:
        return tops[-1]
    for top in tops:
        found = tree.resolve(posixpath.join(top, folder))
        if found is not None and tree.is_folder(found):
            return found
    raise FormatError(f"There is no folder “{folder}” in it.")
