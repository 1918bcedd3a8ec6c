from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts import permissions
from apps.accounts.access import get_visible
from apps.accounts.adapters.rest import ActorViewSet, collection
from apps.accounts.models import Right, Scope
from apps.core.rest import parse
from apps.profiles import access, reports, serializers, usage
from apps.profiles.services import caps, connections, profiles, transfer, wizard


class ConnectionViewSet(ActorViewSet):
    serializer_class = serializers.ConnectionShape
    is_closed_to_agents = True

    def _show(self, connection: Any, status: int = 200) -> Response:
        usage.add_weekly_use([connection])
        return self.respond(connection, status)

    def list(self, request: Request) -> Response:
        rows = self.paginate_queryset(access.permitted_connections(self.actor, "view")) or []
        usage.add_weekly_use(rows)
        return self.get_paginated_response(self.get_serializer(rows, many=True).data)

    def retrieve(self, request: Request, pk: str) -> Response:
        return self._show(get_visible(access.permitted_connections(self.actor, "view"), id=pk))

    def create(self, request: Request) -> Response:
        values = parse(self.serializer_class, request.data)
        return self._show(wizard.connect(self.actor, **values), 201)

    @extend_schema(request=serializers.ConnectionChange)
    def partial_update(self, request: Request, pk: str) -> Response:
        values = parse(serializers.ConnectionChange, request.data)
        connections.update_connection(self.actor, int(pk), **values)
        return self.retrieve(request, pk)

    def destroy(self, request: Request, pk: str) -> Response:
        connections.delete_connection(self.actor, int(pk))
        return Response(status=204)

    @extend_schema(responses=serializers.ModelsShape)
    @action(detail=True)
    def models(self, request: Request, pk: str) -> Response:
        """Asks the endpoint for its models, which also tests the address and the key."""
        return Response({"models": connections.list_models(self.actor, int(pk))})


class ProfileViewSet(ActorViewSet):
    serializer_class = serializers.ProfileShape

    def _show(self, profile: Any, status: int = 200) -> Response:
        access.hide_unseen_members(self.actor, [profile])
        if profile.scope == Scope.SHARED and self.actor.can(Right.MANAGE_SHARED):
            profile.audience = list(permissions.get_holders(profile, "use"))
            profile.editors = list(permissions.get_holders(profile, "change"))
        return self.respond(profile, status)

    def list(self, request: Request) -> Response:
        rows = self.paginate_queryset(access.permitted_profiles(self.actor, "view")) or []
        access.hide_unseen_members(self.actor, rows)
        return self.get_paginated_response(self.get_serializer(rows, many=True).data)

    def retrieve(self, request: Request, pk: str) -> Response:
        return self._show(get_visible(access.permitted_profiles(self.actor, "view"), id=pk))

    def create(self, request: Request) -> Response:
        values = parse(self.serializer_class, request.data)
        return self._show(profiles.create_profile(self.actor, **values), 201)

    @extend_schema(request=serializers.ProfileChange)
    def partial_update(self, request: Request, pk: str) -> Response:
        values = parse(serializers.ProfileChange, request.data)
        return self._show(profiles.update_profile(self.actor, int(pk), **values))

    @extend_schema(request=None, responses={201: serializers.ProfileShape})
    @action(detail=True, methods=["post"])
    def copy(self, request: Request, pk: str) -> Response:
        """Makes a personal copy."""
        return self._show(profiles.copy_profile(self.actor, int(pk)), 201)

    @extend_schema(
        parameters=[serializers.ExportQuery], responses=serializers.EntryShape(many=True)
    )
    @action(detail=False, pagination_class=None)
    def export(self, request: Request) -> Response:
        """The safe export. No token can export keys."""
        values = parse(serializers.ExportQuery, request.query_params)
        return Response(transfer.export_profiles(self.actor, **values))

    @extend_schema(
        parameters=[serializers.ImportQuery],
        request=serializers.EntryShape(many=True),
        responses={201: serializers.ImportedShape},
    )
    @action(detail=False, methods=["post"], url_path="import", pagination_class=None)
    def import_(self, request: Request) -> Response:
        """Adds one object or an array of them: all, or none."""
        values = parse(serializers.ImportQuery, request.query_params.dict())
        imported = transfer.import_profiles(self.actor, request.data, **values)
        return Response(serializers.ImportedShape(imported).data, 201)

    @extend_schema(responses=serializers.LinkShape)
    @action(detail=True)
    def link(self, request: Request, pk: str) -> Response:
        return Response({"link": transfer.make_share_link(self.actor, int(pk))})

    @extend_schema(request=serializers.LinkShape, responses={201: serializers.ImportedShape})
    @action(detail=False, methods=["post"], url_path="import-link")
    def import_link(self, request: Request) -> Response:
        imported = transfer.add_from_link(self.actor, **parse(serializers.LinkShape, request.data))
        return Response(serializers.ImportedShape(imported).data, 201)

    @extend_schema(parameters=[serializers.OptionalVersionQuery])
    def destroy(self, request: Request, pk: str) -> Response:
        values = parse(serializers.OptionalVersionQuery, request.query_params)
        profiles.delete_profile(self.actor, int(pk), **values)
        return Response(status=204)


class UsageViewSet(ActorViewSet):
    serializer_class = serializers.ModelRequestShape
    is_closed_to_agents = True

    @extend_schema(parameters=[serializers.UsageQuery])
    def list(self, request: Request) -> Response:
        """Each request to a model, newest first."""
        scope = parse(serializers.UsageQuery, request.query_params)["scope"]
        rows = access.visible_usage(self.actor, of_tenant=scope == "tenant")
        return self.respond_with_page(rows.order_by("-created_at", "-id"))

    @extend_schema(parameters=[serializers.SummaryQuery], responses=serializers.UsageSummaryShape)
    @action(detail=False)
    def summary(self, request: Request) -> Response:
        query = parse(serializers.SummaryQuery, request.query_params)
        of_tenant = query["scope"] == "tenant"
        report = reports.summarize(self.actor, of_tenant=of_tenant, days=query["days"])
        return Response(serializers.UsageSummaryShape(report).data)


class CapViewSet(ActorViewSet):
    serializer_class = serializers.CapShape
    is_closed_to_agents = True

    def retrieve(self, request: Request, account_id: int) -> Response:
        return self.respond(reports.describe_cap(self.actor, account_id))

    def partial_update(self, request: Request, account_id: int) -> Response:
        caps.set_cap(self.actor, account_id, **parse(self.serializer_class, request.data))
        return self.retrieve(request, account_id)


cap = CapViewSet.as_view({"get": "retrieve", "patch": "partial_update"})

urlpatterns = [
    path("accounts/<int:account_id>/cap/", cap, name="account-cap"),
    *collection("usage", UsageViewSet, "usage"),
    *collection("profiles", ProfileViewSet, "profile"),
    *collection("connections", ConnectionViewSet, "connection"),
]
