"""Every list that an `access.py` gives: whose rows it has, its order and its search."""

from datetime import timedelta
from importlib import import_module
from inspect import getmembers, isfunction, signature
from operator import attrgetter
from pathlib import Path

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from apps.accounts.models import TenantSettings
from apps.core.row_security import tenant_scope
from apps.learning import access as learning
from apps.learning.models import Learner
from tests.permissions import tables
from tests.permissions.copies import copy_row

FUNCTIONS = {
    f"{path.parent.name}.{name}": function
    for path in sorted(Path("apps").glob("*/access.py"))
    for name, function in getmembers(import_module(f"apps.{path.parent.name}.access"), isfunction)
    if function.__module__ == f"apps.{path.parent.name}.access"
}
FOR_ADMINS = {
    *["accounts.visible_teams", "accounts.visible_audit_entries"],
    *["marketplaces.visible_marketplaces", "marketplaces.counted_marketplaces"],
    *["marketplaces.visible_entries", "signin.visible_invitations", "signin.visible_providers"],
    *["tool_servers.managed_servers", "tool_servers.managed_tools"],
}
NEWEST_FIRST = [
    *["accounts.visible_credentials", "accounts.inbox"],
    *["analytics.own_results", "approvals.visible_proposals", "chat.own_conversations"],
    *["chat.own_turns", "exchange.own_imports", "gateway.visible_connected_clients"],
    *["learning.own_reviews", "learning.own_lessons", "memories.own_memories"],
]
ORDERS = {
    **dict.fromkeys(NEWEST_FIRST, lambda row: -row.id),
    "accounts.visible_accounts": attrgetter("user.email"),
    "accounts.visible_audit_entries": lambda row: (-row.created_at.timestamp(), -row.id),
    "accounts.visible_teams": lambda team: (not team.is_everyone, team.name),
    "agents.permitted_types": lambda row: (row.kind, row.name.lower()),
    "analytics.visible_pins": lambda pin: (pin.owner_id is not None, pin.id),
    "marketplaces.visible_marketplaces": attrgetter("name"),
    "marketplaces.visible_entries": attrgetter("name"),
    "plugins.visible_plugins": attrgetter("name"),
    "plugins.grantable_plugins": attrgetter("name"),
    "profiles.permitted_connections": attrgetter("id"),
    "profiles.visible_caps": attrgetter("account.user.email"),
    "signin.visible_invitations": attrgetter("email"),
    "tool_servers.managed_servers": attrgetter("plugin.name", "name"),
}
ARGUMENTS = {"action": "view", "text": "", "of_tenant": False}


def required(function):
    parameters = signature(function).parameters.values()
    return [each.name for each in parameters if each.default is each.empty]


LISTS = [
    name
    for name, function in FUNCTIONS.items()
    if "QuerySet" in str(signature(function).return_annotation)
    if "actor" in required(function) and {*required(function)} <= {"actor", *ARGUMENTS}
]


def rows_of(name, actor):
    function = FUNCTIONS[name]
    return function(actor, **{key: ARGUMENTS[key] for key in required(function)[1:]})


def test_no_list_leaves_other_tenants_to_row_security_alone(world):
    def is_ours(row):
        return getattr(row, "token", row).tenant_id == world.tenant.id

    stranger = world.outsider.actor
    with tenant_scope(stranger.tenant_id):
        lists = {name: rows_of(name, stranger) for name in LISTS}

    with world.undone():
        leaking = {name for name, rows in lists.items() if any(map(is_ours, rows))}

    assert len(lists) > 30
    assert leaking == set()


def test_a_member_is_refused_the_lists_of_admins_and_has_only_their_own_of_the_private(world):
    refused, shown = set(), set()
    with world.undone():
        colleague, admin = world.colleague.actor, world.admin.actor
        for name in LISTS:
            try:
                rows_of(name, colleague)
            except PermissionDenied:
                refused.add(name)
            if ".own_" in name or name in ("accounts.inbox", "profiles.visible_usage"):
                assert rows_of(name, world.member.actor).exists() or name == "agents.own_choices"
                shown |= {name} if rows_of(name, admin).exists() else set()

    assert (refused, shown) == (FOR_ADMINS, set())


def test_lists_have_an_order_of_their_own(world):
    with world.undone():
        for add_rows in tables.each("add_rows"):
            add_rows(world, [2, 0, 1])
        owner, member = world.owner.actor, world.member.actor
        for name, key in ORDERS.items():
            actors = [owner] if name in FOR_ADMINS else [owner, member]
            rows = max((list(rows_of(name, actor)) for actor in actors), key=len)
            assert len(rows) > 2, name
            assert rows == sorted(rows, key=key), name


@pytest.mark.parametrize(
    ("name", "thing", "fields", "most"),
    [
        ("agents.search_types", "agent", ["name", "description"], 20),
        ("marketplaces.visible_entries", "offered_plugin", ["name", "description", "skills"], 20),
        ("chat.search_conversations", "conversation", ["title"], 10),
    ],
)
def test_a_search_takes_its_first_words_each_from_any_field(world, name, thing, fields, most):
    row = getattr(world, thing)
    for field in fields:
        with world.undone():
            actor = (world.owner if name in FOR_ADMINS else world.member).actor
            value = ["zebra"] if field == "skills" else "zebra"
            type(row).objects.filter(id=row.id).update(**{field: value})

            assert list(FUNCTIONS[name](actor, "ZEB bra " * (most // 2) + "yak")) == [row]
            assert not FUNCTIONS[name](actor, "zebra " * (most - 1) + "yak")


def test_the_audit_log_is_filtered_by_each_field(world):
    now, day = timezone.now(), timedelta(days=1)
    with world.undone():
        changes = [{"actor": "zebra"}, {"event": "zebra"}, {"target": "zebra"}]
        changes += [{"details": {"a": "zebra"}, "interface": "mcp", "created_at": now - 9 * day}]
        *recent, old = copy_row(world.entry, changes)

        def find(**filters):
            return list(FUNCTIONS["accounts.visible_audit_entries"](world.owner.actor, **filters))

        assert find(q="ZEBRA") == [*recent[::-1], old]
        assert find(q="zebra yak") == []
        assert find(q="zebra", interface="mcp") == find(until=(now - 5 * day).date()) == [old]
        assert find(q="zebra", since=(now - 5 * day).date()) == recent[::-1]


def test_learning_is_summed_up_for_its_account_and_for_admins(world):
    with world.undone():
        member, long_ago = world.member.actor, timezone.now() - timedelta(days=31)
        copies = [
            {"status": "failed", "created_at": long_ago},
            {"status": "done", "account_id": world.admin.id},
        ]
        failed, _other = copy_row(world.review, [c | {"turn_id": -n} for n, c in enumerate(copies)])
        copy_row(world.review, [{"turn_id": -2, "account_id": world.owner.id}])
        copy_row(world.review, [{"turn_id": -3, "account_id": world.owner.id}])
        TenantSettings.objects.update(review_interval=5, review_max_changes=1)
        Learner.objects.all().delete()
        world.create(Learner, account=world.member.account, enabled=True, calls=2)
        world.create(Learner, account=world.admin.account, enabled=False, calls=9)

        own = learning.summarize(member, learning.get_learner(member))
        admin = world.admin.actor
        overdue = learning.summarize(admin, learning.get_learner(admin))
        total = learning.summarize_tenant(admin)

        assert (own.enabled, own.allowed, own.calls_until_review) == (True, True, 3)
        assert (own.last_review, own.reviews, own.failed) == (failed, 2, 1)
        assert (overdue.enabled, overdue.calls_until_review) == (False, 0)
        assert (total["days"], total["learners"], total["total"]["reviews"]) == (30, 1, 4)
        assert [row["email"] for row in total["by_account"]] == [
            person.email for person in (world.owner, world.admin, world.member)
        ]
        assert learning.own_reviews(member).last().conversation == world.conversation.id
