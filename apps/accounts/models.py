from django.contrib.auth.models import AbstractBaseUser, BaseUserManager, Group, PermissionsMixin
from django.contrib.postgres.fields import ArrayField
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from apps.core.models import TenantModel


class User(AbstractBaseUser, PermissionsMixin):
    """A person who can sign in. A superuser is the installation's operator."""

    email = models.EmailField(_("email"), unique=True)
    is_active = models.BooleanField(_("active"), default=True)
    # Tenants that gave an account to this address, which this user has yet to prove is theirs.
    withheld = models.ManyToManyField("Tenant", related_name="withheld_from", editable=False)

    objects = BaseUserManager()

    USERNAME_FIELD = "email"

    class Meta:
        constraints = [
            models.CheckConstraint(condition=models.Q(email=Lower("email")), name="email_lower")
        ]

    def __str__(self) -> str:
        return self.email


class Right(models.TextChoices):
    """The permissions that a role's group holds on its tenant."""

    TAKE_PART = "take_part", _("take part in this organization")
    MANAGE_SHARED = "manage_shared", _("manage what is shared")
    MANAGE_ACCOUNTS = "manage_accounts", _("manage accounts and teams")
    MANAGE_PLUGINS = "manage_plugins", _("manage plugins")
    MANAGE_SETTINGS = "manage_settings", _("change the organization's settings")
    READ_AUDIT = "read_audit", _("read the audit log")
    USE_ADMIN = "use_admin", _("use the Django admin")
    OWN = "own", _("make or remove owners, or delete the organization")


class Role(models.TextChoices):
    OWNER = "owner", _("Owner")
    ADMIN = "admin", _("Admin")
    MEMBER = "member", _("Member")


ROLE_RIGHTS = {
    Role.OWNER: set(Right),
    Role.ADMIN: set(Right) - {Right.OWN},
    Role.MEMBER: {Right.TAKE_PART},
}


class Scope(models.TextChoices):
    PERSONAL = "personal", _("Personal")
    SHARED = "shared", _("Shared")


class Interface(models.TextChoices):
    """The way by which a change came."""

    EDITOR = "editor", _("Editor")
    REST = "rest", _("REST")
    ADMIN = "admin", _("Django admin")
    CHAT = "chat", _("Chat")
    MCP = "mcp", _("MCP")
    LEARNING = "learning", _("Learning")
    COMMAND = "command", _("Command line")
    SYSTEM = "system", _("Skillhall itself")


class Capability(models.TextChoices):
    """What the assistant can do about Skillhall itself."""

    DOCS = "docs", _("Docs: explains the product")
    DATA = "data", _("Data: answers questions about use and cost")
    ACTIONS = "actions", _("Actions: proposes changes for an admin to approve")


def all_capabilities() -> list[str]:
    return Capability.values


class Plan(models.Model):
    """The capabilities that a tenant may have. A tenant with no plan may have them all."""

    name = models.CharField(_("name"), max_length=64, unique=True)
    capabilities = ArrayField(
        models.CharField(max_length=16, choices=Capability),
        verbose_name=_("capabilities"),
        default=all_capabilities,
        blank=True,
    )

    def __str__(self) -> str:
        return self.name


class Tenant(models.Model):
    """One organization."""

    name = models.CharField(_("name"), max_length=100)
    slug = models.CharField(
        _("short name"),
        max_length=50,
        unique=True,
        validators=[
            RegexValidator(
                r"\A[a-z0-9]+(-[a-z0-9]+)*\Z",
                _("Use lower-case letters, digits and single hyphens between them."),
            )
        ],
    )
    plan = models.ForeignKey(Plan, models.PROTECT, null=True, blank=True, verbose_name=_("plan"))
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)

    class Meta:
        permissions = [(right.value, right.name.replace("_", " ").capitalize()) for right in Right]

    def __str__(self) -> str:
        return self.name


class TenantGroupPermission(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Tenant, models.CASCADE, related_name="group_permissions")


class UserPermission(TenantModel, UserObjectPermissionBase):
    """guardian's row for one account and one object. Subclasses add `content_object`."""

    class Meta(TenantModel.Meta, UserObjectPermissionBase.Meta):
        abstract = True


class GroupPermission(TenantModel, GroupObjectPermissionBase):
    """guardian's row for one team and one object. Subclasses add `content_object`."""

    class Meta(TenantModel.Meta, GroupObjectPermissionBase.Meta):
        abstract = True


class Account(TenantModel):
    """One user in one tenant. `role` is for display: the role's group is what authorizes."""

    user = models.ForeignKey(User, models.PROTECT, related_name="accounts", editable=False)
    role = models.CharField(_("role"), max_length=16, choices=Role, default=Role.MEMBER)
    suspended = models.BooleanField(
        _("suspended"),
        default=False,
        help_text=_("A suspended account keeps its data and can do nothing."),
    )
    denied_tools = ArrayField(
        models.CharField(
            max_length=65,
            validators=[
                RegexValidator(
                    r"\A[A-Za-z0-9_-]*\*?\Z",
                    _("Give a tool's exact name, or its beginning and a * at the end."),
                )
            ],
        ),
        size=200,
        verbose_name=_("denied tools"),
        default=list,
        blank=True,
        help_text=_("Names with commas between, such as SkillLoad or Skill*. * denies them all."),
    )
    time_zone = models.CharField(_("time zone"), max_length=64, default="UTC")
    created_at = models.DateTimeField(_("joined"), default=timezone.now, editable=False)

    class Meta(TenantModel.Meta):
        constraints = [
            *TenantModel.Meta.constraints,
            models.UniqueConstraint("tenant", "user", name="account_unique"),
        ]

    def __str__(self) -> str:
        return self.user.email


class Team(TenantModel):
    """A named group of accounts that can hold permissions. Its members are its group's."""

    name = models.CharField(_("name"), max_length=64)
    group = models.OneToOneField(Group, models.CASCADE, editable=False)
    is_everyone = models.BooleanField(default=False, editable=False)

    class Meta(TenantModel.Meta):
        constraints = [
            *TenantModel.Meta.constraints,
            models.UniqueConstraint("tenant", Lower("name"), name="team_name_unique"),
            models.UniqueConstraint(
                "tenant", condition=models.Q(is_everyone=True), name="team_everyone_unique"
            ),
        ]

    def __str__(self) -> str:
        return self.name


class TenantSettings(TenantModel):
    """Empty means the default, so that a value saved on purpose outlives a change of default."""

    DEFAULTS = {"review_min_tool_calls": 1, "review_interval": 100, "review_max_changes": 1}

    review_min_tool_calls = models.PositiveIntegerField(
        _("fewest tool calls"),
        null=True,
        blank=True,
        validators=[MaxValueValidator(1000)],
        help_text=_("A finished turn counts only with at least this many successful tool calls."),
    )
    review_interval = models.PositiveIntegerField(
        _("calls between reviews"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(1_000_000)],
        help_text=_("A review runs each time an account's counted tool calls reach this number."),
    )
    review_max_changes = models.PositiveIntegerField(
        _("most changes per review"),
        null=True,
        blank=True,
        validators=[MaxValueValidator(20)],
        help_text=_("0 turns learning off for everyone."),
    )
    capabilities = ArrayField(
        models.CharField(max_length=16, choices=Capability), default=all_capabilities, blank=True
    )
    business = models.CharField(
        _("kind of business"),
        max_length=100,
        blank=True,
        help_text=_("The assistant is told this. For example: a sailing club."),
    )
    vocabulary = models.CharField(
        _("your own words"),
        max_length=400,
        blank=True,
        help_text=_("The assistant uses them. For example: we call a team a crew."),
    )

    class Meta(TenantModel.Meta):
        verbose_name = verbose_name_plural = _("settings")
        constraints = [
            *TenantModel.Meta.constraints,
            models.UniqueConstraint("tenant", name="tenant_settings_unique"),
        ]

    def __str__(self) -> str:
        return "Settings"

    def effective(self) -> dict[str, int]:
        saved = {name: getattr(self, name) for name in self.DEFAULTS}
        return self.DEFAULTS | {name: value for name, value in saved.items() if value is not None}


class TokenKind(models.TextChoices):
    AGENT = "agent", _("Agent: chats, reads skills and writes personal ones")
    READ = "read", _("Read: sees what you see and changes nothing")
    FULL = "full", _("Full: does what you can, apart from making tokens")


class Token(models.Model):
    """An API token. It is looked up before the tenant is known, so it has no row security."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+", editable=False)
    account = models.ForeignKey(Account, models.CASCADE, related_name="tokens", editable=False)
    name = models.CharField(_("name"), max_length=100)
    kind = models.CharField(_("kind"), max_length=8, choices=TokenKind, default=TokenKind.AGENT)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    # The one URL at which it works, if it was issued to a client through OAuth.
    audience = models.TextField(blank=True, editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)
    last_used_at = models.DateTimeField(_("last used"), null=True, editable=False)

    def __str__(self) -> str:
        return self.name


class AuditEntry(TenantModel):
    """One change. A trigger refuses updates and deletes for as long as the tenant exists."""

    # Entries outlive what they name, so they hold ids and labels and no keys to cascade along.
    tenant = models.ForeignKey(
        Tenant, models.DO_NOTHING, related_name="+", editable=False, db_index=False
    )
    created_at = models.DateTimeField(_("when"), default=timezone.now)
    account_id = models.BigIntegerField(null=True)
    actor = models.CharField(_("who"), max_length=300)
    interface = models.CharField(_("through"), max_length=16, choices=Interface)
    event = models.CharField(_("event"), max_length=64)
    target_type = models.CharField(max_length=64)
    target_id = models.BigIntegerField()
    target = models.CharField(_("what"), max_length=300)
    details = models.JSONField(_("details"), default=dict)
    proposal_id = models.BigIntegerField(_("on approval of proposal"), null=True)

    class Meta(TenantModel.Meta):
        verbose_name_plural = _("audit entries")
        indexes = [
            models.Index("tenant", "created_at", "id", name="audit_by_time"),
            models.Index("tenant", "interface", "created_at", "id", name="audit_by_interface"),
            models.Index("tenant", "target_type", "target_id", name="audit_target"),
        ]

    def __str__(self) -> str:
        return f"{self.event} {self.target}"


class Message(TenantModel):
    """One item in an account's inbox."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="+")
    # Who wrote it, if it is a notice.
    sender = models.CharField(max_length=300, blank=True)
    text = models.TextField()
    url = models.CharField(max_length=200, blank=True)
    is_read = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Message {self.pk}"
