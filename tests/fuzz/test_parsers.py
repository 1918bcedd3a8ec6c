"""A hundred inputs for each parser. `bin/fuzz` tries as many as it has time for."""

import json
import random

import pytest

from tests.fuzz.inputs import vary
from tests.fuzz.parsers import PARSERS


@pytest.mark.parametrize("name", PARSERS)
def test_a_parser_takes_its_samples_and_takes_or_refuses_anything_like_them(name):
    parser, dice = PARSERS[name], random.Random(1)
    for sample in parser.samples:
        parser.function(sample if isinstance(sample, str) else json.dumps(sample))

    for _input in range(100):
        parser.read(vary(dice.choice(parser.samples), dice))


@pytest.mark.parametrize(
    ("name", "piece"), [("answers_in_json", "```\n{\n"), ("email_addresses", "email ")]
)
def test_a_run_of_beginnings_is_read_once(name, piece):
    """Reading it again from each of them would take minutes."""
    PARSERS[name].read(piece * 200_000)


def test_a_tar_header_with_a_long_run_of_digits_is_refused_unread():
    paths = PARSERS["paths_in_archives"]

    assert paths.read(f"{'1' * 255}/{'2' * 255}/SKILL.md")
    assert not paths.read(f"{'1' * 255}{'2' * 255}/SKILL.md")
