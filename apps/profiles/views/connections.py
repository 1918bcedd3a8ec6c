from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from apps.accounts.actors import Actor
from apps.accounts.adapters.editor import button, go_on, page, paginate
from apps.accounts.forms import SearchForm
from apps.core.forms import refusals_on, submitted
from apps.profiles import access, usage
from apps.profiles.forms.connections import ConnectionForm
from apps.profiles.services import connections, wizard


@page
def connection_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    text = SearchForm(request.GET).values().get("q", "")
    matches = Q(name__icontains=text) | Q(base_url__icontains=text) | Q(provider__icontains=text)
    shown = paginate(request, access.permitted_connections(actor, "view").filter(matches))
    usage.add_weekly_use(shown.rows)
    for connection in shown.rows:
        connection.share = usage.share_used(connection)
    context = {
        "page": shown,
        "changeable": set(access.permitted_connections(actor, "change")),
        "warning_share": usage.WARNING_SHARE,
    }
    return render(request, "profiles/connection_list.html", context)


@page
def connection_new(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = ConnectionForm(**submitted(request), actor=actor)
    if form.is_valid():
        with refusals_on(form):
            wizard.connect(actor, **form.cleaned_data)
            messages.success(request, _("The connection is saved."))
            return go_on(request, actor.url("profiles:connections"))
    return render(request, "profiles/connection_form.html", {"form": form})


@page
def connection_edit(request: HttpRequest, actor: Actor, connection_id: int) -> HttpResponse:
    connection = access.get_for(actor, access.permitted_connections, "change", connection_id)
    form = ConnectionForm(**submitted(request), actor=actor, instance=connection)
    if form.is_valid():
        with refusals_on(form):
            connections.update_connection(actor, connection_id, **form.cleaned_data)
            messages.success(request, _("Saved."))
            return redirect(actor.url("profiles:connections"))
    return render(
        request, "profiles/connection_form.html", {"form": form, "connection": connection}
    )


@button
def connection_delete(request: HttpRequest, actor: Actor, connection_id: int) -> HttpResponse:
    connections.delete_connection(actor, connection_id)
    messages.success(request, _("The connection is deleted."))
    return redirect(actor.url("profiles:connections"))
