from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.access import get_visible
from apps.accounts.actors import Trust
from apps.accounts.adapters.rest import ActorViewSet, collection
from apps.approvals import access, services
from apps.approvals.models import Proposal, Status
from apps.approvals.telling import hide_people
from apps.core.errors import explain
from apps.core.problems import problem
from apps.core.rest import LineShape, Shape, parse


class PreviewShape(Shape):
    summary = serializers.CharField()
    irreversible = serializers.BooleanField()
    changes = serializers.DictField(child=LineShape(many=True), source="diff")


class QuestionShape(Shape):
    name = serializers.CharField(help_text="As it was typed.")
    options = serializers.ListField(child=serializers.CharField(), source="labels")


class ProposalInput(Shape):
    action = serializers.CharField()
    arguments = serializers.DictField()


class ProposalShape(ProposalInput):
    id = serializers.IntegerField()
    proposer = serializers.CharField()
    preview = PreviewShape(source="*")
    question = QuestionShape(allow_null=True, help_text="Its proposer must answer this first.")
    reach = serializers.IntegerField()
    needs_confirmation = serializers.BooleanField()
    may_decide = serializers.BooleanField()
    status = serializers.ChoiceField(Status.choices)
    decider = serializers.CharField()
    reason = serializers.CharField()
    successor = serializers.IntegerField(source="successor_id", allow_null=True)
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField()
    receipt = serializers.CharField(help_text="Given only once, in the answer to the approval.")

    def to_representation(self, instance: Proposal) -> dict[str, Any]:
        values = super().to_representation(instance)
        if self.context["view"].actor.trust != Trust.AGENT:
            return values
        # The preview was made with the role's rights, so its diff can hold what no agent may read.
        values["preview"]["changes"] = {}
        shown = {name: values[name] for name in ("arguments", "preview", "decider", "reason")}
        return {**values, **hide_people(shown), "question": None}


class ProposalQuery(Shape):
    pending = serializers.BooleanField(default=False)
    conversation = serializers.IntegerField(required=False, help_text="One of your own.")


class ApprovalInput(Shape):
    confirm_reach = serializers.IntegerField(required=False, allow_null=True)


class AnswerInput(Shape):
    choice = serializers.IntegerField(help_text="Which of the question's options, from 0.")


class DeclineInput(Shape):
    reason = serializers.CharField(required=False, allow_blank=True)


class ProposalViewSet(ActorViewSet):
    serializer_class = ProposalShape

    @extend_schema(parameters=[ProposalQuery])
    def list(self, request: Request) -> Response:
        rows = access.visible_proposals(self.actor)
        query = parse(ProposalQuery, request.query_params)
        if "conversation" in query:
            rows = rows.filter(
                proposer=self.actor.account_id, conversation_id=query["conversation"]
            )
        return self.respond_with_page(access.pending(rows) if query["pending"] else rows)

    def retrieve(self, request: Request, pk: str) -> Response:
        return self.respond(get_visible(access.visible_proposals(self.actor), id=pk))

    @extend_schema(request=ProposalInput)
    def create(self, request: Request) -> Response:
        proposal = services.propose(self.actor, **parse(ProposalInput, request.data))
        return self.respond(access.visible_proposals(self.actor).get(id=proposal.id), 201)

    @extend_schema(request=ApprovalInput)
    @action(detail=True, methods=["post"])
    def approve(self, request: Request, pk: str) -> HttpResponse:
        """Answers 409 `outdated`, with any `successor`, if the preview no longer holds."""
        try:
            proposal = services.approve(self.actor, int(pk), **parse(ApprovalInput, request.data))
        except services.Outdated as refusal:
            return problem(409, "outdated", explain(refusal), successor=refusal.successor_id)
        return self.respond(proposal)

    @extend_schema(request=AnswerInput)
    @action(detail=True, methods=["post"], is_closed_to_agents=True)
    def answer(self, request: Request, pk: str) -> Response:
        services.answer(self.actor, int(pk), **parse(AnswerInput, request.data))
        return self.retrieve(request, pk)

    @extend_schema(request=DeclineInput)
    @action(detail=True, methods=["post"])
    def decline(self, request: Request, pk: str) -> Response:
        return self.respond(
            services.decline(self.actor, int(pk), **parse(DeclineInput, request.data))
        )


urlpatterns = collection("proposals", ProposalViewSet, "proposal")
