from hashlib import sha256
from typing import Any
from urllib.parse import urlsplit

from django.contrib.postgres.fields import ArrayField
from django.core.validators import (
    MaxLengthValidator,
    MaxValueValidator,
    MinValueValidator,
    RegexValidator,
)
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Account, GroupPermission, Scope, UserPermission
from apps.core.models import TenantModel
from apps.profiles.llm import parameters
from apps.profiles.llm.catalog import PROVIDERS

MAX_MEMBERS = 8


def provider_choices() -> list[tuple[str, Any]]:
    return [(name, provider.label) for name, provider in PROVIDERS.items()]


def _within(lowest: float, highest: float) -> list[Any]:
    return [MinValueValidator(lowest), MaxValueValidator(highest)]


class Owned(TenantModel):
    """One account's or, with no owner, the tenant's."""

    owner = models.ForeignKey(Account, models.CASCADE, null=True, blank=True, related_name="+")

    class Meta(TenantModel.Meta):
        abstract = True

    @property
    def audit_label(self) -> str:
        """Admins read the log, and what someone calls a thing of their own is private."""
        return f"Personal {self._meta.verbose_name} {self.pk}" if self.owner_id else str(self)

    @property
    def scope(self) -> Scope:
        return Scope.PERSONAL if self.owner_id else Scope.SHARED


class Connection(Owned):
    """A provider, an endpoint and a key."""

    name = models.CharField(_("name"), max_length=100, blank=True)
    provider = models.CharField(_("provider"), max_length=32, choices=provider_choices)
    base_url = models.CharField(
        _("endpoint"),
        max_length=500,
        blank=True,
        help_text=_("Such as https://llm.example.com/v1. Empty means the provider's own."),
    )
    sealed_key = models.TextField(blank=True, editable=False)
    allowed_models = models.JSONField(_("allowed models"), default=list, blank=True)
    weekly_token_allowance = models.PositiveBigIntegerField(
        _("weekly allowance in tokens"), null=True, blank=True
    )
    weekly_cost_allowance = models.DecimalField(
        _("weekly allowance in US dollars"),
        max_digits=12,
        decimal_places=4,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text=_("With this set, a model whose price is unknown is refused."),
    )

    class Meta(Owned.Meta):
        permissions = [("use_connection", "Can use connection")]

    def __str__(self) -> str:
        return self.name or urlsplit(self.base_url).netloc

    @property
    def has_key(self) -> bool:
        return bool(self.sealed_key)

    @property
    def cache_key(self) -> str:
        """For what its endpoint said, which holds for that address and that key alone."""
        return f"{self.pk}:{sha256(f'{self.base_url} {self.sealed_key}'.encode()).hexdigest()}"


class ResponseFormat(models.TextChoices):
    TEXT = "text", _("Text")
    JSON = "json", "JSON"


class CouncilStyle(models.TextChoices):
    COUNCIL = "council", _("Council: they rank the answers, and the chair sums up")
    COMPARE = "compare", _("Compare: answers side by side")
    DEBATE = "debate", _("Debate: several rounds, and the chair sums up")


class Profile(Owned):
    """A saved way to talk to a model or, with members, to the profiles that it refers to."""

    # What means the same anywhere, and so goes into copies, exports and share links.
    CONFIGURATION = (
        "name",
        "provider",
        "model",
        "system_prompt",
        "icon",
        "description",
        "color",
        *parameters.FIELDS,
        "context_limit",
        "streaming",
        "auto_title",
        "render_markdown",
        "show_token_counts",
        "council_style",
        "debate_rounds",
    )

    name = models.CharField(_("name"), max_length=100, default="Untitled")
    provider = models.CharField(
        _("provider"), max_length=32, choices=provider_choices, default="anthropic"
    )
    connection = models.ForeignKey(
        Connection, models.SET_NULL, null=True, blank=True, verbose_name=_("connection")
    )
    model = models.CharField(_("model"), max_length=200, blank=True)
    # What the endpoint says of the model. Null until it has been asked.
    traits = models.JSONField(null=True, blank=True, editable=False)
    system_prompt = models.TextField(
        _("system prompt"),
        blank=True,
        validators=[MaxLengthValidator(65_536)],
        help_text=_("What the model is told before every conversation."),
    )
    temperature = models.FloatField(_("temperature"), default=0.7, validators=_within(0, 2))
    max_tokens = models.PositiveIntegerField(
        _("longest answer in tokens"), default=4096, validators=[MinValueValidator(1)]
    )

    # One emoji can be ten code points.
    icon = models.CharField(_("icon"), max_length=16, blank=True)
    description = models.CharField(_("description"), max_length=500, blank=True)
    color = models.CharField(
        _("color of your messages"),
        max_length=7,
        blank=True,
        validators=[RegexValidator(r"\A#[0-9a-fA-F]{6}\Z", _("Give a color such as #4f52d3."))],
    )

    top_p = models.FloatField(_("top P"), default=1.0, validators=_within(0, 1))
    frequency_penalty = models.FloatField(
        _("frequency penalty"), default=0.0, validators=_within(-2, 2)
    )
    presence_penalty = models.FloatField(
        _("presence penalty"), default=0.0, validators=_within(-2, 2)
    )
    stop_sequences = ArrayField(
        models.CharField(max_length=200),
        size=4,
        default=list,
        blank=True,
        verbose_name=_("stop sequences"),
    )
    response_format = models.CharField(
        _("response format"), max_length=8, choices=ResponseFormat, default=ResponseFormat.TEXT
    )
    reasoning_effort = models.CharField(
        _("reasoning effort"), max_length=8, choices=parameters.REASONING_EFFORTS, blank=True
    )
    seed = models.IntegerField(_("seed"), null=True, blank=True)

    context_limit = models.PositiveIntegerField(
        _("context limit"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text=_("The most messages sent with a request. Empty sends them all."),
    )
    streaming = models.BooleanField(_("show answers as they arrive"), default=True)
    auto_title = models.BooleanField(_("let the model title conversations"), default=False)
    render_markdown = models.BooleanField(_("render Markdown"), default=True)
    show_token_counts = models.BooleanField(_("show token counts"), default=False)

    # Ids in order, as a column, so that a turn needs no query to learn that there are none.
    # Read them through `access.usable_members`: a person can lose the right to use one.
    members = ArrayField(
        models.BigIntegerField(),
        size=MAX_MEMBERS,
        default=list,
        blank=True,
        verbose_name=_("members"),
    )
    chair = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=_("chair")
    )
    council_style = models.CharField(
        _("style"), max_length=8, choices=CouncilStyle, default=CouncilStyle.COUNCIL
    )
    debate_rounds = models.PositiveSmallIntegerField(
        _("rounds of debate"), default=2, validators=_within(1, 5)
    )

    version = models.PositiveIntegerField(default=0, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    updated_at = models.DateTimeField(default=timezone.now, editable=False)
    # A deleted shared profile stays as a row, so that people keep their conversations with it.
    archived = models.BooleanField(default=False, editable=False)

    class Meta(Owned.Meta):
        permissions = [("use_profile", "Can use profile")]
        constraints = [
            *Owned.Meta.constraints,
            models.CheckConstraint(
                condition=Q(temperature__range=(0, 2)), name="profile_temperature_valid"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_council(self) -> bool:
        return len(self.members) > 1

    def configuration(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.CONFIGURATION}

    @property
    def ignored(self) -> dict[str, str]:
        """The parameters that its model is not sent, each with the reason."""
        if self.members:
            plain, reason = Profile(), str(_("Its members answer with their own settings."))
            return {n: reason for n in parameters.FIELDS if getattr(self, n) != getattr(plain, n)}
        return parameters.ignored(self.provider, self.model, self.request_settings())

    def request_settings(self) -> dict[str, Any]:
        """For `Request.settings`. The model client leaves out what the model does not take."""
        values = {name: getattr(self, name) for name in parameters.FIELDS}
        return values | {"traits": self.traits or {}}


class Purpose(models.TextChoices):
    CHAT = "chat", _("Chat")
    COUNCIL = "council", _("Council")
    DELEGATION = "delegation", _("Delegation")
    REVIEW = "review", _("Review")
    TITLE = "title", _("Title")


class Spending(TenantModel):
    """What counts against allowances and caps. It outlives the account and the connection."""

    account_id = models.BigIntegerField()
    connection_id = models.BigIntegerField()
    is_shared = models.BooleanField(_("on a shared connection"), default=False)
    input_tokens = models.PositiveBigIntegerField()
    output_tokens = models.PositiveBigIntegerField()
    cost = models.DecimalField(max_digits=20, decimal_places=10, null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta(TenantModel.Meta):
        abstract = True


class Usage(Spending):
    """One model request."""

    profile_id = models.BigIntegerField()
    model = models.CharField(max_length=200)
    purpose = models.CharField(max_length=16, choices=Purpose)
    cached_tokens = models.PositiveBigIntegerField()

    class Meta(Spending.Meta):
        verbose_name = _("model request")
        indexes = [
            models.Index("connection_id", "created_at", name="usage_by_connection"),
            models.Index("account_id", "created_at", name="usage_by_account"),
            models.Index("tenant", "created_at", name="usage_by_tenant"),
            models.Index("tenant", "purpose", "created_at", name="usage_by_purpose"),
        ]

    def __str__(self) -> str:
        return f"Request {self.pk}"


class Reservation(Spending):
    """The most that a request under way can use."""

    def __str__(self) -> str:
        return f"Reservation {self.pk}"


class Cap(TenantModel):
    """The most that an account may use of the tenant's connections in a week."""

    account = models.OneToOneField(Account, models.CASCADE, related_name="+")
    weekly_tokens = models.PositiveBigIntegerField(_("tokens a week"), null=True, blank=True)
    weekly_cost = models.DecimalField(
        _("US dollars a week"),
        max_digits=12,
        decimal_places=4,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
    )

    def __str__(self) -> str:
        return f"Cap of account {self.account_id}"


class ConnectionUserPermission(UserPermission):
    content_object = models.ForeignKey(Connection, models.CASCADE, related_name="user_permissions")


class ConnectionGroupPermission(GroupPermission):
    content_object = models.ForeignKey(Connection, models.CASCADE, related_name="group_permissions")


class ProfileUserPermission(UserPermission):
    content_object = models.ForeignKey(Profile, models.CASCADE, related_name="user_permissions")


class ProfileGroupPermission(GroupPermission):
    content_object = models.ForeignKey(Profile, models.CASCADE, related_name="group_permissions")
