"""How text becomes words, alike for what is searched and for a query."""

import re
import unicodedata

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

_ACCENTS = re.compile("[\u0300-\u036f]")
# Chinese and Japanese have no spaces, and Korean joins particles to its words.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_ROOT_LETTERS = 5
# Requests are full of these and skills are not, so BM25 would take them for rare and telling.
_FILLERS = """
    a about all also am an and any are as at be been but by can could did do does for from get give
    had has have he hello help her here hi his how i if in into is it its just let like looking m me
    more must my need no not of on or our out please s she should so some t tell than thank thanks
    that the their them then there these they this those to up us ve want was we were what when
    where which who why will with would you your
"""
FILLERS = frozenset(_FILLERS.split())


def _builder() -> TextAnalyzerBuilder:
    builder = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(100))
    return builder.filter(Filter.lowercase()).filter(Filter.ascii_fold())


SPELLED = _builder().build()
STEMMED = _builder().filter(Filter.stemmer("english")).build()


def normalize(text: str, *, characters: bool = True) -> str:
    """Drops accents, and spaces out unspaced text as pairs and, if wanted, single characters."""
    if text.isascii():
        return text

    def split(match: re.Match[str]) -> str:
        run = match[0]
        pairs = [run[start : start + 2] for start in range(len(run) - 1)]
        return f" {' '.join([*run, *pairs] if characters or not pairs else pairs)} "

    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return _UNSPACED.sub(split, unicodedata.normalize("NFC", plain))


def stems(spelled: list[str]) -> list[str]:
    return STEMMED.analyze(" ".join(spelled))


def roots(spelled: list[str]) -> list[str]:
    """The starts of long words, which stand in for stems in languages other than English."""
    return [word[:_ROOT_LETTERS] for word in spelled if len(word) >= _ROOT_LETTERS]
