import base64
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from apps.accounts.adapters.rest import HolderField, VersionQuery
from apps.accounts.models import Interface, Scope
from apps.core.rest import Shape
from apps.formats.skill import SupportingFile
from apps.skills.content import FileChange
from apps.skills.lists import OTHERS
from apps.skills.models import SkillScope


class FileShape(Shape):
    path = serializers.CharField()
    sha256 = serializers.CharField()
    size = serializers.IntegerField()
    executable = serializers.BooleanField()


class FindingShape(Shape):
    code = serializers.CharField()
    message = serializers.CharField()
    path = serializers.CharField()
    line = serializers.IntegerField(allow_null=True)
    key = serializers.CharField()


class _ContentShape(Shape):
    name = serializers.CharField()
    title = serializers.CharField()
    description = serializers.CharField()
    auto_offer = serializers.BooleanField()
    front_matter = serializers.DictField()
    files = FileShape(many=True)
    version = serializers.IntegerField()


class SkillRowShape(_ContentShape):
    id = serializers.IntegerField()
    full_name = serializers.CharField(help_text="`plugin:name` for a plugin's skill.")
    plugin = serializers.CharField(allow_null=True)
    source_url = serializers.CharField(help_text="Its file in a plugin's repository, or empty.")
    scope = serializers.ChoiceField(SkillScope.choices)
    owner = serializers.IntegerField(allow_null=True)
    lines = serializers.IntegerField()
    findings = FindingShape(many=True)
    created_by = serializers.ChoiceField(["agent", "person"])
    updated_at = serializers.DateTimeField()


class SkillShape(SkillRowShape):
    accepted_findings = FindingShape(many=True)
    body = serializers.CharField()


class RevisionShape(_ContentShape):
    body = serializers.CharField()
    author = serializers.CharField()
    suggested_by = serializers.CharField()
    interface = serializers.ChoiceField(Interface.choices)
    created_at = serializers.DateTimeField()


class SharingShape(Shape):
    audience = serializers.ListField(child=HolderField(), required=False)
    editors = serializers.ListField(child=HolderField(), required=False)


class FileInput(Shape):
    path = serializers.CharField(trim_whitespace=False)
    content = serializers.CharField(
        required=False,
        allow_blank=True,
        help_text="Base64. Leave it out to keep the file as it is.",
    )
    executable = serializers.BooleanField(
        required=False, help_text="Leave it out to keep the file's mode."
    )

    def validate(self, attrs: dict[str, Any]) -> FileChange:
        if "content" not in attrs:
            return FileChange(**attrs)
        try:
            text = attrs.pop("content").encode().translate(None, b" \t\r\n")
            data = base64.b64decode(text, validate=True)
        except ValueError as error:
            raise serializers.ValidationError({"content": _("This is not base64.")}) from error
        return FileChange(data=data, **attrs)

    def to_representation(self, instance: SupportingFile | FileChange) -> dict[str, Any]:
        content = None if instance.data is None else base64.b64encode(instance.data).decode()
        values = {"path": instance.path, "content": content, "executable": instance.executable}
        return {name: value for name, value in values.items() if value is not None}


class ContentInput(Shape):
    name = serializers.CharField(required=False, trim_whitespace=False)
    description = serializers.CharField(required=False, allow_blank=True)
    body = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)
    auto_offer = serializers.BooleanField(required=False)
    front_matter = serializers.DictField(required=False)
    files = FileInput(many=True, required=False)


class SecretsInput(Shape):
    confirm_secrets = serializers.BooleanField(
        required=False, help_text="Share it although it seems to hold a secret."
    )


class SkillInput(ContentInput, SharingShape, SecretsInput):
    name = serializers.CharField(trim_whitespace=False)
    scope = serializers.ChoiceField(Scope.choices, required=False)


class SkillChange(SkillInput):
    name = serializers.CharField(required=False, trim_whitespace=False)
    version = serializers.IntegerField(help_text="The version that you last read.")


class RestoreInput(Shape):
    name = serializers.CharField(required=False, help_text="For when the old name is taken.")


class RevisionRestoreInput(VersionQuery, RestoreInput, SecretsInput):
    pass


class CopyInput(Shape):
    name = serializers.CharField()


class SkillVersion(VersionQuery):
    id = serializers.IntegerField()


class AcceptanceInput(Shape):
    skills = SkillVersion(many=True)
    keys = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Leave it out to accept all."
    )


class AcceptanceShape(Shape):
    accepted = serializers.IntegerField()


class LoadsShape(Shape):
    loads = serializers.IntegerField()
    accounts = serializers.IntegerField()
    last_loaded_at = serializers.DateTimeField(allow_null=True)


class UnusedQuery(Shape):
    days = serializers.IntegerField(required=False, min_value=1, max_value=36500)


class DuplicatesShape(Shape):
    skills = SkillRowShape(many=True)


class SkillQuery(Shape):
    q = serializers.CharField(required=False, allow_blank=True)
    name = serializers.CharField(required=False)
    scope = serializers.ChoiceField([*SkillScope.values, OTHERS], required=False)
    deleted = serializers.BooleanField(required=False)


class CatalogQuery(Shape):
    message = serializers.CharField(default="", allow_blank=True)


class OfferShape(Shape):
    name = serializers.CharField()
    description = serializers.CharField()
    lines = serializers.IntegerField()


class CatalogShape(Shape):
    offered = OfferShape(many=True)
    total = serializers.IntegerField()
    tools = serializers.ListField(child=serializers.CharField())


class InspectionQuery(CatalogQuery):
    account = serializers.IntegerField(required=False, help_text="Your own, if left out.")
    skill = serializers.CharField(required=False, help_text="A name to explain.")


class CostShape(Shape):
    name = serializers.CharField()
    description = serializers.CharField()
    tokens = serializers.IntegerField()


class InspectionShape(Shape):
    account = serializers.IntegerField()
    listed = CostShape(many=True)
    matched = CostShape(many=True)
    tools = CostShape(many=True)
    denied_tools = serializers.ListField(child=serializers.CharField())
    system = serializers.CharField()
    note = serializers.CharField()
    skill_tokens = serializers.IntegerField()
    tool_tokens = serializers.IntegerField()
    total = serializers.IntegerField()
    is_offered = serializers.BooleanField(allow_null=True)
    reason = serializers.CharField()
    fix_url = serializers.CharField(help_text="The page where that can be changed, or empty.")


class SwitchInput(Shape):
    auto_offer = serializers.BooleanField()


class SwitchShape(Shape):
    id = serializers.IntegerField(help_text="The skill's.")
    full_name = serializers.CharField(source="name")
    auto_offer = serializers.BooleanField(source="is_on")
