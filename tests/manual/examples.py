"""The fenced examples of the README and the manual."""

from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent.parent


@dataclass(frozen=True)
class Example:
    page: str
    language: str
    text: str

    @property
    def commands(self):
        lines = self.text.replace("\\\n", "").splitlines()
        return [line for line in lines if line and not line.startswith("#")]


EXAMPLES = [
    Example(page.stem, token.info, token.content)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for token in MarkdownIt().parse(page.read_text())
    if token.type == "fence"
]
