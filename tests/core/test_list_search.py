import pytest
from django.test import Client as Browser

from apps.accounts.models import Message
from apps.accounts.services import tokens
from apps.gateway.models import Client
from tests.support.mcp import CALLBACK, App


def add_token(cast, model, name):
    tokens.create_token(cast.member.actor, name=name, kind="read")


def add_message(cast, model, name):
    Message.objects.create(tenant=cast.tenant, account=cast.member.account, text=name)


def add_connection(cast, model, name):
    cast.member.add_profile(model, name=name)


def add_client(cast, model, name):
    Client.objects.create(client_id=cast.slug + name, name=name, redirect_uris=[CALLBACK])
    App(Browser(), cast.slug + name).connect(cast.member)


@pytest.mark.parametrize(
    ("path", "add"),
    [
        ("account/tokens/", add_token),
        ("inbox/", add_message),
        ("connections/", add_connection),
        ("connect/clients/", add_client),
    ],
)
def test_a_list_shows_only_what_is_searched_for(cast, model, path, add):
    for name in ["Quince", "Medlar"]:
        add(cast, model, name)

    shown = cast.member.web.get(cast.url(path), {"q": "quin"}).text

    assert 'role="search"' in shown
    assert ("Quince" in shown, "Medlar" in shown) == (True, False)
