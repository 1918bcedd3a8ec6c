"""Search with an embedding model: a tiny one, to which the words of each topic mean the same."""

import json
import threading

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from apps.accounts.permissions import Holder
from apps.accounts.services import teams
from apps.skills import access, services, store, tasks
from apps.skills.models import Embedding, Skill
from apps.skills.search import embedding, encoder, expect_search, near_duplicates
from apps.skills.search.duplicates import find_twin
from tests.skills.test_search import find
from tests.support.chat import connect
from tests.support.installation import Installation, wait_for

TOPICS = ["invoices bills faktury", "tea samovar čaj", "trains railway vlaky"]


def build_model(folder, topics=TOPICS):
    known = [(word, topic) for topic, line in enumerate(topics) for word in line.split()]
    table = np.zeros((len(known) + 1, len(topics)), np.float32)
    for number, (_word, topic) in enumerate(known, 1):
        table[number, topic] = 1
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["tokens"])],
        "topics",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None])],
        [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, [1, None, len(topics)])],
        [numpy_helper.from_array(table, "table")],
    )
    folder.mkdir()
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), folder / "model.onnx")
    vocabulary = {"?": 0} | {word: number for number, (word, _topic) in enumerate(known, 1)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "?"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return str(folder)


@pytest.fixture
def embed(cast, settings, tmp_path):
    """Sets the model for this process only, and gives what a worker would do with it."""
    settings.EMBEDDING_MODEL = build_model(tmp_path / "model")
    return lambda: embedding.embed_batch(cast.tenant.id, encoder.get_encoder(wait=True))


def test_a_worker_embeds_what_is_saved_and_search_then_finds_it_by_meaning(tmp_path, migrated):
    model = {"SKILLHALL_EMBEDDING_MODEL": build_model(tmp_path / "model")}
    with Installation(migrated(tmp_path / "home"), model) as installation:
        installation.run("create-tenant", "acme", "--owner", "owner@example.com")
        token = installation.run("create-token", "acme", "owner@example.com").stdout.strip()
        with connect(installation.url, token) as api:
            api.post("skills/", json={"name": "chase", "description": "Invoices.", "body": "Ask."})

            found = wait_for(lambda: api.get("skills/?q=faktury").json()["results"], timeout=20)

    assert [row["name"] for row in found] == ["chase"]


def test_meaning_adds_to_words_but_brings_no_strangers(cast, embed, add_many):
    add_many([f"chase-{number}" for number in range(6)], description="Chase invoices.")
    cast.owner.add_skill("ledger", description="Rides trains.", body="Go. " * 99 + "Pay bills.")
    embed()

    assert len(find(cast.owner, "Kde jsou moje faktury")) == 6
    assert len(find(cast.owner, "faktury")) == 3
    assert find(cast.owner, "bills")[0] == "ledger"
    assert find(cast.owner, "xyzzy") == find(cast.owner, "xyzzy plover frotz zork") == []


def test_a_new_skill_is_found_before_its_embedding_among_those_that_have_one(cast, embed, add_many):
    add_many([f"chase-{number}" for number in range(20)], description="Chase invoices.")
    embed()
    cast.owner.add_skill("dispute", description="Dispute the wrong bills.")

    assert find(cast.owner, "I want to dispute these bills")[0] == "dispute"


def test_an_edit_drops_the_old_meaning_at_once_and_brings_the_new_later(cast, embed):
    skill = cast.owner.add_skill("errand", description="Chase invoices.")
    embed()
    assert find(cast.owner, "faktury") == ["errand"]

    services.update_skill(cast.owner.actor, skill.id, version=1, description="Book trains.")
    assert find(cast.owner, "faktury") == find(cast.owner, "vlaky") == []

    assert (embed(), embed()) == (1, 0)
    assert find(cast.owner, "vlaky") == ["errand"]


def test_a_skill_that_changes_or_goes_while_it_is_embedded_gets_no_stale_vector(
    cast, embed, monkeypatch
):
    embed()
    actor, model = cast.owner.actor, encoder.get_encoder(wait=True)
    edited, purged = cast.owner.add_skill("edited"), cast.owner.add_skill("purged")

    def interfere(text):
        monkeypatch.undo()
        services.update_skill(actor, edited.id, version=1, description="Book trains.")
        services.delete_skill(actor, purged.id, version=1)
        services.purge_skill(actor, purged.id)
        return model.encode(text)

    monkeypatch.setattr(model, "encode", interfere)
    embed()

    assert not Embedding.objects.filter(skill__in=[edited.id, purged.id]).exists()


def test_hidden_neighbors_neither_show_nor_crowd(cast, embed):
    for number in range(4):
        values = {"name": f"chase-{number}", "description": "Invoices."}
        cast.colleague.add_skill(**values)
        values["name"] += "-limited"
        cast.owner.add_skill(**values, scope="shared", audience=[Holder("account", cast.owner.id)])
    cast.member.add_skill("mine", description="Invoices, bills and trains.")
    cast.member.add_skill("wordy", description="Trains.", body="Go. " * 99 + "Faktury.")
    embed()

    assert find(cast.member, "faktury", scope="") == ["wordy", "mine"]


def test_vectors_in_memory_give_nothing_that_was_taken_away(cast, embed):
    team = teams.create_team(cast.owner.actor, name="Few", members=[cast.member.id])
    audience = [Holder("team", team.id)]
    cast.owner.add_skill("chase", description="Invoices.", scope="shared", audience=audience)
    embed()
    assert find(cast.member, "faktury", scope="") == ["chase"]

    teams.update_team(cast.owner.actor, team.id, members=[])

    assert find(cast.member, "faktury", scope="") == []


def test_the_sweep_works_through_a_backlog_and_a_change_of_model(
    cast, embed, add_many, settings, tmp_path, monkeypatch
):
    add_many([f"skill-{number}" for number in range(embedding.BATCH + 1)])
    cast.owner.add_skill("errand", description="Chase invoices.")
    embed()
    settings.EMBEDDING_MODEL = build_model(tmp_path / "other", ["invoices rechnungen", "tea"])
    assert find(cast.owner, "invoices") == ["errand"]

    def run_here(*tenant_ids):
        tasks.embed_skills(*{cast.tenant.id}.intersection(tenant_ids))

    monkeypatch.setattr(tasks.embed_skills, "delay", run_here)
    tasks.sweep_embeddings()

    done = Embedding.objects.filter(model=encoder.get_encoder(wait=True).id)
    wait_for(lambda: done.count() == access.catalog(cast.owner.actor).count(), timeout=20)
    assert find(cast.owner, "rechnungen") == ["errand"]


def test_a_text_that_was_read_ahead_is_not_read_again(cast, embed, monkeypatch):
    cast.owner.add_skill("errand", description="Chase invoices.")
    embed()
    model, read = encoder.get_encoder(wait=True), []
    encode = model._encode
    monkeypatch.setattr(model, "_encode", lambda text: read.append(text) or encode(text))

    expect_search(cast.tenant.id, "Never searched")
    find(cast.owner, "invoices")
    expect_search(cast.tenant.id, "bills")

    assert find(cast.owner, "bills") == ["errand"]
    assert read == ["invoices", "bills"]


def test_search_does_not_wait_for_a_download(cast, embed, settings, tmp_path, monkeypatch):
    cast.owner.add_skill("errand", description="Chase invoices.")
    embed()
    arrived = threading.Event()

    def fetch(model, name, *, download):
        return tmp_path / "model" / name if download and arrived.wait(20) else None

    monkeypatch.setattr(encoder, "_fetch", fetch)
    settings.EMBEDDING_MODEL = "example/slow"

    assert (find(cast.owner, "invoices"), find(cast.owner, "faktury")) == (["errand"], [])
    arrived.set()
    assert wait_for(lambda: find(cast.owner, "faktury"), timeout=20) == ["errand"]


def test_a_broken_model_is_reported_and_words_still_serve(cast, embed, settings, tmp_path, caplog):
    cast.owner.add_skill("errand", description="Chase invoices.")
    embed()
    settings.EMBEDDING_MODEL = str(tmp_path)

    assert find(cast.owner, "invoices") == ["errand"]
    wait_for(lambda: "Could not get tokenizer.json" in caplog.text, timeout=20)


def test_a_twin_in_other_words_is_found_before_anything_is_embedded(embed):
    draft, *others = (
        Skill(name="one", description=text)
        for text in ["Chase invoices.", "Book trains.", "Send the bills."]
    )

    assert find_twin(draft, others) is others[1]
    assert find_twin(draft, others[:1]) is None


def test_near_duplicates_include_those_in_other_words(cast, embed):
    texts = {"one": "Chase invoices.", "two": "Send the bills.", "three": "Book the trains."}
    one, two, three = (cast.owner.add_skill(name, description=text) for name, text in texts.items())
    cast.member.add_skill("theirs", description="Faktury.")
    embed()

    def groups():
        library = store.get_library(cast.tenant.id)
        return near_duplicates(library, access.catalog(cast.owner.actor), 10)

    assert groups() == [[one.id, two.id]]
    services.update_skill(cast.owner.actor, one.id, version=1, description="Book the trains.")
    assert groups() == [[one.id, three.id]]
    four = cast.owner.add_skill("four", description="Faktury.")
    assert groups() == [[one.id, three.id]]
    embed()
    assert sorted(groups()) == [[one.id, three.id], [two.id, four.id]]


def test_an_edit_that_leaves_the_embedded_text_keeps_its_vector(cast, embed, monkeypatch):
    skill = cast.owner.add_skill("errand", description="Chase invoices. " * 20)
    embed()
    services.update_skill(cast.owner.actor, skill.id, version=1, body="Be firm.")

    with monkeypatch.context() as patch:
        patch.setattr(encoder.get_encoder(wait=True), "encode", None)
        assert embed() == 1

    assert find(cast.owner, "faktury") == ["errand"]


def test_a_quoted_description_comes_first_and_lends_its_meaning_only_to_its_readers(cast, embed):
    quote = "seven quiet herons wade past northern marshes toward da"
    description = "Tea, as seven quiet herons wade past northern marshes toward dawn."
    readers = [Holder("account", cast.member.id)]
    cast.admin.add_skill("herons", description=description, scope="shared", audience=readers)
    cast.admin.add_skill("urn", description="Samovar.", scope="shared")
    embed()

    assert find(cast.member, quote, scope="shared") == ["herons", "urn"]
    assert find(cast.colleague, quote, scope="shared") == []
