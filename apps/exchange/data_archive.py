"""The archive of an account's or a tenant's data: a manifest, and a folder for each part."""

from collections.abc import Iterator
from dataclasses import replace

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from rest_framework import serializers

from apps.accounts.actors import Actor, reload_actor
from apps.accounts.models import Scope
from apps.core.account_data import Arrival, Files, parts, read_record, write_record
from apps.core.reports import Item, Outcome
from apps.core.rest import Shape
from apps.formats.skill import SupportingFile

MANIFEST = "skillhall.json"
# Raise it when an older Skillhall would misread the archive. A new folder or field does not.
VERSION = 1
BATCH = 200


class Manifest(Shape):
    version = serializers.IntegerField(min_value=1)
    scope = serializers.ChoiceField(Scope.choices)


def dump(actor: Actor, scope: str) -> Iterator[SupportingFile]:
    yield write_record(MANIFEST, {"version": VERSION, "scope": scope})
    for part in parts():
        if part.folder:
            for file in part.dump(actor, scope):
                yield replace(file, path=f"{part.folder}/{file.path}")


def load(arrival: Arrival, members: Files) -> tuple[int, Iterator[Item]]:
    """How many things the archive holds, and an iterator that adds them."""
    members = _unwrap(members)
    _check_manifest(members, arrival.scope)
    folders: dict[str, Files] = {}
    for path, member in members.items():
        if "/" in path and member.kind == "file":
            folders.setdefault(path.partition("/")[0], {})[path] = member
    shares = [(part, folders.pop(part.folder)) for part in parts() if part.folder in folders]

    def add() -> Iterator[Item]:
        for part, files in shares:
            items = part.load(replace(arrival, actor=reload_actor(arrival.actor)), files)
            for count, item in enumerate(items, start=1):
                yield item
                if count % BATCH == 0:
                    reload_actor(arrival.actor)  # Refuses a revoked token or a suspended account.
        for folder in folders:
            reason = _("This Skillhall cannot import these. Upgrade it, and import again.")
            yield Item(f"{folder}/", "folder", folder, Outcome.REFUSED, reason)

    return sum(part.count(files) for part, files in shares) + len(folders), add()


def _unwrap(members: Files) -> Files:
    """Safari unpacks a download, and packing it again adds a folder around it."""
    tops = {path.partition("/")[0] for path in members}
    if MANIFEST in members or len(tops) != 1:
        return members
    moved = (replace(member, path=path.partition("/")[2]) for path, member in members.items())
    return {member.path: member for member in moved}


def _check_manifest(members: Files, scope: str) -> None:
    if MANIFEST not in members:
        message = _("This archive has no %s, so it is no data export. Import it under Skills.")
        raise ValidationError({"file": message % MANIFEST})
    manifest = read_record(members[MANIFEST], Manifest)
    if manifest["version"] > VERSION:
        message = _("A newer Skillhall wrote this archive. Upgrade this one, and import again.")
        raise ValidationError({"file": message})
    if manifest["scope"] != scope:
        message = (
            _("This archive holds one person's data. Import it as personal.")
            if manifest["scope"] == Scope.PERSONAL
            else _("This archive holds an organization's definitions. Import it as shared.")
        )
        raise ValidationError({"scope": message})
