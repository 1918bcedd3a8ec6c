from hashlib import sha256
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.accounts import permissions
from apps.accounts.forms import ActorForm, HoldersField
from apps.accounts.models import Right
from apps.accounts.services.sharing import SHARING
from apps.agents.models import AgentType, ToolMode
from apps.agents.services import FOR_ADMINS
from apps.core.tools import tool_names
from apps.formats.text import unify_line_ends
from apps.formats.tool_limits import split_names
from apps.profiles.access import permitted_connections
from apps.profiles.models import provider_choices

# Half of one person's choice and half of another's would be nobody's.
_TOGETHER = [{"provider", "model"}, {"tool_mode", "tools"}]


class ToolNamesField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return split_names(super().clean(value))


class ModelChoiceForm(ActorForm[AgentType]):
    """The picker of provider and model, and what a merge needs to know."""

    version = forms.IntegerField(widget=forms.HiddenInput)
    # A digest of each value as the form first showed it.
    opened = forms.CharField(widget=forms.HiddenInput, required=False)

    class Meta:
        model = AgentType
        fields = ["provider", "model"]

    def prepare(self) -> None:
        self.prepare_fields()
        usable = permitted_connections(self.actor, "use").values_list("provider", flat=True)
        named = {*usable, self.instance.provider, self["provider"].data}
        providers = [choice for choice in provider_choices() if choice[0] in named]
        self.offer("provider", [("", _("Conversation's model")), *providers])
        options = f"models-{self.instance.pk}"
        self.fields["model"].widget.attrs |= {"list": options, "autocomplete": "off"}
        self.initial["version"] = self.instance.version
        self.initial["opened"] = " ".join(_digest(*item) for item in self.initial.items())

    def prepare_fields(self) -> None:
        """For the fields that a subclass adds."""

    def changes(self) -> dict[str, Any]:
        return {k: v for k, v in self.cleaned_data.items() if k not in ("version", "opened")}

    def touched(self) -> dict[str, Any]:
        """Only what the person changed since they opened the form."""
        opened, changes = self.cleaned_data["opened"].split(), self.changes()
        names = {name for name, value in changes.items() if _digest(name, value) not in opened}
        names = names.union(*(group for group in _TOGETHER if group & names))
        return {name: changes[name] for name in names}

    def clean(self) -> None:
        # The picker hides the model while the provider is the conversation's.
        if self.cleaned_data.get("provider") == "":
            self.cleaned_data["model"] = ""


class AgentTypeForm(ModelChoiceForm):
    audience = HoldersField(label=_("Who may use it"))
    editors = HoldersField(label=_("Who may read and change it, besides admins"))

    class Meta(ModelChoiceForm.Meta):
        fields = [
            *("name", "description", "prompt", "tool_mode", "tools", "disallowed_tools"),
            *("provider", "model", "prompt_visible"),
        ]
        widgets = {
            "name": forms.TextInput({"autocapitalize": "off", "spellcheck": "false"}),
            "description": forms.Textarea({"rows": 2}),
            "prompt": forms.Textarea({"rows": 14, "class": "code"}),
            "tool_mode": forms.RadioSelect,
        }

    def prepare_fields(self) -> None:
        for name in ("tools", "disallowed_tools"):
            label, help_text = self.fields[name].label, self.fields[name].help_text
            self.fields[name] = ToolNamesField(label=label, help_text=help_text, required=False)
        self.fields["tools"].help_text = f"{_('The tools are:')} {', '.join(tool_names())}."
        self.fields["prompt"].strip = False  # type: ignore[attr-defined]
        if not self.actor.can(Right.MANAGE_SHARED):
            for name in FOR_ADMINS:
                del self.fields[name]
        elif self.instance.pk:
            for name, action in SHARING.items():
                self.offer_holders(name, permissions.get_holders(self.instance, action))
        else:
            self.offer_holders("audience", [permissions.everyone_as_holder(self.actor.tenant_id)])
            self.offer_holders("editors", [])

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("tool_mode") != ToolMode.LIST:
            self.cleaned_data["tools"] = []


def _digest(name: str, value: object) -> str:
    text = "\n".join(sorted(map(str, value))) if isinstance(value, list) else str(value)
    return sha256(f"{name}:{unify_line_ends(text).strip()}".encode()).hexdigest()[:12]
