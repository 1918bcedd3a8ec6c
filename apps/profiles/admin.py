from typing import Any

from django.contrib import admin
from django.db.models import QuerySet

from apps.accounts.actors import Actor
from apps.accounts.adapters.admin import LogAdmin, UseCaseAdmin
from apps.accounts.models import Right
from apps.profiles import access
from apps.profiles.forms.connections import ConnectionForm
from apps.profiles.forms.profiles import ProfileForm
from apps.profiles.forms.usage import AccountCapForm
from apps.profiles.models import Cap, Connection, Profile, Usage
from apps.profiles.services import caps, connections, profiles, wizard


@admin.register(Connection)
class ConnectionAdmin(UseCaseAdmin[Connection]):
    form = ConnectionForm
    list_display = ["__str__", "provider", "base_url", "scope"]
    list_filter = ["provider"]
    search_fields = ["name", "base_url"]

    def permitted(self, actor: Actor, action: str) -> QuerySet[Connection]:
        return access.permitted_connections(actor, action)

    def create(self, actor: Actor, values: dict[str, Any]) -> Connection:
        return wizard.connect(actor, **values)

    def update(self, actor: Actor, row: Connection, values: dict[str, Any]) -> None:
        connections.update_connection(actor, row.id, **values)

    def delete(self, actor: Actor, row: Connection) -> None:
        connections.delete_connection(actor, row.id)


@admin.register(Profile)
class ProfileAdmin(UseCaseAdmin[Profile]):
    form = ProfileForm
    list_display = ["name", "provider", "model", "scope"]
    list_filter = ["provider"]
    search_fields = ["name", "model"]

    def permitted(self, actor: Actor, action: str) -> QuerySet[Profile]:
        return access.permitted_profiles(actor, action)

    def create(self, actor: Actor, values: dict[str, Any]) -> Profile:
        return profiles.create_profile(actor, **values)

    def update(self, actor: Actor, row: Profile, values: dict[str, Any]) -> None:
        profiles.update_profile(actor, row.id, **values)

    def delete(self, actor: Actor, row: Profile) -> None:
        profiles.delete_profile(actor, row.id, version=row.version)


@admin.register(Usage)
class UsageAdmin(LogAdmin[Usage]):
    list_display = ("created_at", "account_id", "model", "purpose", "input_tokens", "output_tokens")
    fields = (*list_display, "cached_tokens", "cost", "profile_id", "connection_id", "is_shared")
    list_filter = ["purpose", "is_shared"]
    search_fields = ["model"]

    def permitted(self, actor: Actor, action: str) -> QuerySet[Usage]:
        return access.visible_usage(actor, of_tenant=actor.can(Right.MANAGE_ACCOUNTS))


@admin.register(Cap)
class CapAdmin(UseCaseAdmin[Cap]):
    form = AccountCapForm
    list_display = ["account", "weekly_tokens", "weekly_cost"]
    list_select_related = ["account__user"]

    def permitted(self, actor: Actor, action: str) -> QuerySet[Cap]:
        return access.visible_caps(actor)

    def create(self, actor: Actor, values: dict[str, Any]) -> Cap:
        return caps.set_cap(actor, values.pop("account").id, **values)

    def update(self, actor: Actor, row: Cap, values: dict[str, Any]) -> None:
        values.pop("account", None)
        caps.set_cap(actor, row.account_id, **values)

    def delete(self, actor: Actor, row: Cap) -> None:
        caps.set_cap(actor, row.account_id, weekly_tokens=None, weekly_cost=None)
