import re

import requests
from playwright.sync_api import expect

from apps.signin.services import links
from tests.signin import support
from tests.signin.support import NEW_PASSWORD, PASSWORD, address
from tests.support.cast import OPERATOR
from tests.support.installation import Installation
from tests.support.sidebar import open_account_links


def click(page, name):
    page.get_by_role("button", name=name, exact=True).or_(
        page.get_by_role("link", name=name, exact=True)
    ).first.click()


def sign_in_anew(page, email, password=PASSWORD, *, at=""):
    page.context.clear_cookies()
    page.goto(f"{at}/accounts/login/")
    page.get_by_label("Email").fill(email)
    page.get_by_label("Password").fill(password)
    click(page, "Sign in")


def join(page, link):
    page.context.clear_cookies()
    page.goto(link)
    page.get_by_label("Choose a password").fill(PASSWORD)
    click(page, "Join")
    expect(page.locator("#main")).to_be_visible()


def test_a_copied_link_brings_someone_in_who_adds_an_authenticator_app(cast, page):
    page.context.grant_permissions(["clipboard-read"])
    cast.admin.sign_in(page)
    page.goto(cast.url("users/"))
    click(page, "Invite people")
    page.get_by_label("Email addresses").fill(f"N <{address(cast)}>; {address(cast, 'second')}")
    click(page, "Create links")
    click(page, "Copy all 2")
    copied = dict(map(str.split, page.evaluate("navigator.clipboard.readText()").splitlines()))
    join(page, copied[address(cast)])

    open_account_links(page)
    click(page, "Security")
    click(page, "Set up")
    page.get_by_label("Password").fill(PASSWORD)
    click(page, "Confirm")
    expect(page.locator(".qr svg")).to_be_visible()
    secret = page.locator("#key").inner_text()
    page.get_by_label("Authenticator code").fill(support.code(secret))
    click(page, "Turn on")
    expect(page.locator("#codes")).to_have_text(re.compile(r"(\d{8}\s*){10}"))

    sign_in_anew(page, address(cast))
    page.get_by_label("Code").fill(support.code(secret, steps_ahead=1))
    click(page, "Sign in")
    page.wait_for_url(f"**{cast.url()}")


def test_a_passkey_signs_in_alone_and_is_asked_for_after_a_link(cast, page, installation):
    def link():
        url = links.create_sign_in_link(OPERATOR, cast.member.account.user)
        return url.replace("127.0.0.1", "localhost")  # Browsers allow no passkey for an IP address.

    devtools = page.context.new_cdp_session(page)
    devtools.send("WebAuthn.enable")
    abilities = dict.fromkeys(["hasResidentKey", "hasUserVerification", "isUserVerified"], True)
    options = {"protocol": "ctap2", "transport": "internal", **abilities}
    devtools.send("WebAuthn.addVirtualAuthenticator", {"options": options})
    page.goto(link())
    open_account_links(page)
    click(page, "Security")
    click(page, "Add a passkey")
    page.get_by_label("Name").press("Enter")
    expect(page.get_by_role("heading", name="Add a passkey")).to_be_hidden()

    for start in (f"http://localhost:{installation.port}/accounts/login/", link()):
        page.context.clear_cookies()
        page.goto(start)
        click(page, "Use a passkey")
        page.wait_for_url(f"**{cast.url()}")

    open_account_links(page)
    click(page, "Security")
    click(page, "Remove")
    page.get_by_role("link", name="Use a security key").click()
    page.get_by_role("button", name="Use a security key").click()
    click(page, "Remove")
    expect(page.get_by_role("link", name="Add a passkey")).to_be_visible()
    expect(page.get_by_role("link", name="Remove")).to_be_hidden()


def test_single_sign_on_gets_through_the_content_policy(cast, page):
    with support.openid_server() as issuer:
        provider = support.add_provider(issuer)
        claims = {"email": cast.member.email, "email_verified": True}
        requests.put(f"{issuer}/users/member", json=claims)
        # The provider's page names a stylesheet on the internet.
        page.route(re.compile("^https:"), lambda route: route.abort())

        page.goto(cast.url("inbox/"))
        click(page, f"Continue with {provider}")
        page.locator("input[name=sub]").fill("member")
        click(page, "Authorize")

        page.wait_for_url(f"**{cast.url('inbox/')}")


def test_workers_mail_an_invitation_and_a_reset(page, tmp_path, migrated):
    email = "new@example.com"
    with support.mail_server() as mailbox:
        env = {"EMAIL_URL": f"smtp://127.0.0.1:{mailbox.port}", "SKILLHALL_EMBEDDING_MODEL": "none"}
        with Installation(migrated(tmp_path / "home"), env) as server:
            page.goto(server.setup_link)
            page.get_by_label("organization").fill("Acme")
            page.get_by_label("Your email").fill("owner@example.com")
            page.get_by_label("Choose a password").fill(PASSWORD)
            click(page, "Create organization")
            click(page, "Users")
            click(page, "Invite people")
            page.get_by_label("Email addresses").fill(email)
            click(page, "Send invitations")
            expect(page.get_by_text("on its way")).to_be_visible()
            join(page, mailbox.take_link(email))

            page.context.clear_cookies()
            page.goto(server.url)
            click(page, "Forgot your password?")
            page.get_by_label("Email").fill(email)
            click(page, "Send me a link")
            page.goto(mailbox.take_link(email))
            for field in page.locator("[type=password]").all():
                field.fill(NEW_PASSWORD)
            click(page, "Change Password")
            expect(page.get_by_text("Your password is changed")).to_be_visible()
            sign_in_anew(page, email, NEW_PASSWORD, at=server.url)
            page.wait_for_url("**/t/acme/")
