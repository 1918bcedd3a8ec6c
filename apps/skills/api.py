from typing import Any

from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts import permissions
from apps.accounts.access import get_visible
from apps.accounts.adapters.rest import ActorViewSet, VersionQuery, collection, single
from apps.accounts.baking import bake
from apps.accounts.models import Right
from apps.core.paging import Window
from apps.core.rest import parse
from apps.core.tools import offered_tools
from apps.formats.names import split_name
from apps.skills import access, findings, inspection, serializers, services, usage
from apps.skills.downloads import file_response
from apps.skills.lists import list_skills
from apps.skills.models import Skill
from apps.skills.prompts import first_offers
from apps.skills.switches import list_switches, set_switch

# Skills are what clients read most, so rows go out as they are, with no serializer in between.
_DERIVED = {"created_by", "full_name", "plugin"}
_ROW = sorted(serializers.SkillRowShape().get_fields().keys() - _DERIVED | {"learned"})
_WHOLE = [*_ROW, "body", "accepted_findings"]


def _present(row: dict[str, Any]) -> dict[str, Any]:
    row["created_by"] = "agent" if row.pop("learned") else "person"
    plugin, name = split_name(row["name"])
    return row | {"name": name, "plugin": plugin or None, "full_name": row["name"]}


def _answer(skill: Skill, status: int = 200) -> Response:
    return Response(_present({name: skill.serializable_value(name) for name in _WHOLE}), status)


class SkillViewSet(ActorViewSet):
    serializer_class = serializers.SkillShape

    @extend_schema(parameters=[serializers.SkillQuery], responses=serializers.SkillRowShape)
    def list(self, request: Request) -> Response:
        filters = parse(serializers.SkillQuery, request.query_params)
        reach = Window.from_query(request.query_params).reach
        listed: Any = list_skills(self.actor, *_ROW, reach=reach, **filters)
        rows = self.paginate_queryset(listed)
        return self.get_paginated_response([_present(row) for row in rows or []])

    def retrieve(self, request: Request, pk: str) -> Response:
        rows = bake(access.permitted_skills, self.actor, "view").values(*_WHOLE)
        return Response(_present(get_visible(rows, id=pk)))

    @extend_schema(request=serializers.SkillInput)
    def create(self, request: Request) -> Response:
        values = parse(serializers.SkillInput, request.data)
        return _answer(services.create_skill(self.actor, **values), 201)

    @extend_schema(request=serializers.SkillChange)
    def partial_update(self, request: Request, pk: str) -> Response:
        values = parse(serializers.SkillChange, request.data)
        return _answer(services.update_skill(self.actor, int(pk), **values))

    @extend_schema(parameters=[VersionQuery])
    def destroy(self, request: Request, pk: str) -> Response:
        services.delete_skill(self.actor, int(pk), **parse(VersionQuery, request.query_params))
        return Response(status=204)

    @extend_schema(request=serializers.RestoreInput)
    @action(detail=True, methods=["post"])
    def restore(self, request: Request, pk: str) -> Response:
        values = parse(serializers.RestoreInput, request.data)
        return _answer(services.restore_skill(self.actor, int(pk), **values))

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"])
    def purge(self, request: Request, pk: str) -> Response:
        services.purge_skill(self.actor, int(pk))
        return Response(status=204)

    @extend_schema(responses=serializers.SharingShape)
    @action(detail=True)
    def sharing(self, request: Request, pk: str) -> Response:
        skill = access.get_skill(self.actor, "view", pk)
        self.actor.require(Right.MANAGE_SHARED)
        holders = {
            "audience": permissions.get_holders(skill, "use"),
            "editors": permissions.get_holders(skill, "change"),
        }
        return Response(serializers.SharingShape(holders).data)

    @extend_schema(responses=serializers.RevisionShape(many=True))
    @action(detail=True)
    def revisions(self, request: Request, pk: str) -> Response:
        revisions = access.visible_revisions(self.actor, access.get_even_deleted(self.actor, pk))
        return self.respond_with_page(revisions, serializers.RevisionShape)

    @extend_schema(
        request=serializers.RevisionRestoreInput, operation_id="skills_revisions_restore"
    )
    @action(detail=True, methods=["post"], url_path=r"revisions/(?P<revision>[0-9]{1,9})/restore")
    def restore_revision(self, request: Request, pk: str, revision: str) -> Response:
        values = parse(serializers.RevisionRestoreInput, request.data)
        return _answer(
            services.restore_revision(self.actor, int(pk), revision=int(revision), **values)
        )

    @extend_schema(request=serializers.CopyInput, responses={201: serializers.SkillShape})
    @action(detail=True, methods=["post"])
    def copy(self, request: Request, pk: str) -> Response:
        values = parse(serializers.CopyInput, request.data)
        return _answer(services.copy_skill(self.actor, int(pk), **values), 201)

    @extend_schema(request=serializers.AcceptanceInput, responses=serializers.AcceptanceShape)
    @action(detail=False, methods=["post"], url_path="accept-findings")
    def accept_findings(self, request: Request) -> Response:
        values = parse(serializers.AcceptanceInput, request.data)
        versions = {skill["id"]: skill["version"] for skill in values.pop("skills")}
        return Response({"accepted": findings.accept_findings(self.actor, versions, **values)})

    @extend_schema(responses=serializers.LoadsShape)
    @action(detail=True)
    def usage(self, request: Request, pk: str) -> Response:
        return Response(usage.get_usage(access.get_skill(self.actor, "view", pk)))

    @extend_schema(
        parameters=[serializers.UnusedQuery], responses=serializers.SkillRowShape(many=True)
    )
    @action(detail=False)
    def unused(self, request: Request) -> Response:
        skills = usage.unused_skills(
            self.actor, **parse(serializers.UnusedQuery, request.query_params)
        )
        rows = self.paginate_queryset(skills.values(*_ROW))
        return self.get_paginated_response([_present(row) for row in rows or []])

    @extend_schema(responses=serializers.DuplicatesShape(many=True))
    @action(detail=False)
    def duplicates(self, request: Request) -> Response:
        groups = self.paginate_queryset(usage.duplicate_groups(self.actor, *_ROW))
        return self.get_paginated_response(
            [{"skills": [_present(dict(row)) for row in group]} for group in groups or []]
        )

    @extend_schema(responses={(200, "application/octet-stream"): bytes})
    def file(self, request: Request, pk: int, path: str) -> HttpResponseBase:
        return file_response(access.get_even_deleted(self.actor, pk), path)


class CatalogViewSet(ActorViewSet):
    serializer_class = serializers.CatalogShape

    @extend_schema(parameters=[serializers.CatalogQuery])
    def retrieve(self, request: Request) -> Response:
        """What a model would be offered with this message, the best match first."""
        actor, query = self.actor, parse(serializers.CatalogQuery, request.query_params)
        offered, total = first_offers(actor, query["message"]), access.catalog(actor).count()
        return self.respond({"offered": offered, "total": total, "tools": offered_tools(actor)})


class InspectionViewSet(ActorViewSet):
    serializer_class = serializers.InspectionShape

    @extend_schema(parameters=[serializers.InspectionQuery])
    def retrieve(self, request: Request) -> Response:
        """What the assistant is told at a first message, what that costs, and why not more."""
        values = parse(serializers.InspectionQuery, request.query_params)
        return self.respond(inspection.inspect(self.actor, **values))


class SwitchViewSet(ActorViewSet):
    serializer_class = serializers.SwitchShape

    def list(self, request: Request, account: str) -> Response:
        """Whether each plugin's skills are offered automatically to this account."""
        return self.respond_with_page(list_switches(self.actor, int(account)))

    @extend_schema(request=serializers.SwitchInput)
    def partial_update(self, request: Request, account: str, pk: str) -> Response:
        values = parse(serializers.SwitchInput, request.data)
        return self.respond(set_switch(self.actor, int(account), int(pk), **values))


urlpatterns = [
    *collection("accounts/(?P<account>[0-9]{1,18})/plugin-skills", SwitchViewSet, "plugin-skill"),
    *collection("skills", SkillViewSet, "skill"),
    path(
        "skills/<int:pk>/files/<path:path>",
        SkillViewSet.as_view({"get": "file"}),
        name="skill-file",
    ),
    single("catalog", CatalogViewSet),
    single("inspection", InspectionViewSet),
]
