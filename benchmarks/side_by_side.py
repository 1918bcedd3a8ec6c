"""The same work here and in Open WebUI, by the size of the library."""

import shutil
import time
from collections.abc import Iterator, Sequence
from functools import partial

from playwright.sync_api import sync_playwright

from benchmarks import library
from benchmarks.member import Member
from benchmarks.peers import open_webui
from benchmarks.search import await_embeddings
from benchmarks.skills import Tenant
from benchmarks.timing import (
    CONNECTIONS,
    Figure,
    check,
    compare,
    median,
    medians,
    milliseconds,
    peak_megabytes,
    per_second,
)
from tests.support.installation import Installation
from tests.support.model_server import ModelServer
from tests.support.plugin import BROWSERS, QUIET_BROWSER

Side = Member | open_webui.Member

LARGE = 10_000
# The ratios to reach, with a small library and with a large one.
TARGETS = {
    "first token": (4, 50),
    "list": (3, 4),
    "get": (3, 3),
    "search": (2, 4),
    "create": (1.5, 1.5),
    "update": (1.5, 1.5),
}
_TRANSFERRED = """performance.getEntriesByType("resource")
    .filter((entry) => /\\.(m?js|css)$/.test(new URL(entry.name).pathname))
    .reduce((sum, entry) => sum + entry.encodedBodySize, 0)"""


def measure_start(installation: Installation, peer: open_webui.OpenWebUI | None) -> Figure:
    if peer:
        peer.stop()
    installation.stop()
    started = time.perf_counter()
    installation.start()
    ours = time.perf_counter() - started
    return compare("start, already set up, s", [ours, *([peer.start()] if peer else [])], 2)


def measure(
    installation: Installation,
    model: ModelServer,
    peer: open_webui.OpenWebUI | None,
    sizes: Sequence[int],
    repeats: int,
) -> Iterator[Figure]:
    theirs = [open_webui.Member(peer)] if peer else []
    for size in sizes:
        tenant = Tenant(installation, model, size)
        yield Figure(f"import, s, {size} skills", tenant.load())
        yield Figure(f"embedding, s, {size} skills", await_embeddings(installation, tenant.slug))
        for member in theirs:
            member.fill(size)
        sides = [Member(installation, tenant), *theirs]
        yield from _chat(sides, model, size, repeats)
        unquoted = median(partial(milliseconds, sides[0].search_by_meaning), repeats)
        yield Figure(f"search by meaning, ms, {size} skills", unquoted)
        for name in ("list", "get", "search", "create", "update"):
            yield from _read_or_write(sides, name, size, repeats)
            # What a write leaves for the workers must not weigh on the next figure.
            if name in ("create", "update"):
                await_embeddings(installation, tenant.slug)
    yield from _weigh_page(sides)


def _chat(sides: Sequence[Side], model: ModelServer, size: int, repeats: int) -> Iterator[Figure]:
    target, sent, rates, memory = TARGETS["first token"][size >= LARGE], [], [], []
    times = medians([side.first_token for side in sides], repeats)
    for side in sides:
        side.first_token()
        body = model.requests[-1].body
        check(any(skill["name"].encode() in body for skill in library.skills(size)), "no offer")
        sent.append(len(body))
        with peak_megabytes(side.processes()) as peak:
            rates.append(sum(per_second(side.first_token) for _burst in range(2)) / 2)
        memory += peak
        model.requests.clear()
    yield compare(f"first token, ms, {size} skills", times, target)
    yield compare(f"turns a second, {size} skills", rates, target, more=True)
    yield compare(f"first message, bytes (at most 16,000), {size} skills", sent, None)
    yield compare(
        f"memory with {CONNECTIONS} chats, MB (at most 1,000), {size} skills", memory, None
    )


def _read_or_write(sides: Sequence[Side], name: str, size: int, repeats: int) -> Iterator[Figure]:
    target, actions = TARGETS[name][size >= LARGE], [getattr(side, name) for side in sides]
    times = medians([partial(milliseconds, action) for action in actions], repeats)
    yield compare(f"{name}, ms, {size} skills", times, target)
    rates = [
        per_second(action, side.create if name == "update" else object)
        for side, action in zip(sides, actions, strict=True)
    ]
    yield compare(f"{name}, a second, {size} skills", rates, target, more=True)


def _weigh_page(sides: Sequence[Side]) -> Iterator[Figure]:
    if not (chromium := next(filter(None, map(shutil.which, BROWSERS)), None)):
        return
    kilobytes = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)
        for side in sides:
            page = browser.new_page()
            page.route(lambda url: "://127.0.0.1:" not in url, lambda route: route.abort())
            side.open_skills(page)
            kilobytes.append(page.evaluate(_TRANSFERRED) / 1000)
    yield compare("script and style of the skills page, KB (at most 100)", kilobytes, None)
