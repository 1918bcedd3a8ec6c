from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.core.validators import MaxLengthValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Account, GroupPermission, Interface, UserPermission
from apps.core.models import TenantModel
from apps.core.tools import LENT_PREFIX, lent_names, tool_names
from apps.formats import limits
from apps.formats.names import NAME_PATTERN, PLUGIN_NAME_PATTERN
from apps.plugins.models import Plugin
from apps.profiles.models import provider_choices
from apps.tool_servers.names import is_denied

DELEGATE = "Delegate"


class Kind(models.TextChoices):
    BUILTIN = "builtin", _("Built-in")
    CUSTOM = "custom", _("Custom")
    PLUGIN = "plugin", _("From a plugin")


class ToolMode(models.TextChoices):
    READ_ONLY = "read_only", _("Read-only")
    INHERIT = "inherit", _("Inherit")
    ALL = "all", _("All")
    LIST = "list", _("List")


def _tool_names(label: Any, help_text: Any) -> Any:
    return ArrayField(
        models.CharField(max_length=limits.MAX_TOOL_NAME_LENGTH),
        size=limits.MAX_TOOL_NAMES,
        default=list,
        blank=True,
        verbose_name=label,
        help_text=help_text,
    )


def _lists(entry: str, tool_name: str) -> bool:
    """Only lent tools can be listed by a pattern, as their server may add to them at any time."""
    is_pattern = entry.startswith(LENT_PREFIX) and "*" in entry
    return fnmatchcase(tool_name, entry) if is_pattern else entry == tool_name


class NamesModel(TenantModel):
    """With neither provider nor model, it means the model of the conversation that delegates."""

    provider = models.CharField(_("provider"), max_length=32, choices=provider_choices, blank=True)
    model = models.CharField(_("model"), max_length=200, blank=True)
    version = models.PositiveIntegerField(default=1)

    class Meta(TenantModel.Meta):
        abstract = True


class Definition(NamesModel):
    """What a type is, which is what a revision keeps."""

    FIELDS = (
        *("name", "description", "prompt", "tool_mode", "tools", "disallowed_tools"),
        *("provider", "model", "metadata"),
    )

    name = models.CharField(
        _("name"),
        max_length=limits.MAX_FULL_NAME_LENGTH,
        db_collation="C",
        help_text=_("Lower-case letters, digits and hyphens."),
    )
    description = models.TextField(
        _("description"),
        blank=True,
        validators=[MaxLengthValidator(limits.MAX_DESCRIPTION_LENGTH)],
        help_text=_("When to pick it. The model chooses by this alone."),
    )
    prompt = models.TextField(
        _("prompt"),
        blank=True,
        validators=[MaxLengthValidator(limits.MAX_PROMPT_LENGTH)],
        help_text=_("A model can be made to repeat its prompt, so this is no place for secrets."),
    )
    tool_mode = models.CharField(
        _("tools"),
        max_length=16,
        choices=ToolMode,
        default=ToolMode.INHERIT,
        help_text=_("Inherit and All both give what its caller has. No mode gives more."),
    )
    tools = _tool_names(_("listed tools"), _("Exact names, such as Read, Search, Bash."))
    disallowed_tools = _tool_names(_("never these tools"), _("In any mode. A name may end in *."))
    # The keys of an imported file that have no field here.
    metadata = models.JSONField(default=dict, blank=True)

    class Meta(NamesModel.Meta):
        abstract = True

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.FIELDS}

    def allows(self, tool_name: str) -> bool:
        """By name alone. What read-only leaves of a tool is for the tool to say."""
        is_listed = self.tool_mode != ToolMode.LIST or any(_lists(n, tool_name) for n in self.tools)
        return is_listed and not is_denied(tool_name, self.disallowed_tools)

    def unknown_tools(self, name_lent: Callable[[int], list[str]] = lent_names) -> list[str]:
        """A list of types passes a `name_lent` that remembers its answer."""
        known = tool_names()
        if any(name.startswith(LENT_PREFIX) for name in [*self.tools, *self.disallowed_tools]):
            known += name_lent(self.tenant_id)
        idle = [r for r in self.disallowed_tools if not any(is_denied(n, [r]) for n in known)]
        return [one for one in self.tools if not any(_lists(one, n) for n in known)] + idle


class AgentType(Definition):
    kind = models.CharField(_("kind"), max_length=16, choices=Kind, default=Kind.CUSTOM)
    # A plugin's type is stored as `plugin:name`.
    plugin = models.ForeignKey(Plugin, models.CASCADE, null=True, blank=True, related_name="+")
    prompt_visible = models.BooleanField(
        _("members may read the prompt"),
        default=False,
        help_text=_("While they may not, it runs for them only on the organization's connections."),
    )
    # Of what the last import wrote. If the type has another now, someone has edited it here.
    imported_digest = models.CharField(max_length=64, blank=True)
    updated_at = models.DateTimeField(_("changed"), default=timezone.now)

    # What `access.permitted_types` says of the actor.
    may_change: bool
    may_read_prompt: bool

    class Meta(Definition.Meta):
        verbose_name = _("agent type")
        permissions = [("use_agenttype", "Can use agent type")]
        constraints = [
            *Definition.Meta.constraints,
            models.CheckConstraint(
                condition=Q(plugin=None, name__regex=NAME_PATTERN)
                | Q(plugin__isnull=False, name__regex=PLUGIN_NAME_PATTERN),
                name="agent_name_valid",
            ),
            models.UniqueConstraint("tenant", "name", name="agent_name_unique"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_builtin(self) -> bool:
        return self.kind == Kind.BUILTIN


class Revision(Definition):
    agent_type = models.ForeignKey(
        AgentType, models.CASCADE, related_name="revisions", db_index=False
    )
    author = models.CharField(_("author"), max_length=300)
    interface = models.CharField(_("through"), max_length=16, choices=Interface)
    created_at = models.DateTimeField(_("saved"), default=timezone.now)

    class Meta(Definition.Meta):
        constraints = [
            *Definition.Meta.constraints,
            models.UniqueConstraint("agent_type", "version", name="agent_revision_unique"),
        ]

    def __str__(self) -> str:
        return f"{self.name} v{self.version}"


class ModelChoice(NamesModel):
    """One account's model for one built-in type."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="+", db_index=False)
    agent_type = models.ForeignKey(AgentType, models.CASCADE, related_name="+")

    class Meta(NamesModel.Meta):
        constraints = [
            *NamesModel.Meta.constraints,
            models.UniqueConstraint("account", "agent_type", name="model_choice_unique"),
        ]

    def __str__(self) -> str:
        return f"Model of account {self.account_id} for type {self.agent_type_id}"


class AgentTypeUserPermission(UserPermission):
    content_object = models.ForeignKey(AgentType, models.CASCADE, related_name="user_permissions")


class AgentTypeGroupPermission(GroupPermission):
    content_object = models.ForeignKey(AgentType, models.CASCADE, related_name="group_permissions")
