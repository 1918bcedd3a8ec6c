"""The writes that all use cases share: the lock, rows, revisions, file contents and the log."""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from django.db import connection
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts import audit
from apps.accounts.actors import Actor, Operator
from apps.accounts.baking import bake_all
from apps.accounts.models import AuditEntry, Interface
from apps.core.models import create_large_rows
from apps.skills import tasks
from apps.skills.content import Blobs
from apps.skills.models import Blob, Content, Library, Revision, Skill


def next_change(tenant_id: int) -> int:
    """Locks the tenant's skills until the transaction ends. Call it before reading any."""
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE skills_library SET change = change + 1 WHERE tenant_id = %s RETURNING change",
            [tenant_id],
        )
        if (row := cursor.fetchone()) is None:
            raise Http404(_("This organization has just been deleted."))
    return int(row[0])


def get_library(tenant_id: int) -> Library:
    return bake_all(Library).get(tenant_id=tenant_id)


def save_skills(
    actor: Actor | Operator, change: int, skills: Sequence[Skill], blobs: Blobs, **details: Any
) -> None:
    """Saves checked skills, new or not, each with a revision and an audit entry."""
    now = timezone.now()
    new = [skill for skill in skills if skill.pk is None]
    is_learning = actor.interface == Interface.LEARNING
    for skill in skills:
        skill.version, skill.change, skill.updated_at = skill.version + 1, change, now
        # A person's change takes a skill out of learning's hands for good.
        skill.learned = is_learning and (skill.learned or not skill.pk)
        # A switch can be flipped unread, whereas whoever shares a skill is shown all of it.
        skill.unopened = is_learning or (skill.unopened and skill.owner_id is not None)
        if skill.pk:
            skill.save(force_update=True)
    create_large_rows(Skill, new, _body_size)
    if blobs:
        _save_blobs(skills[0].tenant_id, blobs)
    create_large_rows(Revision, (_revision(actor, skill) for skill in skills), _body_size)
    AuditEntry.objects.bulk_create(
        audit.entry(
            actor,
            "skill.created" if skill.version == 1 else "skill.updated",
            skill,
            scope=skill.scope,
            version=skill.version,
            **details,
        )
        for skill in skills
    )
    if skills:
        tasks.queue_embedding(skills[0].tenant_id)


def _body_size(content: Content) -> int:
    return len(content.body)


def _revision(actor: Actor | Operator, skill: Skill) -> Revision:
    kept = (*Content.FIELDS, "tenant_id", "owner_id", "version", "change")
    return Revision(
        skill=skill,
        author=actor.label,
        interface=actor.interface,
        is_taken_over=skill.imported_digest == skill.digest,
        created_at=skill.updated_at,
        **{field: getattr(skill, field) for field in kept},
    )


def _save_blobs(tenant_id: int, blobs: Blobs) -> None:
    stored = Blob.objects.filter(tenant_id=tenant_id, sha256__in=blobs)
    missing = blobs.keys() - set(stored.values_list("sha256", flat=True))
    new = (Blob(tenant_id=tenant_id, sha256=key, data=blobs[key]) for key in missing)
    create_large_rows(Blob, new, lambda blob: len(blob.data))


def read_file(content: Content, path: str) -> bytes:
    """A file is reached through a skill or revision that one may see, never by its hash alone."""
    for file in content.files:
        if file["path"] == path:
            return bytes(Blob.objects.get(tenant_id=content.tenant_id, sha256=file["sha256"]).data)
    raise Http404(_("This skill has no such file."))


def delete_unused_blobs(tenant_id: int) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            """
            DELETE FROM skills_blob WHERE tenant_id = %(tenant)s AND sha256 IN (
                SELECT sha256 FROM skills_blob WHERE tenant_id = %(tenant)s
                EXCEPT
                SELECT jsonb_array_elements(files) ->> 'sha256' FROM skills_revision
                WHERE tenant_id = %(tenant)s
            )
            """,
            {"tenant": tenant_id},
        )


def forget_index(tenant_id: int) -> None:
    """Has every host build its search index anew, for when rows went without leaving a change."""
    Library.objects.filter(tenant_id=tenant_id).update(epoch=uuid4())
