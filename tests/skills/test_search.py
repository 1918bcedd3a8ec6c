import random

import pytest

from apps.accounts.permissions import Holder
from apps.skills import access, index, offers, services, store, tasks
from apps.skills.search import near_duplicates, ranking
from tests.support.chat import count_queries

LONG = " ".join(f"then step{number}" for number in range(70))


def find(person, text, **filters):
    rows = person.api.results("skills/", q=text, **{"scope": "personal", **filters})
    return [row["name"] for row in rows]


def test_the_best_match_comes_first_however_it_is_asked_for(cast):
    cast.owner.add_skill("invoices", description="Chase unpaid bills.", body="Mind the ledger.")
    cast.owner.add_skill("archive", description="Store papers.", body="Invoices go in a box.")
    cast.owner.add_skill("coffee", description="Objednávka kávy.")
    cast.owner.add_skill("minutes", description="会議の議事録を作成する")
    cast.owner.add_skill("report", description="주간 보고서를 작성합니다")
    cast.owner.add_skill("orders", description="Vyřizuje reklamace zboží. Παραγγελία.")
    cast.owner.add_skill("kubernetes", description="Documentation of the cluster.")
    expected = {
        "보고서": "report",
        "今日の会議の議事録を書いてください": "minutes",
        "παραγγελια": "orders",
        "reklamaci": "orders",
        "Pomoz mi prosím s touhle reklamací": "orders",
        "documentati": "kubernetes",
        "dokumentaton": "kubernetes",
        "ledgre": "invoices",
        "please help me with my kuberntes": "kubernetes",
        "ＫＵＢＥＲＮＥＴＥＳ": "kubernetes",
        "invoice": "invoices",
        "ledger": "invoices",
        "A customer is late with a bill, can you help with chasing it?": "invoices",
        "unpeid": "invoices",
        "invo": "invoices",
        "objednavka": "coffee",
        "議事録": "minutes",
        'papers" AND (name:*': "archive",
    }

    assert {text: find(cast.owner, text)[0] for text in expected} == expected
    for text in [
        "?!",
        "xyzzy",
        "the xyzzy",
        "documentxyzzy",
        "量子力学",
        "x" * 500,
        "what is that for?",
    ]:
        assert find(cast.owner, text) == [], text


def test_a_word_that_only_one_body_has_finds_that_skill_first(cast):
    cast.owner.add_skill("deploy", description="Deploy and deployment.", body="Deploy.")
    cast.owner.add_skill("long", body="Go on. " * 10_000 + "Deployable.")

    assert find(cast.owner, "deployable") == ["long", "deploy"]


@pytest.mark.parametrize("layout", ["{paste}\n\n{request}\nThanks!", "{request}\n{paste}"])
def test_a_request_is_heard_beside_a_long_paste(cast, add_many, layout):
    paste = " ".join(f"entry{number}" for number in range(300))
    add_many([f"log-{number}" for number in range(12)], description=paste)
    cast.owner.add_skill("samovar")
    text = layout.format(paste=f"{paste}\n" * 20, request="Now heat the samovar")

    found = offers.match_offers(cast.owner.actor, store.get_library(cast.tenant.id), text)

    assert "samovar" in [skill["name"] for skill in found]


def test_a_skill_comes_first_for_its_own_name(cast):
    cast.owner.add_skill("design-system", description="Keeps colours alike.")
    cast.owner.add_skill("system-design", description="Design a system.", body="System design.")

    for text in ["design-system", "Design system"]:
        assert find(cast.owner, text) == ["design-system", "system-design"]


def test_search_follows_every_change_at_once(cast, interface):
    skill = cast.owner.add_skill(body="Samovar.")
    assert interface.find_skills("owner", "samovar") == ["brew-tea"]

    services.update_skill(cast.owner.actor, skill.id, version=1, body="Kettle.")
    assert interface.find_skills("owner", "samovar") == []
    assert interface.find_skills("owner", "kettle") == ["brew-tea"]

    services.delete_skill(cast.owner.actor, skill.id, version=2)
    assert interface.find_skills("owner", "kettle") == []


def test_better_matches_that_one_may_not_see_crowd_nothing_out(cast, monkeypatch):
    monkeypatch.setattr(ranking, "_DEPTH", 12)
    for number in range(15):
        audience = [Holder("account", cast.owner.id)]
        cast.owner.add_skill(f"samovar-{number}", scope="shared", audience=audience)
    cast.outsider.add_skill("samovar")
    cast.member.add_skill(body="Samovar.")

    assert [row["name"] for row in cast.member.api.results("skills/", q="samovar", limit=1)] == [
        "brew-tea"
    ]


def test_a_word_of_a_hidden_skill_stops_no_guess(cast):
    cast.owner.add_skill("samovr", scope="shared", audience=[Holder("account", cast.owner.id)])
    cast.colleague.add_skill(body="Samovr.")
    cast.member.add_skill("samovar")

    assert find(cast.member, "samovr", scope="") == ["samovar"]


def test_any_text_is_a_query_and_finds_only_what_is_in_the_catalog(cast):
    cast.member.add_skill("samovar")
    cast.owner.add_skill("theirs", description="Samovar 議事録.")
    library, chance = store.get_library(cast.tenant.id), random.Random(0)
    pieces = ["samovar", "samovr", "議事録", "ß", "İ", "\u0301", "🙂", "x" * 120, *' \n.*"(\\-1']

    for _ in range(150):
        text = "".join(chance.choices(pieces, k=chance.choice([1, 3, 10, 300])))
        found = offers.match_offers(cast.member.actor, library, text)
        assert "theirs" not in [skill["name"] for skill in found]


def test_the_pages_of_a_search_have_each_match_once(cast, add_many):
    names = [f"skill-{number:02}" for number in range(25)]
    add_many(names)

    pages = [find(cast.owner, "receipts", limit=10, offset=offset) for offset in (0, 10, 20)]

    assert sorted(name for page in pages for name in page) == names


@pytest.mark.parametrize(
    ("pattern", "content"), [("meta.json", None), ("meta.json", "{"), ("change", "999")]
)
def test_an_index_that_is_lost_damaged_or_ahead_is_built_anew(cast, settings, pattern, content):
    cast.owner.add_skill("samovar")
    find(cast.owner, "samovar")
    [path] = (settings.HOME / "index" / str(cast.tenant.id)).glob(f"*/{pattern}")
    path.write_text(content) if content else path.unlink()
    index._opened.cache_clear()

    assert find(cast.owner, "samovar") == ["samovar"]


def test_indexes_of_other_epochs_and_of_deleted_tenants_are_removed(cast, settings):
    root = settings.HOME / "index"
    find(cast.owner, "samovar")
    [old] = root.glob(f"{cast.tenant.id}/*/")
    store.forget_index(cast.tenant.id)
    find(cast.owner, "samovar")
    assert not old.exists()

    old.mkdir()
    (root / "999999" / old.name).mkdir(parents=True)
    tasks.sweep_indexes()

    [current] = root.glob(f"{cast.tenant.id}/*/")
    assert (current != old, (root / "999999").exists()) == (True, False)


def test_near_duplicates_share_most_of_a_description_or_a_body(cast):
    steps = [f"Step {number} is to check shelf {number * 7}." for number in range(30)]
    description = "Chase the customers who have not paid their invoices within thirty days"
    texts = [
        (description, "Write."),
        ("Count the stock.", " ".join(steps)),
        (f"{description} or so", "Call."),
        ("Take an inventory.", " ".join(steps[1:])),
        ("Check every shelf.", " ".join(steps)),
        ("Chase the cat away.", "Write."),
    ]
    ids = [
        cast.owner.add_skill(f"skill-{number}", description=description, body=body).id
        for number, (description, body) in enumerate(texts)
    ]
    cast.member.add_skill(description=description)
    library, catalog = store.get_library(cast.tenant.id), access.catalog(cast.owner.actor)

    assert near_duplicates(library, catalog, 10) == [[ids[1], ids[3], ids[4]], [ids[0], ids[2]]]
    assert len(near_duplicates(library, catalog, 1)) == 1
    assert near_duplicates(library, catalog.none(), 10) == []


def test_near_duplicates_follow_every_change(cast):
    owner, same = cast.owner.actor, "Chase the customers who have not paid their invoices"
    first, second, third = (cast.owner.add_skill(name, description=same).id for name in "abc")
    other = cast.owner.add_skill("d", description="Count the stock.").id

    def groups(person=cast.owner):
        catalog = access.catalog(person.actor).filter(scope="personal")
        return near_duplicates(store.get_library(cast.tenant.id), catalog, 10)

    assert groups() == [[first, second, third]]
    services.update_skill(owner, first, version=1, description="Book the trains.")
    assert groups() == [[second, third]]
    services.update_skill(owner, other, version=1, description=same)
    services.delete_skill(owner, second, version=1)
    assert groups() == [[third, other]]
    assert groups(cast.member) == []


def test_a_search_takes_no_more_queries_as_it_finds_more(cast, add_many):
    def grow(numbers):
        for who in ["owner", "member"]:
            add_many([f"skill-{number}" for number in numbers], who=who)
        return [
            count_queries(cast.owner.api, "skills/?q=receipts"),
            count_queries(cast.owner.api, "catalog/?message=receipts"),
            count_queries(cast.owner.web, cast.url("skills/?q=receipts")),
        ]

    assert grow(range(1, 3)) == grow(range(3, 9))


def test_a_quoted_description_comes_before_skills_that_repeat_some_of_its_words(cast, add_many):
    add_many([f"plain-{number}" for number in range(20)], description="Sort old paper files daily.")
    cast.owner.add_skill("herons-marshes", description="Herons, marshes.", body="Herons marshes.")
    cast.owner.add_skill(
        "wanted", description=f"Sort old paper files on herons and marshes. {LONG}"
    )

    assert find(cast.owner, "Sort old paper files on herons and marshes. Th")[0] == "wanted"


def test_a_skill_that_is_removed_for_good_leaves_the_index(cast):
    def holders():
        return index.get_searcher(store.get_library(cast.tenant.id)).doc_freq(
            "spelled_body", "oolong"
        )

    skill, actor = cast.member.add_skill(body="Oolong."), cast.member.actor
    assert holders() == 1

    services.delete_skill(actor, skill.id, version=1)
    services.purge_skill(actor, skill.id)

    assert holders() == 0
