"""Writes what a review's model proposed, as far as the rules let it."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from apps.accounts.actors import Actor, load_actor
from apps.accounts.models import Interface, TenantSettings
from apps.accounts.services import inbox
from apps.core.errors import explain
from apps.formats.text import make_storable
from apps.learning import checks
from apps.learning.access import own_lessons, require_learning
from apps.learning.backlog import end_review
from apps.learning.models import Learner, Lesson, Review, Status
from apps.learning.questions import Change
from apps.plugins.access import is_named
from apps.skills import access, services, store
from apps.skills.index import NO_OWNER
from apps.skills.models import Skill
from apps.skills.search import search
from apps.skills.search.duplicates import find_twin

MAX_REASON_LENGTH = 500
# Of the closest skills, of the newest, and of those that the person undid.
_COMPARED = 10


def authorize(review: Review) -> tuple[Actor, int]:
    """The actor, and how many changes it may make now."""
    actor = load_actor(review.tenant_id, Interface.LEARNING, account_id=review.account_id)
    limit = require_learning(actor)
    learner = Learner.objects.filter(account=review.account_id).first() or Learner()
    was_stopped = learner.turned_off_at and learner.turned_off_at > review.created_at
    if was_stopped or not (learner.enabled or review.is_requested):
        raise PermissionDenied(_("Learning was turned off."))
    return actor, limit


@dataclass(frozen=True)
class _Neighbors:
    """The skills closest to a change, as of a number of the library's counter."""

    ids: list[int]
    as_of: int


def save_changes(review: Review, changes: list[Change], editable: Mapping[str, Skill]) -> None:
    """`editable` has the skills that the model may improve, by name, as it was shown them.

    The skills and the review's end are one transaction, so a review writes at most once.
    """
    actor, limit = authorize(review)
    # Before the lock, as a search must not index what may still be rolled back.
    proposed = [(change, _find_neighbors(actor, change)) for change in changes[:limit]]
    with transaction.atomic():
        if proposed:
            store.next_change(review.tenant_id)
            actor, limit = authorize(review)
        notes, saved = [], 0
        for change, neighbors in proposed[:limit]:
            try:
                notes.append(_save(actor, review, change, editable.get(change.name), neighbors))
                saved += 1
            except ValidationError as refusal:
                notes.append(_("Rejected a change: %s") % make_storable(explain(refusal)))
        if extra := len(changes) - len(notes):
            notes.append(_("Rejected %d more, past the limit per review.") % extra)

        # Whoever turns learning off or lowers the limit now either comes first, or waits. These
        # are taken last, as turns need the first to end, and the above may have waited long.
        Learner.objects.select_for_update().filter(account=review.account_id).first()
        TenantSettings.objects.select_for_update().filter(tenant_id=review.tenant_id).first()
        if authorize(review)[1] < saved:
            raise PermissionDenied(_("The limit per review was lowered."))
        note = " ".join(notes) or _("Nothing was worth keeping.")
        if not end_review(review, Status.DONE, note, saved=saved, rejected=len(changes) - saved):
            transaction.set_rollback(True)


def _find_neighbors(actor: Actor, change: Change) -> _Neighbors:
    library = store.get_library(actor.tenant_id)
    text = make_storable(f"{change.description[:1000]}\n{change.body[:1000]}")
    rows, owners = access.catalog(actor).values("id"), [NO_OWNER, actor.account_id]
    found = search(library, text, rows, owners=owners, limit=_COMPARED)
    return _Neighbors([row["id"] for row in found], library.change)


@transaction.atomic
def _save(
    actor: Actor, review: Review, change: Change, shown: Skill | None, neighbors: _Neighbors
) -> str:
    draft = checks.check_change(change)
    _require_news(actor, draft, neighbors)
    if shown:
        skill, told = _improve(actor, shown, draft), _("Improved the skill %s.")
    else:
        skill, told = _create(actor, draft), _("Learned the skill %s.")
    lesson = Lesson.objects.create(
        tenant_id=actor.tenant_id,
        review=review,
        revision=skill.revisions.get(version=skill.version),
        reason=make_storable(change.reason[:MAX_REASON_LENGTH]).strip(),
    )
    note = f"{told % skill.name} {lesson.reason}".strip()
    inbox.notify(actor, actor.account_id, note, url=actor.url("learning:review", review.id))
    return note


def _require_news(actor: Actor, draft: Skill, neighbors: _Neighbors) -> None:
    others = access.catalog(actor).exclude(name=draft.name)
    newer = others.filter(change__gt=neighbors.as_of).order_by("-change")[:_COMPARED]
    checks.require_new(draft, [*others.filter(id__in=neighbors.ids), *newer])
    undone = own_lessons(actor).filter(is_undone=True, revision__skill__deleted_at__isnull=False)
    undone = undone.order_by("-revision__skill__deleted_at")
    if twin := find_twin(draft, [lesson.revision for lesson in undone[:_COMPARED]]):
        raise ValidationError(_("It says nearly the same as %s, which you undid.") % twin.name)


def _create(actor: Actor, draft: Skill) -> Skill:
    # A plugin's skill also answers to its short name, until another skill takes that.
    if access.catalog(actor).filter(is_named(draft.name)).exists():
        raise ValidationError(_("The skill %s is not this review's to change.") % draft.name)
    return services.create_skill(
        actor, name=draft.name, description=draft.description, body=draft.body
    )


def _improve(actor: Actor, shown: Skill, draft: Skill) -> Skill:
    if not access.catalog(actor).filter(id=shown.id, version=shown.version).exists():
        raise ValidationError(_("The skill %s changed while the model was answering.") % shown)
    if draft.digest == shown.digest:
        raise ValidationError(_("The skill %s says this already.") % shown)
    return services.update_skill(
        actor, shown.id, version=shown.version, description=draft.description, body=draft.body
    )
