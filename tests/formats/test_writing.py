import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from apps.formats.errors import FormatError
from apps.formats.front_matter import check_front_matter
from apps.formats.names import normalize_name
from apps.formats.skill import (
    SkillDocument,
    clean_body,
    clean_description,
    read_skill,
    write_skill,
)

from .uploads import quick

SYNTAX = [*"-:#\"'[]{}|>&*!?,\\\n\t a1é\x85\xa0\u2028", "\n  ", ": ", "- ", "---", "true", "name"]
texts = st.one_of(st.text(max_size=20), st.lists(st.sampled_from(SYNTAX), max_size=12).map("".join))
storable = texts.filter(lambda text: "\0" not in text)
keys = texts.filter(lambda key: key and key.isprintable() and key != "name")
values = st.recursive(
    storable | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)
documents = st.builds(
    SkillDocument,
    name=texts.map(normalize_name),
    description=texts.map(clean_description),
    body=texts.map(clean_body),
    title=texts.map(clean_description),
    auto_offer=st.booleans(),
    front_matter=st.dictionaries(keys | st.just("argument-hint"), values, max_size=3),
)


def strict_front_matter(document):
    return next(yaml.safe_load_all(write_skill(document).partition(b"\n---\n")[0]))


@quick
@given(documents)
def test_a_written_skill_reads_back_the_same_here_and_as_strict_yaml(document):
    check_front_matter(document.front_matter)

    assert read_skill(write_skill(document), fallback_name="other") == document
    assert strict_front_matter(document)["description"] == document.description


@quick
@given(st.lists(st.tuples(st.sampled_from(["a", "name", "description", " b", "- c"]), texts)))
def test_any_front_matter_is_refused_or_gives_a_storable_skill(entries):
    text = "---\n" + "".join(f"{key}: {value}\n" for key, value in entries) + "---\nBody"
    try:
        skill = read_skill(text.encode(), fallback_name="a")
    except FormatError:
        return

    assert (
        json.loads(json.dumps(skill.front_matter, ensure_ascii=False).encode())
        == skill.front_matter
    )
    assert read_skill(write_skill(skill), fallback_name="other") == skill


@quick
@given(texts)
def test_cleaning_twice_changes_nothing(text):
    assert clean_body(clean_body(text)) == clean_body(text)
    assert clean_description(clean_description(text)) == clean_description(text)


def test_cleaning():
    assert clean_body("\r\n \r\n    code\r\ntext  \rend\0\n\n") == "    code\ntext  \nend\ufffd\n"
    assert clean_description(" One \r\n\n  two\u2028three ") == "One two three"


def test_whole_numbers_are_written_as_numbers_except_where_the_standard_wants_text():
    front_matter = {"hooks": [{"timeout": "30"}], "version": "1.10", "metadata": {"build": "7"}}

    assert strict_front_matter(SkillDocument("404", "", "", front_matter=front_matter)) == {
        "name": "404",
        "description": "",
        "hooks": [{"timeout": 30}],
        "version": "1.10",
        "metadata": {"build": "7"},
    }


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        (["a"], "must be a mapping"),
        ({"Description": "x"}, "field of its own"),
        ({"disable-model-invocation": True}, "field of its own"),
        ({"a": [1.5]}, "numbers in quotes"),
        ({"a": None}, "empty values"),
        ({"a": {"b": "\0"}}, "NUL"),
        ({"a": "\ud800"}, "broken character"),
        ({"a\nb": "c"}, "one line"),
        ({"a": "x" * 70_000}, "64 KB"),
        ({"a": json.loads("[" * 20 + "]" * 20)}, "nested"),
    ],
)
def test_front_matter_that_would_not_survive_a_file_is_refused(mapping, cause):
    with pytest.raises(FormatError, match=cause):
        check_front_matter(mapping)
