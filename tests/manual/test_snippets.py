"""Each example that is no shell command goes to whatever would read it."""

import json
from types import SimpleNamespace

import pytest
from django.db import models
from django.test.utils import isolate_apps
from django.utils.translation import gettext_lazy

from apps.accounts import access
from apps.accounts.actions import TeamShape
from apps.accounts.adapters.actions import UseCase
from apps.accounts.models import Right
from apps.accounts.services import teams
from apps.approvals import services as proposals
from apps.client.evals.questions import read_questions, read_requests
from apps.core import actions, datasets
from apps.formats.skill import read_skill
from apps.tool_servers.services import read_servers
from tests.manual.examples import EXAMPLES
from tests.support.chat import change, connect

TRIED = set()
# `bin/try-deployment` gives it to systemd.
NOT_RUN = {("workspace", "ini")}


def examples(page, language):
    TRIED.add((page, language))
    texts = [each.text for each in EXAMPLES if (each.page, each.language) == (page, language)]
    return pytest.mark.parametrize("text", texts, ids=range(len(texts)))


def test_no_example_is_left_out_and_none_has_gone():
    found = {(each.page, each.language) for each in EXAMPLES if each.language != "sh"}

    assert found == TRIED | NOT_RUN


@examples("data", "json")
def test_a_query(cast, text):
    assert cast.owner.api.get("query/", {"q": text}).json()["columns"]


@examples("profiles", "json")
def test_a_council_to_import(cast, text):
    cast.owner.api.post("profiles/import/", text, content_type="application/json")

    members = {each["name"]: each["members"] for each in cast.owner.api.results("profiles/")}
    assert len(members["Second opinion"]) == 2


@examples("tool-servers", "json")
def test_a_plugins_servers(text):
    used, unused = read_servers(json.loads(text)["mcpServers"])

    assert (len(used), unused) == (1, {})


@examples("skill-files", "markdown")
def test_a_skill(text):
    skill = read_skill(text.encode(), fallback_name="")

    assert (skill.name, skill.auto_offer) == ("shelf-labels", False)


@examples("evals", "yaml")
def test_requests_in_front_matter(text):
    skill = read_skill(f"---\n{text}---\nRead it.".encode(), fallback_name="review")

    assert [bool(question.skill) for question in read_requests(vars(skill))] == [True, True, False]


@examples("evals", "toml")
def test_a_file_of_questions(cast, text, tmp_path):
    (tmp_path / "own.toml").write_text(text)

    [question] = read_questions([tmp_path / "own.toml"])

    assert cast.owner.api.get("query/", {"q": json.dumps(question.queries[0])}).json()["columns"]


@examples("openai", "python")
def test_openais_client(cast, installation, model, text, capsys):
    change(cast.owner.add_profile(model), name="Helper")
    code = text.replace("https://skillhall.example.com", installation.url)
    assert "https://" not in code

    exec(code, {"token": cast.owner.token("agent")})

    assert capsys.readouterr().out == "OK"


@examples("openai", "json")
def test_the_field_in_a_completion(cast, installation, model, text):
    profile = cast.owner.add_profile(model)
    request = {"model": profile.name, "messages": [{"role": "user", "content": "Hello"}]}
    api = connect(installation.url, cast.owner.token())

    answer = api.post(f"{installation.url}/v1/chat/completions", json=request).json()

    assert answer["skillhall"].keys() == json.loads(f"{{{text}}}")["skillhall"].keys()


@examples("approvals", "python")
def test_an_action(cast, text, monkeypatch):
    """A team stands in for the court."""
    declared, court = [], teams.create_team(cast.owner.actor, name="Centre")
    names = {
        **{each.__name__: each for each in [actions.Kind, UseCase, Right]},
        "gettext_lazy": gettext_lazy,
        "add_actions": declared.append,
        "access": SimpleNamespace(visible_courts=access.visible_teams),
        "services": SimpleNamespace(update_court=teams.update_team),
        "CourtShape": TeamShape,
    }

    exec(text, names)

    [action] = declared
    monkeypatch.setitem(actions.all_actions(), action.name, action)
    arguments = {"court": court.id, "name": "North"}
    proposal = proposals.propose(cast.owner.actor, action=action.name, arguments=arguments)
    proposals.approve(cast.owner.actor, proposal.id, confirm_reach=proposal.reach)
    court.refresh_from_db()
    assert court.name == "North"


@examples("data", "python")
def test_a_dataset(text, monkeypatch):
    declared = []
    monkeypatch.setattr(datasets, "register", declared.append)
    monkeypatch.setattr(datasets, "_personal", set())

    def define(title, **fields):
        return type(title, (models.Model,), {"__module__": "apps.core.models", **fields})

    with isolate_apps("apps.core"):
        member = define("Member", name=models.TextField(), phone=models.TextField())
        booking = define(
            "Booking",
            event=models.ForeignKey(define("Event", name=models.TextField()), models.CASCADE),
            seats=models.IntegerField(),
            created_at=models.DateTimeField(),
        )
        exec(text, {"Member": member, "Booking": booking})

    [dataset] = declared
    assert dataset.field_columns[dataset.time].is_moment
    assert dataset.measure_columns["seats"].adds_up
