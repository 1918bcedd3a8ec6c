from playwright.sync_api import expect

from tests.support.installation import wait_for
from tests.support.model_server import Call, Say


def press(card, name):
    """Once htmx has taken over whatever card came last."""
    expect(card.page.locator(".htmx-added, .htmx-settling, .htmx-request")).to_have_count(0)
    card.get_by_role("button", name=name).click()


def test_a_notice_is_previewed_confirmed_and_read(cast, page):
    reader = cast.member
    cast.admin.sign_in(page)
    page.get_by_role("link", name="Inbox").click()
    page.get_by_role("link", name="Write a notice").click()
    page.get_by_label("Notice").fill("The office is closed on Monday.")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("It reaches 3 accounts.")).to_be_visible()
    assert reader.api.results("inbox/") == []

    for typed, answer in [("2", "To confirm, give the number"), ("3", "Approved")]:
        page.get_by_label("Type how many").fill(typed)
        press(page.locator(".proposal"), "Approve")
        expect(page.get_by_text(answer)).to_be_visible()

    assert [message["sender"] for message in reader.api.results("inbox/")] == [cast.admin.email]


def test_an_owner_declines_an_admins_request_with_a_reason(cast, page):
    cast.admin.web.post(cast.url(f"users/{cast.member.id}/propose-owner/"))
    cast.owner.sign_in(page)
    page.get_by_role("link", name="Approvals 1").click()
    page.get_by_role("link", name="Change the role").click()

    page.get_by_text("Decline…").click()
    page.get_by_label("Why").fill("One is enough.")
    page.keyboard.press("Enter")

    expect(page.locator(".proposal .badge")).to_have_text("Declined")
    expect(page.locator("#sidebar a", has_text="Approvals")).to_have_text("Approvals")
    assert cast.admin.api.results("inbox/")[0]["text"].endswith("One is enough.")


def test_the_assistant_s_proposals_are_settled_confirmed_and_approved_in_the_chat(
    cast, page, model
):
    people = [cast.add(name) for name in ["ana.silva", "ana.novak"]]
    cast.admin.add_profile(model)
    promote = {"account": "Ana", "role": "admin"}
    model.script(
        Call("ProposeAction", action="account.change_role", arguments=promote),
        Call("ProposeAction", action="notice.send", arguments={"text": "Ana is an admin now."}),
        Say("Both wait for you."),
        Say("Everyone is told."),
    )
    cast.admin.sign_in(page)
    page.goto(cast.url("chat/"))
    page.locator("#profile-form").wait_for()
    page.locator("#composer textarea").fill("Make Ana an admin and tell everyone about it")
    page.get_by_role("button", name="Send").click()
    # A worker's first turn is slow, as it loads the model's libraries.
    wait_for(lambda: len(model.requests) == 3, timeout=180)
    expect(page.locator(".proposal")).to_have_count(2, timeout=30_000)
    promotion, notice = page.locator(".proposal").first, page.locator(".proposal").last

    press(promotion, people[0].email)
    expect(promotion).to_contain_text(f"Change the role of {people[0].email} from member to admin.")
    press(promotion, "Decline")
    expect(promotion.locator(".badge")).to_have_text("Declined")

    expect(notice).to_contain_text("It reaches 4 accounts.")
    for typed, answer in [("3", "To confirm, give the number"), ("4", "Approved")]:
        assert people[1].api.results("inbox/") == []
        notice.get_by_label("Type how many").fill(typed)
        press(notice, "Approve")
        expect(notice).to_contain_text(answer)

    expect(page.get_by_text("Everyone is told.")).to_be_visible(timeout=60_000)
    assert [row["text"] for row in people[1].api.results("inbox/")] == ["Ana is an admin now."]
