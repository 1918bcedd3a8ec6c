from functools import cache
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts import permissions
from apps.accounts.adapters.rest import ActorViewSet, VersionQuery, collection
from apps.accounts.models import Right
from apps.accounts.services.sharing import SHARING
from apps.agents import access, serializers, services
from apps.agents.models import AgentType
from apps.agents.offers import Offer
from apps.core.rest import parse
from apps.core.tools import lent_names


class AgentViewSet(ActorViewSet):
    queryset = AgentType.objects.none()
    serializer_class = serializers.AgentShape

    def show(self, shown: Any, **options: Any) -> Any:
        context = {"offer": Offer(self.actor), "name_lent": cache(lent_names)}
        return serializers.AgentShape(shown, context=context, **options).data

    @extend_schema(parameters=[serializers.AgentQuery])
    def list(self, request: Request) -> Response:
        filters = parse(serializers.AgentQuery, request.query_params)
        rows = self.paginate_queryset(access.search_types(self.actor, **filters)) or []
        access.personalize(self.actor, rows)
        return self.get_paginated_response(self.show(rows, many=True))

    def retrieve(self, request: Request, pk: str) -> Response:
        return Response(self.show(access.get_to_show(self.actor, int(pk))))

    @extend_schema(request=serializers.AgentInput)
    def create(self, request: Request) -> Response:
        created = services.create_type(self.actor, **parse(serializers.AgentInput, request.data))
        return Response(self.show(access.get_to_show(self.actor, created.id)), 201)

    @extend_schema(request=serializers.AgentChange)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Of a built-in type, anyone can change `provider` and `model`, for themselves."""
        services.update_type(self.actor, int(pk), **parse(serializers.AgentChange, request.data))
        return self.retrieve(request, pk)

    @extend_schema(parameters=[VersionQuery])
    def destroy(self, request: Request, pk: str) -> Response:
        services.delete_type(self.actor, int(pk), **parse(VersionQuery, request.query_params))
        return Response(status=204)

    @extend_schema(responses=serializers.AgentSharing)
    @action(detail=True)
    def sharing(self, request: Request, pk: str) -> Response:
        agent_type = access.get_for(self.actor, "change", int(pk))
        self.actor.require(Right.MANAGE_SHARED)
        holders = {
            field: list(permissions.get_holders(agent_type, held))
            for field, held in SHARING.items()
        }
        return Response(serializers.AgentSharing(holders).data)

    @extend_schema(responses=serializers.AgentRevisionShape(many=True))
    @action(detail=True)
    def revisions(self, request: Request, pk: str) -> Response:
        revisions = access.visible_revisions(self.actor, int(pk))
        return self.respond_with_page(revisions, serializers.AgentRevisionShape)

    @extend_schema(request=VersionQuery, operation_id="agents_revisions_restore")
    @action(detail=True, methods=["post"], url_path=r"revisions/(?P<revision>[0-9]{1,9})/restore")
    def restore_revision(self, request: Request, pk: str, revision: str) -> Response:
        values = parse(VersionQuery, request.data)
        services.restore_revision(self.actor, int(pk), revision=int(revision), **values)
        return self.retrieve(request, pk)

    @extend_schema(responses=serializers.OfferedModels(many=True))
    @action(detail=False, is_closed_to_agents=True)
    def models(self, request: Request) -> Response:
        """The models that you can have a type run on."""
        offer = Offer(self.actor)
        providers = sorted({connection.provider for connection in offer.connections})
        rows = [{"provider": name, "models": offer.models(name)} for name in providers]
        return self.respond_with_page(rows, serializers.OfferedModels)


urlpatterns = collection("agents", AgentViewSet, "agent")
