import re
from datetime import datetime, timedelta
from io import BytesIO

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.models import TenantModel
from apps.formats.limits import MAX_NAME_LENGTH, MAX_PATH_LENGTH, MAX_VERSION_LENGTH
from apps.formats.plugins.bundle import Bundle
from apps.formats.plugins.listing import Listed, Remote
from apps.plugins.models import Plugin

# With the sweep's own interval and a slow fetch, a followed one still stays within five minutes.
FOLLOW_EVERY = timedelta(minutes=2)
CHECK_EVERY = timedelta(hours=1)


class Marketplace(TenantModel):
    """A repository or an archive that offers plugins."""

    name = models.CharField(_("name"), max_length=MAX_NAME_LENGTH)
    description = models.TextField(_("description"), blank=True)
    # Fit to show. It is empty for an upload.
    url = models.TextField(_("URL"), blank=True)
    # The user name, the password and the URL's query, which often holds a token.
    sealed_credential = models.TextField(blank=True, editable=False)
    branch = models.CharField(
        _("branch"), max_length=255, blank=True, help_text=_("Or a tag. Empty means the default.")
    )
    folder = models.CharField(
        _("folder"), max_length=MAX_PATH_LENGTH, blank=True, help_text=_("Empty means the top.")
    )
    follow = models.BooleanField(
        _("follow it"),
        default=False,
        help_text=_(
            "Its installed plugins take new commits within five minutes, deletions included. "
            "Off, you see each update's changes first."
        ),
    )
    commit = models.CharField(_("commit"), max_length=64, blank=True)
    error = models.TextField(_("why the last check failed"), blank=True)
    checked_at = models.DateTimeField(_("checked"), null=True, blank=True)
    # A fetch that began before this was of other settings, or has been overtaken.
    settled_at = models.DateTimeField(default=timezone.now)
    check_due_at = models.DateTimeField(null=True, blank=True)

    class Meta(TenantModel.Meta):
        constraints = [
            *TenantModel.Meta.constraints,
            models.UniqueConstraint("tenant", "name", name="marketplace_name_unique"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def has_credential(self) -> bool:
        return bool(self.sealed_credential)

    def next_check(self) -> datetime:
        return timezone.now() + (FOLLOW_EVERY if self.follow else CHECK_EVERY)


class Entry(TenantModel):
    """A plugin that a marketplace offers, installed or not."""

    marketplace = models.ForeignKey(
        Marketplace, models.CASCADE, related_name="entries", db_index=False
    )
    name = models.CharField(_("name"), max_length=MAX_NAME_LENGTH, db_index=True)
    description = models.TextField(_("description"), blank=True)
    version = models.CharField(_("version"), max_length=MAX_VERSION_LENGTH, blank=True)
    skills = ArrayField(models.TextField(), default=list, blank=True)
    problem = models.TextField(_("why it cannot be read"), blank=True)
    # For a plugin that is elsewhere: its `Remote` and its keys, and the commit or hash last read.
    remote = models.JSONField(null=True, blank=True)
    remote_revision = models.CharField(max_length=64, blank=True)

    # The digests of its newest release and of the installed one.
    latest = models.CharField(max_length=64, blank=True)
    pinned = models.CharField(max_length=64, blank=True)
    plugin = models.OneToOneField(
        Plugin, models.SET_NULL, null=True, blank=True, related_name="entry"
    )
    # An admin went back, which following must not undo.
    is_held = models.BooleanField(default=False)
    # It is installed, and the marketplace no longer lists it.
    is_withdrawn = models.BooleanField(default=False)
    failure = models.TextField(_("why following it failed"), blank=True)

    class Meta(TenantModel.Meta):
        verbose_name = _("available plugin")
        constraints = [
            *TenantModel.Meta.constraints,
            models.UniqueConstraint("marketplace", "name", name="marketplace_entry_unique"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def has_update(self) -> bool:
        return bool(self.plugin_id and self.latest and self.latest != self.pinned)

    @property
    def remote_label(self) -> str:
        """Without a password or token that its URL may hold."""
        url = Remote(*self.remote["source"]).url if self.remote else ""
        return re.sub(r"^[^/]*//(?:[^/]*@)?|[?#].*", "", url)

    @property
    def listed(self) -> Listed:
        """Of a remote one, as its marketplace lists it."""
        assert self.remote is not None
        return Listed(self.name, self.remote["keys"], remote=Remote(*self.remote["source"]))


class Release(TenantModel):
    """One state of a plugin, whole, so that installing it or going back to it needs no remote."""

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="releases", db_index=False)
    digest = models.CharField(max_length=64)
    version = models.CharField(_("version"), max_length=MAX_VERSION_LENGTH)
    commit = models.CharField(_("commit"), max_length=64, blank=True)
    # The page of the folder that the bundle's paths start in.
    source_url = models.TextField(blank=True)
    # What the plugin's page shows, which is not worth unpacking it for.
    skills = models.JSONField(default=list)
    agents = models.JSONField(default=list)
    servers = ArrayField(models.TextField(), default=list)
    notes = ArrayField(models.TextField(), default=list)
    applied_at = models.DateTimeField(_("installed"), null=True)
    applied_by = models.CharField(_("installed by"), max_length=300, blank=True)

    class Meta(TenantModel.Meta):
        constraints = [
            *TenantModel.Meta.constraints,
            models.UniqueConstraint("entry", "digest", name="release_unique"),
        ]

    def __str__(self) -> str:
        return self.version

    def unpack(self) -> Bundle:
        packed = BytesIO()
        while piece := self.pieces.filter(start=packed.tell()).first():
            packed.write(piece.data)
        # A check of the marketplace may replace a release that is not installed at any moment.
        if not self.pieces.exists():
            raise Http404(_("A newer release has just replaced this one. Look at that."))
        return Bundle.unpack(packed.getvalue())


class Piece(TenantModel):
    """A part of a release's packed bundle, small enough to be written and read in one statement."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="pieces", db_index=False)
    start = models.PositiveBigIntegerField()
    data = models.BinaryField()

    class Meta(TenantModel.Meta):
        constraints = [
            *TenantModel.Meta.constraints,
            models.UniqueConstraint("release", "start", name="release_piece_unique"),
        ]

    def __str__(self) -> str:
        return f"Release {self.release_id} from byte {self.start}"
