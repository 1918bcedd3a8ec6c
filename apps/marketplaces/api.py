from collections.abc import Sequence
from typing import Any

from django.http import Http404
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import parsers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.access import get_visible
from apps.accounts.actors import Actor
from apps.accounts.adapters.rest import ActorViewSet, collection
from apps.accounts.models import Right
from apps.core.rest import JSONParser, parse
from apps.marketplaces import access, installing, serializers, services
from apps.marketplaces.changes import find_changes
from apps.marketplaces.models import Entry, Marketplace
from apps.plugins.access import visible_plugins
from apps.plugins.api import PluginShape
from apps.plugins.services import update_plugin


class MarketplaceViewSet(ActorViewSet):
    queryset = Marketplace.objects.none()
    parser_classes = [JSONParser, parsers.MultiPartParser, parsers.FormParser]
    serializer_class = serializers.MarketplaceShape

    def list(self, request: Request) -> Response:
        return self.respond_with_page(access.counted_marketplaces(self.actor))

    def retrieve(self, request: Request, pk: Any, status: int = 200) -> Response:
        return self.respond(get_visible(access.counted_marketplaces(self.actor), id=pk), status)

    @extend_schema(request=serializers.MarketplaceInput)
    def create(self, request: Request) -> Response:
        """Lists its plugins under `plugins/`, and installs none."""
        values = parse(serializers.MarketplaceInput, request.data)
        return self.retrieve(request, services.add_marketplace(self.actor, **values).id, 201)

    @extend_schema(request=serializers.MarketplaceSettings)
    def partial_update(self, request: Request, pk: str) -> Response:
        values = parse(serializers.MarketplaceSettings, request.data, partial=True)
        services.update_marketplace(self.actor, int(pk), **values)
        return self.retrieve(request, pk)

    def destroy(self, request: Request, pk: str) -> Response:
        services.remove_marketplace(self.actor, int(pk))
        return Response(status=204)

    @extend_schema(request=serializers.ArchiveInput)
    @action(detail=True, methods=["post"])
    def check(self, request: Request, pk: str) -> Response:
        """Looks for updates now. One that was uploaded takes its newer archive here."""
        values = parse(serializers.ArchiveInput, request.data)
        services.check_marketplace(self.actor, int(pk), **values)
        return self.retrieve(request, pk)


def _offered(actor: Actor, marketplace: int | None = None) -> Any:
    if not actor.can(Right.MANAGE_PLUGINS):
        return Entry.objects.none()
    entries = access.visible_entries(actor)
    return entries if marketplace is None else entries.filter(marketplace=marketplace)


def _list_names(actor: Actor, *, installed: bool | None, marketplace: int | None = None) -> Any:
    plugins, offered = visible_plugins(actor), _offered(actor, marketplace)
    available = offered.filter(plugin=None).distinct()
    if marketplace is None:
        available = available.exclude(name__in=plugins.values("name"))
    else:
        plugins = plugins.filter(entry__in=offered)
    if installed is True:
        available = available.none()
    elif installed is False:
        plugins = plugins.none()
    names = plugins.order_by().values_list("name")
    return names.union(available.order_by().values_list("name")).order_by("name")


def _describe(actor: Actor, names: Sequence[str], marketplace: int | None = None) -> list[Any]:
    """One row for each name: the installed plugin, or else the one that installing would take."""
    plugins = {plugin.name: plugin for plugin in visible_plugins(actor).filter(name__in=names)}
    offered = _offered(actor, marketplace).filter(name__in=names)
    entries = {entry.name: entry for entry in reversed(offered)}
    rows = []
    for name in names:
        plugin, entry = plugins.get(name), entries.get(name)
        if plugin and (marketplace is None or (entry and entry.plugin_id)):
            row = dict(PluginShape(plugin).data)
            entry = entry if entry and entry.plugin_id else None
        elif entry:
            row = vars(entry) | {"installed": False, "enabled": False, "grantable": True}
        else:
            continue
        if entry:
            row |= {
                "entry": entry,
                "marketplace": entry.marketplace_id,
                "release": entry.pinned or None,
                "update": entry.latest if entry.has_update else None,
                "is_held": entry.is_held,
                "problem": entry.problem or entry.failure,
            }
        rows.append(row)
    return rows


class PluginViewSet(ActorViewSet):
    serializer_class = serializers.PluginDetail
    is_closed_to_agents = True
    lookup_field = "name"
    lookup_value_regex = r"[a-z0-9-]+"

    @extend_schema(parameters=[serializers.PluginQuery], responses=serializers.PluginRow)
    def list(self, request: Request) -> Response:
        """Those that you may use. Admins get all that are installed or available."""
        query = parse(serializers.PluginQuery, request.query_params)
        page = self.paginate_queryset(_list_names(self.actor, **query)) or []
        rows = _describe(self.actor, [name for (name,) in page], query.get("marketplace"))
        return self.get_paginated_response(serializers.PluginRow(rows, many=True).data)

    def retrieve(self, request: Request, name: str) -> Response:
        if not (rows := _describe(self.actor, [name])):
            raise Http404(_("There is no such plugin, or you may not see it."))
        [row] = rows
        if (entry := row.get("entry")) and (release := access.get_current(entry)):
            row |= {"agents": [one["name"] for one in release.agents], "not_used": release.notes}
        return self.respond(row)

    @extend_schema(request=PluginShape)
    def partial_update(self, request: Request, name: str) -> Response:
        update_plugin(self.actor, name, **parse(PluginShape, request.data, partial=True))
        return self.retrieve(request, name)

    def destroy(self, request: Request, name: str) -> Response:
        installing.remove_plugin(self.actor, name)
        return Response(status=204)

    @extend_schema(request=serializers.InstallInput)
    @action(detail=True, methods=["post"])
    def install(self, request: Request, name: str) -> Response:
        values = parse(serializers.InstallInput, request.data, partial=True)
        installing.install_plugin(self.actor, name, **values)
        return self.retrieve(request, name)

    @extend_schema(parameters=[serializers.ReleaseInput], responses=serializers.ChangesShape)
    @action(detail=True)
    def changes(self, request: Request, name: str) -> Response:
        """What the update would change, or going back to `release`."""
        values = parse(serializers.ReleaseInput, request.query_params)
        return Response(serializers.ChangesShape(find_changes(self.actor, name, **values)).data)

    @extend_schema(request=serializers.ReleaseInput, operation_id="plugins_apply_update")
    @action(detail=True, methods=["post"], url_path="update", url_name="update")
    def apply_update(self, request: Request, name: str) -> Response:
        """With `release`, it is refused if a newer one has come since you looked."""
        installing.apply_update(self.actor, name, **parse(serializers.ReleaseInput, request.data))
        return self.retrieve(request, name)

    @extend_schema(request=serializers.ReleaseInput)
    @action(detail=True, methods=["post"])
    def rollback(self, request: Request, name: str) -> Response:
        """Goes back to `release`, or to the one before the present one."""
        installing.roll_back(self.actor, name, **parse(serializers.ReleaseInput, request.data))
        return self.retrieve(request, name)

    @extend_schema(responses=serializers.ReleaseShape(many=True))
    @action(detail=True)
    def releases(self, request: Request, name: str) -> Response:
        releases = access.releases_of(access.get_installed(self.actor, name))
        return self.respond_with_page(releases, serializers.ReleaseShape)


urlpatterns = [
    *collection("marketplaces", MarketplaceViewSet, "marketplace"),
    *collection("plugins", PluginViewSet, "plugin"),
]
