"""A second machine's web server and worker share only Postgres, Redis and keys with the first."""

import re
from dataclasses import dataclass

import httpx2
import psutil
import pytest

from apps.accounts.permissions import Holder
from apps.signin.services import links
from config import environment
from config.celery import app
from tests.runtime.probes import accepts, status_of
from tests.support.cast import OPERATOR
from tests.support.chat import Chat, connect
from tests.support.installation import Installation, wait_for
from tests.support.interfaces import FormValues
from tests.support.mcp import Mcp
from tests.support.model_server import Call, Hold
from tests.support.plugins import install_plugin


@dataclass
class Machine:
    web: Installation
    worker: Installation

    def is_asking(self, request):
        connections = psutil.Process(self.worker.pid("turns")).net_connections("tcp")
        return request.client_port in {connection.laddr.port for connection in connections}


@pytest.fixture(scope="module")
def second(installation, tmp_path_factory):
    env = {
        "DATABASE_URL": environment.database_url(),
        "REDIS_URL": environment.redis_url(),
        "SKILLHALL_PUBLIC_URL": installation.url,
        "SKILLHALL_SECRET_KEY": environment.secret_key(),
        "SKILLHALL_MASTER_KEY": ",".join(environment.master_keys()),
    }
    home = tmp_path_factory.mktemp("second") / "home"
    web, worker = Installation(home, env), Installation(home, env)
    web.launch("web", "--port", str(web.port))
    worker.launch("worker", "--queue", "turns")
    try:
        wait_for(lambda: status_of(web, "/healthz") == 200)
        name = f"turns-{wait_for(lambda: worker.pid('turns'))}@*"
        wait_for(lambda: app.control.inspect(pattern=name, matcher="glob", limit=1).ping())
        yield Machine(web, worker)
    finally:
        web.stop()
        worker.stop()


@pytest.fixture(params=[1, -1], ids=["first to second", "second to first"])
def machines(request, installation, second):
    return [Machine(installation, installation), second][:: request.param]


@pytest.fixture
def open_chat(cast, model):
    model.api_key = "only-the-master-key-opens-this"
    profile, token = cast.member.add_profile(model, api_key=model.api_key), cast.member.token()
    return lambda machine: Chat(connect(machine.web.url, token), profile.id)


def hold_a_turn(open_chat, model, *, web, worker):
    """The queue chooses the worker, so turns are started until one reaches this one."""

    def try_one():
        model.script(hold := Hold("Half", then=" and half"))
        chat = open_chat(web)
        turn_id = chat.start()
        assert hold.started.wait(30)
        if worker.is_asking(model.requests[-1]):
            return chat, turn_id, hold
        hold.release()
        chat.finish(turn_id)
        return None

    return wait_for(try_one)


def test_a_session_and_a_token_made_on_one_work_on_the_other(cast, installation, machines):
    here, there = (machine.web for machine in machines)
    link = links.create_sign_in_link(OPERATOR, cast.member.account.user)
    form = cast.url("account/tokens/new/")

    with httpx2.Client(trust_env=False, follow_redirects=True) as browser:
        browser.get(link.replace(installation.url, here.url))
        values = FormValues(browser.get(there.url + form).text).values | {"name": "Laptop"}
        made = browser.post(here.url + form, data=values)

    assert accepts(there, re.search(r"skh_[\w-]{20,}", made.text)[0])


def test_a_turn_started_on_one_streams_from_the_other_and_stops_there(machines, open_chat, model):
    here, there = machines
    chat, turn_id, hold = hold_a_turn(open_chat, model, web=here, worker=here)

    chat.http.base_url = f"{there.web.url}/api/v1/"
    text = next(data for _number, kind, data in chat.events(turn_id) if kind == "text")
    chat.http.post(f"turns/{turn_id}/stop/")

    assert text == {"delta": "Half"}
    assert hold.abandoned.wait(30)
    assert chat.finish(turn_id)["status"] == "stopped"


def test_a_client_that_changes_machines_gets_each_event_once(machines, open_chat, model):
    here, there = machines
    model.script(Call("ListSkills"), hold := Hold("Half", then=" and half"))
    chat = open_chat(here)
    turn_id = chat.start()
    seen = [next(chat.events(turn_id))]

    chat.http.base_url = f"{there.web.url}/api/v1/"
    rest = chat.events(turn_id, after=1)
    seen += [next(rest), next(rest)]
    hold.release()
    seen += rest

    chat.http.base_url = f"{here.web.url}/api/v1/"
    assert seen == list(chat.events(turn_id))
    assert "".join(data.get("delta", "") for *_, data in seen) == "Half and half"


def test_what_is_revoked_through_one_is_gone_at_once_on_the_other(cast, machines, open_chat, model):
    here, there = machines
    skill = cast.owner.add_skill(scope="shared", audience=[Holder("account", cast.member.id)])
    install_plugin(cast, grantable=True)
    owner = connect(here.web.url, cast.owner.token())
    grant = owner.post("plugins/parks/grants/", json={"account": cast.member.id}).json()
    member = connect(there.web.url, cast.member.token())
    mcp = Mcp(there.web.url, cast.member.token("agent"))

    def seen():
        texts = {
            "list": member.get("skills/").text,
            "search": member.get("skills/", params={"q": "brew tea tree survey"}).text,
            "MCP": mcp.call("ListSkills"),
        }
        chat, turn_id, hold = hold_a_turn(open_chat, model, web=there, worker=there)
        hold.release()
        chat.finish(turn_id)
        texts["prompt"] = model.requests[-1].body.decode()
        return {(way, name): name in text for way, text in texts.items() for name in names}

    names = ["brew-tea", "tree-survey"]
    before = seen()
    owner.patch(f"skills/{skill.id}/", json={"version": 1, "audience": []}).raise_for_status()
    owner.delete(f"plugins/parks/grants/{grant['id']}/").raise_for_status()

    assert before == dict.fromkeys(before, True)
    assert seen() == dict.fromkeys(before, False)
    assert member.get(f"skills/{skill.id}/").status_code == 404


def test_a_skill_written_on_one_is_found_by_the_others_search(cast, machines):
    here, there = (connect(machine.web.url, cast.member.token()) for machine in machines)

    def find(word):
        return [row["name"] for row in there.get("skills/", params={"q": word}).json()["results"]]

    assert find("samovar") == []
    skill = here.post("skills/", json={"name": "brew", "body": "Fill the samovar."}).json()
    assert find("samovar") == ["brew"]
    here.patch(f"skills/{skill['id']}/", json={"version": 1, "body": "Fill the kettle."})
    assert (find("samovar"), find("kettle")) == ([], ["brew"])


def test_the_workers_share_the_turns_and_each_runs_once(installation, second, open_chat, model):
    machines, turns = [Machine(installation, installation), second], []
    model.default = hold = Hold("Half", then=" and half")

    def start_more():
        for chat in map(open_chat, machines):
            turns.append((chat, chat.start()))
        wait_for(lambda: len(model.requests) >= len(turns))
        return len(turns) >= 6 and all(any(map(m.is_asking, model.requests)) for m in machines)

    wait_for(start_more)
    hold.release()

    assert {chat.finish(turn_id)["answer"] for chat, turn_id in turns} == {"Half and half"}
    assert len(model.requests) == len(turns)
