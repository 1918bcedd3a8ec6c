from copy import copy
from dataclasses import replace
from itertools import combinations, product

from django.db import connection

from apps.accounts.actors import Rehearsal, Trust
from apps.accounts.models import Capability, Plan, Tenant, TenantSettings
from apps.accounts.services.tenants import update_settings
from apps.analytics.experiments import set_modes
from apps.approvals.naming import offered_actions
from apps.assistant.prompts import assistant_section
from apps.core.actions import all_actions
from apps.core.datasets import all_datasets
from apps.core.prompts import TurnContext
from apps.core.row_security import tenant_scope
from apps.core.tools import offered_tools, tool_names
from tests.assistant.calls import call, sections, whole_prompt
from tests.support import chat as chats
from tests.support.model_server import Call

TOOLS = {
    "docs": {"SearchDocs", "FillForm", "StartTour"},
    "data": {"QueryData", "ShowView"},
    "actions": {"ProposeAction"},
}
WORDS = {"docs": "explain it", "data": "from its data", "actions": "propose changes"}
EVERY_TOOL = {"Describe"}.union(*TOOLS.values())
SUBSETS = [list(some) for size in range(4) for some in combinations(Capability.values, size)]


def tools_of(actor):
    return EVERY_TOOL & set(offered_tools(actor))


def test_role_plan_and_switch_decide_every_tool_and_every_word(cast):
    assert set(tool_names()) >= EVERY_TOOL
    plan = Plan.objects.create(name=cast.slug)
    Tenant.objects.filter(id=cast.tenant.id).update(plan=plan)
    TenantSettings.objects.update(business="a sailing club", vocabulary="A team is a crew.")
    roles = {"admin": {"docs", "data", "actions"}, "member": {"docs", "data"}}

    for planned, switched_on, role in product(SUBSETS, SUBSETS, roles):
        Plan.objects.filter(id=plan.id).update(capabilities=planned)
        TenantSettings.objects.update(capabilities=switched_on)
        held, actor = roles[role].intersection(planned, switched_on), cast[role].actor

        expected = {name for each in held for name in [*TOOLS[each], "Describe"]}
        told = assistant_section(TurnContext(actor, "", 0, True, screen=cast.url("skills/")), {})
        assert tools_of(actor) == expected, (planned, switched_on, role)
        assert {each for each, words in WORDS.items() if words in told.system} == held
        for words in ["a sailing club", "A team is a crew.", "skills:list"]:
            assert (words in told.system + told.note) is bool(held)


def test_a_missing_capability_leaves_its_tools_unnamed(cast):
    for missing, names in TOOLS.items():
        TenantSettings.objects.update(capabilities=list(TOOLS.keys() - {missing}))

        told = whole_prompt(cast.owner.actor) + call(cast.owner.actor, "Describe", query="")[0]

        assert [name for name in names if name in told] == []


def test_views_go_with_the_tool_that_gives_them_their_data(cast):
    denied = replace(cast.owner.actor, denied_tools=["QueryData"])

    assert tools_of(denied) == EVERY_TOOL - TOOLS["data"]


def test_tours_and_forms_need_a_browser_and_their_experiment(cast):
    browser_only = {"FillForm", "StartTour"}
    assert tools_of(replace(cast.owner.actor, trust=Trust.FULL)) == EVERY_TOOL - browser_only

    rehearsing = replace(cast.owner.actor, trust=Trust.FULL, rehearsal=Rehearsal())
    assert tools_of(rehearsing) == EVERY_TOOL

    set_modes(cast.owner.actor, forms="off")

    assert tools_of(cast.owner.actor) == EVERY_TOOL - {"FillForm"}
    assert (
        "form" not in sections(cast.owner.actor, screen=cast.url("skills/new/"))["assistant"].note
    )


def test_a_capability_switched_off_during_a_turn_refuses_the_next_call(cast, model):
    owner, chat = cast.owner.actor, chats.Chat.of(cast.member, cast.member.add_profile(model))

    def switch_off_and_call(request):
        with tenant_scope(cast.tenant.id):
            update_settings(owner, capabilities=[])
        connection.close()
        return Call("SearchDocs", query="skills")

    model.script(switch_off_and_call)
    chat.say()
    chat.say()

    first, refused, later = model.requests
    assert "SearchDocs" in chats.tool_names(first)
    assert "no tool named SearchDocs" in chats.last_text(refused)
    assert EVERY_TOOL.isdisjoint(chats.tool_names(later))
    assert "Skillhall" not in later.json["messages"][0]["content"]


def test_the_prompt_is_the_same_with_500_more_actions_and_datasets(cast, monkeypatch):
    before = whole_prompt(cast.owner.actor)
    action = next(iter(offered_actions(cast.owner.actor).values()))
    dataset = next(iter(all_datasets().values()))

    for number in range(500):
        name, another = f"regatta-{number}", copy(action)
        another.name = name
        monkeypatch.setitem(all_actions(), name, another)
        monkeypatch.setitem(all_datasets(), name, replace(dataset, name=name))

    assert whole_prompt(cast.owner.actor) == before
    found, _cards = call(cast.owner.actor, "Describe", query="regatta-499")
    assert "The action regatta-499" in found
    assert "The dataset regatta-499" in found
