"""A worker's hold on a running turn."""

import time
from contextlib import AbstractContextManager
from dataclasses import replace
from threading import Event
from typing import Any

from django.db import DatabaseError, transaction
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from apps.accounts.actors import Actor, Rehearsal, load_actor
from apps.accounts.models import Interface
from apps.chat.events import EventLog
from apps.chat.models import Status, Turn
from apps.core.work import release_connection, renewing

MAX_SECONDS = 15 * 60
RENEW_SECONDS = 1.0


class Halt(Exception):
    """The whole turn must end. With no message, it was stopped or is no longer this worker's."""


class Lease:
    """All of a turn's threads share it."""

    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.log = EventLog(turn)
        self.halted = Event()
        # Fields of the turn, for the next renewal to save. Replace it, and never change it.
        self.progress: dict[str, Any] = {}
        self._saved = self.progress
        self._error = ""
        self._deadline = time.monotonic() + MAX_SECONDS

    def load_actor(self) -> Actor:
        turn = self.turn
        account_id = turn.conversation.account_id
        actor = load_actor(
            turn.tenant_id, Interface.CHAT, account_id=account_id, token_id=turn.token_id
        )
        return replace(actor, rehearsal=Rehearsal(**turn.rehearsal)) if turn.rehearsal else actor

    def check(self) -> None:
        if self.halted.is_set():
            raise Halt(self._error)

    def renew(self) -> None:
        """Saves the turn so far, shows the sweep that it lives, and learns of a stop."""
        wanted = Turn.objects.filter(id=self.turn.id, status=Status.RUNNING, stop_requested=False)
        try:
            with transaction.atomic():
                # The row's lock also keeps two threads from saving at once.
                if wanted.update(seen_at=Now()):
                    if (progress := self.progress) is not self._saved:
                        wanted.update(**progress)
                        self._saved = progress
                    self.log.save()
                else:
                    self.halted.set()
        except DatabaseError:
            self._saved = {}
            raise
        finally:
            release_connection()
        if time.monotonic() > self._deadline:
            self._error = _("The turn took longer than %d minutes.") % (MAX_SECONDS // 60)
            self.halted.set()

    def kept_alive(self) -> AbstractContextManager[None]:
        return renewing(
            f"Turn {self.turn.id}",
            self.renew,
            tenant_id=self.turn.tenant_id,
            seconds=RENEW_SECONDS,
            until=self.halted.is_set,
        )
