from playwright.sync_api import expect

from tests.support.model_server import Call, Say
from tests.support.workspace import grant_workspace

SALES = {"name": "sales.csv", "mimeType": "text/csv", "buffer": b"tea,40\n"}


def choose(page, button):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(SALES)


def download(page, link):
    with page.expect_download() as started:
        page.get_by_role("link", name=link).click()
    return started.value.path().read_bytes()


def test_a_file_is_uploaded_downloaded_and_deleted(cast, page):
    grant_workspace(cast, cast.member).sign_in(page)
    page.get_by_role("link", name="Files", exact=True).click()

    choose(page, "Upload")
    assert download(page, "sales.csv") == SALES["buffer"]

    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    page.get_by_text("No files here").wait_for()


def test_a_file_is_attached_in_the_chat_and_another_comes_back(cast, model, page, installation):
    grant_workspace(cast, cast.member).add_profile(model)
    cast.member.sign_in(page)
    page.goto(cast.url("chat/"))
    model.script(
        Call("Edit", path="/workspace/sales.csv", old_string="40", new_string="42"),
        Say(f"Here is [the result]({installation.url}{cast.url('files/get/sales.csv')})."),
    )

    message = page.locator("#composer textarea")
    message.fill("Correct")
    choose(page, "Attach")
    expect(message).to_have_value("Correct\n`/workspace/sales.csv`")
    page.keyboard.press("Enter")

    assert download(page, "the result") == b"tea,42\n"


def test_a_file_is_attached_in_the_side_panel(cast, model, page):
    grant_workspace(cast, cast.member).add_profile(model)
    cast.member.sign_in(page)
    # This page has the script that the panel's button would otherwise have to wait for.
    page.goto(cast.url("files/"))
    page.keyboard.press("Control+j")

    choose(page, "Attach")

    expect(page.locator("#composer textarea")).to_have_value("\n`/workspace/sales.csv`")
