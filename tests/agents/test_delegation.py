import json
import random
from itertools import pairwise

import pytest
from pydantic import BaseModel

from apps.accounts.services.accounts import update_account
from apps.agents import listing, services
from apps.chat import agents, children
from apps.chat.models import Checkpoint, Turn
from apps.core import tools
from apps.core.row_security import tenant_scope
from apps.core.work import release_connection
from apps.profiles.models import Usage
from tests.support.chat import Chat, add_council, events_of, last_text, run_here, said, tool_names
from tests.support.model_server import Call, Fail, Hold, ModelServer, Say
from tests.support.workspace import grant_workspace, require_sandbox, upload

SECRET = "The password is marmalade."


@pytest.fixture
def chat(cast, model):
    return Chat.of(cast.member, cast.owner.add_profile(model, scope="shared"))


def delegate(name="general", task="Look", **more):
    return Call("Delegate", type=name, task=task, **more)


def system(request):
    return request.json["messages"][0]["content"]


def test_a_child_starts_afresh_and_its_caller_pays(cast, chat, model, add_type):
    add_type()
    model.script(delegate("clerk", "File these"), Call("ListSkills"), Say("Filed"), Say("Done"))

    turn = chat.say("A private matter")

    first, child, _step, last = model.requests
    assert "- clerk: Files letters." in system(first)
    assert system(child).startswith("File them by date.")
    assert said(child) == ["File these"]
    assert (last_text(last), turn["answer"]) == ("Filed", "Done")
    assert [event["name"] for event in events_of(turn, "branch_tool_call")] == ["ListSkills"]
    usage = Usage.objects.filter(account_id=cast.member.id).order_by("id")
    assert [row.purpose for row in usage] == ["chat", "delegation", "delegation", "chat"]
    assert turn["usage"]["output_tokens"] == sum(row.output_tokens for row in usage)


def test_a_caller_loads_the_skill_that_its_child_wrote(chat, model):
    write = Call("CreateSkill", name="new", description="New.", body="Stir.", scope="personal")
    model.script(delegate(), write, Say("Written"), Call("SkillLoad", name="new"), Say("Done"))

    chat.say()

    assert "Stir." in last_text(model.requests[-1])


def test_children_run_at_once_and_stop_with_their_caller(chat, model):
    holds = [Hold("Child"), Hold("Grandchild"), Hold("Grandchild")]
    model.script(delegate() + delegate(), holds[0], delegate() + delegate(), *holds[1:])

    turn_id = chat.start()
    assert all(hold.started.wait(20) for hold in holds)
    chat.http.post(f"turns/{turn_id}/stop/")

    turn = chat.finish(turn_id)
    assert [end["status"] for end in [turn, *events_of(turn, "branch_end")]] == ["stopped"] * 5
    assert all(hold.abandoned.wait(10) for hold in holds)
    assert chat.say("Go on")["status"] == "done"


def test_a_read_only_child_has_a_shell_that_cannot_write(cast, chat, model):
    require_sandbox()
    upload(grant_workspace(cast, cast.member), "rota.csv", b"may,june")
    for name in ("explore", "general"):
        model.script(delegate(name), Call("Bash", command=f"cat rota.csv; touch {name}"), Say("Ok"))

    assert chat.say()["status"] == "done"

    assert {"Bash", "Search", "Write", "Edit"} & set(tool_names(model.requests[1])) == {
        "Bash",
        "Search",
    }
    assert "may,june" in last_text(model.requests[2])
    assert {row["path"] for row in cast.member.api.results("files/")} == {"rota.csv", "general"}


def test_a_failing_child_fails_alone(chat, model):
    def answer(request):
        return Fail(400, "No.") if said(request) == ["Bad"] else Say("Fine")

    model.script(delegate(task="Bad") + delegate(task="Good"), answer, answer)

    assert chat.say()["status"] == "done"
    bad, good = said(model.requests[-1])[-2:]
    assert "general failed. The provider rejected" in bad
    assert good == "Fine"


def test_depth_count_and_steps_are_limited(cast, chat, model, monkeypatch):
    monkeypatch.setattr(children, "MAX_CHILDREN", 2)
    monkeypatch.setattr(agents, "MAX_STEPS", 3)
    looping = [delegate(), Call("ListSkills"), Call("ListSkills")]
    model.script(delegate(), delegate(), *looping, delegate(), Say("Report"))

    assert run_here(cast, chat)["status"] == "done"

    assert "no tool named Delegate" in last_text(model.requests[3])
    assert "after 3 steps" in last_text(model.requests[5])
    assert "can delegate 2 times" in last_text(model.requests[6])


def test_a_type_runs_on_its_model_or_fails_with_the_cause(cast, chat, model, explore):
    def choose(version, name):
        values = {"provider": "openai_compatible", "model": name}
        services.update_type(cast.member.actor, explore.id, version=version, **values)

    model.models = ["scripted", "small"]
    choose(1, "small")
    model.script(delegate("explore"))
    chat.say()
    assert [request.json["model"] for request in model.requests] == [
        "scripted",
        "small",
        "scripted",
    ]

    choose(2, "retired")
    model.script(delegate("explore"))
    chat.say()
    assert "retired of explore is unavailable" in last_text(model.requests[-1])


def test_a_hidden_prompt_never_goes_to_a_personal_connection(cast, model, add_type):
    cast.owner.add_profile(model, scope="shared")
    add_type("inherits", prompt=SECRET)
    add_type("named", prompt=SECRET, provider="openai_compatible", model="scripted")
    add_type("open", prompt="In the open.", prompt_visible=True)

    with ModelServer() as own:
        chat = Chat.of(cast.member, cast.member.add_profile(own))
        own.script(delegate("inherits"), delegate("named"), delegate("open"))
        assert chat.say()["status"] == "done"

    assert "never sent through a personal connection" in last_text(own.requests[1])
    assert not any(b"marmalade" in request.body for request in own.requests)
    assert system(own.requests[3]).startswith("In the open.")
    assert [system(request)[: len(SECRET)] for request in model.requests] == [SECRET]


def test_no_transcript_holds_a_hidden_prompt(cast, chat, model, add_type):
    add_type(prompt=SECRET)
    model.script(
        delegate("clerk"),
        Call("ListSkills").after_thinking(f"I was told: {SECRET}"),
        lambda request: Fail(400, f"Bad request: {system(request)}"),
    )

    turn = chat.say()

    assert "provider rejected" in events_of(turn, "branch_end")[0]["error"]
    assert events_of(turn, "branch_thinking") == []
    page = cast.member.web.get(cast.url(f"chat/{chat.id}/"))
    assert "clerk" in page.text
    exported = [cast.member.api.get(f"turns/{turn['id']}/stages/").json()["results"]]
    kept = [
        turn,
        page.text,
        exported,
        list(Turn.objects.values()),
        list(Checkpoint.objects.values()),
    ]
    assert "marmalade" not in str(kept)


def test_many_types_keep_to_a_budget_and_can_still_be_found(cast, chat, model, add_type):
    def told():
        chat.say("Who can audit these invoices?")
        request = model.requests[-1]
        text = system(request).partition("Agent types")[2].partition("\n\n")[0]
        [spec] = [t for t in request.json["tools"] if t["function"]["name"] == "Delegate"]
        return text, len(json.dumps(spec))

    listed, spec_size = told()
    assert len(listed) + spec_size <= 900

    for number in range(listing.MAX_LISTED - 1):
        add_type(f"{number:064}", description="議事録 " * 500)
    add_type("secret-auditor", description="Audits invoices.", audience=[])
    add_type("auditor", description="Audits invoices.")
    assert "- auditor: Audits invoices." in told()[0]
    assert len(json.dumps(told()[0])) <= listing.LISTING_BYTES + 20

    add_type("gardener", description="Prunes roses.")
    model.script(delegate("pruning roses"), delegate("secret-auditor"))
    assert "auditor" not in told()[0]
    asked, searched, refused = model.requests[-3:]
    assert "- auditor: Audits invoices." in str(last_text(asked))
    assert last_text(searched).endswith("The nearest are:\n- gardener: Prunes roses.")
    assert "No agent type has this name" in last_text(refused)
    assert b"- secret-auditor" not in refused.body


class Nothing(BaseModel):
    pass


@pytest.fixture
def toolbox(monkeypatch):
    """`Delegate` and tools of each kind, which note that they ran. Some need a grant."""
    ran, granted = [], set()
    monkeypatch.setattr(tools, "_tools", {"Delegate": tools._tools["Delegate"]})
    kinds = {"Look": {"is_read_only": True}, "Shell": {"obeys_read_only": True}, "Change": {}}
    for name, traits in ((f"{kind}{n}", kinds[kind]) for kind in kinds for n in "AB"):

        def run(context, arguments, name=name):
            ran.append((name, context.read_only))
            return "Ran"

        tools.tool(name, Nothing, is_offered=lambda actor, n=name: n in granted, **traits)(run)
    return ran, granted, sorted(tools._tools)


def test_a_childs_tools_are_always_within_its_callers(
    cast, chat, model, add_type, toolbox, monkeypatch
):
    monkeypatch.setattr(children, "MAX_DEPTH", 4)
    (ran, granted, names), dice = toolbox, random.Random(6)
    plain = [name for name in names if name != "Delegate"]

    def some(choices, share):
        return [name for name in choices if dice.random() < share]

    deepest = 0
    for round_ in range(12):
        granted.clear()
        granted.update(some(plain, 0.9))
        rules = some([*plain, "Change*"], 0.1)
        update_account(cast.owner.actor, cast.member.id, denied_tools=rules)
        expected = {"Delegate", *(n for n in granted if not cast.member.actor.is_denied(n))}
        levels, is_read_only = [], False
        for depth in range(5):
            tried = dice.sample(plain, 3)
            mode = dice.choice(["all", "inherit", "inherit", "list", "list", "read_only"])
            listed = ["Delegate", *some(plain, 0.8)] if mode == "list" else []
            never, asked = some(plain, 0.1), dice.choice([None, ["Delegate", *some(plain, 0.8)]])
            name = f"t{round_}-{depth}"
            levels.append((expected, is_read_only, tried))
            calls = Call(tried[0]) + Call(tried[1]) + Call(tried[2])
            model.script(calls + delegate(name, tools=asked))
            add_type(name, tool_mode=mode, tools=listed, disallowed_tools=never)
            if "Delegate" not in expected:
                break
            is_read_only = mode == "read_only"
            expected = expected & set(listed or names) & set(asked or names) - set(never)
            if is_read_only:
                expected = {name for name in expected if name.startswith(("Look", "Shell"))}
            if depth == 3:
                expected = expected - {"Delegate"}
        ran.clear()
        model.requests.clear()

        assert run_here(cast, chat)["status"] == "done"

        offered = [set(tool_names(request)) for request in model.requests[: len(levels)]]
        assert all(child <= caller for caller, child in pairwise(offered))
        assert offered == [has for has, _is_read_only, _tried in levels]
        assert ran == [(n, only) for has, only, tried in levels for n in tried if n in has]
        deepest = max(deepest, len(levels))
    assert deepest == 5


def test_a_rule_made_while_a_child_works_holds_at_its_next_call(cast, chat, model):
    def deny(request):
        with tenant_scope(cast.tenant.id):
            update_account(cast.owner.actor, cast.member.id, denied_tools=["List*"])
        release_connection()
        return Call("ListSkills")

    model.script(delegate(), deny)
    chat.say()

    assert "ListSkills" in tool_names(model.requests[1])
    assert "no tool named ListSkills" in last_text(model.requests[2])


def test_without_the_tool_there_is_no_listing(cast, chat, model):
    update_account(cast.owner.actor, cast.member.id, denied_tools=["Delegate"])
    model.script(delegate())
    chat.say()
    assert b"Agent types" not in model.requests[0].body
    assert "no tool named Delegate" in last_text(model.requests[1])


def test_a_misnamed_tool_does_not_leave_a_child_empty_handed(chat, model):
    model.script(delegate(tools=["Raed"]), delegate(tools=["read", "Skill", "Bash"]))
    chat.say()

    _asked, refused, child, _last = model.requests
    assert "No tool is named Raed. Yours are" in last_text(refused)
    assert set(tool_names(child)) == {"Read", "SkillLoad"}


def test_nobody_is_told_of_what_it_has_no_tool_for(cast, chat, model):
    member = grant_workspace(cast, cast.member)
    model.script(delegate(tools=[]))
    chat.say()
    Chat.of(member, add_council(member, model)).say()

    caller, child, _last, councillor, *_rest = map(system, model.requests)
    assert all(word in caller for word in ("/workspace", "Delegate"))
    assert "/workspace" not in child
    assert "Delegate" not in councillor
