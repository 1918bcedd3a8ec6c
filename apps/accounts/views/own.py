"""The pages about one's own account."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from apps.accounts import access
from apps.accounts.actors import Actor
from apps.accounts.adapters.editor import button, go_back, page, paginate
from apps.accounts.forms import SearchForm, TimeZoneForm, TokenForm
from apps.accounts.models import Role
from apps.accounts.services import accounts, inbox, tokens
from apps.core.forms import refusals_on, submitted
from apps.core.navigation import visible_links


@page
def home(request: HttpRequest, actor: Actor) -> HttpResponse:
    return render(request, "accounts/home.html")


@page
def counts(request: HttpRequest, actor: Actor) -> HttpResponse:
    """The sidebar's numbers, which a decision or an answer changes without a new page."""
    found = {actor.url(link.url_name): link.count(actor) for link in visible_links(actor)}
    return render(request, "accounts/counts.html", {"counts": found})


@page
def jump(request: HttpRequest, actor: Actor) -> HttpResponse:
    """What Ctrl-K finds by name."""
    text = SearchForm(request.GET).values().get("q", "")
    found = [
        {"link": link, "name": name, "url": url}
        for link in visible_links(actor)
        if text and link.named
        for name, url in link.named.find(actor, text)
    ]
    return render(request, "accounts/jump.html", {"found": found})


@page
def inbox_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    text = SearchForm(request.GET).values().get("q", "")
    shown = paginate(request, access.inbox(actor).filter(text__icontains=text))
    inbox.mark_read(actor, [message.id for message in shown.rows if not message.is_read])
    return render(request, "accounts/inbox.html", {"page": shown})


@page
def token_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    text = SearchForm(request.GET).values().get("q", "")
    own = access.visible_tokens(actor).filter(account_id=actor.account_id, name__icontains=text)
    return render(request, "accounts/token_list.html", {"page": paginate(request, own)})


@page
def token_new(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = TokenForm(**submitted(request))
    if form.is_valid():
        with refusals_on(form):
            secret = tokens.create_token(actor, **form.cleaned_data)
            return render(request, "accounts/token_created.html", {"secret": secret})
    return render(request, "accounts/token_form.html", {"form": form})


@button
def token_revoke(request: HttpRequest, actor: Actor, token_id: int) -> HttpResponse:
    tokens.revoke_token(actor, token_id)
    messages.success(request, _("The token is revoked."))
    return go_back(request, actor)


@page
def preferences(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = TimeZoneForm(**submitted(request), initial={"time_zone": actor.time_zone})
    if form.is_valid():
        accounts.set_time_zone(actor, **form.cleaned_data)
        messages.success(request, _("Saved."))
        return redirect(request.path)
    context = {"form": form, "role": Role(actor.role).label}
    return render(request, "accounts/preferences.html", context)
