from playwright.sync_api import expect


def test_every_page_in_the_sidebar_opens_and_fits_a_phone(cast, page):
    cast.owner.sign_in(page)
    paths = [link.get_attribute("href") for link in page.locator("#sidebar .links a").all()]
    page.set_viewport_size({"width": 375, "height": 700})

    assert cast.url("skills/") in paths
    for path in paths:
        assert page.goto(path).ok, path
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path


def test_a_pages_scripts_and_styles_stay_under_100_kb(cast, page):
    cast.member.sign_in(page)
    page.goto(cast.url("skills/"))

    sizes = page.evaluate("""performance.getEntriesByType("resource")
        .filter(({ name }) => /[.](js|css)$/.test(name)).map((file) => file.encodedBodySize)""")

    assert 0 < sum(sizes) <= 100_000


def test_control_k_jumps_to_a_page_or_a_skill_or_searches(cast, page):
    skill = cast.member.add_skill("brew-green-tea")
    cast.member.sign_in(page)

    for text, path in [
        ("memo", "account/memory/"),
        ("tea brew", f"skills/{skill.id}/"),
        ("handovers", "skills/?q=handovers"),
    ]:
        page.keyboard.press("Control+k")
        page.keyboard.type(text)
        page.keyboard.press("Enter")
        page.wait_for_url(f"**{cast.url(path)}")

    expect(page.locator(".rows .name").first).to_have_text("write-a-handover-note")


def test_the_theme_follows_the_system_until_one_is_chosen(cast, page):
    cast.member.sign_in(page)
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")

    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", light)

    page.locator(".tenant summary").click()
    page.get_by_role("button", name="Light or dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)


def test_a_refusal_keeps_the_typing_and_leads_to_its_field(cast, page):
    cast.admin.sign_in(page)
    page.goto(cast.url("teams/new/"))
    page.get_by_label("Name").fill("everyone")
    page.get_by_label(cast.owner.email).check()

    page.get_by_role("button", name="Save").click()

    expect(page.get_by_text("Another team has this name.")).to_be_visible()
    expect(page.get_by_label("Name")).to_be_focused()
    expect(page.get_by_label(cast.owner.email)).to_be_checked()


def test_a_token_is_copied_and_revoking_it_asks_first(cast, page):
    page.context.grant_permissions(["clipboard-read"])
    cast.member.sign_in(page)
    page.goto(cast.url("account/tokens/new/"))
    page.get_by_label("Name").fill("Laptop")
    page.get_by_role("button", name="Create token").click()
    expect(page.locator("#token")).to_contain_text("skh_")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == page.locator("#token").inner_text()
    page.get_by_role("link", name="Done").click()

    for answer, rows in [("Cancel", 1), ("Revoke", 0)]:
        page.locator(".rows").get_by_role("button", name="Revoke").click()
        page.get_by_role("dialog").get_by_role("button", name=answer).click()
        expect(page.locator(".rows li")).to_have_count(rows)
