"""Second factors' and providers' secrets at rest."""

from cryptography.fernet import InvalidToken
from django.core.exceptions import PermissionDenied
from django.utils.translation import gettext as _

from apps.core.sealing import master_cipher


def seal(text: str) -> str:
    return master_cipher().encrypt(text.encode()).decode()


def unseal(sealed: str) -> str:
    try:
        return master_cipher().decrypt(sealed).decode()
    except InvalidToken:
        raise PermissionDenied(
            _("A secret for signing in cannot be read. The operator must restore the master key.")
        ) from None
