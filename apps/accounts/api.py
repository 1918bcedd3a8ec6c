from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import OuterRef, QuerySet
from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts import access, audit, serializers
from apps.accounts.actors import reload_actor
from apps.accounts.adapters.rest import ActorViewSet, collection, single
from apps.accounts.models import Account, AuditEntry, Team
from apps.accounts.services import accounts, inbox, teams, tenants, tokens
from apps.core.rest import parse


class MeViewSet(ActorViewSet):
    serializer_class = serializers.MeShape

    def retrieve(self, request: Request) -> Response:
        return self.respond(self.actor)

    def partial_update(self, request: Request) -> Response:
        accounts.set_time_zone(self.actor, **parse(self.serializer_class, request.data))
        return self.respond(reload_actor(self.actor))


class TenantViewSet(ActorViewSet):
    serializer_class = serializers.TenantShape
    is_closed_to_agents = True

    def retrieve(self, request: Request) -> Response:
        return self.respond({"slug": self.actor.tenant_slug, "name": self.actor.tenant_name})

    def partial_update(self, request: Request) -> Response:
        values = parse(self.serializer_class, request.data)
        return self.respond(tenants.rename_tenant(self.actor, **values))

    @extend_schema(parameters=[serializers.ConfirmQuery])
    def destroy(self, request: Request) -> Response:
        tenants.delete_tenant(self.actor, **parse(serializers.ConfirmQuery, request.query_params))
        return Response(status=204)


class SettingsViewSet(ActorViewSet):
    serializer_class = serializers.SettingsShape
    is_closed_to_agents = True

    def retrieve(self, request: Request) -> Response:
        settings = access.get_settings(self.actor.tenant_id)
        assistant = {
            "business": settings.business,
            "vocabulary": settings.vocabulary,
            "capabilities": settings.capabilities,
            "plan_capabilities": sorted(access.assistant_settings(self.actor).planned),
        }
        return self.respond(settings.effective() | assistant)

    def partial_update(self, request: Request) -> Response:
        values = parse(self.serializer_class, request.data, partial=True)
        tenants.update_settings(self.actor, **values)
        return self.retrieve(request)


class AccountViewSet(ActorViewSet):
    serializer_class = serializers.AccountShape
    is_closed_to_agents = True

    def list(self, request: Request) -> Response:
        return self.respond_with_page(access.visible_accounts(self.actor))

    def retrieve(self, request: Request, pk: str) -> Response:
        return self.respond(access.get_visible(access.visible_accounts(self.actor), id=pk))

    def partial_update(self, request: Request, pk: str) -> Response:
        values = parse(self.serializer_class, request.data, partial=True)
        return self.respond(accounts.update_account(self.actor, int(pk), **values))

    def destroy(self, request: Request, pk: str) -> Response:
        """Deletes the account with all that is its alone."""
        accounts.delete_account(self.actor, int(pk))
        return Response(status=204)


class TeamViewSet(ActorViewSet):
    serializer_class = serializers.TeamShape

    def _teams(self) -> QuerySet[Team]:
        members = Account.objects.filter(user__groups=OuterRef("group")).order_by("id")
        return access.visible_teams(self.actor).annotate(
            members=ArraySubquery(members.values("id"))
        )

    def list(self, request: Request) -> Response:
        return self.respond_with_page(self._teams())

    def retrieve(self, request: Request, pk: str) -> Response:
        return self.respond(access.get_visible(self._teams(), id=pk))

    def create(self, request: Request) -> Response:
        team = teams.create_team(self.actor, **parse(self.serializer_class, request.data))
        return self.respond(self._teams().get(id=team.id), 201)

    def partial_update(self, request: Request, pk: str) -> Response:
        values = parse(self.serializer_class, request.data, partial=True)
        teams.update_team(self.actor, int(pk), **values)
        return self.retrieve(request, pk)

    def destroy(self, request: Request, pk: str) -> Response:
        teams.delete_team(self.actor, int(pk))
        return Response(status=204)


class TokenViewSet(ActorViewSet):
    """No token makes tokens, so there is no POST."""

    serializer_class = serializers.TokenShape
    is_closed_to_agents = True

    def list(self, request: Request) -> Response:
        return self.respond_with_page(access.visible_tokens(self.actor))

    def destroy(self, request: Request, pk: str) -> Response:
        tokens.revoke_token(self.actor, int(pk))
        return Response(status=204)


class AuditViewSet(ActorViewSet):
    serializer_class = serializers.AuditEntryShape

    def _entries(self, request: Request) -> QuerySet[AuditEntry]:
        filters = parse(serializers.AuditQuery, request.query_params)
        return access.visible_audit_entries(self.actor, **filters)

    @extend_schema(parameters=[serializers.AuditQuery])
    def list(self, request: Request) -> Response:
        return self.respond_with_page(self._entries(request))

    @extend_schema(parameters=[serializers.AuditQuery], responses={(200, "text/csv"): str})
    @action(detail=False)
    def export(self, request: Request) -> HttpResponseBase:
        return audit.export_csv(self.actor, self._entries(request))


class InboxViewSet(ActorViewSet):
    serializer_class = serializers.MessageShape
    is_closed_to_agents = True

    def list(self, request: Request) -> Response:
        return self.respond_with_page(access.inbox(self.actor))

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"])
    def read(self, request: Request, pk: str) -> Response:
        inbox.mark_read(self.actor, [access.get_visible(access.inbox(self.actor), id=pk).id])
        return Response(status=204)


class NoticeViewSet(ActorViewSet):
    @extend_schema(request=serializers.NoticeInput, responses={201: serializers.SentShape})
    def create(self, request: Request) -> Response:
        values = parse(serializers.NoticeInput, request.data)
        return Response({"reach": inbox.send_notice(self.actor, **values)}, 201)


urlpatterns = [
    single("me", MeViewSet),
    single("settings", SettingsViewSet),
    single("tenant", TenantViewSet),
    *collection("accounts", AccountViewSet, "account"),
    *collection("teams", TeamViewSet, "team"),
    *collection("tokens", TokenViewSet, "token"),
    *collection("audit", AuditViewSet, "audit"),
    *collection("inbox", InboxViewSet, "inbox"),
    *collection("notices", NoticeViewSet, "notice"),
]
