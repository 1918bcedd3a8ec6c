"""Marketplaces at a URL, on a git server on loopback that asks for a credential."""

import contextlib
import hashlib

import psutil
import pytest
from django.utils import timezone

from apps.accounts.models import AuditEntry
from apps.marketplaces import checking, credentials
from apps.marketplaces.models import Marketplace
from tests.exchange.git_server import GitServer, Handler, git
from tests.formats.uploads import make_zip
from tests.marketplaces.repositories import (
    TOWN,
    Remote,
    bodies,
    install,
    listing,
    ok,
    refusal,
    skill,
    upload,
)
from tests.support.installation import wait_for

ELMS = {"parks/skills/survey/SKILL.md": skill("survey", "Count the elms.")}


def check(cast):
    return cast.owner.api.post(f"marketplaces/{Marketplace.objects.get().id}/check/")


def test_beat_follows_a_private_repository_deletions_included(cast, server):
    remote = Remote(server, "town", TOWN)
    ok(remote.add(cast.owner, follow=True))
    ok(install(cast.owner))
    assert (Marketplace.objects.get().check_due_at - timezone.now()).total_seconds() < 4 * 60

    commit = remote.push(ELMS, delete=["parks/skills/mow"])
    Marketplace.objects.update(check_due_at=timezone.now())

    wait_for(lambda: AuditEntry.objects.filter(event="plugin.updated", interface="system").exists())
    assert bodies(cast.member) == {"parks:survey": "Count the elms."}
    [survey] = cast.member.api.results("skills/", scope="plugin")
    link = f"{remote.url.removesuffix('.git')}/blob/{commit}/parks/skills/survey/SKILL.md"
    assert f'href="{link}"' in cast.member.web.get(cast.url(f"skills/{survey['id']}/")).text


def test_going_back_holds_against_following_until_an_admin_updates(cast, server):
    remote = Remote(server, "town", TOWN)
    ok(remote.add(cast.owner, follow=True))
    ok(install(cast.owner))
    remote.push(ELMS)
    ok(check(cast))

    assert ok(cast.owner.api.send("post", "plugins/parks/rollback/"))["is_held"]
    server.seen.clear()
    ok(check(cast))

    assert bodies(cast.member)["parks:survey"] == "Count the oaks."
    # It asked where the branch is, and fetched no commit.
    assert len(server.seen) <= 2
    assert not ok(cast.owner.api.send("post", "plugins/parks/update/"))["is_held"]
    assert bodies(cast.member)["parks:survey"] == "Count the elms."


def test_an_unreachable_remote_changes_nothing_and_admins_hear_of_it_once(cast, server):
    remote = Remote(server, "town", TOWN)
    marketplace_id = ok(remote.add(cast.owner, follow=True))["id"]
    ok(install(cast.owner))
    before, moved = bodies(cast.member), remote.folder.rename(server.root / "moved")

    checking.check_on_schedule(marketplace_id)
    checking.check_on_schedule(marketplace_id)

    assert "no repository" in ok(cast.owner.api.get(f"marketplaces/{marketplace_id}/"))["error"]
    assert len(cast.owner.api.results("inbox/")) == 1
    assert cast.member.api.results("inbox/") == []
    assert bodies(cast.member) == before
    ok(install(cast.owner, "roads"))
    moved.rename(remote.folder)
    assert ok(check(cast))["error"] == ""


def test_a_branch_and_folder_of_skills_is_one_plugin_whose_updates_wait(cast, server):
    remote = Remote(server, "skills", {"other/jam/SKILL.md": skill("jam")})
    git(remote.folder, "checkout", "-b", "try/new")
    commit = remote.push({"ai kit/tea/SKILL.md": skill("tea")})
    ok(remote.add(cast.owner, branch="try/new", folder="/ai kit/"))
    ok(install(cast.owner, "team-skills"))
    remote.push({"ai kit/pie/SKILL.md": skill("pie")})

    ok(check(cast))

    [tea] = cast.member.api.results("skills/", scope="plugin")
    assert tea["source_url"].endswith(f"/blob/{commit}/ai%20kit/tea/SKILL.md")
    assert ok(cast.owner.api.send("post", "plugins/team-skills/update/"))["skills"] == [
        "pie",
        "tea",
    ]


def test_remote_entries_wait_for_their_install_and_get_only_their_servers_credential(cast, server):
    kit = Remote(server, "kit", TOWN)
    source = {"source": "git-subdir", "url": kit.url, "path": "parks", "sha": kit.commit}
    kit.push(ELMS)
    with GitServer(server.root) as other:
        other.files["/tea.zip"] = {}, (data := make_zip({"skills/tea/SKILL.md": skill("tea")}))
        archive = {"source": "archive", "url": f"{other.url}/tea.zip"}

        def entries():
            return listing(
                {"name": "parks", "source": source},
                {"name": "tea", "source": archive | {"sha256": hashlib.sha256(data).hexdigest()}},
                {"name": "swapped", "source": archive | {"sha256": "0" * 64}},
            )

        town = Remote(server, "town", entries())
        ok(town.add(cast.owner, follow=True))
        assert other.seen == []
        assert not any("kit" in path for path, _authorization in server.seen)

        assert "SHA-256" in refusal(install(cast.owner, "swapped"))
        assert ok(install(cast.owner, "tea"))["skills"] == ["tea"]
        ok(install(cast.owner))
        assert bodies(cast.member)["parks:survey"] == "Count the oaks."

        source["sha"] = kit.commit
        town.push(entries())
        ok(check(cast))
    assert bodies(cast.member)["parks:survey"] == "Count the elms."
    assert other.seen == [("/tea.zip", None)] * 2


def test_the_address_guard_holds_through_redirects_and_for_entries(cast, server, settings):
    with GitServer(server.root) as other:
        settings.ALLOWED_ENDPOINTS, server.redirect = [server.host], other.url
        urls = [f"{other.url}/kit.git", f"{server.url}/to/kit.git", f"{server.url}/to/kit.zip"]
        ok(upload(cast.owner, listing({"name": "far", "source": urls[0]})))

        answers = [cast.owner.api.send("post", "marketplaces/", url=url) for url in urls]

        for answer in [*answers, install(cast.owner, "far")]:
            assert "SKILLHALL_ALLOWED_ENDPOINTS" in refusal(answer)
        assert other.seen == []
    refusal(cast.owner.api.send("post", "marketplaces/", url=f"file://{server.root}"))


def test_a_credential_is_in_no_answer_page_row_log_or_process(cast, server, monkeypatch, caplog):
    shown, run_git = [], Handler.run_git

    def look_at_processes(*arguments):
        for child in psutil.Process().children():
            with contextlib.suppress(psutil.Error):
                if "fetching.child" in (line := " ".join(child.cmdline())):
                    shown.append(f"{line} {child.environ()}")
        run_git(*arguments)

    monkeypatch.setattr(Handler, "run_git", look_at_processes)
    remote, web = Remote(server, "town", TOWN), cast.owner.web
    url = remote.url.replace("//", "//me:s3cret@")
    marketplace = ok(remote.add(cast.owner, url=url, credential=""))
    assert shown
    wrong = {"url": f"{url}?token=s3cret", "credential": "s3cret-not"}
    refused = web.post(cast.url("plugins/-/marketplaces/new/"), wrong).text
    assert "Check that the token is still valid" in refused

    pages = [
        cast.url(f"plugins/-/marketplaces/{marketplace['id']}/{page}") for page in ("", "settings/")
    ]
    rows = [*Marketplace.objects.values(), *AuditEntry.objects.values(), marketplace]
    shown += [refused, caplog.text, *(web.get(page).text for page in pages), str(rows)]
    assert marketplace["has_credential"]
    assert [text for text in shown if "s3cret" in text] == []


@pytest.mark.parametrize(
    ("url", "credential", "pair"),
    [
        (None, None, ("me", "pw")),
        ("https://git.test/a/moved", None, ("me", "pw")),
        ("https://other.test/a/b", None, None),
        ("http://git.test/a/b", None, None),
        (None, "", None),
        (None, "token", ("x-access-token", "token")),
    ],
)
def test_a_credential_stays_only_with_its_server(url, credential, pair):
    marketplace = Marketplace()
    credentials.set_address(marketplace, "https://me:pw@git.test/a/b", None)

    credentials.set_address(marketplace, url, credential)

    assert credentials.open_secrets(marketplace).pair == pair


@pytest.mark.parametrize(("user", "query"), [("me:pw@", "ref=next"), ("", "")])
def test_a_new_credential_replaces_the_query_only_if_that_was_the_credential(user, query):
    marketplace = Marketplace()
    credentials.set_address(marketplace, f"https://{user}git.test/a.zip?ref=next", None)

    credentials.set_address(marketplace, marketplace.url, "me:new")

    assert credentials.open_secrets(marketplace) == ("me", "new", query)
