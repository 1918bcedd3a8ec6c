import csv
from datetime import UTC, datetime, timedelta

from django.utils import timezone

from apps.analytics import access, charts, digests, services, tasks
from apps.analytics.models import Pin, Result
from tests.analytics.support import store, where
from tests.support.races import race
from tests.support.usage import spend


def test_a_csv_holds_no_formula_and_keeps_numbers_as_numbers(cast):
    spend(cast, "owner", model='=HYPERLINK("x"),é', cost=-2)
    result = store(cast.owner, groups=["model"], title='Spend\r\n"x"')

    response = cast.owner.api.get(f"results/{result.id}/csv/")

    lines = response.content.decode("utf-8-sig").splitlines()
    assert list(csv.reader(lines, quoting=csv.QUOTE_NONNUMERIC)) == [
        ["model", "cost"],
        ['\'=HYPERLINK("x"),é', -2],
    ]
    assert response["Content-Disposition"] == 'attachment; filename="spend-x.csv"'


def test_bars_are_to_scale_on_both_sides_of_zero(cast):
    for model, cost in [("a", 3), ("b", -1), ("c", None)]:
        spend(cast, "owner", model=model, cost=cost)

    bars = charts.draw(store(cast.owner, groups=["model"], chart="bar"))["bars"]

    assert [list(bar.values()) for bar in bars] == [
        ["a", "$3.00", "25.00", "75.00"],
        ["b", "-$1.00", "0.00", "25.00"],
        ["c", "Unknown", "25.00", "0.00"],
    ]


def test_a_line_drops_to_zero_only_where_there_was_nothing(cast):
    for model, day, cost in [("a", 1, 4), ("a", 3, 2), ("b", 3, 1), ("unpriced", 3, None)]:
        spend(cast, "owner", model=model, cost=cost, created_at=datetime(2025, 5, day, tzinfo=UTC))

    def lines(**query):
        drawing = charts.draw(store(cast.owner, bucket="day", chart="line", **query))
        return {
            line["name"]: [(float(dot["x"]), float(dot["y"])) for dot in line["dots"]]
            for line in drawing["lines"]
        }

    assert lines(groups=["model"]) == {
        "a": [(0, 0), (50, 100), (100, 50)],
        "b": [(0, 100), (50, 100), (100, 75)],
    }
    assert lines(filters=where("cost > 0")) == {"Cost": [(0, 0), (100, 25)]}
    assert list(lines(measures=["input_tokens", "output_tokens", "cost"])) == [
        "Input tokens",
        "Output tokens",
    ]


def test_a_shared_pin_runs_anew_as_whoever_looks(cast):
    pins = [
        services.create_pin(cast.admin.actor, store(cast.admin, dataset).id, scope="shared")
        for dataset in ("usage", "accounts")
    ]
    spend(cast, "member", cost=1)
    spend(cast, "colleague", cost=2)

    for who, cost, count in [("admin", 3, 2), ("member", 1, 1)]:
        tile = cast[who].web.get(cast.url(f"pins/{pins[0].id}/")).text
        assert f"<dd>${cost}.00</dd>" in tile
        assert ("your own data" in tile) is (who == "member")
        assert cast[who].api.get(f"pins/{pins[0].id}/result/").json()["rows"] == [[cost]]
        assert len(cast[who].api.results("pins/")) == count


def test_a_personal_pin_and_a_digest_are_their_accounts_alone(cast):
    member, owner = cast.member.actor, cast.owner.actor
    pin = services.create_pin(member, store(cast.member).id)
    digests.update_subscription(member, frequency="weekly")

    assert [list(access.visible_pins(actor)) for actor in (member, owner)] == [[pin], []]
    assert [access.get_subscription(a).frequency for a in (member, owner)] == ["weekly", "off"]


def test_a_result_goes_with_its_dataset(cast):
    kept, gone = store(cast.owner), store(cast.owner)
    Result.objects.filter(id=gone.id).update(query={"dataset": "of_a_removed_app"})

    assert list(access.own_results(cast.owner.actor)) == [kept]


def test_a_pin_that_its_dataset_has_outgrown_says_so(cast):
    pin = services.create_pin(cast.owner.actor, store(cast.owner).id)
    Pin.objects.update(query={"dataset": "usage", "groups": ["gone"]})

    assert "There is no “gone”" in cast.owner.web.get(cast.url(f"pins/{pin.id}/")).text


def test_a_query_is_pinned_once_and_the_limit_holds_in_a_race(cast, monkeypatch):
    monkeypatch.setattr(services, "MAX_PINS", 2)
    actor, ids = cast.owner.actor, [store(cast.owner, title=title).id for title in "aabc"]

    race(lambda id_: services.create_pin(actor, id_), ids[:2])
    assert Pin.objects.count() == cast.audit("pin.created").count() == 1
    outcomes = race(lambda id_: services.create_pin(actor, id_), ids[2:])

    assert sorted(type(outcome).__name__ for outcome in outcomes) == ["Pin", "ValidationError"]


def test_old_results_are_deleted_and_their_pins_stay(cast):
    old, new = store(cast.owner), store(cast.owner)
    pin = services.create_pin(cast.owner.actor, old.id)
    Result.objects.filter(id=old.id).update(created_at=timezone.now() - timedelta(days=91))

    tasks.delete_old_results()

    assert list(Result.objects.all()) == [new]
    assert cast.owner.api.get(f"pins/{pin.id}/result/").status_code == 200
