from dataclasses import replace

import pytest

from apps.core import lending
from apps.core.ranking import rank

TEXTS = {
    "gardener": "Prunes the roses, and files a report.",
    "clerk": "Files letters for the gardener.",
    "ucetni": "Kontroluje přijaté faktury.",
    "scribe": "議事録を書く",
}


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("gardener", ["gardener", "clerk"]),
        ("filing roses", ["gardener", "clerk"]),
        ("filing letters", ["clerk", "gardener"]),
        ("Prijata faktura", ["ucetni"]),
        ("議事録", ["scribe"]),
        ("the", []),
        ("", []),
    ],
)
def test_titles_and_rare_words_count_most_whatever_their_ending(query, found):
    assert rank(query, ((name, name, text) for name, text in TEXTS.items())) == found


def test_a_lent_tool_is_found_by_each_word_of_its_name():
    [tool, _call] = lending.make_generic({"mcp__any": None}).values()
    names = ["mcp__desk__createIssue", "mcp__desk__close_ticket"]
    lent = {name: replace(tool, name=name, description="") for name in names}

    found = [[one.name for one in lending._search(lent, word)] for word in ["issues", "ticket"]]

    assert found == [[name] for name in names]
