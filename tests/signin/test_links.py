import pytest
from django.test import Client
from django.utils import timezone

from apps.accounts.models import Tenant, User
from apps.signin.models import OneTimeLink
from apps.signin.services import links
from tests.support.cast import OPERATOR, Api

SETUP = {
    "organization": "Žlutý kůň & Co.",
    "email": "First@Example.com",
    "password": "a long phrase",
}


@pytest.fixture
def no_operator(database):
    User.objects.update(is_superuser=False)


def test_the_setup_link_creates_the_operator_and_a_tenant_once(no_operator, client):
    earlier, link = links.create_setup_link(OPERATOR), links.create_setup_link(OPERATOR)

    assert "too common" in client.post(link, SETUP | {"password": "password"}).text
    response = client.post(link, SETUP, follow=True)

    assert response.request["PATH_INFO"] == "/t/zluty-kun-co/"
    assert response.context["actor"].role == "owner"
    assert User.objects.get(is_superuser=True).email == "first@example.com"
    assert [Client().post(spent, SETUP).status_code for spent in (link, earlier)] == [404, 404]
    assert links.create_setup_link(OPERATOR) is None


def test_a_sign_in_link_sets_nothing_up(no_operator, cast, client):
    link = links.create_sign_in_link(OPERATOR, cast.member.account.user)

    assert client.post(link.replace("/sign-in/", "/setup/"), SETUP).status_code == 404


def test_a_sign_in_link_works_once(cast, client):
    link = links.create_sign_in_link(OPERATOR, cast.member.account.user)

    assert client.get(link, follow=True).context["actor"].email == cast.member.email
    assert Client().get(link).status_code == 404
    assert cast.audit("account.link_created").get().target == cast.member.email


def test_a_preview_of_a_sign_in_link_neither_signs_in_nor_uses_it_up(cast, client):
    link = links.create_sign_in_link(OPERATOR, cast.member.account.user)

    for program in ["Slackbot-LinkExpanding 1.0", "TelegramBot (like TwitterBot)", "WhatsApp/2"]:
        assert 'method="post"' in client.get(link, headers={"User-Agent": program}).text
    client.head(link)

    assert client.get(cast.url()).status_code == 302
    assert client.post(link, follow=True).context["actor"].email == cast.member.email


def test_a_sign_in_link_expires(cast, client):
    link = links.create_sign_in_link(OPERATOR, cast.member.account.user)

    OneTimeLink.objects.exclude(user=None).update(expires_at=timezone.now())

    assert client.get(link).status_code == 404


@pytest.mark.parametrize(("password", "status"), [("a long phrase", 200), ("another", 302)])
def test_someone_who_came_by_link_sets_a_password_and_signs_in_with_it(
    cast, client, password, status
):
    passwords = {"password1": "a long phrase", "password2": "a long phrase"}
    cast.member.web.post("/accounts/password/set/", passwords)

    client.post("/accounts/login/", {"login": cast.member.email.upper(), "password": password})

    assert client.get(cast.url()).status_code == status


def test_there_is_no_open_sign_up(database, client):
    client.post(
        "/accounts/signup/", {"email": "stranger@example.com", "password1": "a long phrase"}
    )

    assert not User.objects.filter(email="stranger@example.com").exists()


def test_the_operators_commands_make_a_tenant_an_account_and_its_ways_in(
    database, installation, client
):
    installation.run("create-tenant", "by-hand", "--owner", "owner@by-hand.example")
    installation.run("create-account", "by-hand", "Admin@by-hand.example", "--role", "admin")
    token = installation.run("create-token", "by-hand", "admin@by-hand.example").stdout
    link = installation.run("login-link", "owner@by-hand.example").stdout

    me = Api(token.removesuffix("\n")).get("me/").json()
    assert (me["role"], me["tenant"]) == ("admin", "by-hand")
    assert client.get(link.strip(), follow=True).context["actor"].role == "owner"


def test_a_refused_command_says_why_in_one_line(cast, installation):
    before = Tenant.objects.count()

    result = installation.run("create-tenant", cast.slug, "--owner", "someone@example.com")

    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert "already exists" in result.stderr
    assert Tenant.objects.count() == before
