"""No cache serves a revoked permission or another account's data. Each test fills one first."""

import pytest
from django.core.exceptions import ValidationError

from apps.accounts.permissions import Holder
from apps.accounts.services import accounts, teams
from apps.agents.offers import Offer
from apps.chat.events import stream_key
from apps.chat.models import Turn
from apps.core.prepared import fetch_prepared
from apps.core.redis_client import redis_client
from apps.core.row_security import tenant_scope
from apps.plugins.access import usable_plugins
from apps.plugins.services import update_plugin
from apps.profiles import routes
from apps.profiles.models import Profile
from apps.profiles.services import connections, profiles
from tests.support.chat import Chat, said, tool_names
from tests.support.installation import wait_for
from tests.support.mcp import Mcp
from tests.support.model_server import Hold, ModelServer


@pytest.fixture
def team(cast):
    return teams.create_team(cast.owner.actor, name="Few", members=[cast.member.id])


@pytest.fixture
def samovar(cast, team):
    return cast.owner.add_skill("samovar", scope="shared", audience=[Holder("team", team.id)])


def leave(cast, team):
    """It changes no skill, so nothing tells a cache of skills."""
    teams.update_team(cast.owner.actor, team.id, members=[])


def test_what_is_kept_with_an_actor_passes_to_no_other(cast, team):
    update_plugin(cast.owner.actor, "skills", grants=[Holder("team", team.id)])
    first = cast.member.actor
    assert "skills" in usable_plugins(first)

    assert "skills" not in usable_plugins(cast.colleague.actor)
    leave(cast, team)
    assert "skills" not in usable_plugins(cast.member.actor)


def test_a_prepared_statement_keeps_no_tenant(cast):
    # After five runs Postgres may keep one plan for all.
    for tenant in [cast.tenant] * 6 + [cast.other.tenant]:
        with tenant_scope(tenant.id):
            rows = fetch_prepared("SELECT tenant_id FROM accounts_team WHERE id > %s", 0)
        assert rows == [(tenant.id,)]


def test_the_search_index_gives_nothing_that_was_taken_away(cast, team, samovar):
    def finds(person):
        return [row["name"] for row in person.api.results("skills/", q="samovar")] == ["samovar"]

    assert (finds(cast.member), finds(cast.colleague), finds(cast.outsider)) == (True, False, False)
    leave(cast, team)
    assert not finds(cast.member)


def test_near_duplicates_are_shown_only_to_who_may_still_see_them(cast):
    def groups(person):
        return person.api.get("skills/duplicates/")

    for who in ("member", "colleague"):
        cast[who].add_skill()
    assert len(groups(cast.admin).json()["results"]) == 1

    assert groups(cast.other.owner).json()["results"] == []
    accounts.update_account(cast.owner.actor, cast.admin.id, role="member")
    assert groups(cast.admin).status_code == 403


def test_neither_mcp_nor_its_clients_keep_a_list(cast, team, samovar, installation):
    mcp = Mcp(installation.url, cast.member.token("agent"))
    listed = mcp.ask("prompts/list")
    assert (listed["ttlMs"], listed["cacheScope"]) == (0, "private")
    assert "samovar" in mcp.names("prompts")

    leave(cast, team)

    assert "samovar" not in mcp.names("prompts")


def test_an_endpoints_models_are_kept_for_one_connection_and_one_key(cast, model):
    def models(person):
        return Offer(person.actor).models("openai_compatible")

    own = cast.member.add_profile(model, api_key="first").connection_id
    cast.colleague.add_profile(model, api_key="theirs")
    model.models = ["first"]
    assert "first" in models(cast.member)

    model.models = ["second"]
    assert "first" not in models(cast.colleague)
    assert "first" in models(cast.member)
    connections.update_connection(cast.member.actor, own, api_key="second")
    assert "first" not in models(cast.member)
    connections.delete_connection(cast.member.actor, own)
    assert models(cast.member) == []


def test_what_one_persons_endpoint_says_of_a_model_is_kept_for_that_endpoint(cast, model):
    values = {"provider": "openai_compatible", "model": "scripted"}
    shared = profiles.create_profile(cast.owner.actor, scope="shared", **values)
    own = cast.member.add_profile(model).connection_id

    def ask(person):
        routes.open_channel(person.actor, Profile.objects.get(id=shared.id))

    ask(cast.member)
    ask(cast.member)
    assert len(model.listings) == 1
    with pytest.raises(ValidationError, match="no connection"):
        ask(cast.colleague)
    with ModelServer() as other:
        cast.colleague.add_profile(other)
        ask(cast.colleague)
        connections.update_connection(cast.member.actor, own, base_url=other.url)
        ask(cast.member)
        assert len(other.listings) == 2


def test_a_worker_sends_each_account_its_own_key_tools_and_messages(cast, model):
    chats = {
        who: Chat.of(cast[who], cast[who].add_profile(model, api_key=f"key-of-{who}"))
        for who in ("member", "colleague")
    }
    chats["member"].say("Mine")
    accounts.update_account(cast.owner.actor, cast.member.id, denied_tools=["SkillLoad"])

    chats["colleague"].say("Theirs")
    chats["member"].say("On")

    theirs, mine = model.requests[-2:]
    assert theirs.headers["Authorization"] == "Bearer key-of-colleague"
    assert mine.headers["Authorization"] == "Bearer key-of-member"
    assert (said(theirs), said(mine)[0]) == (["Theirs"], "Mine")
    assert "SkillLoad" in set(tool_names(theirs)) - set(tool_names(mine))


def test_a_turns_live_events_reach_only_its_account_and_expire(cast, model):
    chat = Chat.of(cast.member, cast.member.add_profile(model))
    model.script(hold := Hold("Half", then=" and half"))
    turn_id = chat.start()
    key = stream_key(Turn.objects.get(id=turn_id))
    assert hold.started.wait(30)

    assert wait_for(lambda: 60 < redis_client().ttl(key) <= 3600)
    for person in (cast.owner, cast.outsider):
        assert person.api.get(f"turns/{turn_id}/events/").status_code == 404
    hold.release()
    assert wait_for(lambda: 0 < redis_client().ttl(key) <= 60)


def test_no_browser_or_proxy_may_keep_a_page_of_an_account(cast, samovar):
    own = [cast.url(path) for path in ("", f"skills/{samovar.id}/", "audit/export/")]
    for path in [*own, "/", "/share/profile/", "/accounts/security/", "/admin/"]:
        response = cast.owner.web.get(path)

        assert response.status_code < 400, path
        assert "no-store" in response.get("Cache-Control", ""), path
