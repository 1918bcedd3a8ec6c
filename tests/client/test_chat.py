"""`skillhall chat` against the real server."""

import signal
import subprocess
from contextlib import ExitStack

import pytest
from rich.console import Console

from apps.approvals.models import Proposal
from apps.chat.models import Conversation, Turn
from apps.client.chat import approvals
from apps.client.chat.calls import ChatServer
from apps.skills.models import Skill
from tests.client.terminal import CTRL_C, CTRL_D, CTRL_U, CTRL_X, DOWN, ENTER, TAB, UP, Terminal
from tests.support.chat import Chat, add_council, change, last_text, said
from tests.support.installation import SKILLHALL
from tests.support.model_server import Call, Fail, Hold, Say

SHARE = {"name": "pour", "description": "Use to pour.", "body": "Tilt.", "scope": "shared"}


@pytest.fixture
def profile(cast, model):
    return cast.owner.add_profile(model)


@pytest.fixture
def env(cast, installation, tmp_path, profile):
    login = {"SKILLHALL_URL": installation.url, "SKILLHALL_TOKEN": cast.owner.token()}
    return installation.env | login | {"HOME": str(tmp_path), "XDG_STATE_HOME": str(tmp_path)}


@pytest.fixture
def open_terminal(env):
    with ExitStack() as stack:

        def open_terminal(*arguments):
            terminal = Terminal([SKILLHALL, "chat", *arguments], env)
            stack.callback(terminal.close)
            return terminal

        yield open_terminal


def pipe(env, *arguments, text=""):
    command = [SKILLHALL, "chat", *arguments]
    return subprocess.run(command, env=env, input=text, capture_output=True, text=True, timeout=60)


def test_a_pipe_gets_the_plain_answer_and_a_status(env, model):
    model.script(Call("ListSkills"), Say("**Tea**\x1b[2J [red]é\u2028.\n"), Fail(401))

    answered = pipe(env, text="Which tea?\n")
    failed = pipe(env, "--continue", "--stdin", "Sum up:", text="Two cups")
    refused = pipe(env, "/skils")

    assert (answered.returncode, answered.stdout) == (0, "**Tea** [2J [red]é .\n")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert failed.stderr.strip() == Turn.objects.latest("id").error
    assert said(model.requests[-1])[0] == "Which tea?"
    assert last_text(model.requests[-1]) == "Sum up:\n\nTwo cups"
    assert refused.returncode == 1
    assert "Did you mean /skills" in refused.stderr
    assert Conversation.objects.count() == 1


def test_a_message_as_an_argument_streams_and_an_interrupt_stops_it(open_terminal, model):
    model.script(Hold("So **far**"))
    terminal = open_terminal("Hello")

    terminal.see("So far")
    terminal.process.send_signal(signal.SIGINT)

    assert terminal.wait() == 130
    assert Turn.objects.get().status == "stopped"


def test_completion_stopping_history_and_the_skill_picker(cast, open_terminal, model, tmp_path):
    cast.owner.add_skill(description="Steeps [bold]leaves.")
    model.script(Hold("Pouring **now**"), Say("Poured."), Say("Loaded again."))
    terminal = open_terminal()

    terminal.say("/brew-tee two cups")
    terminal.see("Did you mean /brew-tea?", "/brew-tee two cups")
    terminal.type(CTRL_U, "/bre")
    terminal.see("Steeps [bold]leaves.")
    terminal.type(TAB, ENTER, "oolong", ENTER)
    terminal.see("Loaded the skill brew-tea, oolong", "Pouring now")
    terminal.type("typed ahead", CTRL_C)
    terminal.see("Stopped.", "typed ahead")
    terminal.type(CTRL_U, UP, ENTER)
    terminal.see("Poured.")
    terminal.say("/skills brew")
    terminal.see("Ctrl-X deletes")
    terminal.type(ENTER)
    terminal.see("› /brew-tea")
    terminal.type(ENTER)
    terminal.see("Loaded again.")
    for answer, outcome in [("", "Kept."), ("y", "Deleted.")]:
        assert Skill.objects.get(name="brew-tea").deleted_at is None
        terminal.say("/skills brew")
        terminal.see("Ctrl-X deletes")
        terminal.type(CTRL_X)
        terminal.see("Delete the personal skill brew-tea?")
        terminal.type(answer, ENTER)
        terminal.see(outcome)
    terminal.see("›")
    terminal.type(CTRL_D)

    assert terminal.wait() == 0
    assert Skill.objects.get(name="brew-tea").deleted_at
    assert list(Turn.objects.order_by("id").values_list("message", "status")) == [
        ("/brew-tea oolong", "stopped"),
        ("/brew-tea oolong", "done"),
        ("/brew-tea ", "done"),
    ]
    assert next(tmp_path.rglob("history")).stat().st_mode & 0o077 == 0


def test_a_running_turn_is_resumed_and_another_profile_starts_afresh(
    cast, open_terminal, model, profile
):
    add_council(cast.owner, model, names=("Ada", "Bob"), council_style="compare")
    change(profile, name="Daily")
    model.script(reply := Hold("First half,", then=" second half."))
    model.default = lambda request: Say(f"Tea, says {request.json['model']}.")
    Chat.of(cast.owner, profile).start("Plan the party")
    terminal = open_terminal()

    terminal.see("Daily", "“Plan the party” is still being answered.")
    terminal.say("/resume party")
    terminal.see("Enter chooses")
    terminal.type(ENTER)
    terminal.see("First half,")
    reply.release()
    terminal.see("second half.")
    terminal.say("/profile board")
    terminal.see("Ctrl-D leaves")
    terminal.say("Which tea?")
    terminal.see("Answers", "Go on from", "Enter chooses")
    terminal.type(DOWN, DOWN, ENTER)
    terminal.see("Going on from Bob.")
    terminal.say("/new")
    terminal.see("Ctrl-D leaves")
    terminal.say("And now?")
    terminal.see("Go on from")

    assert terminal.text.count("says ada.") == 2
    assert Turn.objects.get(message="Which tea?").answer == "Tea, says bob."
    assert Conversation.objects.count() == 3


def test_an_approval_takes_the_typed_reach_and_the_conversation_goes_on(cast, open_terminal, model):
    for number in range(9):
        cast.add(f"person{number}")
    model.script(Call("CreateSkill", **SHARE), Say("Proposed."), Call("CreateSkill", **SHARE))
    model.script(Say("It waits."), Call("CreateSkill", **SHARE | {"name": "sip"}), Say("Next."))
    model.script(Say("Both are live."))
    terminal = open_terminal()

    def approve(reach):
        terminal.see("It reaches 10 accounts.", "+ Tilt.", "Approve it?")
        terminal.type("y", ENTER)
        terminal.see("Type how many")
        terminal.type(reach, ENTER)

    terminal.say("Share it")
    approve("9")
    terminal.see("nothing was changed")
    assert not Skill.objects.filter(name="pour").exists()
    terminal.say("Again")
    terminal.see("It waits.")
    terminal.say("/approvals")
    terminal.see("Enter chooses")
    terminal.type(ENTER)
    approve("10")
    terminal.see("Approved.")
    terminal.say("One more")
    approve("10")
    terminal.see("Both are live.")

    assert Skill.objects.filter(name__in=["pour", "sip"], scope="shared").count() == 2
    assert "is approved" in last_text(model.requests[-1])


def test_an_agent_token_gets_the_link_and_only_this_conversation_s_proposals(
    cast, env, open_terminal, model
):
    model.script(Call("CreateSkill", **SHARE), Say("Proposed."))

    once = pipe(env, "Share it")
    link = env["SKILLHALL_URL"] + cast.url(f"approvals/{Proposal.objects.get().id}/")
    env["SKILLHALL_TOKEN"] = cast.owner.token("agent")
    terminal = open_terminal("--continue")
    terminal.see("Share it", "CreateSkill", "Proposed.", "cannot approve", link, "›")

    assert (once.returncode, once.stdout) == (0, "Proposed.\n")
    assert link in once.stderr
    assert "Approve it?" not in terminal.text
    assert (
        cast.owner.api.results("proposals/", conversation=Conversation.objects.get().id + 1) == []
    )


def test_an_approval_shows_the_link_that_is_given_only_once(cast, installation, monkeypatch):
    monkeypatch.setattr(approvals, "ask", lambda question: "y")
    server, console = ChatServer(installation.url, cast.owner.token()), Console(record=True)
    values = {"action": "invitation.create", "arguments": {"email": "new@example.com"}}
    cast.owner.api.send("post", "proposals/", **values)

    assert approvals.review(server, console, *server.list_pending())
    assert f"/join/{cast.slug}/" in console.export_text()
