from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, TypeVar, cast

from django import forms
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Model
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts import access, permissions
from apps.accounts.actors import Actor
from apps.accounts.models import (
    Account,
    Capability,
    Interface,
    Role,
    Scope,
    Team,
    TenantSettings,
    TokenKind,
)
from apps.accounts.permissions import Holder
from apps.accounts.services.accounts import right_to_change, time_zones
from apps.core.tools import tool_names

M = TypeVar("M", bound=Model)


class ActorForm(forms.ModelForm[M]):
    """Takes its fields from a model and never saves: its values go to a use case.

    The editor and the Django admin share these forms.
    """

    actor: Actor

    def __init__(self, *args: Any, actor: Actor | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if actor:
            self.actor = actor
        self.prepare()

    def prepare(self) -> None:
        """Fits the fields to the actor and the instance."""

    def offer_holders(self, field: str, chosen: Iterable[Holder]) -> None:
        holders = permissions.possible_holders(self.actor.tenant_id)
        self.offer(field, [(str(holder), name) for holder, name in holders.items()])
        self.initial[field] = [str(holder) for holder in chosen]

    def offer(self, field: str, choices: Iterable[tuple[Any, Any]]) -> None:
        cast("forms.ChoiceField", self.fields[field]).choices = list(choices)

    def _post_clean(self) -> None:
        """The use case validates, and the instance stays as it is stored."""


class MergingForm(ActorForm[M]):
    """For rows with no version. It passes on only what the person changed.

    A page that was opened earlier therefore undoes nothing that others have done since.
    """

    shown = forms.JSONField(widget=forms.HiddenInput, required=False, encoder=DjangoJSONEncoder)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        names = self.fields.keys() - {"shown"}
        self.initial["shown"] = {name: self[name].initial for name in sorted(names)}

    @property
    def is_edit(self) -> bool:
        return bool(self.instance.pk)

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        shown = values.pop("shown", None)
        if not self.is_edit or not isinstance(shown, dict):
            return values
        for name in shown.keys() & values.keys():
            field, sent = self.fields[name], self[name].data
            # A decimal comes back as text, which its field would take for a change.
            if sent == shown[name] or not field.has_changed(shown[name], sent):
                del values[name]
            elif isinstance(field, forms.MultipleChoiceField):
                before, now = ({*map(str, ids or ())} for ids in (shown[name], self[name].initial))
                values[name] = field.clean(sorted((now | ({*sent} - before)) - (before - {*sent})))
        return values


class Checklist(forms.CheckboxSelectMultiple):
    template_name = "forms/checklist.html"


class CrowdField(forms.TypedMultipleChoiceField):
    """For choosing among all accounts, where Django would search the choices for each value."""

    widget = Checklist

    def validate(self, value: list[str]) -> None:
        offered = {str(key) for key, _label in cast("list[tuple[Any, Any]]", self.choices)}
        if not value or not offered.issuperset(value):
            super().validate(value)


class HoldersField(CrowdField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(coerce=Holder.parse, required=False, **kwargs)


class ScopeField(forms.ChoiceField):
    widget = forms.RadioSelect

    def __init__(self) -> None:
        choices = [(Scope.PERSONAL, _("Only me")), (Scope.SHARED, _("The organization"))]
        super().__init__(label=_("Visible to"), choices=choices, initial=Scope.PERSONAL)


class SearchForm(forms.Form):
    q = forms.CharField(required=False)

    def values(self) -> dict[str, Any]:
        """The filters that are valid. A list that is asked for wrongly still shows."""
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value}


class AccountForm(MergingForm[Account]):
    class Meta:
        model = Account
        fields = ["role", "suspended", "denied_tools"]

    def prepare(self) -> None:
        if not self.actor.can(right_to_change(Role.OWNER)):
            roles = [role for role in Role if role != Role.OWNER or role == self.instance.role]
            self.offer("role", [(role.value, role.label) for role in roles])
        field = self.fields["denied_tools"]
        field.help_text = f"{field.help_text} {_('The tools are:')} {', '.join(tool_names())}."


class TimeZoneForm(forms.Form):
    time_zone = forms.ChoiceField(
        label=_("Time zone"),
        choices=lambda: [(name, name.replace("_", " ")) for name in time_zones()],
        help_text=_("Times are shown in it."),
    )


class CapabilitiesField(forms.MultipleChoiceField):
    widget = Checklist

    def __init__(self) -> None:
        super().__init__(label=_("Assistant capabilities"), choices=Capability, required=False)


class TeamForm(MergingForm[Team]):
    members = CrowdField(label=_("Members"), coerce=int, required=False)

    class Meta:
        model = Team
        fields = ["name"]

    def prepare(self) -> None:
        accounts = access.visible_accounts(self.actor).values_list("id", "user__email")
        self.offer("members", accounts)
        if self.instance.pk:
            members = access.members_of(self.instance)
            self.initial["members"] = list(members.values_list("id", flat=True))


class SettingsForm(MergingForm[TenantSettings]):
    capabilities = CapabilitiesField()

    class Meta:
        model = TenantSettings
        fields = [*TenantSettings.DEFAULTS, "capabilities", "business", "vocabulary"]
        widgets = {"vocabulary": forms.Textarea({"rows": 3})}

    def prepare(self) -> None:
        for name, default in TenantSettings.DEFAULTS.items():
            self.fields[name].widget.attrs["placeholder"] = _("Default: %s") % default
        if lacking := set(Capability.values) - access.assistant_settings(self.actor).planned:
            text = _("Your plan does not include: %s. The operator can change the plan.")
            self.fields["capabilities"].help_text = text % ", ".join(sorted(lacking))


class RenameTenantForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)


class DeleteTenantForm(forms.Form):
    confirm = forms.CharField(label=_("Type the organization's short name to confirm"))


def _days_from_now(days: str) -> datetime:
    return timezone.now() + timedelta(days=int(days))


class TokenForm(forms.Form):
    name = forms.CharField(
        label=_("Name"), max_length=100, help_text=_("What will use it, such as “my laptop”.")
    )
    kind = forms.ChoiceField(
        label=_("Kind"), choices=TokenKind, initial=TokenKind.AGENT, widget=forms.RadioSelect
    )
    expires_at = forms.TypedChoiceField(
        label=_("Expires"),
        choices=[("", _("Never")), (30, _("In 30 days")), (365, _("In a year"))],
        coerce=_days_from_now,
        empty_value=None,
        required=False,
    )


class AuditFilterForm(SearchForm):
    interface = forms.ChoiceField(
        label=_("Through"), required=False, choices=[("", _("Any interface")), *Interface.choices]
    )
    since = forms.DateField(
        label=_("From"), required=False, widget=forms.DateInput({"type": "date"})
    )
    until = forms.DateField(label=_("To"), required=False, widget=forms.DateInput({"type": "date"}))
