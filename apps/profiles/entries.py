"""Profiles as JSON, for files and share links. Reading checks every entry, and saves nothing."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import orjson
from django.core.exceptions import ValidationError
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from apps.core.errors import TooLarge
from apps.core.json_text import read_json
from apps.formats.errors import FormatError
from apps.formats.text import decode_text, make_storable
from apps.profiles.llm import parameters
from apps.profiles.models import MAX_MEMBERS, Profile
from apps.profiles.serializers import EntryShape

MAX_FILE_BYTES = 10 * 2**20
MAX_PROFILES = 1000
MAX_REPORTED = 50

_KNOWN = {*Profile.CONFIGURATION, "api_key", "base_url"}
# An import gives these anew.
_REPLACED = {"id", "version", "created_at", "updated_at"}
# Members answer with their own, so those written into a council start from the council's.
_INHERITED = {*parameters.FIELDS}


@dataclass(eq=False)
class Entry:
    # Where it is in the document, for a program and for a person.
    path: str
    label: str
    values: dict[str, Any] = field(default_factory=dict)
    members: list["Entry"] = field(default_factory=list)
    chair: "Entry | None" = None

    def blame(self, name: str, messages: Iterable[str]) -> dict[str, list[str]]:
        text = _("%(entry)s, field “%(field)s”: %(problem)s")
        values = {"entry": self.label, "field": name, "problem": " ".join(messages)}
        return {f"{self.path}.{name}": [text % values]}


def write_entries(profiles: list[Profile]) -> list[dict[str, Any]]:
    """Configuration only. Ids count from 1, and mean nothing outside the list."""
    numbers: dict[int | None, int] = {profile.id: n for n, profile in enumerate(profiles, 1)}
    return [
        {
            "id": numbers[profile.id],
            **profile.configuration(),
            "members": [numbers[id_] for id_ in profile.members if id_ in numbers],
            "chair": numbers.get(profile.chair_id),
        }
        for profile in profiles
    ]


def parse_file(data: bytes) -> Any:
    if len(data) > MAX_FILE_BYTES:
        raise TooLarge(_("A file of profiles can have at most %d MB.") % (MAX_FILE_BYTES >> 20))
    try:
        return read_json(decode_text(data).text.encode())
    except (FormatError, orjson.JSONDecodeError) as error:
        raise ValidationError(_("This file is not valid JSON: %s") % error) from None


class Reading:
    """The entries of one document, members before their councils. Refuses a bad document."""

    def __init__(self, document: Any) -> None:
        self.entries: list[Entry] = []
        self.unknown_keys: list[str] = []
        self._errors: dict[str, list[str]] = {}
        self._by_id: dict[str, Entry] = {}
        self._shape = EntryShape()

        items = document if isinstance(document, list) else [document]
        if not items:
            raise ValidationError(_("There is no profile in this."))
        read = [self._read(item, str(n), _("Entry %d") % (n + 1)) for n, item in enumerate(items)]
        for entry, raw in read:
            self._seat_members(entry, raw)
        for entry, _raw in read:
            if any(member.members for member in entry.members):
                self._refuse(entry, "members", _("A member cannot have members of its own."))
        if self._errors:
            raise ValidationError(dict(list(self._errors.items())[:MAX_REPORTED]))
        self.entries.sort(key=lambda entry: bool(entry.members))

    def _refuse(self, entry: Entry, name: str, *messages: str) -> None:
        self._errors |= entry.blame(name, messages)

    def _read(self, item: Any, path: str, label: str) -> tuple[Entry, dict[str, Any]]:
        if len(self.entries) == MAX_PROFILES:
            raise TooLarge(_("An import can have at most %d profiles.") % MAX_PROFILES)
        entry = Entry(path, label)
        self.entries.append(entry)
        given = item if isinstance(item, dict) else {}
        if isinstance(given.get("name"), str):
            entry.label += f" ({_shorten(given['name'])})"
        raw = self._respell(entry, given)
        if not raw.keys() & {*_KNOWN, "members"}:
            self._errors[path] = [_("%s is not an object with a profile's fields.") % label]
        if isinstance(stops := raw.get("stop_sequences"), str):
            raw["stop_sequences"] = [stop.strip() for stop in stops.split(",") if stop.strip()]
        entry.values, problems = self._shape.check(raw)
        for name, messages in problems.items():
            self._refuse(entry, name, *messages)
        if "id" in raw and self._by_id.setdefault(str(raw["id"]), entry) is not entry:
            self._refuse(entry, "id", _("Another entry has the same id."))
        return entry, raw

    def _respell(self, entry: Entry, item: dict[str, Any]) -> dict[str, Any]:
        """The known keys in snake case. A null stands for the default."""
        raw: dict[str, Any] = {}
        for key, value in item.items():
            name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower()
            if name not in _KNOWN | _REPLACED | {"members", "chair"}:
                if len(self.unknown_keys) < MAX_REPORTED and _shorten(key) not in self.unknown_keys:
                    self.unknown_keys.append(_shorten(key))
            elif value is not None and raw.setdefault(name, value) != value:
                self._refuse(entry, name, _("It is given twice, with different values."))
        return raw

    def _seat_members(self, council: Entry, raw: dict[str, Any]) -> None:
        members = raw.get("members", [])
        if not isinstance(members, list) or len(members) > MAX_MEMBERS:
            self._refuse(council, "members", _("Give a list of up to %d.") % MAX_MEMBERS)
            return
        for index, member in enumerate(members):
            if isinstance(member, dict):
                council.members.append(self._read_inline(council, index, member))
            elif found := self._by_id.get(str(member)):
                council.members.append(found)
            else:
                self._refuse(council, "members", _("No entry has the id %s.") % _shorten(member))
        if "chair" in raw:
            council.chair = self._by_id.get(str(raw["chair"]))
            if council.chair not in council.members:
                self._refuse(council, "chair", _("Give the id of one of its members."))
        if len(members) == 1 and isinstance(members[0], dict):
            self._absorb(council)

    def _read_inline(self, council: Entry, index: int, item: dict[str, Any]) -> Entry:
        label = _("%(entry)s, member %(number)d") % {"entry": council.label, "number": index + 1}
        member, raw = self._read(item, f"{council.path}.members.{index}", label)
        if raw.get("members"):
            self._refuse(member, "members", _("A member cannot have members of its own."))
        inherited = {name: council.values[name] for name in _INHERITED & council.values.keys()}
        name = member.values.get("model", "")[:100]
        member.values = inherited | ({"name": name} if name else {}) | member.values
        return member

    def _absorb(self, profile: Entry) -> None:
        """With its one member written inline, an entry describes a single profile."""
        member, profile.chair = profile.members.pop(), None
        name = {"name": profile.values["name"]} if "name" in profile.values else {}
        profile.values |= member.values | name
        self.entries.remove(member)
        self._by_id |= {id_: profile for id_, entry in self._by_id.items() if entry is member}


def _shorten(value: object) -> str:
    return make_storable(Truncator(str(value)[:200]).chars(60))
