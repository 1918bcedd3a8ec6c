import pytest

from apps.core import markdown
from apps.core.markdown import render_markdown


@pytest.mark.parametrize(
    ("text", "forbidden"),
    [
        ("<script>alert(1)</script>", "<script"),
        ("<b hx-get='/x'>bold</b>", "<b"),
        ("![chart](https://example.com/?secret)", "<img"),
        ("[link](javascript:alert(1))", "href"),
        ("[link](data:image/png;base64,AAAA)", "href"),
        ('```"><i>\n<i>\n```', "<i>"),
        ("```html\n<i>\n```", "<i>"),
    ],
)
def test_text_cannot_run_or_fetch_anything(text, forbidden):
    assert forbidden not in render_markdown(text)


def test_code_is_highlighted_and_tables_are_drawn():
    html = render_markdown("```python\nimport os\n```\n\n| a |\n|---|\n| b |")

    assert '<span class="kn">import</span>' in html
    assert "<td>b</td>" in html


@pytest.mark.parametrize(
    "make",
    [
        lambda count: "- a\n" * count,
        lambda count: "*a* " * count,
        lambda count: "|a" * 50 + "\n" + "|-" * 50 + "\nb" * (count // 10),
        lambda count: f"[a]: https://example.com/{'a' * 50_000}\n\n" + "[a] " * (count // 4),
    ],
    ids=["blocks", "spans", "cells", "links"],
)
def test_markup_that_would_swell_is_shown_as_text(make, monkeypatch):
    monkeypatch.setattr(markdown, "_MAX_STEPS", 1000)

    assert "<pre" not in render_markdown("<b>\n\n" + make(10))
    assert render_markdown("<b>\n\n" + make(400)).startswith('<pre tabindex="0">&lt;b&gt;')
