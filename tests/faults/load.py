"""One tenant's people at work, who remember what the server acknowledged."""

import threading
import time
from collections import Counter
from itertools import count

import httpx2

from tests.support.chat import connect
from tests.support.model_server import Call, Say

ENDED = {"done", "failed", "stopped", "interrupted"}
PAUSE = 0.75


def answer(request):
    """The model saves a skill named as the message says, and then says so."""
    last = request.json["messages"][-1]
    if last["role"] == "tool":
        return Say("Saved.")
    name = str(last["content"]).rpartition("Save ")[2].partition(".")[0]
    return Call("CreateSkill", name=name, description="By a tool.", body=name, scope="personal")


class Tenant:
    def __init__(self, installation, model, slug):
        self.slug, self.numbers, owner = slug, count(), f"owner@{slug}.example"
        installation.run("create-tenant", slug, "--owner", owner)
        token = installation.run("create-token", slug, owner).stdout.strip()
        self.api = connect(installation.url, token)
        connection = self.ask("POST", "connections/", provider=model.provider, base_url=model.url)
        self.profile = self.ask("POST", "profiles/", connection=connection["id"], model="scripted")
        self.ask("PATCH", "learning/", enabled=True)
        self.ask("PATCH", "settings/", review_interval=10)
        self.counter = self.ask("POST", "skills/", name=f"{slug}-counter", body="1")
        self.skills, self.turns, self.version, self.wrong = [], {}, 1, []
        self.jobs = [self.create, self.update, self.search, self.chat]
        # When each job last began and then went through.
        self.worked_at = dict.fromkeys(self.jobs, 0.0)
        self.outcomes = Counter()

    def ask(self, method, path, **values):
        response = self.api.request(method, path, json=values or None)
        return response.raise_for_status().json()

    def work(self, is_over):
        def repeat(job):
            while not is_over.wait(PAUSE):
                began = time.monotonic()
                try:
                    failure = job()
                except httpx2.HTTPError as error:
                    failure = f"{error!r:.80}"
                self.outcomes[failure or "done"] += 1
                if not failure:
                    self.worked_at[job] = began

        threads = [threading.Thread(target=repeat, args=[job], daemon=True) for job in self.jobs]
        for thread in threads:
            thread.start()
        return threads

    def create(self):
        name = f"{self.slug}-{next(self.numbers)}"
        self.ask("POST", "skills/", name=name, description="Brews tea.", body=name)
        self.skills.append(name)

    def update(self):
        """The body counts the updates, so one that was applied twice or in part would show."""
        path = f"skills/{self.counter['id']}/"
        now = self.ask("GET", path)
        if now["version"] < self.version or now["body"].strip() != str(now["version"]):
            self.wrong.append(f"The counter is {now['body']} at version {now['version']}.")
        changes = {"version": now["version"], "body": str(now["version"] + 1)}
        self.version = self.ask("PATCH", path, **changes)["version"]

    def search(self):
        names = [row["name"] for row in self.ask("GET", "skills/?q=tea&scope=personal")["results"]]
        self.wrong += [f"{name} crossed over." for name in names if not name.startswith(self.slug)]

    def chat(self):
        name = f"{self.slug}-{next(self.numbers)}"
        chat = self.ask("POST", "conversations/", profile=self.profile["id"])
        turn = self.ask("POST", f"conversations/{chat['id']}/turns/", message=f"Save {name}.")
        self.turns[turn["id"]] = name
        self.api.get(f"turns/{turn['id']}/events/")
        status = self.status(turn["id"])
        return None if status == "done" else f"The turn is {status}."

    def read_all(self, path):
        rows, url = [], f"{path}limit=200"
        while url:
            page = self.ask("GET", url)
            rows, url = rows + page["results"], page["next"]
        return rows

    def is_settled(self):
        return all(self.status(turn_id) in ENDED for turn_id in self.turns)

    def status(self, turn_id):
        return self.ask("GET", f"turns/{turn_id}/")["status"]

    def find_wrongs(self):
        self.update()
        stored = {row["name"]: row for row in self.read_all("skills/?scope=personal&")}
        saved = [name for id_, name in self.turns.items() if self.status(id_) == "done"]
        entries = self.read_all("audit/?")
        created = Counter(entry["target"] for entry in entries if entry["event"] == "skill.created")
        versions = self.read_all(f"skills/{self.counter['id']}/revisions/?")
        return [
            *self.wrong,
            *(f"{name} is lost." for name in [*self.skills, *saved] if name not in stored),
            *(f"{name} crossed over." for name in stored if not name.startswith(self.slug)),
            *(f"{name} is logged {created[name]} times." for name in stored if created[name] != 1),
            *(["A revision is lost or doubled."] if len(versions) != self.version else []),
        ]
