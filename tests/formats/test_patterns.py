import re

from config import environment

# `(?:`, up to two levels of further groups, `)`, and a possessive quantifier.
ATOM = r"\\.|\[(?:\\.|[^\]\\])*\]|[^()\[\\\n]"
INNER = rf"\((?:{ATOM}|\((?:{ATOM})*\))*\)"
POSSESSIVE_GROUP = re.compile(rf"\(\?:(?:{ATOM}|{INNER})*\)(?:[*+?]|\{{[\d,]+\}})\+")


def test_a_group_that_repeats_possessively_is_atomic():
    """Python 3.11.2, Debian 12's, keeps what a failed repeat consumed. `(?>…)*+` avoids that."""
    sources = environment.resource_dir().glob("apps/**/*.py")

    assert POSSESSIVE_GROUP.search(r"(?:\n++(?:[(a]|b))*+")
    assert [found for path in sources for found in POSSESSIVE_GROUP.findall(path.read_text())] == []
