import openai
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.chat.models import Conversation, Turn
from apps.completions.messages import read_messages
from tests.support.chat import change, last_text, said
from tests.support.installation import wait_for
from tests.support.model_server import Call, Fail, Hold, Say


def place(answer):
    return answer.skillhall["conversation"]


@pytest.fixture
def first(cast, model, ask):
    """A first turn that loaded a skill, and answered "Boil it."."""
    cast.member.add_skill("brew-tea")
    model.script(Call("SkillLoad", name="brew-tea"), Say("Boil it."))
    return ask("Tea?")


def test_a_history_that_matches_goes_on_in_its_conversation(model, ask, first):
    before = model.requests[-1].json["messages"]

    second = ask("Tea?", "Boil it.\n", "And then?")
    third = ask("Tea?", "Boil it.", "And then?", "OK", "Thanks")

    assert place(first) == place(second) == place(third) == Conversation.objects.get().id
    assert model.requests[-1].json["messages"][: len(before)] == before
    assert said(model.requests[-1])[-3:] == ["And then?", "OK", "Thanks"]


def test_an_edit_branches_off_and_keeps_the_loaded_skill(model, ask, first):
    ask("Tea?", "Boil it.", "With milk?")

    edited = ask("Tea?", "Boil it.", "With lemon?")
    later = ask("Tea?", "Boil it.", "With lemon?", "OK", "Thanks")

    sent = model.requests[-1].body.decode()
    assert ("Boil water." in sent, "milk" in sent) == (True, False)
    assert place(first) != place(edited) == place(later)
    assert Turn.objects.filter(conversation=place(first)).count() == 2
    assert Conversation.objects.get(id=place(edited)).title == "Tea?"


def test_a_branch_is_not_counted_twice_and_is_exported_as_its_own(cast, ask, first):
    for message in ("With milk?", "With lemon?"):
        ask("Tea?", "Boil it.", message)

    counted = cast.member.api.get("query/", {"q": '{"dataset": "turns", "measures": ["turns"]}'})
    assert counted.json()["rows"] == [[3]]
    archive = b"".join(cast.member.api.get("data/export/").streaming_content)
    cast.outsider.api.post("data/import/", {"file": SimpleUploadedFile("data.zip", archive)})
    assert len(cast.outsider.api.results("conversations/")) == 2


def test_json_matches_without_its_fence_and_what_was_said_before(model, ask):
    class Remark(Call):
        def deltas(self, handler):
            yield {"content": "Let me look."}
            yield from super().deltas(handler)

    options = {"response_format": {"type": "json_object"}}
    model.default = Say("```json\n{}\n```")
    model.script(Remark("ListSkills"))
    first = ask("Hello", **options)

    assert first.choices[0].message.content == "{}"
    assert place(ask("Hello", "{}", "On", **options)) == place(first)


def test_the_model_never_hears_again_what_a_stop_sequence_cut_off(model, ask):
    model.script(Say("Look. Seen: a guess"))
    shown = ask("Hello", stop=["Seen:"]).choices[0].message.content

    ask("Hello", shown, "Seen: the truth", stop=["Seen:"])

    assert "a guess" not in model.requests[-1].body.decode()


def test_an_answer_that_the_client_changed_is_sent_as_changed(model, ask, first):
    changed = ask("Tea?", "Boil", "Why?")

    assert place(changed) != place(first)
    assert said(model.requests[-1]) == ["Tea?", "Boil", "Why?"]


def test_another_account_or_profile_never_joins_a_conversation(cast, model, connect, ask):
    change(cast.admin.add_profile(model, scope="shared"), name="Shared")
    mine = ask("Hello", model="Shared")
    roles = ["user", "assistant", "user"]
    history = [{"role": r, "content": t} for r, t in zip(roles, ["Hello", "OK", "On"], strict=True)]

    theirs = connect(cast.colleague.token()).chat.completions.create(
        model="Shared", messages=history
    )

    assert len({place(mine), place(theirs), place(ask(*history))}) == 3


def test_a_foreign_history_is_retold_once_and_then_continued(model, ask):
    call = {"id": "1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    foreign = [
        {"role": "assistant", "content": "Welcome!"},
        {"role": "user", "content": [{"type": "text", "text": "Rain\0?"}]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Sunny"},
    ]

    answer = ask(*foreign)
    _opening, greeting, message = said(model.requests[-1])
    later = ask(*foreign, {"role": "assistant", "content": "OK"}, {"role": "user", "content": "On"})

    assert greeting == "Welcome!"
    assert all(word in message for word in ["Rain", "weather", "Sunny"])
    assert place(later) == place(answer)


def test_a_retry_after_a_failure_stays_in_the_conversation(model, ask, first):
    model.script(Fail(401))
    with pytest.raises(openai.InternalServerError):
        ask("Tea?", "Boil it.", "And then?")

    assert place(ask("Tea?", "Boil it.", "And then?")) == place(first)
    assert said(model.requests[-1]).count("And then?") == 1


def test_the_part_of_a_stopped_answer_that_the_client_kept_matches(model, ask):
    model.script(Hold("Half of it"))
    with ask("Hello", stream=True) as stream:
        next(stream)
    wait_for(lambda: Turn.objects.get().status == "stopped")

    assert place(ask("Hello", "Half", "Go on")) == Conversation.objects.get().id


def test_a_history_whose_conversation_is_busy_branches_off(model, ask, first):
    model.script(hold := Hold("Half"))

    with ask("Tea?", "Boil it.", "One", stream=True) as stream:
        other = ask("Tea?", "Boil it.", "Two")
        hold.release()
        last = list(stream)[-1]

    assert place(last) == place(first) != place(other)


def test_instructions_are_sent_when_they_change_and_keep_the_conversation(model, ask):
    history, sent = [], []
    for system in ["Be brief.", "Be brief.", "Be kind.", None, None]:
        ask(*history, "Hello", system=system)
        history += ["Hello", "OK"]
        sent.append(last_text(model.requests[-1]))

    assert [text == "Hello" for text in sent] == [False, True, False, False, True]
    assert ("brief" in sent[0], "kind" in sent[2], "no longer" in sent[3]) == (True, True, True)
    assert Conversation.objects.get().title == "Hello"


def test_a_slash_loads_a_skill_or_else_is_text(cast, model, ask):
    cast.member.add_skill("brew-tea")

    ask("/brew-tea green", system="Be brief.")
    assert "Boil water." in last_text(model.requests[-1])
    answer = ask("/tmp is full")
    assert last_text(model.requests[-1]).strip() == "/tmp is full"
    assert place(ask("/tmp is full", "OK", "/help")) == place(answer)


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["system", "user", "assistant", "tool"]), st.booleans())))
def test_any_order_of_roles_loses_no_text_and_gives_none_to_the_wrong_side(listed):
    messages = [
        {"role": role, "content": f"<{role} {index}>" * has_text}
        for index, (role, has_text) in enumerate([*listed, ("user", True)])
    ]

    dialogue = read_messages(messages)

    own = dialogue.message + "".join(exchange.message for exchange in dialogue.earlier)
    answers = "".join(exchange.answer for exchange in dialogue.earlier)
    sides = {"system": dialogue.instructions, "assistant": answers, "user": own, "tool": own}
    assert all(message["content"] in sides[message["role"]] for message in messages)
    assert all(exchange.message and exchange.answer for exchange in dialogue.earlier)
