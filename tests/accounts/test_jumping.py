import re

from apps.chat import services as chat


def found(person, cast, text):
    return re.findall(r'<a href="([^"]+)"', person.web.get(cast.url("jump/"), {"q": text}).text)


def test_each_finds_by_name_what_they_can_open_and_nothing_else(cast, model):
    member = cast.member
    member.add_skill("member-notes")
    conversation = chat.create_conversation(member.actor, profile_id=member.add_profile(model).id)
    chat.rename_conversation(member.actor, conversation.id, title="A Member's day")

    assert len(found(member, cast, "member")) == 2
    assert found(cast.colleague, cast, "member") == []
    assert found(cast.admin, cast, "member") == [cast.url(f"users/{member.id}/")]
    for person in (member, cast.admin):
        places = found(person, cast, "e")
        assert len(places) > 5
        assert {person.web.get(url).status_code for url in places} == {200}


def test_the_shortest_names_come_first(cast):
    names = ["a-long-pot-of-tea", *(f"green-tea-{n}" for n in range(5)), "tea"]
    skills = [cast.member.add_skill(name) for name in names]

    expected = [cast.url(f"skills/{skill.id}/") for skill in (skills[-1], *skills[1:5])]
    assert found(cast.member, cast, "TEA") == expected
