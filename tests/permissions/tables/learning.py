from dataclasses import replace

from apps.accounts.models import Interface
from apps.chat.models import Status
from apps.learning.models import Lesson, Review
from apps.skills.services import create_skill
from tests.permissions.copies import copy_row
from tests.permissions.rules import ADMINS, ALL, GRANTED, MEMBER, get, model_admin, patch, post, the

SECRETS = {"note-of-a-review": MEMBER, "reason-of-a-lesson": MEMBER}


def add_things(world):
    values = {"turn_id": world.turn.id, "calls": 1, "status": "done", "note": "note-of-a-review"}
    world.review = world.create(Review, account=world.member.account, **values)
    learner = replace(world.member.actor, interface=Interface.LEARNING)
    revision = create_skill(learner, name="learned", description="Learned.").revisions.get()
    world.lesson = world.create(
        Lesson, review=world.review, revision=revision, reason="reason-of-a-lesson"
    )


def add_rows(world, numbers):
    reviews = copy_row(world.review, [{"turn_id": -number - 1} for number in numbers])
    copy_row(world.review, [{"account_id": account.id} for account in world.crowd])
    revisions = copy_row(world.lesson.revision, [{"version": number + 2} for number in numbers])
    pairs = zip(reviews, revisions, strict=True)
    copy_row(world.lesson, [{"review_id": r.id, "revision_id": v.id} for r, v in pairs])


def _finish_turn(world):
    world.conversation.turns.update(status=Status.DONE)


RULES = [
    get("learning:memory", ALL),
    post("learning:switch", GRANTED, on="on"),
    post("learning:request", MEMBER, the.conversation).given(_finish_turn),
    get("learning:review", MEMBER, the.review),
    post("learning:undo", MEMBER, the.lesson),
    get("learning:overview", ADMINS),
    get("api:learning", ALL),
    patch("api:learning", GRANTED, enabled=True),
    patch("api:learning", ALL, enabled=False),
    get("api:review-overview", ADMINS),
    get("api:review-list", ALL),
    post("api:review-list", MEMBER, conversation=the.conversation).given(_finish_turn),
    get("api:review-detail", MEMBER, the.review),
    get("api:lesson-list", ALL),
    get("api:lesson-detail", MEMBER, the.lesson),
    post("api:lesson-undo", MEMBER, the.lesson),
    post("api:lesson-open", MEMBER, the.lesson).unaudited(),
    *model_admin("learning_review", the.review, view=ADMINS),
]
