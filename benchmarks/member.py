"""What a member does in the side-by-side run, through REST."""

import random
import threading
import time
from functools import partial
from itertools import count
from urllib.parse import urlencode

from playwright.sync_api import Page

from benchmarks import library
from benchmarks.library import ANSWER, PAGE
from benchmarks.skills import Tenant
from benchmarks.timing import check, python_processes
from benchmarks.wire import Wire
from tests.support.installation import Installation


class Member:
    def __init__(self, installation: Installation, tenant: Tenant) -> None:
        self.installation, self.tenant = installation, tenant
        self.processes = partial(python_processes, installation)
        self.random, self.numbers, self.draft = random.Random(0), count(), library.skill("draft")
        self.own = threading.local()
        self.api = Wire(installation.port, "/api/v1/", tenant.token)
        self.sample = [
            self.api.ask("GET", f"skills/?name={skill['name']}")["results"][0]
            for skill in library.sample(tenant.size)
        ]

    def list(self) -> None:
        check(len(self.api.ask("GET", f"skills/?limit={PAGE}")["results"]) == PAGE, "list")

    def get(self) -> None:
        skill = self.random.choice(self.sample)
        check(self.api.ask("GET", f"skills/{skill['id']}/")["name"] == skill["name"], "get")

    def search(self) -> None:
        skill = self.random.choice(self.sample)
        query = urlencode({"q": library.query(skill), "limit": PAGE})
        found = self.api.ask("GET", f"skills/?{query}")["results"]
        check(skill["id"] in [row["id"] for row in found], f"search for {query}")

    def search_by_meaning(self) -> None:
        """Open WebUI has no such search. Unlike a quote, this text runs the embedding model."""
        query = urlencode({"q": library.text(80), "limit": PAGE})
        check(len(self.api.ask("GET", f"skills/?{query}")["results"]) == PAGE, f"search {query}")

    def create(self) -> None:
        values = {**self.draft, "name": f"new-{next(self.numbers)}"}
        self.own.skill = self.api.ask("POST", "skills/", values)
        check(self.own.skill["name"] == values["name"], "create")

    def update(self) -> None:
        skill, body = self.own.skill, f"{self.draft['body']} {next(self.numbers)}"
        values = {"body": body, "version": skill["version"]}
        self.own.skill = self.api.ask("PATCH", f"skills/{skill['id']}/", values)
        check(self.own.skill["body"] == body, "update")

    def first_token(self) -> float:
        """From sending a new conversation's first message to reading the first text."""
        chat_id = self.api.ask("POST", "conversations/", {"profile": self.tenant.profile_id})["id"]
        message, started = {"message": library.text(120)}, time.perf_counter()
        turn_id = self.api.ask("POST", f"conversations/{chat_id}/turns/", message)["id"]
        texts = [
            (time.perf_counter(), event["delta"])
            for event in self.api.follow("GET", f"turns/{turn_id}/events/")
            if "delta" in event
        ]
        check("".join(text for _at, text in texts) == ANSWER, "turn")
        return (texts[0][0] - started) * 1000

    def open_skills(self, page: Page) -> None:
        page.goto(self.installation.run("login-link", self.tenant.email).stdout.strip())
        page.goto(f"{self.installation.url}/t/{self.tenant.slug}/skills/")
        page.get_by_role("switch").first.wait_for()
