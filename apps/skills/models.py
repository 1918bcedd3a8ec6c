from typing import TypedDict
from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Account, GroupPermission, Interface, UserPermission
from apps.core.models import TenantModel
from apps.formats.limits import MAX_FULL_NAME_LENGTH
from apps.formats.names import NAME_PATTERN, PLUGIN_NAME_PATTERN, split_name
from apps.plugins.models import Plugin

PLUGIN = "skills"


class SkillScope(models.TextChoices):
    PERSONAL = "personal", _("Personal")
    SHARED = "shared", _("Shared")
    BUILTIN = "builtin", _("Built-in")
    PLUGIN = "plugin", _("From a plugin")


class Library(TenantModel):
    """A tenant's change counter. Every write to a skill locks it first and takes its next number.

    That keeps names free of races, and lets a reader ask what changed after a number.
    """

    change = models.BigIntegerField(default=0)
    # Tells this counter from that of another database, whose search index may still be on disk.
    epoch = models.UUIDField(default=uuid4)
    # Counts batches of embeddings as `change` counts writes.
    embedded = models.BigIntegerField(default=0)

    class Meta(TenantModel.Meta):
        constraints = [
            *TenantModel.Meta.constraints,
            models.UniqueConstraint("tenant", name="library_unique"),
        ]

    def __str__(self) -> str:
        return f"Library at {self.change}"


class Blob(TenantModel):
    """The contents of a supporting file, stored once however many revisions have it."""

    sha256 = models.CharField(max_length=64)
    data = models.BinaryField()

    class Meta(TenantModel.Meta):
        constraints = [
            *TenantModel.Meta.constraints,
            models.UniqueConstraint("tenant", "sha256", name="blob_unique"),
        ]

    def __str__(self) -> str:
        return self.sha256


class StoredFile(TypedDict):
    path: str
    sha256: str
    size: int
    executable: bool


class StoredFinding(TypedDict):
    code: str
    message: str
    path: str
    line: int | None
    # Stands for the finding together with the whole text that it is about.
    key: str


class Content(TenantModel):
    """What a skill says, which is what a revision keeps."""

    FIELDS = ("name", "title", "description", "body", "auto_offer", "front_matter", "files")

    # A plugin's skill is stored as `plugin:name`, so that no two in a catalog have one name.
    name = models.CharField(
        _("name"),
        max_length=MAX_FULL_NAME_LENGTH,
        db_collation="C",
        help_text=_("Lower-case letters, digits and hyphens."),
    )
    title = models.CharField(_("original name"), max_length=255, blank=True)
    description = models.TextField(
        _("description"),
        blank=True,
        help_text=_("What it does and when to use it. The model chooses by this alone."),
    )
    body = models.TextField(_("instructions"), blank=True)
    auto_offer = models.BooleanField(
        _("offer automatically"),
        default=True,
        help_text=_("Off, the model is not told about it, and loads it only when you name it."),
    )
    front_matter = models.JSONField(default=dict, blank=True)
    files = models.JSONField(default=list, blank=True)

    version = models.PositiveIntegerField(default=0)
    change = models.BigIntegerField(default=0)

    class Meta(TenantModel.Meta):
        abstract = True

    @property
    def short_name(self) -> str:
        """Without its plugin's name."""
        return split_name(self.name)[1]


class Skill(Content):
    scope = models.CharField(_("scope"), max_length=16, choices=SkillScope)
    owner = models.ForeignKey(Account, models.CASCADE, null=True, blank=True, related_name="+")
    plugin = models.ForeignKey(Plugin, models.CASCADE, null=True, blank=True, related_name="+")
    source_url = models.TextField(_("source file"), blank=True)
    learned = models.BooleanField(_("learned"), default=False)
    # Learning wrote it, and its owner has not opened it since. Sync holds such a skill back.
    unopened = models.BooleanField(default=False)
    lines = models.PositiveIntegerField(_("lines"), default=0)
    findings = models.JSONField(default=list, blank=True)
    accepted_findings = models.JSONField(default=list, blank=True)
    digest = models.CharField(max_length=64)
    # The digest that the last import wrote. If the two differ, someone has edited the skill here.
    imported_digest = models.CharField(max_length=64, blank=True)
    # The change at which it last gained readers. What it said before was not meant for them.
    widened = models.BigIntegerField(default=0)
    updated_at = models.DateTimeField(_("changed"), default=timezone.now)
    deleted_at = models.DateTimeField(null=True, blank=True)

    class Meta(Content.Meta):
        permissions = [("use_skill", "Can use skill")]
        indexes = [
            models.Index("tenant", "name", "id", name="skill_by_name"),
            models.Index("tenant", "change", "id", name="skill_by_change"),
        ]
        constraints = [
            *Content.Meta.constraints,
            models.CheckConstraint(
                condition=Q(plugin=None, name__regex=NAME_PATTERN)
                | Q(plugin__isnull=False, name__regex=PLUGIN_NAME_PATTERN),
                name="skill_name_valid",
            ),
            models.CheckConstraint(
                condition=Q(scope=SkillScope.PLUGIN) ^ Q(plugin=None), name="skill_plugin_if_scope"
            ),
            models.CheckConstraint(
                condition=Q(scope=SkillScope.PERSONAL) ^ Q(owner=None),
                name="skill_owner_if_personal",
            ),
            models.UniqueConstraint(
                fields=["tenant", "name", "owner"],
                condition=Q(deleted_at=None),
                nulls_distinct=False,
                name="skill_name_unique",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def all_findings(self) -> list[StoredFinding]:
        return [*self.findings, *self.accepted_findings]


class Revision(Content):
    skill = models.ForeignKey(Skill, models.CASCADE, related_name="revisions", db_index=False)
    # Set while the skill was personal. Such a revision stays private after the skill is shared.
    owner = models.ForeignKey(Account, models.CASCADE, null=True, related_name="+")
    author = models.CharField(_("author"), max_length=300)
    suggested_by = models.CharField(_("suggested by"), max_length=300, blank=True)
    # It was imported or copied, so its author may never have read it.
    is_taken_over = models.BooleanField(db_default=False)
    interface = models.CharField(_("through"), max_length=16, choices=Interface)
    created_at = models.DateTimeField(_("saved"), default=timezone.now)

    class Meta(Content.Meta):
        constraints = [
            *Content.Meta.constraints,
            models.UniqueConstraint("skill", "version", name="revision_unique"),
        ]

    def __str__(self) -> str:
        return f"{self.name} v{self.version}"


class Embedding(TenantModel):
    """What a skill is about, as a vector. A worker computes it some time after the write."""

    skill = models.OneToOneField(Skill, models.CASCADE, related_name="embedding")
    # The skill's change that it was computed from, and the library's batch that stored it.
    change = models.BigIntegerField()
    batch = models.BigIntegerField()
    model = models.TextField()
    # Of the text that was embedded. Most edits leave that as it is, and the vector is kept.
    digest = models.CharField(max_length=64, default="")
    vector = models.BinaryField()

    class Meta(TenantModel.Meta):
        indexes = [models.Index("tenant", "batch", name="embedding_by_batch")]

    def __str__(self) -> str:
        return f"Embedding of skill {self.skill_id}"


class Load(TenantModel):
    """One time that a skill's instructions were given to a model."""

    skill = models.ForeignKey(Skill, models.CASCADE, related_name="loads", db_index=False)
    # The revision's number. No key, as a revision from its personal time goes with that owner.
    version = models.PositiveIntegerField()
    account = models.ForeignKey(Account, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta(TenantModel.Meta):
        indexes = [models.Index("skill", "created_at", name="load_by_skill")]

    def __str__(self) -> str:
        return f"Load of skill {self.skill_id} v{self.version}"


class Switch(TenantModel):
    """What an admin has set *offer automatically* to, for one account and one plugin's skill."""

    skill = models.ForeignKey(Skill, models.CASCADE, related_name="switches", db_index=False)
    account = models.ForeignKey(Account, models.CASCADE, related_name="+")
    auto_offer = models.BooleanField()

    class Meta(TenantModel.Meta):
        constraints = [
            *TenantModel.Meta.constraints,
            models.UniqueConstraint("skill", "account", name="skill_switch_unique"),
        ]

    def __str__(self) -> str:
        return f"Switch of skill {self.skill_id} for account {self.account_id}"


class SkillUserPermission(UserPermission):
    content_object = models.ForeignKey(Skill, models.CASCADE, related_name="user_permissions")


class SkillGroupPermission(GroupPermission):
    content_object = models.ForeignKey(Skill, models.CASCADE, related_name="group_permissions")
