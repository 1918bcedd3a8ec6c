"""The two ways to show a turn's events. Both pass over kinds that they do not know."""

import json
import sys
from dataclasses import dataclass
from typing import Protocol

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.spinner import Spinner

from apps.client.chat.calls import LOST, Event, Row
from apps.client.chat.screen import LastLines, Prose, cropped, split_settled, styled
from apps.client.output import defuse, print_line

_BRANCH = "branch_"
_STAGES = {"answer": "Answers", "rank": "Rankings", "debate": "Round", "chair": "Chair"}
# A longer unfinished block is shown as it is written, as drawing it anew would take too long.
_MAX_LIVE_MARKDOWN = 8_000


class View(Protocol):
    def __enter__(self) -> object: ...
    def __exit__(self, *exception: object) -> None: ...
    def show(self, events: list[Event]) -> None: ...


class PlainView:
    """For a pipe: the answer as the model wrote it, and nothing else on standard output."""

    def __enter__(self) -> None:
        self._last = "\n"

    def __exit__(self, *exception: object) -> None:
        if not self._last.endswith("\n"):
            print(flush=True)

    def show(self, events: list[Event]) -> None:
        for kind, data in events:
            if kind == "text" and (text := defuse(data["delta"])):
                sys.stdout.write(text)
                self._last = text
            elif kind == "card":
                print(defuse(data["text"]), file=sys.stderr)
            elif kind == "notice":
                print_line(data["text"], error=True)
        sys.stdout.flush()


@dataclass
class _Branch:
    """A council's member in one stage, or an agent that was handed a task."""

    name: str
    stage: str
    depth: int
    text: str = ""
    status: str = ""


class RichView:
    """Prints what is settled for good, and redraws only the rest."""

    def __init__(self, console: Console, *, render_markdown: bool = True) -> None:
        self._console, self._render_markdown = console, render_markdown
        self._live = Live(console=console, transient=True, auto_refresh=False)
        self._spinner = Spinner("dots", style="dim")
        self._activity = "Waiting"
        self._text = ""
        self._is_after_line = False
        self._heading = ""
        self._branches: dict[int, _Branch] = {}
        self._calls: dict[tuple[int | None, str], Row] = {}
        # By branch, the names of those whose answers were compared.
        self.choices: dict[int, str] = {}

    def __enter__(self) -> None:
        self._live.start()

    def __exit__(self, *exception: object) -> None:
        self._live.update("")
        self._end_text()
        self._live.stop()

    def show(self, events: list[Event]) -> None:
        for kind, data in events:
            if kind.startswith(_BRANCH):
                self._show_of_branch(kind.removeprefix(_BRANCH), data)
            else:
                self._show_own(kind, data)
        if events:
            self._print_settled()
        busy = ", ".join(branch.name for branch in self._branches.values() if not branch.status)
        activity = busy if busy and self._activity != "Reconnecting" else self._activity
        self._spinner.update(text=cropped((f"{activity}… Ctrl-C stops", "dim")))
        is_short = len(self._text) <= _MAX_LIVE_MARKDOWN
        rest = self._draw(self._text) if is_short else styled(self._text[-_MAX_LIVE_MARKDOWN:])
        self._live.update(Group(LastLines(rest), self._spinner), refresh=True)

    def _show_own(self, kind: str, data: Row) -> None:
        if kind == "text" and data.get("repeats_branches"):
            self.choices = {n: b.name for n, b in self._branches.items() if b.status == "done"}
        elif kind == "text":
            self._text += defuse(data["delta"])
            self._activity = "Writing"
        elif kind == "thinking":
            self._activity = "Thinking"
        elif kind == "card":
            self._end_text()
            self._print_text(defuse(data["text"]))
        elif kind == LOST:
            self._activity = "Reconnecting"
        else:
            self._show_work(kind, data, None)

    def _show_of_branch(self, kind: str, data: Row) -> None:
        self._activity = "Working"
        if kind == "start":
            self._start_branch(data)
        elif branch := self._branches.get(data.get("branch", 0)):
            if kind == "text":
                branch.text += data["delta"]
            elif kind == "end":
                self._end_branch(branch, data)
            else:
                self._show_work(kind, data, branch)

    def _show_work(self, kind: str, data: Row, branch: _Branch | None) -> None:
        who = (f"{branch.name}:" if branch else "", "dim")
        depth = branch.depth if branch else 0
        if kind == "notice":
            self._print_line(styled(data["text"], "yellow"), depth)
        elif kind == "tool_call":
            self._end_text()
            self._calls[data.get("branch"), data["id"]] = data
            self._activity = data["name"]
        elif kind == "tool_result":
            call = self._calls.pop((data.get("branch"), data["id"]), {})
            is_load = data["ok"] and data["name"] == "SkillLoad"
            name = ("Loaded the skill" if is_load else data["name"], "bold")
            mark = ("●", "green" if data["ok"] else "red")
            subject = (_subject(call.get("arguments", "")), "dim")
            self._print_line(cropped(mark, who, name, subject), depth)
            if not data["ok"]:
                self._print_line(styled(data["text"][:400], "red"), depth + 1)
            self._activity = "Working"

    def _start_branch(self, data: Row) -> None:
        parent, stage = self._branches.get(data.get("parent", 0)), data.get("stage", "")
        depth = 0 if stage in _STAGES else 1 + (parent.depth if parent else 0)
        branch = self._branches[data["branch"]] = _Branch(data.get("name", ""), stage, depth)
        if stage not in _STAGES:
            self._print_line(cropped(("↳", "cyan"), (branch.name, "bold"), ("began", "dim")), depth)
            return
        heading = f"{_STAGES[stage]} {data.get('round') or ''}".strip()
        if heading != self._heading:
            self._heading = heading
            self._console.rule(styled(heading, "bold"), align="left", style="dim")

    def _end_branch(self, branch: _Branch, data: Row) -> None:
        branch.status = data["status"]
        if branch.stage not in _STAGES:
            line = cropped(("↳", "cyan"), (branch.name, "bold"), (branch.status, "dim"))
            self._print_line(line, branch.depth)
        elif branch.text or data["error"]:
            self._print_line(cropped((branch.name, "bold cyan")), 0)
            self._is_after_line = False
            self._print_text(branch.text, depth=1)
        if data["error"]:
            self._print_line(styled(data["error"], "red"), branch.depth + 1)

    def _draw(self, text: str) -> RenderableType:
        return Prose(text) if self._render_markdown else styled(text.strip("\n"))

    def _print_settled(self) -> None:
        settled, self._text = split_settled(self._text)
        self._print_text(settled)

    def _end_text(self) -> None:
        text, self._text = self._text, ""
        self._print_text(text)

    def _print_text(self, text: str, depth: int = 0) -> None:
        if text.strip():
            margins = (int(self._is_after_line), 0, 1, 2 * depth)
            self._console.print(Padding(self._draw(text), margins))
            self._is_after_line = False

    def _print_line(self, line: RenderableType, depth: int) -> None:
        self._end_text()
        self._console.print(Padding.indent(line, 2 * depth))
        self._is_after_line = True


def _subject(arguments: str) -> str:
    try:
        return ", ".join(
            value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for value in json.loads(arguments).values()
            if value is not None
        )
    except (ValueError, AttributeError, RecursionError):
        return arguments
