"""The refusals that use cases raise, beside Django's `Http404` and `PermissionDenied`.

Those about input are `ValidationError`s, so that a form can show them beside a field.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import NON_FIELD_ERRORS, PermissionDenied, ValidationError

from apps.formats.errors import FormatError, LimitExceeded


class NotSignedIn(PermissionDenied):
    """The credential is unknown, revoked or expired, or its account is suspended."""


class Conflict(ValidationError):
    """The request is well formed, but the present state rules it out."""


class NameTaken(Conflict):
    def __init__(self, message: str, *, existing_id: int | None = None) -> None:
        super().__init__({"name": message})
        self.existing_id = existing_id


class StaleVersion(Conflict):
    """Someone else saved after this version was read."""


class TooLarge(ValidationError):
    """The input is past a stated limit."""


class TooFast(Exception):
    """Too many attempts. Another may be made after `wait` seconds."""

    def __init__(self, message: str, *, wait: int) -> None:
        super().__init__(message)
        self.wait = wait


@contextmanager
def format_errors_on(field: str) -> Iterator[None]:
    """`apps.formats` knows no Django, so its errors become refusals here."""
    try:
        yield
    except LimitExceeded as error:
        raise TooLarge({field: str(error)}) from error
    except FormatError as error:
        raise ValidationError({field: str(error)}) from error


def explain(error: Exception) -> str:
    """A refusal as text for a person."""
    return " ".join(error.messages) if isinstance(error, ValidationError) else str(error)


def explain_by_field(error: ValidationError) -> str:
    """For where no form shows which field each message is about."""
    return " ".join(
        " ".join(texts if name == NON_FIELD_ERRORS else [f"{name}:", *texts])
        for name, texts in error.message_dict.items()
    )
