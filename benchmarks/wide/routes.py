"""Pages, REST and the admin. They are the permission table's, so none is left out.

Each is called in this process, inside a transaction that is then undone.
"""

import json
from collections.abc import Callable, Iterator
from functools import cache, partial

from django.db import connection
from django.urls import reverse

from apps.accounts.models import AuditEntry
from apps.core.datasets import all_datasets
from benchmarks.timing import check
from benchmarks.wide.comparing import Operation, Sample, timed
from benchmarks.wide.tenants import Tenant
from tests.permissions import tables
from tests.permissions.attempts import form_of, is_refused, leaked, send
from tests.permissions.rules import ALL, MEMBER, OWNER, Rule, Thing, fill, get, patch, post, the
from tests.permissions.test_admin import REGISTRY
from tests.permissions.test_lists import ARCHIVES, CHANGELISTS

NOWHERE = "zzyzx"
LONG = {
    *(("get", route) for route in [*ARCHIVES, "accounts:audit-export", "api:audit-export"]),
    ("post", "exchange:export-data"),
    ("post", "accounts:tenant-delete"),
    ("delete", "api:tenant"),
}
SEARCHED_PAGES = [
    *["accounts:accounts", "accounts:teams", "accounts:audit", "agents:list", "approvals:list"],
    *["chat:list", "chat:skills", "marketplaces:available", "marketplaces:list", "plugins:list"],
    *["profiles:list", "signin:invitations", "skills:deleted", "skills:list", "skills:unused"],
    "sync:list",
]
# They are outside any tenant, and so have no rules.
OPEN_PAGES = [
    *["start", "security", "account_login", "account_logout", "account_reset_password"],
    *["account_set_password", "oauth-resource", "oauth-server", "api:docs", "admin:index"],
]

# The table's requests are about a few fixed rows. These vary, and each has what its answer holds.
VARIED: list[tuple[Rule, Thing | str]] = [
    (get("skills:list", ALL, q=the.some_words), the.some_name),
    (get("skills:edit", ALL, the.some_skill), the.some_name),
    (get("skills:history", OWNER, the.some_skill), the.some_name),
    (get("skills:inspection", ALL, message=the.some_words, skill=the.some_name), the.some_name),
    (get("chat:skills", ALL, q=the.some_name), the.some_name),
    (get("api:skill-list", ALL, q=the.some_words), the.some_name),
    (get("api:skill-list", ALL, name=the.some_name), the.some_name),
    (get("api:skill-list", MEMBER, scope="personal"), "learned"),
    (get("api:skill-list", ALL, scope="builtin"), "builtin"),
    (get("api:skill-list", ALL, scope="plugin"), "plugin"),
    (get("api:skill-detail", ALL, the.some_skill), the.some_name),
    (get("api:skill-usage", OWNER, the.some_skill), "loads"),
    (get("api:skill-unused", OWNER, days=30), "full_name"),
    (get("api:catalog", ALL, message=the.some_words), the.some_name),
    (get("api:sync-matches", ALL, name=the.some_name), "fingerprint"),
    (get("admin:skills_skill_changelist", OWNER, q=the.some_words), "result_list"),
    (get("admin:skills_skill_changelist", OWNER, unused=30), "result_list"),
    (patch("api:skill-detail", OWNER, the.some_skill, version=the.some_version, body="New"), "New"),
    (get("accounts:account", OWNER, the.some_account), the.some_email),
    (get("accounts:accounts", OWNER, q=the.some_email), the.some_email),
    (get("api:audit-list", OWNER, q="skill"), "skill"),
    (get("api:audit-list", OWNER, interface="learning"), "learning"),
    (get("api:audit-list", OWNER, until=the.some_day), "created_at"),
    (get("accounts:audit", OWNER, since=the.some_day, until=the.some_day), "skill.created"),
    (get("admin:accounts_auditentry_changelist", OWNER, interface="learning"), "result_list"),
    (get("admin:profiles_usage_changelist", OWNER, purpose="title"), "result_list"),
    (get("admin:profiles_usage_changelist", OWNER, purpose="review"), "0 model requests"),
    (get("profiles:usage", MEMBER, days=90), "model-"),
    (get("profiles:usage", OWNER, days=90, scope="tenant"), "model-"),
    (post("api:grant-list", OWNER, "workspace", account=the.some_account), ""),
    (post("api:notice-list", OWNER, text=the.some_words), "reach"),
]


def operations() -> Iterator[Operation]:
    unchecked = [*tables.joined("RULES"), *CHANGELISTS, *_searches(), *_questions()]
    for rule, expected in [*((rule, "") for rule in unchecked), *VARIED]:
        is_long = (rule.method, rule.route) in LONG
        people = sorted(rule.allowed & (MEMBER | OWNER)) or sorted(rule.allowed)[:1]
        for who in people if rule.method == "get" and not is_long else people[-1:]:
            run = partial(_request, rule, who, expected, cache(partial(form_of, rule=rule)))
            yield Operation(f"{_name(rule)} as {who}", run, is_long)
    for route in OPEN_PAGES:
        yield Operation(f"get {route}", partial(_open, route))


def _searches() -> Iterator[Rule]:
    """For a word that no row has, which is the most that a search can cost."""
    pages = {rule.route: rule for rule in tables.joined("RULES") if rule.method == "get"}
    admins = zip(CHANGELISTS, REGISTRY.values(), strict=True)
    for rule in [*map(pages.get, SEARCHED_PAGES), *(r for r, one in admins if one.search_fields)]:
        yield get(rule.route, rule.allowed, q=NOWHERE)


def _questions() -> Iterator[Rule]:
    for name, dataset in all_datasets().items():
        period = {"period": "last_30_days", "bucket": "day"} if dataset.time else {}
        yield get("api:query", OWNER, q=json.dumps({"dataset": name, **period}))


def _name(rule: Rule) -> str:
    plain = (f"{key}={value}" for key, value in rule.data.items() if isinstance(value, str | int))
    return " ".join([str(rule), *(plain if rule.method == "get" else ())])


def _request(
    rule: Rule, who: str, expected: Thing | str, get_form: Callable[[Tenant], dict], tenant: Tenant
) -> Sample:
    form = get_form(tenant)

    def act():
        response = send(tenant, rule, who, form=form)
        if rule.method != "get":
            connection.check_constraints()  # As a commit would.
        return response

    with tenant.undone():
        rule.prepare(tenant)
        last_entry = AuditEntry.objects.order_by("-id").values_list("id")
        before = last_entry.first()
        time, response = timed(act)
        is_recorded = last_entry.first() != before
    words = response.words
    is_done = is_recorded if rule.is_audited else not is_refused(rule, response)
    check(is_done and response.status_code < 400, f"{rule}: {response.status_code} {words[:300]}")
    check(fill(expected, tenant) in words and not leaked(words, who), f"{rule}: {words[:300]}")
    return Sample(time, len(words))


def _open(route: str, tenant: Tenant) -> Sample:
    browser = tenant.browsers["nobody" if route == "account_login" else "owner"]
    with tenant.undone():
        time, response = timed(lambda: browser.get(reverse(route), follow=True))
    check(response.status_code == 200, f"{route}: {response.status_code}")
    return Sample(time, len(response.content))
