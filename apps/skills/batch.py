"""Reading and writing many skills at once, under the rules that hold for one."""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from apps.accounts import permissions
from apps.accounts.actors import Actor, reload_actor
from apps.accounts.models import Scope
from apps.core.account_data import Arrival
from apps.core.errors import Conflict, explain
from apps.core.reports import CHOOSE_AUDIENCE, Item, Outcome, Result
from apps.formats.skill import SkillDocument
from apps.formats.sources import Found
from apps.skills import access, findings, index, names, store
from apps.skills.content import Blobs, apply_changes, changes_from, sort_findings
from apps.skills.files import read_all
from apps.skills.models import Content, Skill
from apps.skills.services import new_skill

# Each batch is one transaction, which holds up other writers and is all that is in memory.
_BATCH_SKILLS = 200
_BATCH_BYTES = 8 * 2**20


def read_documents(skills: QuerySet[Skill]) -> Iterator[SkillDocument]:
    """By name, with the contents of one skill's files in memory at a time.

    A file has no place for a plugin's name, so skills of two plugins may come under one name.
    """
    last_name = ""
    rows = skills.order_by("name").only("tenant", *Content.FIELDS)
    while batch := list(rows.filter(name__gt=last_name)[: _BATCH_SKILLS // 2]):
        for skill in batch:
            values = {field: getattr(skill, field) for field in Content.FIELDS}
            values.update(
                name=skill.short_name, files=tuple(read_all(skill) if skill.files else ())
            )
            yield SkillDocument(**values)
        last_name = batch[-1].name


def stored_text(arrival: Arrival, name: str) -> str:
    """The description and body of the skill that an import under this name would replace."""
    newcomer = new_skill(arrival.actor, arrival.scope)
    namesakes = access.permitted_skills(arrival.actor, "change").filter(name=name)
    present = next((other for other in namesakes if names.in_same_set(newcomer, other)), None)
    return f"{present.description} {present.body}" if present else ""


def import_found(
    arrival: Arrival, skills: Iterable[Found], *, for_nobody: Container[str] = ()
) -> Iterator[Item]:
    """Saves what was read, a batch at a time, and reports on each file."""
    firsts: dict[str, Item] = {}
    for batch in _batches(skills):
        # A name comes again only for an identical copy, such as one kept for another agent.
        new = {one.name: one.skill for one in batch if one.skill and one.name not in firsts}
        results = write_skills(
            reload_actor(arrival.actor),
            list(new.values()),
            scope=arrival.scope,
            force=arrival.force,
            dry_run=arrival.dry_run,
            for_nobody=for_nobody,
        )
        by_name = dict(zip(new, results, strict=True))
        for found in batch:
            if found.skill is None:
                yield _item(found, Result(Outcome.REFUSED))
            elif first := firsts.get(found.name):
                yield _item(found, as_copy_of(first))
            else:
                yield firsts.setdefault(found.name, _item(found, by_name[found.name]))
    # Whoever searches next would wait for this instead.
    index.get_searcher(store.get_library(arrival.actor.tenant_id))


def _batches(found: Iterable[Found]) -> Iterator[list[Found]]:
    batch, size = [], 0
    for one in found:
        batch.append(one)
        if one.skill:
            size += len(one.skill.body) + sum(len(file.data) for file in one.skill.files)
        if len(batch) == _BATCH_SKILLS or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def as_copy_of(first: Item) -> Result:
    if first.outcome == Outcome.REFUSED:
        return Result(Outcome.REFUSED, first.reason)
    return Result(Outcome.UNCHANGED, _("The same as %s.") % first.path)


def _item(found: Found, result: Result) -> Item:
    reason = f"{result.reason} {found.reason}".strip()
    return Item(found.path, "skill", found.name, result.outcome, reason)


@transaction.atomic
def write_skills(
    actor: Actor,
    documents: Sequence[SkillDocument],
    *,
    scope: str,
    force: bool,
    dry_run: bool,
    for_nobody: Container[str] = (),
) -> list[Result]:
    """Creates or replaces each skill. The names must differ, and one refusal stops no other.

    A new shared skill is for everyone, unless its name is in `for_nobody`.
    """
    access.require_writer(actor, scope)
    change = store.next_change(actor.tenant_id)
    wanted = [document.name for document in documents]
    namesakes = names.find_namesakes(actor.tenant_id, wanted)
    changeable = access.permitted_skills(actor, "change").filter(name__in=wanted)
    files_by_id = dict(changeable.values_list("id", "files"))

    results, skills, caught_up, blobs = [], [], [], Blobs()
    for document in documents:
        skill = new_skill(actor, scope)
        try:
            files = apply_changes(skill, **changes_from(document))
            outcome = _take_place(skill, namesakes[skill.name], files_by_id, force=force)
            findings.refuse_secrets(skill)
        except (ValidationError, PermissionDenied) as refusal:
            results.append(Result(Outcome.REFUSED, explain(refusal)))
            continue
        if outcome == Outcome.UNCHANGED:
            results.append(Result(outcome))
            # An edit made here that the source now has too is no longer one to protect.
            if skill.imported_digest not in ("", skill.digest):
                caught_up.append(skill.id)
            continue
        if outcome == Outcome.UPDATED:
            results.append(Result(outcome, _tell_removed(files_by_id[skill.id], skill)))
        else:
            results.append(
                Result(outcome, str(CHOOSE_AUDIENCE) if skill.name in for_nobody else "")
            )
        skills.append(skill)
        blobs |= files

    if dry_run or not (skills or caught_up):
        transaction.set_rollback(True)
        return results
    Skill.objects.filter(id__in=caught_up).update(imported_digest=F("digest"))
    new = [skill for skill in skills if skill.pk is None and skill.name not in for_nobody]
    store.save_skills(actor, change, skills, blobs, imported=True)
    permissions.grant_new(actor, new, is_shared=scope == Scope.SHARED)
    return results


def _take_place(
    skill: Skill, namesakes: list[Skill], changeable_ids: Container[int], *, force: bool
) -> Outcome:
    """Makes an unsaved skill stand for the one of its name in its set, if there is one."""
    skill.imported_digest = skill.digest
    present = next((other for other in namesakes if names.in_same_set(skill, other)), None)
    if present is None:
        names.require_free_name(skill, namesakes)
        return Outcome.CREATED
    if present.id not in changeable_ids:
        raise PermissionDenied(_("You may not change the skill that has this name."))
    skill.id, skill.version, skill.widened = present.id, present.version, present.widened
    sort_findings(skill, skill.findings, present.accepted_findings)
    if present.digest == skill.digest:
        skill.imported_digest = present.imported_digest
        return Outcome.UNCHANGED
    if present.imported_digest not in ("", present.digest) and not force:
        raise Conflict(_("It was edited here after its import. Force the import to replace it."))
    return Outcome.UPDATED


def _tell_removed(before: list[dict[str, Any]], skill: Skill) -> str:
    removed = sorted({file["path"] for file in before} - {file["path"] for file in skill.files})
    if not removed:
        return ""
    return _(
        "Removes the supporting files that the upload lacks (%(count)d, such as %(path)s). "
        "The skill’s history keeps them."
    ) % {"count": len(removed), "path": removed[0]}
