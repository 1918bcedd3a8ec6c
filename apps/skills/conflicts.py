"""Moving a draft in the editor onto a version that someone else has saved meanwhile."""

from typing import Any, cast

from django.db.models import QuerySet
from django.http import QueryDict

from apps.accounts.services.sharing import SHARING
from apps.core.diffs import compare
from apps.formats.text import unify_line_ends
from apps.skills import access, files
from apps.skills.forms import OpenFile, SkillForm
from apps.skills.history import compare_revisions
from apps.skills.models import Revision, Skill, SkillScope


def catch_up(form: SkillForm) -> dict[str, Any]:
    """Takes over their changes to what the draft left alone, and returns all that they changed."""
    skill = access.get_skill(form.actor, "view", form.instance.pk)
    newest = type(form)(actor=form.actor, instance=skill)
    revisions = access.visible_revisions(form.actor, skill)
    opened = revisions.filter(version=form.cleaned_data["version"]).first()
    changes = compare_revisions(opened, skill)
    data = cast(QueryDict, form.data).copy()
    if opened:
        for name, before in _values_of(opened).items():
            mine = form.cleaned_data[name]
            if (unify_line_ends(mine) if name == "body" else mine) == before:
                data[name] = str(newest.initial[name])
        open_files = _follow_files(form, skill, revisions.filter(version__gte=opened.version))
        for name in OpenFile._fields:
            data.setlist(f"file_{name}", [getattr(file, name) for file in open_files])
    if newest.may_share:
        for name in SHARING:
            was, now = _opened_holders(data, name), set(newest.initial[name])
            chosen = set(data.getlist(name))
            data.setlist(name, sorted(now - (was - chosen) | (chosen - was)))
            if was != now:
                field = newest.fields[name]
                changes[str(field.label)] = compare(_label(field, was), _label(field, now))
        data["opened_sharing"] = newest.initial["opened_sharing"]
    data["version"] = str(skill.version)
    form.data = data
    return {"revision": revisions.get(version=skill.version), "changes": changes}


def _values_of(revision: Revision) -> dict[str, Any]:
    scope = SkillScope.PERSONAL if revision.owner_id else SkillScope.SHARED
    names = [*SkillForm.Meta.fields, "front_matter"]
    return {"scope": scope} | {name: getattr(revision, name) for name in names}


def _follow_files(form: SkillForm, skill: Skill, since: QuerySet[Revision]) -> list[OpenFile]:
    """An open file that was not typed in takes their text, or closes if it has none now.

    It may have been opened at any revision since the form was.
    """
    origins = {file.origin for file in form.open_files}
    stored = [
        f for row in since.values_list("files", flat=True) for f in row if f["path"] in origins
    ]
    blobs = files.read_blobs(skill, stored)
    texts = {key: files.as_editable_text(data) for key, data in blobs.items()}
    versions = {(file["path"], file["sha256"]) for file in stored}
    saved = {(path, unify_line_ends(texts[key] or "")) for path, key in versions}
    newest = {file["path"]: texts.get(file["sha256"]) for file in skill.files}
    followed = []
    for file in form.open_files:
        if (file.origin, unify_line_ends(file.text)) not in saved:
            followed.append(file)
        elif (text := newest.get(file.origin)) is not None:
            followed.append(file._replace(text=text))
    return followed


def _opened_holders(data: QueryDict, name: str) -> set[str]:
    pairs = (pair.partition(":") for pair in data.get("opened_sharing", "").split())
    return {holder for field, _colon, holder in pairs if field == name}


def _label(field: Any, holders: set[str]) -> str:
    return "\n".join(label for holder, label in field.choices if holder in holders)
