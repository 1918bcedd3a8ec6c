"""Likely credentials in text, found by prefix or label: entropy rules raise too many alarms."""

import re
from bisect import bisect_left
from dataclasses import dataclass


@dataclass(frozen=True)
class Secret:
    """Where a secret is, without the secret itself."""

    kind: str
    start: int
    end: int


def _token(prefix: str, rest: str) -> re.Pattern[str]:
    # With the boundary checked after the prefix, `re` can skip ahead to that literal.
    # A letter may come before it only as the end of an escape, such as `\n` or `%3D`.
    boundary = rf"(?<![A-Za-z0-9]{prefix})|(?<=\\[nrt]{prefix})|(?<=%[0-9A-F]{{2}}{prefix})"
    return re.compile(rf"{prefix}(?:{boundary})(?P<value>{rest})", re.ASCII)


_RULES = [
    ("Anthropic API key", _token("sk-ant-", r"[\w-]{20,}")),
    ("OpenRouter API key", _token("sk-or-", r"[\w-]{20,}")),
    ("OpenAI API key", _token("sk-", r"(?:proj|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{32,}")),
    ("xAI API key", _token("xai-", r"[A-Za-z0-9]{20,}")),
    ("Google API key", _token("AIza", r"[\w-]{30,}")),
    ("Google API key", _token(r"AQ\.", r"[\w-]{40,}")),
    ("Groq API key", _token("gsk_", r"[A-Za-z0-9]{40,}")),
    ("Hugging Face token", _token("hf_", r"[A-Za-z0-9]{30,}")),
    ("Skillhall token", _token("skh_", r"[\w-]{40,}")),
    ("npm token", _token("npm_", r"[A-Za-z0-9]{36,}")),
    ("PyPI token", _token("pypi-", r"AgE[\w-]{40,}")),
    ("GitHub token", _token("gh", r"[pousr]_[A-Za-z0-9]{30,}")),
    ("GitHub token", _token("github_pat_", r"\w{30,}")),
    ("GitLab token", _token("glpat-", r"[\w-]{20,}")),
    ("Slack token", _token("xox", r"[abprs]-\d[\w-]{20,}")),
    ("Stripe key", _token("[sr]k_live_", r"[A-Za-z0-9]{20,}")),
    ("AWS access key", _token("A[KS]IA", r"[A-Z0-9]{16}(?![A-Za-z0-9])")),
    # It gives up where another could begin, or a run of beginnings would take quadratic time.
    ("JSON web token", _token("eyJ", r"(?>(?![-_]eyJ)[\w-]){8,}+\.eyJ[\w-]{8,}+\.[\w-]{16,}")),
    (
        "private key",
        re.compile(
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
            r"[\s\S]{0,120}?(?P<value>[A-Za-z0-9+/]{20})[A-Za-z0-9+/=\s\\]*"
        ),
    ),
    (
        "password in a URL",
        re.compile(r"://(?P<user>[^\s:/@]{0,100}+):(?P<value>[^\s/@]{3,200}+)@(?=[\w\[])"),
    ),
]

# What has no form of its own, such as a password or Ollama's key, is known by the word before it.
# Its value mixes letters and digits, which the names of variables and types seldom do.
_IS = r"""["'`*]{0,3}(?: {0,3}[:=]| is\b:?)"""
_VALUE = (
    r"""[ "'`*]{0,4}+(?=[^\s"'`]{0,64}?\d)(?=[^\s"'`]{0,64}?[a-z])"""
    r"(?P<value>[\w!#$%&*+/=@^~.-]{7,200}+)(?![(\[{:])"
)
# For text in lower case, and one pattern each, so that `re` can skip ahead to a literal.
_LABELLED = [
    re.compile(label + _VALUE)
    for label in (
        rf"pass(?:word|wd|phrase){_IS}",
        rf"secret(?:[-_ ]?key)?{_IS}",
        rf"token{_IS}",
        rf"api[-_ ]?key{_IS}",
        rf"access[-_ ]?key{_IS}",
        "password ",
        r"curl [^\n]{0,200}?(?:-u|--user) [\"']?[\w.@-]{1,64}+:",
        "bearer ",
        "authorization: basic ",
    )
]

_PLACEHOLDER = re.compile(
    r"""x{5}|0{12}|\*{3}|\.{3}|example|(?<![a-z])your[-_]|^[$%<{\[]
    |^(?:my|your|db|test|dev|app)?[-_]?(?:pass|password|passwd|pwd|secret|token|changeme|test)$
    """,
    re.IGNORECASE | re.VERBOSE,
)


def find_secrets(text: str) -> list[Secret]:
    """The likely secrets in a text, in order. Placeholders such as `sk-ant-xxxxx…` are not."""
    secrets = [
        Secret(kind, *match.span())
        for kind, pattern in _RULES
        for match in pattern.finditer(text)
        if not _is_placeholder(match)
    ]
    starts = sorted(secret.start for secret in secrets)
    # Unlike `text.lower()`, this keeps each character in its place.
    lowered = text.encode("ascii", "replace").lower().decode()
    secrets += [
        Secret("password or token", *match.span("value"))
        for pattern in _LABELLED
        for match in pattern.finditer(lowered)
        if not _is_placeholder(match)
        and bisect_left(starts, match.start()) == bisect_left(starts, match.end())
    ]
    return sorted(secrets, key=lambda secret: secret.start)


def _is_placeholder(match: re.Match[str]) -> bool:
    value = match["value"]
    return bool(_PLACEHOLDER.search(value)) or value == match.groupdict().get("user")
