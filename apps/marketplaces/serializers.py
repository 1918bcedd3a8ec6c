"""The shapes of marketplaces and their plugins, and the input of each use case."""

from rest_framework import serializers

from apps.accounts.adapters.rest import HolderField
from apps.core.rest import LineShape, Shape
from apps.exchange.forms import MAX_URL_LENGTH
from apps.formats.limits import MAX_NAME_LENGTH
from apps.plugins.api import PluginShape


def _text(help_text: str, **options: int) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, help_text=help_text, **options)  # type: ignore[arg-type]


class MarketplaceSettings(Shape):
    url = _text("A git repository, a folder in one, or an archive.", max_length=MAX_URL_LENGTH)
    credential = _text("A token, or `name:password`. It is never returned.", max_length=4000)
    branch = _text("Or a tag. Empty means the default branch.")
    folder = _text("Empty means the top.")
    follow = serializers.BooleanField(
        required=False, help_text="Applies new commits to its installed plugins, unasked."
    )


class MarketplaceAddress(MarketplaceSettings):
    name = _text("By default, the one in its manifest.", max_length=MAX_NAME_LENGTH)


class ArchiveInput(Shape):
    file = serializers.FileField(required=False, help_text="In place of a URL: a zip or tar.gz.")


class MarketplaceInput(MarketplaceAddress, ArchiveInput):
    pass


class MarketplaceShape(Shape):
    id = serializers.IntegerField()
    name = serializers.CharField()
    description = serializers.CharField()
    url = serializers.CharField(help_text="Empty for an upload.")
    has_credential = serializers.BooleanField()
    branch = serializers.CharField()
    folder = serializers.CharField()
    follow = serializers.BooleanField()
    commit = serializers.CharField()
    checked_at = serializers.DateTimeField(allow_null=True)
    error = serializers.CharField(help_text="Why the last check failed.")
    available = serializers.IntegerField(help_text="How many plugins it has.")
    installed = serializers.IntegerField()


class PluginQuery(Shape):
    installed = serializers.BooleanField(required=False, allow_null=True, default=None)
    marketplace = serializers.IntegerField(required=False)


class PluginRow(PluginShape):
    """The fields from `marketplace` on are filled only for those who manage plugins."""

    marketplace = serializers.IntegerField(allow_null=True, default=None)
    release = serializers.CharField(allow_null=True, default=None, help_text="The installed one.")
    update = serializers.CharField(allow_null=True, default=None, help_text="One that waits.")  # type: ignore[assignment]
    is_held = serializers.BooleanField(default=False, help_text="An admin went back.")
    problem = serializers.CharField(default="", help_text="Why it cannot be installed or updated.")


class PluginDetail(PluginRow):
    agents = serializers.ListField(child=serializers.CharField(), default=list)
    not_used = serializers.ListField(child=serializers.CharField(), default=list)


class InstallInput(Shape):
    marketplace = serializers.IntegerField(required=False, help_text="If several have the name.")
    grantable = serializers.BooleanField(required=False, help_text="False opens it to everyone.")
    grants = serializers.ListField(child=HolderField(), required=False)


class ReleaseInput(Shape):
    release = serializers.RegexField(r"^[0-9a-f]{64}$", required=False)


class ReleaseShape(Shape):
    release = serializers.CharField(source="digest", help_text="The hash of its contents.")
    version = serializers.CharField()
    commit = serializers.CharField()
    applied_at = serializers.DateTimeField(allow_null=True)
    applied_by = serializers.CharField(help_text="Empty if following installed it.")


class ChangesShape(Shape):
    before = ReleaseShape()
    after = ReleaseShape()
    parts = serializers.DictField(child=LineShape(many=True))
