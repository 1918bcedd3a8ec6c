import pytest

from apps.accounts.permissions import Holder
from apps.approvals import services
from apps.core.tools import ToolError
from apps.marketplaces.installing import install_plugin
from apps.marketplaces.models import Entry, Marketplace
from apps.plugins.models import Plugin
from apps.skills.switches import list_switches
from tests.approvals.conftest import ask, carry_out, lines
from tests.marketplaces.repositories import TOWN, bodies, listing, ok, skill, upload


def test_a_plugin_is_installed_updated_and_removed_as_its_previews_showed(cast):
    admin, member = cast.admin, cast.member
    town = ok(upload(admin, TOWN))

    def publish(text):
        files = TOWN | {"parks/skills/survey/SKILL.md": skill("survey", text)}
        ok(upload(admin, files, f"marketplaces/{town['id']}/check/"))

    def approve_after_a_release(proposal, text):
        publish(text)
        with pytest.raises(services.Outdated) as outdated:
            services.approve(admin.actor, proposal.id)
        return services.approve(admin.actor, outdated.value.successor_id)

    install = ask(admin, "plugin.install", plugin="the parks plugin", grants=["member"])
    installed = approve_after_a_release(install, "Count the elms.")
    assert (installed.reach, lines(installed)["Agent types"]) == (1, ["added ranger"])
    assert bodies(member)["parks:survey"] == "Count the elms."

    publish("Count the firs.")
    updated = approve_after_a_release(ask(admin, "plugin.upgrade", plugin="parks"), "Count all.")
    assert "added Count all." in lines(updated)["Skill survey"]
    assert bodies(member)["parks:survey"] == "Count all."

    back = carry_out(admin, "plugin.roll_back", plugin="parks")
    assert "added Count the elms." in lines(back)["Skill survey"]
    assert bodies(member)["parks:survey"] == "Count the elms."

    carry_out(admin, "skill.switch", account="member", skill="survey", auto_offer=False)
    assert not list_switches(admin.actor, member.id).get(name="parks:survey").is_on

    carry_out(admin, "plugin.remove", plugin="parks")
    assert not Plugin.objects.filter(name="parks").exists()
    Entry.objects.filter(name="roads").update(remote={"source": ["elsewhere"]})
    with pytest.raises(ToolError, match="Install it from its page"):
        ask(admin, "plugin.install", plugin="roads")
    carry_out(admin, "marketplace.remove", marketplace="town")
    assert not Marketplace.objects.exists()


def test_the_preview_of_an_install_is_of_the_marketplace_that_is_named(cast):
    ok(upload(cast.owner, TOWN))
    Entry.objects.update(remote={"source": ["elsewhere"]})
    files = TOWN | listing("parks", name="rival") | {"parks/agents/warden.md": skill("warden")}
    ok(upload(cast.owner, files))

    shown = lines(ask(cast.owner, "plugin.install", plugin="parks", marketplace="rival"))

    digest = Entry.objects.get(marketplace__name="rival").latest
    assert shown == {
        "Marketplace": ["added rival"],
        "Release": [f"added 1.0.0 {digest}"],
        "Skills": ["added mow", "added survey"],
        "Agent types": ["added ranger", "added warden"],
    }


def test_a_change_to_a_marketplace_reaches_those_who_have_its_plugins(cast):
    ok(upload(cast.owner, TOWN))
    install_plugin(cast.owner.actor, "parks", grants=[Holder("account", cast.member.id)])

    assert ask(cast.owner, "marketplace.update", marketplace="town", folder="a").reach == 1


def test_a_marketplace_is_not_looked_up_before_the_approval_and_takes_no_secret(
    cast, server, monkeypatch
):
    url = f"{server.url}/team/kit.git"
    with monkeypatch.context() as patch:
        patch.setattr("apps.exchange.fetching.parent.check_url", pytest.fail)
        for refused in [url.replace("//", "//me:secret@"), f"{url}?token=secret", "", "kit"]:
            with pytest.raises(ToolError, match="URL"):
                ask(cast.admin, "marketplace.add", url=refused)
        proposal = ask(cast.admin, "marketplace.add", url=url)

    services.approve(cast.admin.actor, proposal.id)
    carry_out(cast.admin, "marketplace.update", marketplace="kit", follow=True)

    assert Marketplace.objects.values_list("url", "follow").get() == (url, True)
