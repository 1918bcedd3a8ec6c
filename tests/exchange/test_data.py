import io
import json
import zipfile

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.accounts.actors import Suspended
from apps.accounts.models import Account, AuditEntry
from apps.accounts.services.accounts import update_account
from apps.chat.models import Conversation, Turn
from apps.core.account_data import Arrival, Part, parts
from apps.core.row_security import tenant_scope
from apps.exchange import data_archive
from apps.formats.sources import open_archive
from apps.profiles.models import Profile, Reservation, Usage
from apps.profiles.services.profiles import create_profile
from tests.exchange.test_export import FILES, content, import_bytes
from tests.exchange.waiting import ASYNC, finish
from tests.formats.uploads import make_zip
from tests.support.cast import Api
from tests.support.chat import Chat
from tests.support.model_server import Hold, Say

# They outlive the account: the tenant's usage, counted or still under way, and its log.
STAY = {Usage, Reservation, AuditEntry}
MANIFEST = {"skillhall.json": json.dumps({"version": 1, "scope": "personal"})}
TURN = {
    "message": "Hi",
    "answer": "Hello",
    "status": "done",
    "error": "",
    "created_at": "2026-01-01T10:00:00Z",
}
CONVERSATION = {
    "title": "Greeting",
    "updated_at": "2026-01-01T10:00:00Z",
    "profile": {"id": 1, "name": "Gone", "provider": "ollama", "model": "small"},
    "turns": [TURN],
}


def export(person, **query):
    return content(person.api.get("data/export/", query))


def outcomes(person, data, **options):
    items = import_bytes(person, data, "data/import/", **options)
    return [(item["kind"], item["outcome"]) for item in items]


def unpacked(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return b"".join(map(archive.read, archive.namelist()))


def archive_of(*conversations):
    files = {f"conversations/{n}.json": json.dumps(one) for n, one in enumerate(conversations)}
    return make_zip(MANIFEST | files)


def leading_to_an_account():
    found = {Account}
    while more := {
        model
        for model in set(apps.get_models(include_auto_created=True)) - found
        for field in model._meta.concrete_fields
        if field.name.endswith("account_id") or field.related_model in found
    }:
        found |= more
    return found - {Account}


def test_every_table_that_leads_to_an_account_is_deleted_and_exported_or_says_why_not():
    covered = {model for part in parts() for model in part.models}
    # Django's own tables for many-to-many fields go with either side.
    missing = {model for model in leading_to_an_account() - covered if not model._meta.auto_created}
    assert missing == STAY

    for part in parts():
        moves = type(part).dump is not Part.dump and type(part).load is not Part.load
        assert bool(part.folder) is moves is not bool(part.not_exported), part
        if type(part).delete is Part.delete:
            part.rows(Account(id=0))  # Raises for a field that is not there.
            for model in part.models[1:]:
                assert any(
                    field.related_model in part.models
                    and "cascade" in field.remote_field.on_delete.__name__.lower()
                    for field in model._meta.concrete_fields
                ), f"{model} does not go with the rows of its part"


def test_an_account_moves_without_its_keys_and_its_conversation_goes_on(cast, model):
    mine = cast.member.add_profile(model, api_key="sk-very-secret")
    other = create_profile(cast.member.actor, name="B", model="m", seed=7, stop_sequences=[" x"])
    create_profile(cast.member.actor, name="Both", members=[other.id, mine.id], chair_id=mine.id)
    cast.member.add_skill("tea", files=FILES)
    cast.colleague.add_skill("not-mine")
    cast.owner.add_skill("not-mine-either", scope="shared")
    model.script(Say("Three minutes."), Say("Hot."), Say("Yes."))
    chat = Chat.of(cast.member, mine)
    chat.say("How long?")
    data, newcomer = export(cast.member), cast.outsider
    kinds = ["skill", "profile", "profile", "profile", "conversation"]

    assert outcomes(newcomer, data, dry_run=True) == [(kind, "created") for kind in kinds]
    assert newcomer.api.results("profiles/") == newcomer.api.results("conversations/") == []
    assert outcomes(newcomer, data) == [(kind, "created") for kind in kinds]
    for person in [newcomer, cast.member]:
        assert outcomes(person, data) == [(kind, "unchanged") for kind in kinds]
    assert b"sk-very" not in unpacked(data)
    assert cast.audit("data.exported").get().details == {"scope": "personal"}
    chat.say("How hot?")
    assert outcomes(newcomer, export(cast.member))[-1] == ("conversation", "updated")

    with tenant_scope(cast.other.tenant.id):
        assert cast.other.audit("data.imported").count() == 3
        first, second, council = Profile.objects.order_by("id")
        assert second.configuration() == other.configuration()
        assert (council.members, council.chair_id) == ([second.id, first.id], first.id)
        moved = Conversation.objects.get()
    assert "Three minutes." in newcomer.web.get(cast.other.url(f"chat/{moved.id}/")).text
    going_on = Chat.of(newcomer, newcomer.add_profile(model))
    going_on.id = moved.id
    assert going_on.say("Sure?")["answer"] == "Yes."
    said = [message["content"] for message in model.requests[-1].json["messages"]]
    assert said[-5:-1] == ["How long?", "Three minutes.", "How hot?", "Hot."]


def test_shared_definitions_move_and_what_was_limited_stays_closed(cast):
    for name, audience in [("open", None), ("limited", [])]:
        cast.owner.add_skill(name, scope="shared", audience=audience)
        create_profile(cast.owner.actor, name=name, model="m", scope="shared", audience=audience)
    cast.owner.add_skill("private")
    data = export(cast.owner, scope="shared")
    upload = {"file": SimpleUploadedFile("a.zip", data), "scope": "shared"}

    started = cast.outsider.api.post("data/import/", upload, headers=ASYNC)
    job = finish(cast.outsider, started.json()["id"])

    assert (
        [item["outcome"] for item in job["items"]] == ["created"] * job["total"] == ["created"] * 4
    )
    assert {item["name"] for item in job["items"] if item["reason"]} == {"limited"}
    for path, query in [("skills/", {"scope": "shared"}), ("profiles/", {})]:
        assert [row["name"] for row in cast.other.member.api.results(path, **query)] == ["open"]
    assert Api(cast.outsider.token("agent")).get(f"imports/{job['id']}/").status_code == 404


def test_who_may_export_and_import(cast):
    def scopes(api):
        def imports(scope):
            empty = make_zip({"skillhall.json": json.dumps({"version": 1, "scope": scope})})
            return api.post(
                "data/import/", {"file": SimpleUploadedFile("a", empty), "scope": scope}
            )

        return [
            [scope for scope in ["personal", "shared"] if send(scope).status_code != 403]
            for send in [lambda scope: api.get("data/export/", {"scope": scope}), imports]
        ]

    assert scopes(cast.owner.api) == [["personal", "shared"], ["personal", "shared"]]
    assert scopes(cast.admin.api) == [["personal"], ["personal", "shared"]]
    assert scopes(cast.member.api) == [["personal"], ["personal"]]
    assert (
        scopes(Api(cast.owner.token("agent"))) == scopes(Api(cast.owner.token("read"))) == [[], []]
    )
    for who, status in [("owner", 200), ("admin", 403)]:
        response = cast[who].web.post(cast.url("data/export/"), {"scope": "shared"})
        assert response.status_code == status


def test_an_archive_is_believed_no_further_than_a_request(cast):
    planted = TURN | {"transcript": '{"url": "http://127.0.0.1:1/"}', "setup": "{}"}
    bad = [
        CONVERSATION | {"turns": [TURN | {"status": "queued"}]},
        CONVERSATION | {"title": "\0"},
        CONVERSATION | {"profile": CONVERSATION["profile"] | {"provider": "unknown"}},
        [],
    ]
    data = archive_of(*bad, CONVERSATION | {"turns": [planted], "account_id": cast.owner.id})
    entries = dict(MANIFEST)
    key = {"id": 1, "name": "A", "api_key": "sk-1", "base_url": "http://127.0.0.1:1"}
    entries |= {"profiles/1.json": json.dumps(key), "later/1.json": "{}"}

    assert [outcome for _, outcome in outcomes(cast.member, data)] == ["refused"] * 4 + ["created"]
    assert outcomes(cast.member, make_zip(entries)) == [
        ("profile", "created"),
        ("folder", "refused"),
    ]

    turn = Turn.objects.get()
    assert (turn.transcript, turn.setup, turn.conversation.account_id) == ("", "", cast.member.id)
    assert (turn.conversation.profile.name, turn.conversation.profile.model) == ("Gone", "small")
    assert cast.member.api.results("connections/") == []


def test_a_turn_that_is_under_way_comes_with_the_next_export(cast, model):
    chat = Chat.of(cast.member, cast.member.add_profile(model))
    chat.say()
    model.script(hold := Hold("Half", then=" and half"))
    turn_id = chat.start()
    outcomes(cast.colleague, export(cast.member))
    hold.release()
    chat.finish(turn_id)

    outcomes(cast.colleague, export(cast.member))

    moved = Turn.objects.filter(conversation__account=cast.colleague.id).order_by("id")
    assert [turn.answer for turn in moved] == ["OK", "Half and half"]


def test_an_import_stops_within_a_batch_of_a_suspension(cast, monkeypatch):
    monkeypatch.setattr(data_archive, "BATCH", 1)
    data = archive_of(CONVERSATION, CONVERSATION | {"turns": [TURN | {"message": "Later"}]})
    with open_archive(io.BytesIO(data)) as members:
        _total, items = data_archive.load(Arrival(cast.member.actor, "personal"), members)
        next(items)
        update_account(cast.owner.actor, cast.member.id, suspended=True)

        with pytest.raises(Suspended):
            next(items)

    assert Conversation.objects.count() == 1


@pytest.mark.parametrize("dry_run", [True, False])
def test_memories_past_the_limit_are_refused_in_a_preview_too(cast, monkeypatch, dry_run):
    monkeypatch.setattr("apps.memories.services.MAX_MEMORIES", 1)
    records = {
        f"memories/{n}.json": json.dumps({"profile": CONVERSATION["profile"], "text": f"Fact {n}"})
        for n in range(2)
    }

    found = outcomes(cast.member, make_zip(MANIFEST | records), dry_run=dry_run)

    assert found == [("memory", "created"), ("memory", "refused")]


def test_a_conversation_that_went_on_in_both_places_is_left_as_it_is(cast):
    first, second = (
        archive_of(
            CONVERSATION | {"turns": [TURN, TURN | {"created_at": f"2026-02-0{day}T10:00Z"}]}
        )
        for day in (1, 2)
    )

    assert outcomes(cast.member, first) == [("conversation", "created")]
    assert outcomes(cast.member, second) == [("conversation", "refused")]
    assert Turn.objects.count() == 2


@pytest.mark.parametrize(
    ("entries", "scope", "cause"),
    [
        ({"a/SKILL.md": "A"}, "personal", "no data export"),
        ({"skillhall.json": '{"version": 2, "scope": "personal"}'}, "personal", "newer Skillhall"),
        ({"skillhall.json": "{"}, "personal", "cannot be read"),
        (MANIFEST | {"../a": ""}, "personal", "leaves the archive"),
        (MANIFEST, "shared", "Import it as personal"),
    ],
)
def test_an_archive_that_is_refused_as_a_whole(cast, entries, scope, cause):
    upload = {"file": SimpleUploadedFile("a.zip", make_zip(entries)), "scope": scope}

    response = cast.owner.api.post("data/import/", upload)

    assert response.status_code == 400
    assert cause in response.json()["detail"]
