"""Tests commit for real, so that the server and its workers see their rows.

Nothing is rolled back between tests. Each has a tenant of its own instead.
"""

import re

import pytest
from django.core.cache import cache
from django.db import connection

from apps.core.row_security import tenant_scope
from tests.support.cast import Cast
from tests.support.interfaces import INTERFACES
from tests.support.model_server import ModelServer


@pytest.fixture(scope="session")
def database(installation, django_db_blocker):
    with django_db_blocker.unblock():
        yield
        connection.close()
        connection.close_pool()


@pytest.fixture
def cast(database):
    """A tenant and its people. The test runs inside the tenant's scope."""
    # Every test calls from this address, and their revoked tokens would add up to guessing.
    cache.delete("token-guesses:127.0.0.1")
    cast = Cast()
    with tenant_scope(cast.tenant.id):
        yield cast


@pytest.fixture(params=INTERFACES, ids=lambda interface: interface.__name__.lower())
def interface(request, cast):
    """Repeats a test through the editor, REST and the Django admin."""
    return request.param(cast)


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


def is_fault(line):
    """htmx catches errors and logs them. A request that is refused or cut off is not one."""
    of_requests = r"Failed to load resource|Response Status Error|htmx:(send|afterRequest)"
    return "Content Security" in line.text or (
        line.type == "error" and not re.match(of_requests, line.text)
    )


@pytest.fixture
def page(browser, installation):
    """A browser tab that fails its test on any script error or breach of the content policy."""
    context = browser.new_context(
        base_url=installation.url, viewport={"width": 1280, "height": 800}
    )
    page, faults = context.new_page(), []
    page.set_default_timeout(15_000)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda line: is_fault(line) and faults.append(line.text))
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def desk(cast):
    """A real MCP server."""
    from tests.support.tool_server import Desk, delete_servers

    with Desk() as server:
        yield server
        # Or workers would go on checking a port that a later test may get.
        delete_servers()
