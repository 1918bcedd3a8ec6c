import orjson
import pytest

from apps.core import json_text
from apps.core.errors import TooLarge
from apps.core.json_text import MAX_DEPTH, MAX_TEXT_LENGTH, MAX_VALUES, read_json


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda count: orjson.dumps([0] * count), MAX_VALUES),
        (lambda depth: b"[" * depth + b"]" * depth, MAX_DEPTH),
        (lambda depth: b'{"content":' * depth + b"0" + b"}" * depth, MAX_DEPTH),
        (lambda length: orjson.dumps([{"name": "x" * length}]), MAX_TEXT_LENGTH),
        (lambda length: orjson.dumps({"x" * length: 0}), MAX_TEXT_LENGTH),
    ],
)
def test_json_is_taken_up_to_each_limit(make, limit):
    assert read_json(make(limit)) == orjson.loads(make(limit))

    with pytest.raises(TooLarge, match=str(limit)):
        read_json(make(limit + 1))


def test_punctuation_in_a_text_counts_for_nothing_and_a_file_may_be_longer(monkeypatch):
    monkeypatch.setattr(json_text, "MAX_VALUES", 3)
    monkeypatch.setattr(json_text, "MAX_TEXT_LENGTH", 50)
    document = {"a\\": '",[{\\' * 10, "content": "x" * 51}

    assert read_json(orjson.dumps(document)) == document
