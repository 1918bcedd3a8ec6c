from typing import Any

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Account
from apps.core.models import TenantModel
from apps.profiles.models import Profile

MAX_SCREEN_LENGTH = 200


def lock_and_cascade(collector: Any, field: Any, rows: Any, using: str) -> None:
    """Django deletes table by table, and a running turn must not add a row in between."""
    models.CASCADE(collector, field, rows.select_for_update(), using)


def first_words(text: str) -> str:
    """The title of a conversation that begins so."""
    return Truncator(" ".join(text[:1000].split())).chars(60)[:100]


class Conversation(TenantModel):
    """Only its account ever reads it."""

    account = models.ForeignKey(Account, lock_and_cascade, related_name="+", db_index=False)
    profile = models.ForeignKey(Profile, lock_and_cascade, related_name="+")
    title = models.CharField(_("title"), max_length=100, blank=True)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta(TenantModel.Meta):
        indexes = [models.Index("account", "updated_at", name="conversation_newest")]

    def __str__(self) -> str:
        # Not the title: this goes into the audit log, which admins read.
        return f"Conversation {self.pk}"


class Status(models.TextChoices):
    QUEUED = "queued", _("Queued")
    RUNNING = "running", _("Running")
    DONE = "done", _("Done")
    FAILED = "failed", _("Failed")
    STOPPED = "stopped", _("Stopped")
    INTERRUPTED = "interrupted", _("Interrupted")


ACTIVE = (Status.QUEUED, Status.RUNNING)


class Turn(TenantModel):
    """One message and everything that the assistant does in answer."""

    conversation = models.ForeignKey(Conversation, lock_and_cascade, related_name="turns")
    # The token that sent it, if one did. Not a key: a revoked token must not look like no token.
    token_id = models.BigIntegerField(null=True)
    message = models.TextField()
    # The path of the page beside which it was written, if it was.
    screen = models.CharField(max_length=MAX_SCREEN_LENGTH, blank=True)
    # The fields of a `Rehearsal`, if it is one.
    rehearsal = models.JSONField(null=True)
    # It is a part of the history that a chat client brought along, and was not sent anew.
    is_copy = models.BooleanField(default=False, db_default=False)
    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED)
    answer = models.TextField(blank=True)
    error = models.TextField(blank=True)
    stop_requested = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    # The last sign of life, by the database's clock. The sweep acts on turns whose sign is old.
    seen_at = models.DateTimeField(db_default=Now())

    # What the model was sent, for replaying it. These are text because jsonb reorders keys.
    setup = models.TextField(blank=True)
    transcript = models.TextField(blank=True)
    # What each prompt section noted, by the section's name.
    states = models.JSONField(default=dict)
    # Compared answers by their branch's number, each as text and as a transcript's message.
    choices = models.JSONField(default=dict)
    picked = models.PositiveSmallIntegerField(null=True)

    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cached_tokens = models.PositiveBigIntegerField(default=0)
    cost = models.DecimalField(max_digits=20, decimal_places=10, null=True)

    class Meta(TenantModel.Meta):
        indexes = [
            models.Index(fields=["tenant"], condition=Q(status__in=ACTIVE), name="turn_active"),
            models.Index("tenant", "created_at", name="turn_by_time"),
        ]
        constraints = [
            *TenantModel.Meta.constraints,
            models.UniqueConstraint(
                "conversation", condition=Q(status__in=ACTIVE), name="turn_one_at_a_time"
            ),
        ]

    def __str__(self) -> str:
        return f"Turn {self.pk}"

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE


class Checkpoint(TenantModel):
    """A run of a turn's events. Together they are what clients replay."""

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="checkpoints", db_index=False)
    last_number = models.PositiveIntegerField()
    events = models.JSONField()

    class Meta(TenantModel.Meta):
        constraints = [
            *TenantModel.Meta.constraints,
            models.UniqueConstraint("turn", "last_number", name="checkpoint_unique"),
        ]

    def __str__(self) -> str:
        return f"Events up to {self.last_number}"
