"""Each page that has an address. Only `bin/walk` collects this file, as it takes long."""

import re
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from django.conf import settings
from django.urls import reverse
from django.utils.text import slugify

from apps.core.row_security import tenant_scope
from tests.permissions import tables
from tests.permissions.attempts import path_of
from tests.permissions.rules import OWNER, fill, get
from tests.permissions.test_lists import CHANGELISTS
from tests.permissions.world import World
from tests.support.cast import Cast
from tests.support.model_server import ModelServer
from tests.walk.looks import DESKTOP, find_faults

GETS = [rule for rule in tables.joined("RULES") if rule.method == "get"]
PAGES = [rule for rule in GETS if not rule.route.startswith(("api:", "admin:"))]
ADMIN_PAGES = [
    get("admin:index", OWNER),
    *CHANGELISTS,
    *(rule for rule in GETS if rule.route.startswith("admin:")),
]
OUTSIDE = {
    "nobody": [
        *["account_login", "account_signup", "account_inactive", "api:docs"],
        *["account_reset_password", "account_reset_password_done"],
        "account_reset_password_from_key_done",
    ],
    "owner": [
        *["account_logout", "account_set_password", "shared-profile"],
        *["mfa_activate_totp", "mfa_add_webauthn"],
    ],
}


def needs_nothing(rule):
    try:
        fill([rule.arguments, rule.data, rule.query], world=None)
    except AttributeError:
        return False
    return not rule.arguments


def name_of(rule):
    words = [each for each in [*rule.arguments, *rule.data.values()] if isinstance(each, str)]
    return slugify(" ".join([str(rule).removeprefix("get "), *words]).replace(":", " "))


def visits():
    for rule in PAGES:
        for state in ["empty", "full"] if needs_nothing(rule) else ["full"]:
            for who in sorted(rule.allowed & {"owner", "member"}):
                yield pytest.param(state, who, rule, id=f"{state}-{who}-{name_of(rule)}")
    for rule in ADMIN_PAGES:
        for who in sorted(rule.allowed & {"owner", "operator"})[-1:]:
            yield pytest.param("full", who, rule, id=f"full-{who}-{name_of(rule)}")


@pytest.fixture(scope="module")
def empty(database):
    cast = Cast()
    return SimpleNamespace(cast=cast, slug=cast.slug, tenant=cast.tenant)


@pytest.fixture(scope="module")
def full(database):
    with ModelServer() as model:
        world = World(model)
        with tenant_scope(world.tenant.id):
            for add_rows in tables.each("add_rows"):
                add_rows(world, range(5))
        yield world


@pytest.fixture(scope="module")
def tab(browser, installation):
    """One for all pages, so that scripts and styles are fetched once."""
    context = browser.new_context(base_url=installation.url, viewport=DESKTOP)
    yield context.new_page()
    context.close()


@pytest.fixture
def walk(tab, request):
    errors = []

    def note_line(line):
        if line.type == "error":
            errors.append(line.text)

    def note_error(error):
        errors.append(str(error))

    def walk(path, person=None, *, may_refuse=False):
        tab.context.clear_cookies()
        if person:
            name = settings.SESSION_COOKIE_NAME
            cookie = {"name": name, "value": person.web.cookies[name].value}
            tab.context.add_cookies([cookie | {"url": settings.PUBLIC_URL}])
        # It shares the tab's cookies, and tells a page from a download or a part of a page.
        answer = tab.request.get(path)
        is_refusal = may_refuse and answer.status == 403
        assert answer.ok or is_refusal, f"{path} answers {answer.status}"
        if not re.match(rb"(?i)\s*<!doctype html>", answer.body()):
            pytest.skip("It is not a whole page.")
        tab.goto(path)
        if is_refusal:
            errors[:] = [error for error in errors if "status of 403" not in error]
        faults = find_faults(tab, request.config.getoption("shots"), request.node.callspec.id)
        if faults or errors:
            pytest.fail(f"{request.node.callspec.id}: {'; '.join(faults + errors)}", pytrace=False)

    tab.on("console", note_line)
    tab.on("pageerror", note_error)
    yield walk
    tab.remove_listener("console", note_line)
    tab.remove_listener("pageerror", note_error)


@pytest.mark.parametrize(("state", "who", "rule"), list(visits()))
def test_page(request, walk, state, who, rule):
    world = request.getfixturevalue(state)
    with tenant_scope(world.tenant.id):
        person = world.cast["superuser" if who == "operator" else who]
        if state == "full":
            rule.prepare(world)
    query = urlencode(fill(rule.data, world))
    # A new tenant has not granted every plugin, and a refusal is a page too.
    walk(path_of(world, rule) + (query and f"?{query}"), person, may_refuse=state == "empty")


@pytest.mark.parametrize(
    ("who", "route"),
    [
        pytest.param(who, route, id=f"outside-{who}-{slugify(route)}")
        for who, routes in OUTSIDE.items()
        for route in routes
    ],
)
def test_outside(walk, empty, who, route):
    walk(reverse(route), empty.cast.owner if who == "owner" else None)
