"""What shows only after some clicks. Only `bin/walk` collects this file, as it takes long."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_assistant import ask
from tests.browser.test_sign_in import click, join, sign_in_anew
from tests.signin import support
from tests.support.installation import Installation
from tests.support.model_server import Call, Say
from tests.support.usage import spend
from tests.support.workspace import grant_workspace
from tests.walk.looks import find_faults

ANSWER = """**Large** costs the most.

| Model | Share |
|---|---|
| large | 75% |

```python
print("cheaper")
```"""


@pytest.fixture
def look(page, request):
    faults = []

    def look(name, *, once):
        expect(page.locator(once).first).to_be_visible()
        found = find_faults(page, request.config.getoption("shots"), f"scene-{name}")
        faults.extend(f"{name}, {fault}" for fault in found)

    yield look
    assert faults == []


def test_setting_up(page, look, tmp_path):
    with Installation(tmp_path / "home") as server:
        page.goto(server.url)
        look("not-set-up", once="text=Almost there")
        page.goto(server.setup_link)
        look("set-up", once="text=Welcome")


def test_joining_and_a_second_factor(cast, page, look):
    email = support.address(cast)
    link = support.shown_link(cast.owner, email)
    page.goto(link)
    look("join", once="text=Choose a password")
    join(page, link)

    page.goto("/accounts/2fa/totp/activate/")
    look("confirm-access", once="[type=password]")
    page.get_by_label("Password").fill(support.PASSWORD)
    click(page, "Confirm")
    look("authenticator-app", once=".qr")
    page.get_by_label("Authenticator code").fill(support.code(page.locator("#key").inner_text()))
    click(page, "Turn on")
    look("recovery-codes", once="#codes")
    for name, path in [("turn-off", "2fa/totp/deactivate"), ("new-password", "password/change")]:
        page.goto(f"/accounts/{path}/")
        look(name, once="h1")

    sign_in_anew(page, email, "a wrong phrase")
    look("wrong-password", once="[role=alert]")
    sign_in_anew(page, email)
    look("second-factor", once="text=Second factor")
    page.goto(link)
    look("spent-link", once="[data-error]")


def test_the_side_panel(cast, page, model, look):
    grant_workspace(cast, cast.owner).add_profile(model)
    cast.owner.add_skill("ours", scope="shared")
    spend(cast, "member", model="large", cost=3)
    spend(cast, "member", model="small", cost=1)
    model.script(
        Call("QueryData", dataset="usage", groups=["model"], chart="bar"),
        Call("DeleteSkill", name="ours"),
        Say(ANSWER),
    )
    cast.owner.sign_in(page)
    page.goto(cast.url("skills/"))
    page.keyboard.press("Control+j")
    look("panel-empty", once="#composer")
    page.keyboard.press("Escape")

    ask(page, "Chart our spend, and delete the skill ours")
    page.locator(".turn:not([aria-busy])").wait_for(timeout=120_000)
    look("panel-answer", once=".proposal")
    click(page, "Open as a page")
    look("chat-answer", once="#profile-form")
    page.locator("#composer textarea").fill("/")
    look("chat-commands", once="#command-menu")


def test_overlays_and_answers_to_forms(cast, page, look):
    skill = cast.owner.add_skill("review-a-supplier-contract")
    cast.owner.sign_in(page)
    page.keyboard.press("Control+k")
    page.keyboard.type("re")
    look("jump", once="#palette small")

    page.goto(cast.url(f"skills/{skill.id}/"))
    page.get_by_text("Skill settings").click()
    page.get_by_label("Name", exact=True).fill("Not a name!")
    click(page, "Save")
    look("refused-skill", once=".errorlist")
    click(page, "Delete")
    look("confirm", once="#confirm")

    page.goto(cast.url("account/tokens/new/"))
    page.get_by_label("Name").fill("Laptop")
    click(page, "Create token")
    look("new-token", once="#token")

    page.goto(cast.url("users/invite/"))
    page.get_by_label("Email addresses").fill(f"{support.address(cast)} {cast.owner.email}")
    click(page, "Create links")
    look("invited", once="text=Left out")
