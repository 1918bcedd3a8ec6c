from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from apps.accounts.actors import Actor
from apps.accounts.models import Scope
from apps.core.account_data import Arrival, Files, Part, load_records, register, write_record
from apps.core.reports import Item, Outcome, Result
from apps.core.rest import Shape
from apps.formats.skill import SupportingFile
from apps.memories import access, services
from apps.memories.models import MAX_LENGTH, Memory
from apps.profiles import moving as profiles


class MemoryRecord(Shape):
    profile = profiles.Reference()
    text = serializers.CharField(max_length=MAX_LENGTH)


@register
class Memories(Part):
    label = _("Memories")
    models = (Memory,)
    folder = "memories"

    def dump(self, actor: Actor, scope: str) -> Iterator[SupportingFile]:
        if scope == Scope.PERSONAL:
            oldest = access.own_memories(actor).select_related("profile").order_by("id")
            for number, memory in enumerate(oldest, start=1):
                record = {"profile": profiles.refer_to(actor, memory.profile), "text": memory.text}
                yield write_record(f"{number}.json", record)

    def load(self, arrival: Arrival, files: Files) -> Iterator[Item]:
        if arrival.scope == Scope.PERSONAL:
            add = partial(_add, arrival, Counter())
            yield from load_records(files, MemoryRecord, add, kind="memory", name_field="text")


def _add(arrival: Arrival, previewed: Counter[int], record: dict[str, Any]) -> Result:
    """`previewed` counts what a dry run would have added, by the profile's id in the archive."""
    profile_id = profiles.resolve(arrival, record["profile"])
    text = services.as_one_line(record["text"])
    kept = access.own_memories(arrival.actor).filter(profile=profile_id)
    if kept.filter(text=text).exists():
        return Result(Outcome.UNCHANGED)
    if arrival.dry_run:
        services.require_room(kept.count() + previewed[record["profile"]["id"]])
        previewed[record["profile"]["id"]] += 1
    else:
        services.create_memory(arrival.actor, profile_id=profile_id, text=text)
    return Result(Outcome.CREATED)
