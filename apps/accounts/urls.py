from django.urls import path

from apps.accounts.views import organization, own, people

app_name = "accounts"

urlpatterns = [
    path("", own.home, name="home"),
    path("counts/", own.counts, name="counts"),
    path("jump/", own.jump, name="jump"),
    path("inbox/", own.inbox_list, name="inbox"),
    path("account/preferences/", own.preferences, name="preferences"),
    path("account/tokens/", own.token_list, name="tokens"),
    path("account/tokens/new/", own.token_new, name="token-new"),
    path("account/tokens/<int:token_id>/revoke/", own.token_revoke, name="token-revoke"),
    path("users/", people.account_list, name="accounts"),
    path("users/<int:account_id>/", people.account_edit, name="account"),
    path("users/<int:account_id>/delete/", people.account_delete, name="account-delete"),
    path("teams/", people.team_list, name="teams"),
    path("teams/new/", people.team_edit, name="team-new"),
    path("teams/<int:team_id>/", people.team_edit, name="team"),
    path("teams/<int:team_id>/delete/", people.team_delete, name="team-delete"),
    path("audit/", organization.audit_list, name="audit"),
    path("audit/export/", organization.audit_export, name="audit-export"),
    path("settings/", organization.settings, name="settings"),
    path("settings/rename/", organization.tenant_rename, name="tenant-rename"),
    path("settings/delete/", organization.tenant_delete, name="tenant-delete"),
    path("admin/", organization.open_admin, name="admin"),
]
