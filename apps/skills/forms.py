from collections.abc import Iterable
from typing import Any, NamedTuple

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from apps.accounts import permissions
from apps.accounts.forms import ActorForm, Checklist, HoldersField, ScopeField, SearchForm
from apps.accounts.models import Right, Scope
from apps.accounts.permissions import Holder
from apps.accounts.services.sharing import SHARING
from apps.formats.errors import FormatError
from apps.formats.skill import SupportingFile
from apps.formats.text import make_storable, unify_line_ends
from apps.skills import files
from apps.skills.content import FileChange, read_front_matter, require_size
from apps.skills.history import show_front_matter
from apps.skills.lists import OTHERS
from apps.skills.models import Skill, SkillScope

SCOPE_FILTERS = [
    ("", _("All")),
    *SkillScope.choices,
    (OTHERS, _("Other people's")),
]


class SkillFilterForm(SearchForm):
    scope = forms.ChoiceField(required=False, choices=SCOPE_FILTERS)


class UnusedFilterForm(SearchForm):
    days = forms.TypedChoiceField(
        required=False,
        coerce=int,
        choices=[("", _("Never loaded")), (30, _("Not in 30 days")), (90, _("Not in 90 days"))],
    )


class InspectionForm(forms.Form):
    account = forms.TypedChoiceField(
        label=_("Account"), required=False, coerce=int, empty_value=None
    )
    skill = forms.CharField(
        label=_("Explain a skill"),
        required=False,
        widget=forms.TextInput({"placeholder": _("Its name"), "autocapitalize": "off"}),
    )
    message = forms.CharField(
        label=_("Sample message"),
        required=False,
        widget=forms.TextInput({"placeholder": _("What someone might ask"), "maxlength": 1000}),
    )


class _SecretsField(forms.BooleanField):
    def __init__(self) -> None:
        super().__init__(
            label=_("Share it although it seems to hold a secret"),
            required=False,
            widget=forms.CheckboxInput({"data-no-draft": True}),
        )


class NameForm(forms.Form):
    """For what may need another name, or a confirmation, before it goes through."""

    version = forms.IntegerField(widget=forms.HiddenInput)
    name = forms.CharField(label=_("Name"), required=False)
    confirm_secrets = _SecretsField()


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [forms.FileField.clean(self, file) for file in data or []]


class OpenFile(NamedTuple):
    """A text file that is edited in the page. A new one has no `origin`."""

    origin: str
    path: str
    text: str


class SkillForm(ActorForm[Skill]):
    version = forms.IntegerField(widget=forms.HiddenInput)
    # The audience and editors as the form first showed them, which no revision keeps.
    opened_sharing = forms.CharField(widget=forms.HiddenInput, required=False)
    scope = ScopeField()
    audience = HoldersField(label=_("Who may use it, if shared"))
    editors = HoldersField(label=_("Who may change it, besides admins"))
    front_matter = forms.CharField(
        label=_("Other front matter"),
        help_text=_("Lines of “key: value”. They are kept for other tools and grant nothing here."),
        required=False,
        widget=forms.Textarea({"rows": 4, "class": "code", "spellcheck": "false"}),
    )
    removed = forms.MultipleChoiceField(label=_("Remove files"), required=False, widget=Checklist)
    uploads = _FilesField(
        label=_("Add files"),
        required=False,
        allow_empty_file=True,
        # htmx keeps the chosen files when a refused form is shown again.
        widget=_FilesInput({"hx-preserve": True}),
    )
    folder = forms.CharField(
        label=_("Into the folder"),
        required=False,
        widget=forms.TextInput({"placeholder": _("such as scripts")}),
    )
    confirm_secrets = _SecretsField()

    class Meta:
        model = Skill
        fields = ["name", "description", "body", "auto_offer"]
        widgets = {
            "name": forms.TextInput({"autocapitalize": "off", "spellcheck": "false"}),
            "description": forms.Textarea({"rows": 2}),
            "body": forms.Textarea({"rows": 20, "class": "code"}),
        }

    def prepare(self) -> None:
        skill = self.instance
        self.fields["body"].strip = False  # type: ignore[attr-defined]
        self.initial = {
            "version": skill.version,
            "scope": skill.scope or Scope.PERSONAL,
            **self.initial,
            "front_matter": show_front_matter(skill),
        }
        # A file that someone removed meanwhile must not fail the form before the version does.
        paths = {file["path"] for file in skill.files} | set(self["removed"].data or [])
        self.offer("removed", [(path, path) for path in sorted(paths)])
        self.may_share = self.allows_sharing()
        if not self.may_share:
            for name in ("scope", *SHARING):
                self.fields[name].disabled = True
            return
        for name, holders in self._get_sharing().items():
            self.offer_holders(name, holders)
        self.initial["opened_sharing"] = " ".join(
            f"{name}:{holder}" for name in SHARING for holder in self.initial[name]
        )

    def allows_sharing(self) -> bool:
        is_anothers = self.instance.owner_id not in (None, self.actor.account_id)
        return self.actor.can(Right.MANAGE_SHARED) and not is_anothers

    def _get_sharing(self) -> dict[str, Iterable[Holder]]:
        if self.instance.scope == Scope.SHARED:
            return {name: permissions.get_holders(self.instance, a) for name, a in SHARING.items()}
        return {"audience": [permissions.everyone_as_holder(self.actor.tenant_id)], "editors": []}

    @property
    def open_files(self) -> list[OpenFile]:
        columns = (self.data.getlist(f"file_{name}") for name in OpenFile._fields)  # type: ignore[attr-defined]
        return list(map(OpenFile, *columns)) if self.is_bound else []

    def clean_front_matter(self) -> Any:
        text = unify_line_ends(self.cleaned_data["front_matter"])
        if "front_matter" not in self.data or text == self.initial["front_matter"].strip():
            return self.instance.front_matter
        try:
            return read_front_matter(text)
        except FormatError as error:
            raise ValidationError(str(error)) from error

    def clean(self) -> dict[str, Any]:
        """Turns the fields into the arguments of a use case."""
        values = self.cleaned_data
        if self.errors:
            return values
        uploads, folder = values.pop("uploads"), values.pop("folder").strip("/")
        require_size(sum(upload.size for upload in uploads), field="uploads")
        removed = set(values.pop("removed"))
        opened = [file for file in self.open_files if any(file) and file.origin not in removed]
        added = [
            *(
                self._to_file(f"{folder}/{upload.name}".lstrip("/"), upload.read())
                for upload in uploads
            ),
            *self._write(opened),
        ]
        dropped = {*removed, *(file.origin for file in opened), *(file.path for file in added)}
        kept = [file["path"] for file in self.instance.files if file["path"] not in dropped]
        values["files"] = [*map(FileChange, kept), *added]
        del values["opened_sharing"]
        if not self.may_share:
            del values["audience"], values["editors"]
        if not self.instance.pk:
            del values["version"]
        return values

    def _to_file(self, path: str, data: bytes, *, origin: str = "") -> SupportingFile:
        executable = {file["path"] for file in self.instance.files if file["executable"]}
        return SupportingFile(path, data, (origin or path) in executable)

    def _write(self, opened: list[OpenFile]) -> Iterable[SupportingFile]:
        """A browser sends every line end as CRLF, so each file gets back those that it had."""
        origins = {file.origin for file in opened}
        stored = {f["path"]: f for f in self.instance.files if f["path"] in origins}
        others = {file["path"] for file in self.instance.files} - origins
        blobs = files.read_blobs(self.instance, stored.values())
        for origin, typed_path, text in opened:
            path = make_storable(typed_path).strip()
            if not path:
                raise ValidationError(_("Give each file a path, such as notes.md."))
            if path in others and path not in self["removed"].data:
                raise ValidationError(_("There is a file “%s” already. Edit that one.") % path)
            before = blobs[stored[origin]["sha256"]] if origin in stored else b""
            data = unify_line_ends(text).encode()
            if data == unify_line_ends(files.as_editable_text(before) or "").encode():
                data = before
            elif b"\r\n" in before:
                data = data.replace(b"\n", b"\r\n")
            yield self._to_file(path, data, origin=origin)


class SuggestionForm(SkillForm):
    def allows_sharing(self) -> bool:
        return False
