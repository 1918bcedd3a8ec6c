import re
from pathlib import Path

import pytest
from django import forms
from django.urls import get_resolver
from playwright.sync_api import expect

from apps.formats.skill import SupportingFile
from apps.skills import services
from apps.skills.models import Skill
from tests.formats.uploads import skill_file


@pytest.fixture
def skill(cast, page):
    """A skill that is open in its owner's editor."""
    skill = cast.owner.add_skill()
    cast.owner.sign_in(page)
    page.goto(cast.url(f"skills/{skill.id}/"))
    return skill


def body_of(page):
    return page.get_by_label("Instructions")


def save(page, *, version):
    page.get_by_role("button", name="Save").click()
    page.get_by_text(f"Saved as version {version}.").wait_for()


def test_a_conflict_keeps_the_draft_and_shows_what_changed(cast, page, skill, tmp_path):
    (tmp_path / "notes.txt").write_text("Notes.")
    body_of(page).fill("My draft.")
    page.get_by_text("Skill settings").click()
    page.get_by_label("Add files").set_input_files(tmp_path / "notes.txt")
    services.update_skill(cast.admin.actor, skill.id, version=1, body="Their change.")

    page.get_by_role("button", name="Save").click()

    expect(page.locator(".diff ins")).to_have_text("Their change.")
    expect(body_of(page)).to_have_value("My draft.")
    save(page, version=3)
    skill.refresh_from_db()
    assert (skill.body, [file["path"] for file in skill.files]) == ("My draft.", ["notes.txt"])
    expect(page.get_by_text("left unsaved")).to_be_hidden()


def test_a_draft_outlives_its_tab_and_still_meets_a_conflict(cast, page, skill):
    body_of(page).fill("My draft.")
    address, tab = page.url, page.context.new_page()
    page.close()
    services.update_skill(cast.owner.actor, skill.id, version=1, body="Changed meanwhile.")

    tab.goto(address)

    expect(body_of(tab)).to_have_value("My draft.")
    tab.get_by_role("button", name="Save").click()
    expect(tab.locator(".diff ins")).to_have_text("Changed meanwhile.")
    tab.reload()
    tab.get_by_role("button", name="Discard it").click()
    expect(body_of(tab)).to_have_value("Changed meanwhile.")


def test_a_draft_is_not_shown_to_the_browsers_next_user(cast, page, skill):
    page.goto(cast.url("skills/new/"))
    body_of(page).fill("My draft.")
    page.reload()
    expect(body_of(page)).to_have_value("My draft.")

    cast.member.sign_in(page)
    page.goto(cast.url("skills/new/"))

    expect(body_of(page)).not_to_have_value("My draft.")


def test_typing_that_was_undone_leaves_no_draft(cast, page, skill):
    body_of(page).fill("On second thought")
    body_of(page).fill(skill.body)
    services.update_skill(cast.owner.actor, skill.id, version=1, body="Changed meanwhile.")

    page.reload()

    expect(body_of(page)).to_have_value("Changed meanwhile.")


def test_a_file_is_added_removed_and_brought_back_from_history(page, skill, tmp_path):
    (tmp_path / "run.sh").write_bytes(b"\x00\xff")
    link = page.get_by_role("link", name="scripts/run.sh")
    expect(page.get_by_label("Add files")).to_be_hidden()
    page.get_by_text("Skill settings").click()
    page.get_by_label("Add files").set_input_files(tmp_path / "run.sh")
    page.get_by_label("Into the folder").fill("scripts")
    save(page, version=2)
    page.get_by_label("Remove").check()
    body_of(page).fill("Use the samovar.")
    save(page, version=3)
    expect(link).to_have_count(0)

    page.get_by_role("link", name="History").click()
    versions = page.locator("#versions li")
    expect(page.locator("#changes")).to_contain_text("scripts/run.sh")
    versions.filter(has_text="Version 1").get_by_label("From").check()
    expect(page.locator("#changes del").first).to_have_text("Boil water.")
    versions.filter(has_text="Version 2").get_by_role("button", name="Restore").click()

    expect(body_of(page)).to_have_value("Boil water.")
    with page.expect_download() as download:
        link.click()
    assert download.value.path().read_bytes() == b"\x00\xff"


def test_the_list_searches_and_switches_in_place(cast, page, skill):
    page.goto(cast.url("skills/"))
    page.get_by_role("searchbox", name="Search", exact=True).fill("tea brewing")
    expect(page.locator("#rows li").first).to_contain_text("brew-tea")
    page.wait_for_url("**q=tea*")

    for is_on in [False, True]:
        with page.expect_response("**/switch/"):
            page.get_by_label("Offer brew-tea automatically").click()
        expect(page.locator(".htmx-request, .htmx-settling, .htmx-added")).to_have_count(0)
        assert Skill.objects.get(id=skill.id).auto_offer is is_on


def test_a_deleted_skill_is_restored_under_another_name(cast, page, skill):
    page.get_by_role("button", name="Delete").click()
    page.locator("#confirm").get_by_role("button", name="Delete").click()
    page.get_by_role("link", name="Deleted").click()
    cast.owner.add_skill()
    page.get_by_role("button", name="Restore").click()

    expect(page.get_by_role("alert")).to_contain_text("“brew-tea” is taken")
    page.get_by_role("button", name="Restore").click()
    page.get_by_text("The skill is restored.").wait_for()
    expect(page.get_by_label("Name", exact=True)).to_have_value("brew-tea-2")


def test_markup_in_a_skill_is_shown_as_text(cast, page):
    markup = "</textarea><img src=x onerror=alert(1)>"
    skill = cast.owner.add_skill(scope="shared", description=markup, body=f"**Bold** {markup}")

    cast.member.sign_in(page)
    for path in ["", f"{skill.id}/", f"{skill.id}/history/"]:
        page.goto(cast.url(f"skills/{path}"))
        expect(page.locator("main")).to_contain_text(markup)
        expect(page.locator("main img")).to_have_count(0)

    page.context.clear_cookies()
    cast.owner.sign_in(page)
    page.goto(cast.url(f"skills/{skill.id}/"))
    expect(page.locator("#preview")).to_have_text(f"Bold {markup}")


def test_a_folder_is_previewed_and_then_imported(cast, page, tmp_path):
    folder = tmp_path / "skills" / ("čaj-" * 30)
    folder.mkdir(parents=True)
    (folder / "SKILL.md").write_bytes(skill_file("tea"))
    (folder / "notes.txt").write_text("Notes.")
    cast.member.sign_in(page)
    page.goto(cast.url("skills/import/"))
    page.get_by_label("A folder").set_input_files(folder.parent)

    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#report")).to_contain_text("1 created")
    assert not Skill.objects.filter(name="tea").exists()
    page.get_by_role("button", name="Import").click()

    expect(page.locator("#report h2")).to_have_text("Imported")
    assert [file["path"] for file in Skill.objects.get(name="tea").files] == ["notes.txt"]


def test_a_refused_save_of_a_skill_with_files_leaves_one_form(cast, page, skill):
    services.update_skill(cast.owner.actor, skill.id, version=1, files=[SupportingFile("a", b"")])
    page.reload()
    page.get_by_label("Name", exact=True).fill("Bad Name")

    page.get_by_role("button", name="Save").click()

    page.locator(".errorlist").wait_for()
    expect(page.locator("#form")).to_have_count(1)
    page.get_by_label("Name", exact=True).fill("good-name")
    save(page, version=3)


def test_no_field_hides_a_member_of_its_form(cast, page):
    """In a browser, `form.remove` is the field of that name if there is one."""
    get_resolver().check()
    names, classes = set(), [forms.BaseForm]
    for path in (Path(__file__).parents[2] / "templates").rglob("*.html"):
        fields = r'<(?:input|select|textarea|button)\b[^>]*? (?:name|id)="(\w+)"'
        names.update(re.findall(fields, path.read_text()))
    for form in classes:
        classes += form.__subclasses__()
        if form.__module__.startswith("apps."):
            names.update(getattr(form, "base_fields", ()))

    hiding = page.evaluate("names => names.filter(n => n in HTMLFormElement.prototype)", [*names])

    # These only mirror an attribute, and no script reads them. `action` is the Django admin's.
    assert set(hiding) == {"action", "name", "role", "title"}
