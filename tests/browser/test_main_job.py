"""A newcomer's way from the one-time link to a learned skill."""

import pytest
from playwright.sync_api import expect

from tests.support.chat import last_text, proposal, write_skills
from tests.support.installation import Installation, wait_for
from tests.support.model_server import Call, Hold, Say
from tests.support.sidebar import open_account_links


@pytest.fixture
def fresh(tmp_path, migrated):
    with Installation(migrated(tmp_path / "home")) as installation:
        yield installation


def test_the_main_job(page, fresh, model, tmp_path):
    def follow(name):
        page.get_by_role("link", name=name, exact=True).first.click()

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def save():
        with page.expect_navigation():
            press("Save")

    page.goto(fresh.setup_link)
    page.get_by_label("organization").fill("Acme Labs")
    page.get_by_label("email").fill("owner@example.com")
    page.get_by_label("password").fill("correct horse 9")
    page.get_by_role("button", name="Create").click()

    follow("Import skills")
    page.get_by_label("A folder").set_input_files(write_skills(tmp_path / "skills"))
    press("Import")
    follow("See the skills")
    page.wait_for_load_state()
    page.get_by_role("searchbox", name="Search").fill("legal agreements")
    page.wait_for_url("**q=*")
    page.locator(".rows a.name").first.click()
    page.locator("textarea[name=body]").fill("Check the liability.")
    save()

    follow("Skills")
    follow("New skill")
    page.get_by_label("Name", exact=True).fill("greet")
    page.get_by_label("Description").fill("Says hello.")
    page.locator("textarea[name=body]").fill("Wave.")
    save()

    follow("Settings")
    page.get_by_label("calls between reviews").fill("1")
    save()
    open_account_links(page)
    follow("Memory")
    page.wait_for_load_state()
    with page.expect_navigation():
        page.get_by_role("switch").click()

    follow("Chat")
    follow("Connect a model")
    page.get_by_label("OpenAI-compatible").check()
    page.get_by_label("Endpoint").fill(model.url)
    press("Test and list models")
    page.get_by_label("scripted").check()
    page.get_by_label("The organization").check()
    with page.expect_navigation():
        press("Start chatting")

    answer = Hold("Liability", then=" is **uncapped**.")
    learned = {"name": "cap-liability", "description": "Use to cap liability."}
    model.script(Call("SkillLoad", name="review-a-contract"), answer, Say(proposal(learned)))
    page.get_by_label("Message", exact=True).fill("Please review this contract")
    page.keyboard.press("Enter")
    expect(page.locator(".live")).to_have_text("Liability", timeout=60_000)
    answer.release()
    page.locator(".prose strong").wait_for()
    assert "greet" in model.requests[0].json["messages"][0]["content"]
    assert "Check the liability." in last_text(model.requests[1])

    memory = f"{fresh.url}/t/acme-labs/account/memory/"
    wait_for(lambda: "Learned the skill cap-liability" in page.request.get(memory).text())
    page.get_by_label("Message", exact=True).fill("And the next one")
    press("Send")
    page.locator(".prose", has_text="OK").wait_for()
    assert "cap-liability" in last_text(model.requests[-1])
