"""A marketplace's credential: sealed, never shown, and sent only to the server that it is for."""

from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

import orjson
from cryptography.fernet import InvalidToken
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from apps.core.sealing import master_cipher
from apps.exchange.fetching.parent import check_address
from apps.marketplaces.models import Marketplace

# GitHub, GitLab and Gitea take a token as the password of any user name.
_TOKEN_USER = "x-access-token"


class Secrets(NamedTuple):
    user: str = ""
    password: str = ""
    query: str = ""

    @property
    def pair(self) -> tuple[str, str] | None:
        return (self.user, self.password) if self.user or self.password else None


def set_address(marketplace: Marketplace, url: str | None, credential: str | None) -> None:
    """What is None stays as it is. A credential does not move to another server."""
    secrets = _left_by(credential, marketplace)
    if url is not None and url != marketplace.url:
        address = check_address(url)
        plain, _mark, query = address.url.partition("?")
        kept = secrets.pair if is_same_server(plain, marketplace.url) else None
        user, password = address.credentials or kept or ("", "")
        marketplace.url, secrets = plain, Secrets(user, password, query)
    if credential:
        user, colon, password = credential.partition(":")
        user, password = (user, password) if colon else (_TOKEN_USER, credential)
        secrets = Secrets(user, password, secrets.query)
    sealed = master_cipher().encrypt(orjson.dumps(list(secrets))) if any(secrets) else b""
    marketplace.sealed_credential = sealed.decode()


def _left_by(credential: str | None, marketplace: Marketplace) -> Secrets:
    if credential is None:
        return open_secrets(marketplace)
    with suppress(ValidationError):
        # Beside a password, a query is no token. It may name the branch.
        if credential and (stored := open_secrets(marketplace)).pair:
            return Secrets(query=stored.query)
    return Secrets()


def open_secrets(marketplace: Marketplace) -> Secrets:
    if not marketplace.sealed_credential:
        return Secrets()
    try:
        return Secrets(*orjson.loads(master_cipher().decrypt(marketplace.sealed_credential)))
    except InvalidToken:
        message = _("No master key opens the stored credential. Enter it again.")
        raise ValidationError({"credential": message}) from None


def is_same_server(url: str, other: str) -> bool:
    return urlsplit(url)[:2] == urlsplit(other)[:2]
