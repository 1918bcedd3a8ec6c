"""Markdown from people and models, as HTML that is safe to show."""

import nh3
from django.utils.html import format_html
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

# Some lexers take far more than linear time.
_MAX_HIGHLIGHTED = 20_000
# Each takes up to a kilobyte, and a few lines can describe a table of 65,000 cells.
_MAX_STEPS = 200_000
_MAX_LINK_BYTES = 4 * 2**20


class _TooMuchMarkup(Exception):
    pass


def _count_step(state: StateBlock | StateInline, *_place: object) -> bool:
    """A rule that is tried before all others, and matches nothing."""
    state.env["steps"] += 1
    if state.env["steps"] + len(state.tokens) > _MAX_STEPS:
        raise _TooMuchMarkup
    return False


def _weigh_links(state: StateCore) -> None:
    """Each use of a reference repeats its address and title."""
    parts = (part for block in state.tokens for part in block.children or ())
    if sum(len(str(value)) for part in parts for value in part.attrs.values()) > _MAX_LINK_BYTES:
        raise _TooMuchMarkup


def _highlight(code: str, language: str, attributes: str) -> str:
    if not language or len(code) > _MAX_HIGHLIGHTED:
        return ""
    try:
        return highlight(code, get_lexer_by_name(language), HtmlFormatter(nowrap=True))
    except ClassNotFound:
        return ""


# An image would have the browser fetch an address that the text chose, so it shows as a link.
_parser = MarkdownIt("js-default", {"highlight": _highlight}).disable("image")
# A table asks the rules that can end a quotation about each of its rows.
_parser.block.ruler.before("table", "count", _count_step, {"alt": ["blockquote"]})
_parser.inline.ruler.before("text", "count", _count_step)
_parser.core.ruler.push("weigh", _weigh_links)
_cleaner = nh3.Cleaner(
    attributes={"a": {"href", "title"}, "ol": {"start"}, "span": {"class"}},
    # A wide table scrolls, which the keyboard must be able to do too.
    set_tag_attribute_values={"table": {"tabindex": "0"}},
    url_schemes={"http", "https", "mailto"},
)


def render_markdown(text: str) -> SafeString:
    """Shows the text as it is if its markup would take far more memory than any document's."""
    try:
        return SafeString(_cleaner.clean(_parser.render(text, {"steps": 0})))
    except _TooMuchMarkup:
        return format_html('<pre tabindex="0">{}</pre>', text)
