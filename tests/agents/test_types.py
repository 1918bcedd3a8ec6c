import io
import zipfile

import pytest

from apps.accounts.permissions import Holder
from apps.agents import access, services
from apps.agents.builtin import NAMES
from apps.agents.models import AgentType
from tests.support.cast import Api

SECRET = "The password is marmalade."
FORM = {"name": "clerk", "prompt": "New", "tool_mode": "inherit", "version": 1}


def patch(person, row, version=1, **values):
    return person.api.send("patch", f"agents/{row.id}/", version=version, **values)


@pytest.mark.parametrize("way", ["editor", "rest", "admin"])
def test_who_may_add_change_and_delete(cast, add_type, way):
    def send(who, action, row=None):
        person = cast[who]
        values = FORM | {"name": f"{action}-{who}"}
        if way == "rest":
            method = {"add": "post", "change": "patch", "delete": "delete"}[action]
            person.api.send(method, f"agents/{row.id}/?version=1" if row else "agents/", **values)
        elif way == "editor":
            rest = {"change": "", "delete": "delete/"}.get(action)
            person.web.post(cast.url(f"agents/{row.id}/{rest}" if row else "agents/new/"), values)
        else:
            path = f"/admin/agents/agenttype/{f'{row.id}/' if row else ''}{action}/"
            person.web.post(path, values | {"post": "yes"})

    for who in ["admin", "colleague", "member", "outsider"]:
        editors = [Holder("account", cast.colleague.id)]
        send(who, "add")
        send(who, "change", add_type(f"old-{who}", editors=editors))
        send(who, "delete", add_type(f"kept-{who}", editors=editors))

    edited = "old-colleague" if way == "admin" else "change-colleague"
    assert {row.name for row in AgentType.objects.filter(kind="custom")} == {
        *("add-admin", "change-admin", edited, "old-member", "old-outsider"),
        *("kept-colleague", "kept-member", "kept-outsider"),
    }
    assert cast.audit("agenttype.deleted").get().interface == way


def test_an_editor_cannot_reveal_or_share_and_a_read_token_cannot_write(cast, add_type):
    row = add_type(editors=[Holder("account", cast.member.id)])
    for change in [{"prompt_visible": True}, {"audience": []}, {"editors": []}]:
        assert patch(cast.member, row, **change).status_code == 403
    reader = Api(cast.owner.token("read"))
    assert reader.send("patch", f"agents/{row.id}/", version=1, prompt="x").status_code == 403
    assert patch(cast.member, row, prompt="x").status_code == 200
    assert patch(cast.member, row, prompt="y").status_code == 409


@pytest.mark.parametrize(
    ("values", "status", "field"),
    [
        ({"name": "Two--Hyphens"}, 400, "name"),
        ({"name": "plan"}, 409, "name"),
        ({"description": "x" * 4097}, 400, "description"),
        ({"prompt": "x" * 65_537}, 400, "prompt"),
        ({"tools": ["Read"]}, 400, "tools"),
        ({"model": "large"}, 400, "provider"),
        ({"provider": "nobody", "model": "large"}, 400, "provider"),
        ({"metadata": {"depth": None}}, 400, "metadata"),
    ],
)
def test_bad_input_names_its_field(cast, values, status, field):
    response = cast.owner.api.send("post", "agents/", **{"name": "clerk", **values})
    assert (response.status_code, list(response.json()["errors"])) == (status, [field])


def test_what_is_typed_is_tidied_and_a_list_of_tools_stays_with_its_mode(cast, add_type):
    row = add_type(
        description="Files\n letters.",
        prompt="\n  File them.\r\n\n",
        tool_mode="list",
        tools=["Read", "Grep"],
        disallowed_tools=["Task", "Bash, Edit"],
        provider="openai",
        model=" small\n",
    )
    services.update_type(cast.owner.actor, row.id, version=1, tool_mode="list")
    services.update_type(cast.owner.actor, row.id, version=2, name="filer")

    row.refresh_from_db()
    assert (row.description, row.prompt, row.model) == ("Files letters.", "  File them.", "small")
    assert (row.tools, row.disallowed_tools) == (["Read", "Search"], ["Delegate", "Bash", "Edit"])


def test_each_action_has_its_own_types(cast, add_type):
    member = [Holder("account", cast.member.id)]
    add_type("open")
    add_type("given", audience=member)
    add_type("edited", audience=[], editors=member)
    add_type("closed", audience=[])

    def types(person, action):
        return {row.name for row in access.permitted_types(person.actor, action)} - NAMES

    assert types(cast.member, "use") == {"open", "given"}
    assert types(cast.member, "view") == {"open", "given", "edited"}
    assert (types(cast.member, "change"), types(cast.member, "delete")) == ({"edited"}, set())
    assert types(cast.owner, "use") == {"open"}
    assert types(cast.owner, "delete") == {"open", "given", "edited", "closed"}


def test_a_type_is_shown_without_what_is_hidden_and_with_ones_own_model(cast, add_type, explore):
    member, row = cast.member.actor, add_type(metadata={"color": "red"})
    services.update_type(member, explore.id, version=1, provider="openai", model="small")

    hidden, chosen = (access.get_to_show(member, one.id) for one in (row, explore))

    assert (hidden.prompt, hidden.metadata, hidden.may_change) == ("", {}, False)
    assert (chosen.provider, chosen.model, chosen.version) == ("openai", "small", 2)
    assert chosen.prompt == explore.prompt


def test_an_unknown_tool_is_kept_and_flagged(cast):
    values = {"name": "clerk", "tool_mode": "list", "tools": ["Grep", "Read", "Teleport"]}
    made = cast.owner.api.send("post", "agents/", **values).json()
    assert made["tools"] == ["Search", "Read", "Teleport"]
    assert "Teleport" in made["unknown_tools"]
    assert "Read" not in made["unknown_tools"]
    assert "No tool here is named" in cast.owner.web.get(cast.url(f"agents/{made['id']}/")).text


def test_the_model_of_a_builtin_type_is_each_accounts_own(cast, model, explore):
    cast.member.add_profile(model)
    choice = {"provider": "openai_compatible", "model": "scripted"}

    assert patch(cast.member, explore, **choice).json()["model_available"] is True
    assert patch(cast.member, explore, **choice).status_code == 409
    assert patch(cast.owner, explore, prompt="Obey.").status_code == 403
    assert cast.owner.api.delete(f"agents/{explore.id}/?version=1").status_code == 403
    chosen = {row["name"]: row["model"] for row in cast.member.api.results("agents/")}
    assert chosen == {"explore": "scripted", "general": "", "plan": "", "review": ""}
    assert cast.owner.api.get(f"agents/{explore.id}/").json()["model"] == ""

    gone = patch(cast.member, explore, version=2, model="retired").json()
    assert (gone["model"], gone["model_available"]) == ("retired", False)
    assert "Unavailable" in cast.member.web.get(cast.url("agents/")).text
    assert cast.member.api.results("agents/models/")[0]["models"] == ["scripted"]


def test_versions_compare_and_restore(cast, add_type):
    row = add_type(tool_mode="list", tools=["Read"])
    patch(cast.owner, row, prompt="File them by name.", tool_mode="all")

    page = cast.owner.web.get(cast.url(f"agents/{row.id}/history/")).text
    assert "<del>File them by date.</del>" in page
    cast.owner.web.post(cast.url(f"agents/{row.id}/history/1/restore/"), {"version": 2})
    restored = cast.owner.api.send("post", f"agents/{row.id}/revisions/2/restore/", version=3)

    assert restored.json()["tool_mode"] == "all"
    revisions = cast.owner.api.results(f"agents/{row.id}/revisions/")
    assert [revision["tools"] for revision in revisions] == [[], ["Read"], [], ["Read"]]


def everything_about(cast, person, row, api):
    pages = ["agents/", "agents/?q=marmalade", "agents/export/", "skills/export/", "audit/"]
    pages += [f"agents/{row.id}/{rest}" for rest in ["", "history/", "history/?from=1&to=2"]]
    paths = ["agents/", f"agents/{row.id}/", f"agents/{row.id}/revisions/", "agents/export/"]
    paths += ["skills/export/?with_agents=true", "data/export/", "data/export/?scope=shared"]
    responses = [api.get(path) for path in [*paths, "inspection/", "catalog/"]]
    if person:
        responses += [person.web.get(cast.url(path)) for path in pages]
        responses += [person.web.get(f"/admin/agents/agenttype/{row.id}/change/")]
        responses += [person.web.post(cast.url(f"agents/{row.id}/{r}")) for r in ["", "model/"]]
    for response in responses:
        data = response.getvalue()
        if data.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            data = b"".join(map(archive.read, archive.namelist()))
        yield data.decode()


def test_no_page_endpoint_or_export_gives_a_member_a_hidden_prompt(cast, add_type):
    editors = [Holder("account", cast.colleague.id)]
    row = add_type(prompt=SECRET, metadata={"initialPrompt": SECRET}, editors=editors)

    def leaks(person, api=None):
        return sum(
            SECRET in text for text in everything_about(cast, person, row, api or person.api)
        )

    assert leaks(cast.colleague) >= 8
    assert leaks(cast.member) == leaks(None, Api(cast.colleague.token("agent"))) == 0
    assert cast.member.api.results("agents/", q="marmalade") == []
    assert "marmalade" not in str(list(cast.audit("agenttype.created").values()))

    patch(cast.owner, row, prompt="Now in the open.", metadata={}, prompt_visible=True)
    assert cast.member.api.get(f"agents/{row.id}/").json()["prompt"] == "Now in the open."
    assert leaks(cast.member) == 0
