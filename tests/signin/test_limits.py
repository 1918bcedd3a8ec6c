from secrets import token_hex

import pytest

from apps.accounts.adapters.client import address_behind
from apps.accounts.services.tokens import MAX_GUESSES
from tests.signin.support import Visitor, address, give_password


@pytest.fixture(params=["redis up", "redis down"])
def counts(request, settings, tmp_path):
    if request.param == "redis down":
        gone = {"LOCATION": f"unix://{tmp_path}/gone"}
        settings.CACHES = {"default": settings.CACHES["default"] | gone}


def test_guessing_one_password_is_limited_from_any_address(cast, counts, visitor):
    give_password(cast.member)
    give_password(cast.owner)
    for _ in range(5):
        Visitor().sign_in(cast.member.email, "wrong")

    assert "Too many" in visitor.sign_in(cast.member.email).text
    visitor.sign_in(cast.owner.email)
    assert visitor.is_in(cast)


def test_behind_a_proxy_each_client_has_its_own_limit_and_cannot_choose_it(cast, settings, visitor):
    settings.PROXY_COUNT = 1
    give_password(cast.member)
    guesser, other = (Visitor().defaults["REMOTE_ADDR"] for _ in range(2))

    def attempt(client, email, *password):
        forwarded = f"{Visitor().defaults['REMOTE_ADDR']}, {client}"
        return visitor.sign_in(email, *password, HTTP_X_FORWARDED_FOR=forwarded)

    for number in range(10):
        attempt(guesser, address(cast, f"p{number}"), "wrong")

    assert "Too many" in attempt(guesser, cast.member.email).text
    assert attempt(other, cast.member.email).status_code == 302


def test_a_flood_of_sign_ins_gets_a_429_page(visitor):
    answers = [visitor.post("/accounts/login/") for _ in range(31)]

    assert answers[-1].status_code == 429
    assert "Wait a minute" in answers[-1].text


def test_reset_mails_are_limited_for_one_user_and_from_one_address(cast, mailbox, visitor):
    def ask(client, email):
        return client.post("/accounts/password/reset/", {"email": email}).status_code

    assert [ask(Visitor(), cast.member.email) for _ in range(6)] == [302] * 5 + [429]
    assert len(mailbox.messages) == 5
    assert [ask(visitor, address(cast, f"p{n}")) for n in range(21)] == [302] * 20 + [429]


@pytest.mark.parametrize(
    ("proxies", "forwarded", "client"),
    [
        (0, "192.0.2.1", "127.0.0.1"),
        (1, "192.0.2.1, 192.0.2.2", "192.0.2.2"),
        (2, "192.0.2.1, 192.0.2.2, 192.0.2.3", "192.0.2.2"),
        (2, "", "127.0.0.1"),
        (1, "nonsense", "127.0.0.1"),
        (1, "2001:db8::1:2", "2001:db8::"),
        (1, "::ffff:192.0.2.1", "192.0.2.1"),
    ],
)
def test_the_clients_address(settings, proxies, forwarded, client):
    settings.PROXY_COUNT = proxies

    assert address_behind("127.0.0.1", forwarded) == client


def test_guessing_tokens_is_limited_and_blocks_no_valid_one(cast, counts, visitor):
    def ask(token, client=visitor):
        return client.get("/api/v1/me/", headers={"Authorization": f"Bearer {token}"})

    assert {ask("revoked").status_code for _ in range(MAX_GUESSES + 1)} == {401}
    assert {ask(token_hex()).status_code for _ in range(MAX_GUESSES - 1)} == {401}

    refused = ask(token_hex())
    assert (refused.status_code, refused["Retry-After"]) == (429, "60")
    assert ask(cast.member.token()).status_code == 200
    assert ask(token_hex(), Visitor()).status_code == 401
