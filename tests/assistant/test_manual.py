import re

import pytest
from django.conf import settings

from apps.analytics.experiments import set_modes
from apps.assistant import manual, tours
from apps.core import manual as folders
from apps.core.tools import ToolContext, offered_tools
from tests.assistant.calls import call

EVENTS = """# Events
See [regattas](#booking-a-regatta), [skills](../skills.md#names) and [more](../../README.md).

```sh
# Not a heading
```

## Booking a `regatta`

<!-- tour: book, needs manage_settings -->
1. Choose **New
   team**. <!-- on accounts:teams -->
2. **Save** it.

## Booking a `regatta`
"""


@pytest.fixture
def club(tmp_path, monkeypatch):
    def forget():
        for cached in (manual.all_pages, manual._searchable, tours.all_tours):
            cached.cache_clear()

    (tmp_path / "events.md").write_text(EVENTS)
    folders.manual_files()
    monkeypatch.setattr(folders, "_folders", {})
    folders.add_manual("club", tmp_path)
    forget()
    yield
    forget()


@pytest.mark.parametrize(
    ("question", "place"),
    [
        ("How do I invite people?", "sign-in/#inviting-people"),
        ("grant a plugin to a team", "accounts/#granting-a-plugin"),
        ("what is the address guard", "models/#the-address-guard"),
        ("restoring deleted skills", "skills/#history-and-deleting"),
    ],
)
def test_a_question_finds_its_section_and_every_link_leads_to_one(cast, question, place):
    text, _cards = call(cast.admin.actor, "SearchDocs", query=question)

    links = re.findall(r"^## \[.+\]\((.+)\)$", text, re.MULTILINE)
    assert settings.PUBLIC_URL + cast.url(f"manual/{place}") in links
    for link in links:
        path, anchor = link.removeprefix(settings.PUBLIC_URL).split("#")
        assert f'id="{anchor}"' in cast.admin.web.get(path).text


def test_a_search_that_finds_nothing_names_the_pages(cast):
    assert "Approvals, " in call(cast.member.actor, "SearchDocs", query="příliš žluťoučký")[0]


@pytest.mark.parametrize("name", ["SearchDocs", "Describe"])
def test_it_serves_an_agent_with_no_conversation(cast, name):
    actor = cast.member.actor
    tool = offered_tools(actor)[name]

    assert tool.serves_outside_agents
    assert "skill" in tool.call(ToolContext(actor, None, None, states={}), '{"query": "skill"}')


def test_another_app_adds_pages_and_tours(cast, club):
    page = cast.admin.web.get(cast.url("manual/club/events/")).text
    found = cast.member.api.results("manual/", q="booking")

    anchors = [section.anchor for section in manual.all_pages()["club/events"]]
    assert anchors == ["events", "booking-a-regatta", "booking-a-regatta-1"]
    assert f'href="{cast.url("manual/skills/#names")}"' in page
    assert "README" not in page
    assert "tour: book" not in page
    assert found[0]["url"].endswith("manual/club/events/#booking-a-regatta")
    steps = tours.get_tour(cast.admin.actor, "book").steps
    assert [(step.place, step.target) for step in steps] == [
        (["accounts:teams"], "New team"),
        (["accounts:teams"], "Save"),
    ]


def test_a_step_needs_a_page_and_a_target():
    [section] = manual.split_page("club", "<!-- tour: lost -->\n1. Choose **Save**.")

    with pytest.raises(ValueError, match="Step 1 of the tour lost"):
        tours.read_tour(section)


@pytest.mark.parametrize("name", ["nothing", "../README", "skills.md"])
def test_only_the_manuals_pages_are_served(cast, name):
    assert cast.member.web.get(cast.url(f"manual/{name}/")).status_code == 404


def test_a_tour_is_offered_only_to_whoever_can_take_it(cast):
    def is_offered(person):
        found, _cards = call(person.actor, "SearchDocs", query="inviting people")
        page = person.web.get(cast.url("manual/sign-in/")).text
        assert ("StartTour with invite-people" in found) is ("data-tour=" in page)
        return "data-tour=" in page

    assert (is_offered(cast.admin), is_offered(cast.member)) == (True, False)
    refusal, cards = call(cast.member.actor, "StartTour", tour="invite-people")
    assert (cards, "write-a-skill" in refusal, "invite-people" in refusal) == ([], True, False)
    set_modes(cast.admin.actor, tours="off")
    assert not is_offered(cast.admin)
