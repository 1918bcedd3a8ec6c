from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from apps.accounts.actors import Actor
from apps.accounts.adapters.editor import button, go_back, page, paginate
from apps.accounts.forms import SearchForm
from apps.gateway import access, addresses, services, setups


@page
def connect(request: HttpRequest, actor: Actor) -> HttpResponse:
    context = {
        "mcp": setups.for_mcp(),
        "sync": setups.for_sync(),
        "schedules": setups.for_schedules(),
        "openai": setups.for_openai(),
        "is_local_only": addresses.is_local_only(),
        "is_private": addresses.is_private(),
        "is_https": settings.PUBLIC_URL.startswith("https://"),
    }
    return render(request, "gateway/connect.html", context)


@page
def client_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    text = SearchForm(request.GET).values().get("q", "")
    rows = access.visible_connected_clients(actor).filter(token__name__icontains=text)
    return render(request, "gateway/client_list.html", {"page": paginate(request, rows)})


@button
def client_revoke(request: HttpRequest, actor: Actor, connected_id: int) -> HttpResponse:
    services.revoke_client(actor, connected_id)
    messages.success(request, _("The client's access is revoked."))
    return go_back(request, actor)
