"""Who reads a skill's past, and what a save keeps of it."""

import pytest

from apps.accounts.permissions import Holder
from apps.formats.skill import SkillDocument, SupportingFile
from apps.skills import services
from apps.skills.batch import write_skills
from apps.skills.files import read_all
from tests.skills.test_editing import SCRIPT, versions
from tests.support.interfaces import FormValues, submit


@pytest.mark.parametrize("by_way_of", ["shared", "personal"])
def test_new_readers_do_not_get_the_past(cast, by_way_of):
    member, colleague = Holder("account", cast.member.id), Holder("account", cast.colleague.id)
    skill, actor = cast.owner.add_skill(scope="shared", audience=[member]), cast.owner.actor
    services.update_skill(actor, skill.id, version=1, body="For all.", scope=by_way_of)

    services.update_skill(
        actor, skill.id, version=2, scope="shared", audience=[colleague], editors=[member]
    )
    services.update_skill(actor, skill.id, version=3, audience=[colleague])

    assert versions(cast.colleague, skill) == [4, 3]
    assert 1 in versions(cast.member, skill)
    history = cast.url(f"skills/{skill.id}/history/?from=1")
    assert "Boil water." in cast.admin.web.get(history).text
    assert "Boil water." not in cast.colleague.web.get(history).text

    imported = SkillDocument(name=skill.name, description="New.", body="New.")
    write_skills(actor, [imported], scope="shared", force=False, dry_run=False)
    assert versions(cast.colleague, skill) == [5, 4, 3]


def test_a_deleted_skills_history_and_files_stay_for_those_who_could_restore_it(cast):
    skill = cast.owner.add_skill(scope="shared", files=[SCRIPT])
    services.delete_skill(cast.owner.actor, skill.id, version=1)
    path, file = f"skills/{skill.id}/", f"files/{SCRIPT.path}"

    for who, status in [(cast.admin, 200), (cast.member, 404), (cast.outsider, 404)]:
        answers = [who.api.get(path + end) for end in ["revisions/", file]] + [
            who.web.get(cast.url(path + end)) for end in ["history/", file, f"text/{SCRIPT.path}"]
        ]
        assert {answer.status_code for answer in answers} == {status}
    history = cast.url(f"{path}history/")
    assert history in cast.admin.web.get(cast.url("skills/deleted/")).text
    assert cast.url(path + file) in cast.admin.web.get(history).text


def test_saving_after_a_conflict_keeps_their_edits_of_files_that_were_only_opened(cast):
    names = ["edited", "gone", "late", "renamed", "typed"]
    skill = cast.owner.add_skill(files=[SupportingFile(name, b"1\n") for name in names])
    path = cast.url(f"skills/{skill.id}/")
    draft = FormValues(cast.owner.web.get(path).text).values | {
        "file_origin": names,
        "file_path": ["edited", "gone", "late", "moved", "typed"],
        "file_text": ["1\r\n", "1\r\n", "2\r\n", "1\r\n", "mine"],
    }
    for version, data in [(1, b"2\n"), (2, b"3\n")]:
        theirs = [SupportingFile(name, data) for name in names if name != "gone"]
        services.update_skill(
            cast.admin.actor, skill.id, version=version, files=theirs, front_matter={"a": "b"}
        )

    page = cast.owner.web.post(path, draft)
    shown = page.context["form"].open_files
    columns = dict(
        zip(["file_origin", "file_path", "file_text"], zip(*shown, strict=True), strict=True)
    )
    cast.owner.web.post(path, FormValues(page.text).values | columns)

    skill.refresh_from_db()
    saved = {file.path: file.data for file in read_all(skill)}
    assert saved == {"edited": b"3\n", "late": b"3\n", "moved": b"3\n", "typed": b"mine"}
    assert skill.front_matter == {"a": "b"}


@pytest.mark.parametrize(
    ("change", "data", "executable"),
    [
        ({"content": "YQ=="}, b"a", True),
        ({"content": "", "executable": False}, b"", False),
        ({"executable": False}, SCRIPT.data, False),
        ({}, SCRIPT.data, True),
    ],
)
def test_a_file_keeps_what_a_request_leaves_out(cast, change, data, executable):
    skill = cast.owner.add_skill(files=[SCRIPT])

    files = [{"path": SCRIPT.path, **change}]
    assert cast.owner.api.send("patch", f"skills/{skill.id}/", version=1, files=files).json()["id"]

    skill.refresh_from_db()
    assert read_all(skill) == [SupportingFile(SCRIPT.path, data, executable)]


@pytest.mark.parametrize(
    ("text", "kept"), [("", {}), ("version: 1.10\r\ntags: [a]", {"version": "1.10", "tags": ["a"]})]
)
def test_the_editor_edits_other_front_matter(cast, text, kept):
    skill = cast.owner.add_skill(front_matter={"hooks": {"Stop": "date"}})
    assert skill.findings

    submit(cast.owner.web, cast.url(f"skills/{skill.id}/"), front_matter=text)

    skill.refresh_from_db()
    assert (skill.front_matter, skill.findings) == (kept, [])


@pytest.mark.parametrize("text", ["prose", "name: other", "a: b\n---\nc: d", "a: &x [1]\nb: *x"])
def test_front_matter_that_would_be_lost_is_refused_beside_its_field(cast, text):
    page = submit(cast.owner.web, cast.url("skills/new/"), name="tea", front_matter=text)

    assert list(page.context["form"].errors) == ["front_matter"]


def test_the_original_name_goes_with_the_name(cast, interface):
    skill = cast.owner.add_skill(title="Brew Tea")
    assert services.copy_skill(cast.owner.actor, skill.id, name="copy").title == ""

    interface.update_skill("owner", skill, body="New.")
    interface.update_skill("owner", skill, version=2, name="other")
    services.restore_revision(cast.owner.actor, skill.id, version=3, revision=1)

    titles = skill.revisions.order_by("version").values_list("title", flat=True)
    assert list(titles) == ["Brew Tea", "Brew Tea", "", "Brew Tea"]
