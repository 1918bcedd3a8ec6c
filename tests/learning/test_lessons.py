"""What people see of a review, and how they take it back."""

import pytest

from apps.learning import access
from apps.learning.models import Lesson
from apps.plugins.services import update_plugin
from apps.skills import services
from apps.skills.models import Skill
from tests.learning.steps import add_learned, learned, run
from tests.support.chat import proposal
from tests.support.model_server import Say


@pytest.fixture
def learn(model, review_of):
    def learn(message="Hello", **change):
        model.script(Say("Done."), Say(proposal(change)))
        run(review := review_of(message))
        return review

    return learn


def undo(cast):
    return cast.member.api.post(f"learning/lessons/{Lesson.objects.latest('id').id}/undo/")


def test_the_reason_and_the_conversation_stay_private_after_sharing(cast, chat, learn):
    review, skill = learn(), Skill.objects.get(name="steep-tea")
    arguments = {"skill": skill.id, "version": 1}
    asked = cast.member.api.send("post", "proposals/", action="skill.share", arguments=arguments)
    path = f"proposals/{asked.json()['id']}/approve/"
    assert cast.owner.api.send("post", path, confirm_reach=2).status_code == 200

    page = cast.url(f"account/memory/reviews/{review.id}/")
    for who in ["member", "owner"]:
        api, web = cast[who].api, cast[who].web
        responses = [
            *map(api.get, ["inbox/", "learning/reviews/", f"learning/lessons/?skill={skill.id}"]),
            *map(web.get, [cast.url("account/memory/"), page]),
        ]
        assert {"It worked." in response.text for response in responses} == {who == "member"}
        assert (page in web.get(cast.url(f"skills/{skill.id}/")).text) is (who == "member")
    link = cast.url(f"chat/{chat.id}/")
    assert link in cast.member.web.get(page).text
    cast.member.api.delete(f"conversations/{chat.id}/")
    assert link not in cast.member.web.get(page).text


def test_admins_see_counts_and_outcomes_without_words(cast, learn):
    review = learn()

    overview = cast.admin.api.get("learning/overview/")

    [row] = overview.json()["by_account"]
    assert (row["email"], row["reviews"], row["saved"]) == (cast.member.email, 1, 1)
    pages = [cast.url("learning/"), f"/admin/learning/review/{review.id}/change/"]
    for response in [overview, *map(cast.admin.web.get, pages)]:
        assert cast.member.email in response.text
        assert "It worked." not in response.text
        assert "steep-tea" not in response.text


def test_a_skill_that_was_undone_is_not_learned_again(cast, learn):
    learn()
    assert (undo(cast).json()["is_undone"], learned()) == (True, [])
    assert undo(cast).status_code == 409

    assert ("you undid" in learn(name="make-tea").note, learned()) == (True, [])


def test_undoing_an_improvement_puts_the_old_text_back_as_the_persons(cast, learn):
    skill = add_learned(cast.member)
    learn("/steep-tea")
    lesson = cast.member.api.get(f"learning/lessons/{Lesson.objects.get().id}/").json()
    assert lesson["changes"]["Instructions"] == [
        {"kind": "removed", "text": "1. Pour."},
        {"kind": "added", "text": "1. Wait three minutes."},
    ]

    undo(cast)

    skill.refresh_from_db()
    assert (skill.body, skill.version, skill.learned) == ("1. Pour.", 3, False)


def test_a_lesson_shows_what_it_changed_while_its_account_has_skills(cast, learn):
    learn()
    learn("/steep-tea", body="1. Wait four minutes.")

    second, first = map(access.compare_lesson, access.own_lessons(cast.member.actor))

    assert (list(first), list(second)) == (["Description", "Instructions"], ["Instructions"])
    assert [line.kind for line in second["Instructions"]] == ["removed", "added"]
    update_plugin(cast.owner.actor, "skills", enabled=False)
    assert not access.own_lessons(cast.member.actor)


def test_undo_never_loses_a_later_edit(cast, learn):
    learn()
    skill = Skill.objects.get(name="steep-tea")
    services.update_skill(cast.member.actor, skill.id, version=1, body="Mine.")

    assert undo(cast).status_code == 409
    assert Skill.objects.get(id=skill.id, deleted_at=None).body == "Mine."


def test_only_a_look_at_the_whole_skill_opens_it(cast, learn):
    def look_at(review):
        cast.member.web.get(cast.url(f"account/memory/reviews/{review.id}/"))
        return Skill.objects.get(name="steep-tea").unopened

    first = learn()
    assert look_at(first) is False
    second = learn("/steep-tea", body="1. Wait four minutes.")
    assert [look_at(first), look_at(second)] == [True, True]

    cast.member.api.post(f"learning/lessons/{second.lessons.get().id}/open/")

    assert look_at(second) is False
