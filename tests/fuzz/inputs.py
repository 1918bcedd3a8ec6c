"""Inputs made from a parser's samples, by a `random.Random`. A sample is text, or else JSON."""

import json

PIECES = [
    *"\n\r\t \0\x1b\x85\xa0\u2028\ufeff\u200b\udc80é²٣İß：議🙂",
    *"\"'`\\/.,;:=#&*!|<>()[]{}$@%?+-_~0a",
    *["\n\n", "\r\n", "\n  ", "\n- ", "\n# ", "\n---\n", ": ", "- ", "..", "../", "//", "```"],
    *["<!--", "-->", "<example>", "${", "](", "\\u0000", "\\ud800", "\\U99999999", "%00", "%ff"],
    *["!!python/name:", "&a ", "*a", "? ", "%YAML ", "-1", "1e999", "9" * 20, "9" * 5000],
]
ODD_VALUES = [None, True, 0, -1, 2**63, 10**30, 1.5, 1e308, "", " ", "\0", "x" * 300, [], {}, [[]]]


def vary(sample, dice):
    if not isinstance(sample, str):
        text = json.dumps(_vary_value(sample, dice), ensure_ascii=False)
        return text if dice.random() < 0.9 else _vary_text(text, dice)
    return _vary_text(sample, dice)


def pump(sample, dice):
    """A beginning, a piece to repeat and an end: what a pattern that backtracks is slow on."""
    text = sample if isinstance(sample, str) else json.dumps(sample)
    at = dice.randrange(len(text))
    piece = "".join(_piece(text, at, dice) for _ in range(dice.randint(1, 3)))
    return text[:at], piece[:40], dice.choice(["", *PIECES[:40]]) + dice.choice(["", text[at:]])


def _piece(text, at, dice):
    if dice.random() < 0.5:
        return dice.choice(PIECES)
    start = dice.choice([at, dice.randrange(len(text))]) if text else 0
    return text[start : start + dice.choice([1, 2, 4, 8, 20])] or " "


def _vary_text(text, dice):
    for _change in range(dice.randint(1, 5)):
        at = dice.randint(0, len(text))
        added = _piece(text, at, dice)
        times = dice.choice([0, 1, 1, 1, 2, 1200 if len(added) < 4 else 1])
        text = text[:at] + added * times + text[at + dice.choice([0, 0, 1, 3, 20]) :]
    return text


def _vary_value(value, dice):
    if isinstance(value, dict | list) and value and dice.random() < 0.85:
        value = value.copy()
        key = dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if dice.random() < 0.1:
            del value[key]
        else:
            value[key] = _vary_value(value[key], dice)
        return value if dice.random() < 0.7 else _vary_value(value, dice)
    if isinstance(value, str) and dice.random() < 0.5:
        return _vary_text(value, dice)
    return dice.choice([*ODD_VALUES, [value], [value, value], {dice.choice(PIECES): value}])
