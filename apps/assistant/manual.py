"""The manual's pages, cut into sections."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from django.conf import settings
from markdown_it import MarkdownIt

from apps.accounts.actors import Actor
from apps.core.manual import manual_files
from apps.core.ranking import rank

# What `tours.py` reads. Only at the end of a line, so that a page can quote one in code.
_REMARK = re.compile(r" ?<!--.*?-->$", re.MULTILINE)
_LINK = re.compile(r"\[([^\]]+)\]\((?:([\w./-]+)\.md)?(#[\w-]+)?\)")


@dataclass(frozen=True)
class Section:
    page: str
    page_title: str
    title: str
    level: int
    anchor: str
    # As its file has it, without the heading.
    source: str

    @property
    def label(self) -> str:
        return self.title if self.level == 1 else f"{self.page_title}: {self.title}"

    def path(self, actor: Actor) -> str:
        return f"{actor.url('assistant:page', self.page)}#{self.anchor}"

    def url(self, actor: Actor) -> str:
        return str(settings.PUBLIC_URL + self.path(actor))

    def text(self, actor: Actor, *, origin: str = "") -> str:
        return self.prepare(self.source, actor, origin=origin)

    def prepare(self, source: str, actor: Actor, *, origin: str = "") -> str:
        """A part of this section without its remarks, and with links that lead into the app."""

        def relink(link: re.Match[str]) -> str:
            words, file, anchor = link.groups(default="")
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(self.page), file))
            if (page := beside if file else self.page) in all_pages():
                return f"[{words}]({origin}{actor.url('assistant:page', page)}{anchor})"
            # The app has no README to lead to. Any other is an example.
            return words if page.startswith("../") else link[0]

        return _LINK.sub(relink, _REMARK.sub("", source)).strip()


def split_page(name: str, text: str) -> Iterator[Section]:
    """Anchors are those that GitHub gives, so one link serves there and here."""
    if not text.startswith("# "):
        text = f"# {posixpath.basename(name)}\n{text}"
    lines, tokens = text.split("\n"), MarkdownIt().parse(text)
    headings = [
        (token.map, int(token.tag[1]), tokens[index + 1].content.replace("`", ""))
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]
    ends = [*(start for (start, _end), _level, _title in headings[1:]), len(lines)]
    seen: Counter[str] = Counter()
    for ((_start, first), level, title), end in zip(headings, ends, strict=True):
        slug = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        anchor = f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1
        yield Section(name, headings[0][2], title, level, anchor, "\n".join(lines[first:end]))


@cache
def all_pages() -> Mapping[str, list[Section]]:
    return {
        name: list(split_page(name, file.read_text("utf-8")))
        for name, file in manual_files().items()
    }


def all_sections() -> Iterator[Section]:
    return (section for sections in all_pages().values() for section in sections)


@cache
def _searchable() -> list[tuple[Section, str, str]]:
    texts = ((section, _REMARK.sub("", section.source)) for section in all_sections())
    return [(section, section.label, text) for section, text in texts if text.strip()]


def search(query: str) -> list[Section]:
    """Best first."""
    return rank(query, _searchable())


def find(query: str) -> list[Section]:
    """With no words, the opening of each page."""
    openings = (sections[0] for sections in all_pages().values())
    return search(query) if query else sorted(openings, key=lambda section: section.title)
