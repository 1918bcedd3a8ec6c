"""What a tenant's admins manage."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from apps.accounts import access
from apps.accounts.actors import Actor
from apps.accounts.adapters.admin import LogAdmin, UseCaseAdmin
from apps.accounts.forms import AccountForm, SettingsForm, TeamForm
from apps.accounts.models import Account, AuditEntry, Team, TenantSettings, Token
from apps.accounts.services import accounts, teams, tenants, tokens
from apps.core import account_data


@admin.register(Account)
class AccountAdmin(UseCaseAdmin[Account]):
    form = AccountForm
    list_display = ["__str__", "role", "suspended", "created_at"]
    list_filter = ["role", "suspended"]
    search_fields = ["user__email"]

    def permitted(self, actor: Actor, action: str) -> QuerySet[Account]:
        return access.visible_accounts(actor)

    def update(self, actor: Actor, row: Account, values: dict[str, Any]) -> None:
        accounts.update_account(actor, row.id, **values)

    def delete(self, actor: Actor, row: Account) -> None:
        accounts.delete_account(actor, row.id)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        names, counts, *rest = super().get_deleted_objects(objs, request)
        for account in objs:
            for label, count in account_data.count_rows(account).items():
                counts[label] = counts.get(label, 0) + count
        return names, counts, *rest


@admin.register(Team)
class TeamAdmin(UseCaseAdmin[Team]):
    form = TeamForm
    search_fields = ["name"]

    def permitted(self, actor: Actor, action: str) -> QuerySet[Team]:
        rows = access.visible_teams(actor)
        return rows if action == "view" else rows.filter(is_everyone=False)

    def create(self, actor: Actor, values: dict[str, Any]) -> Team:
        return teams.create_team(actor, **values)

    def update(self, actor: Actor, row: Team, values: dict[str, Any]) -> None:
        teams.update_team(actor, row.id, **values)

    def delete(self, actor: Actor, row: Team) -> None:
        teams.delete_team(actor, row.id)


@admin.register(Token)
class TokenAdmin(UseCaseAdmin[Token]):
    list_display = fields = ("name", "account", "kind", "last_used_at", "expires_at")
    search_fields = ["name", "account__user__email"]

    def permitted(self, actor: Actor, action: str) -> QuerySet[Token]:
        return access.visible_tokens(actor)

    def delete(self, actor: Actor, row: Token) -> None:
        tokens.revoke_token(actor, row.id)


@admin.register(TenantSettings)
class SettingsAdmin(UseCaseAdmin[TenantSettings]):
    form = SettingsForm

    def permitted(self, actor: Actor, action: str) -> QuerySet[TenantSettings]:
        return TenantSettings.objects.filter(tenant_id=actor.tenant_id)

    def update(self, actor: Actor, row: TenantSettings, values: dict[str, Any]) -> None:
        tenants.update_settings(actor, **values)


@admin.register(AuditEntry)
class AuditEntryAdmin(LogAdmin[AuditEntry]):
    list_display = ("created_at", "actor", "event", "target", "interface")
    fields = (*list_display, "details", "proposal_id")
    list_filter = ["interface"]
    linked_filters = ("target_type", "target_id")
    search_fields = ["actor", "event", "target", "details"]

    def permitted(self, actor: Actor, action: str) -> QuerySet[AuditEntry]:
        return access.visible_audit_entries(actor)
