from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.access import get_visible
from apps.accounts.adapters.rest import ActorViewSet, collection
from apps.accounts.baking import bake
from apps.chat import access, serializers, services
from apps.chat.blocks import stages_in
from apps.chat.command_api import CommandViewSet
from apps.chat.downloads import download_conversation
from apps.chat.events import events_so_far
from apps.chat.rehearsal_api import RehearsalViewSet
from apps.chat.streams import stream_response
from apps.core.rest import parse


class ConversationViewSet(ActorViewSet):
    serializer_class = serializers.ConversationShape

    @extend_schema(parameters=[serializers.ConversationQuery])
    def list(self, request: Request) -> Response:
        query = parse(serializers.ConversationQuery, request.query_params)
        found = access.search_conversations(self.actor, query.pop("q"))
        return self.respond_with_page(found.filter(**query))

    def retrieve(self, request: Request, pk: str) -> Response:
        return self.respond(get_visible(access.own_conversations(self.actor), id=pk))

    def create(self, request: Request) -> Response:
        values = parse(self.serializer_class, request.data)
        return self.respond(services.create_conversation(self.actor, **values), 201)

    @extend_schema(request=serializers.TitleInput)
    def partial_update(self, request: Request, pk: str) -> Response:
        values = parse(serializers.TitleInput, request.data)
        return self.respond(services.rename_conversation(self.actor, int(pk), **values))

    def destroy(self, request: Request, pk: str) -> Response:
        services.delete_conversation(self.actor, int(pk))
        return Response(status=204)

    @extend_schema(responses={(200, "text/markdown"): str})
    @action(detail=True)
    def export(self, request: Request, pk: str) -> HttpResponse:
        return download_conversation(self.actor, int(pk))

    @extend_schema(responses=serializers.TurnShape(many=True))
    @action(detail=True)
    def turns(self, request: Request, pk: str) -> Response:
        """Newest first."""
        conversation = get_visible(access.own_conversations(self.actor), id=pk)
        turns = access.own_turns(self.actor).filter(conversation=conversation)
        return self.respond_with_page(turns, serializers.TurnShape)

    @extend_schema(request=serializers.MessageInput, responses={202: serializers.StartedShape})
    @turns.mapping.post
    def start_turn(self, request: Request, pk: str) -> Response:
        values = parse(serializers.MessageInput, request.data)
        return Response({"id": services.start_turn(self.actor, int(pk), **values).id}, 202)


class TurnViewSet(ActorViewSet):
    serializer_class = serializers.TurnShape

    def retrieve(self, request: Request, pk: str) -> Response:
        return self.respond(get_visible(access.own_turns(self.actor), id=pk))

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def stop(self, request: Request, pk: str) -> Response:
        return self.respond(services.stop_turn(self.actor, int(pk)))

    @extend_schema(responses=serializers.StageShape(many=True))
    @action(detail=True)
    def stages(self, request: Request, pk: str) -> Response:
        """What a council's members said, in order."""
        turn = get_visible(access.own_turns(self.actor), id=pk)
        return self.respond_with_page(stages_in(events_so_far(turn)), serializers.StageShape)

    @extend_schema(request=serializers.PickInput)
    @action(detail=True, methods=["post"])
    def pick(self, request: Request, pk: str) -> Response:
        values = parse(serializers.PickInput, request.data)
        return self.respond(services.pick_answer(self.actor, int(pk), **values))

    @extend_schema(responses={(200, "text/event-stream"): str, 204: None})
    @action(detail=True)
    def events(self, request: Request, pk: str) -> HttpResponse:
        """From the start, or after the event that the header `Last-Event-ID` names."""
        return stream_response(request, get_visible(bake(access.own_turns, self.actor), id=pk))


urlpatterns = [
    *collection("commands", CommandViewSet, "command"),
    *collection("conversations", ConversationViewSet, "conversation"),
    *collection("rehearsals", RehearsalViewSet, "rehearsal"),
    *collection("turns", TurnViewSet, "turn"),
]
