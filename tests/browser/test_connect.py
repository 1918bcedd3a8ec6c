import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from django.test import Client as Browser
from playwright.sync_api import expect

from apps.gateway.models import Client
from tests.support.mcp import CALLBACK, App, Mcp


@pytest.fixture
def callback():
    """Where a client waits for the browser, at another origin than Skillhall's."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"Back in the client")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/callback"
        server.shutdown()


def test_a_person_finds_the_set_up_allows_a_client_and_revokes_it(
    cast, page, installation, callback
):
    cast.member.sign_in(page)
    page.get_by_role("link", name="Connect", exact=True).click()
    page.get_by_label("Codex").check()
    shown = page.locator(".snippet pre:visible").first
    expect(shown).to_have_text(
        f"codex mcp add skillhall --url {installation.url}/mcp", timeout=15_000
    )

    Client.objects.create(client_id=cast.slug, name="Scribe", redirect_uris=[CALLBACK])
    app = App(Browser(), cast.slug)
    page.goto(f"/oauth/authorize?{app.query(redirect_uri=callback)}")
    page.get_by_role("button", name="Allow").click()
    expect(page.get_by_text("Back in the client")).to_be_visible(timeout=15_000)
    [code] = parse_qs(urlsplit(page.url).query)["code"]
    agent = Mcp(installation.url, app.redeem(code, redirect_uri=callback)["access_token"])
    assert agent.status == 200

    page.goto(cast.url("connect/clients/"))
    page.get_by_role("button", name="Revoke").click()
    page.locator("#confirm").get_by_role("button", name="Revoke").click()
    page.get_by_text("No client is connected").wait_for()
    assert agent.status == 401
