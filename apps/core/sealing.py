"""Secrets at rest. Keep one in a column named `sealed_…`, where `rotate-key` finds it."""

from cryptography.fernet import Fernet, MultiFernet
from django.conf import settings


def master_cipher() -> MultiFernet:
    """Seals with the current master key and opens with any. Ask anew, to follow a rotation."""
    return MultiFernet(map(Fernet, settings.MASTER_KEYS()))
