import time
from typing import Any, cast

import orjson
from allauth.account import app_settings
from allauth.account.adapter import get_adapter
from allauth.account.authentication import get_authentication_records
from allauth.account.internal.flows.reauthentication import did_recently_reauthenticate
from allauth.core.exceptions import ReauthenticationRequired
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from apps.accounts.access import get_visible, tenants_of
from apps.accounts.actors import Actor
from apps.accounts.adapters.editor import page
from apps.accounts.models import User
from apps.core.errors import explain
from apps.core.forms import number_in, refusals_on, submitted
from apps.profiles import access, entries, share_links
from apps.profiles.forms.transfer import ImportForm
from apps.profiles.models import Profile
from apps.profiles.services import transfer


@page
def export_safe(request: HttpRequest, actor: Actor) -> HttpResponse:
    profile_id = number_in(request.GET, "id", default=0) or None
    return _download(transfer.export_profiles(actor, profile_id=profile_id), "profiles.json")


@page
def export_full(request: HttpRequest, actor: Actor) -> HttpResponse:
    _require_fresh_sign_in(request)
    if request.method == "POST":
        return _download(transfer.export_with_keys(actor), "profiles-with-keys.json")
    return render(request, "profiles/export_full.html")


def _require_fresh_sign_in(request: HttpRequest) -> None:
    if did_recently_reauthenticate(request):
        return
    if get_adapter(request).get_reauthentication_methods(request.user):
        raise ReauthenticationRequired
    # allauth cannot ask someone who only has single sign-on, but it noted when they came in.
    records = get_authentication_records(request, cast("User", request.user))
    signed_in_at = max((record["at"] for record in records), default=0)
    if time.time() - signed_in_at > app_settings.REAUTHENTICATION_TIMEOUT:
        raise PermissionDenied(
            _("Keys need a fresh sign-in. Sign in again with single sign-on, or set a password.")
        )


def _download(document: Any, name: str) -> HttpResponse:
    return HttpResponse(
        orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE),
        content_type="application/json",
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )


@page
def import_file(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = ImportForm(**submitted(request))
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        values = form.cleaned_data
        with refusals_on(form):
            if values["link"]:
                query = share_links.query_of(values["link"])
                return redirect(f"{actor.url('profiles:preview')}?{query}")
            document = entries.parse_file(values["file"].read(entries.MAX_FILE_BYTES + 1))
            context["imported"] = transfer.import_profiles(
                actor, document, with_keys=values["with_keys"]
            )
    return render(request, "profiles/import.html", context)


@page
def share_link(request: HttpRequest, actor: Actor, profile_id: int) -> HttpResponse:
    profile = get_visible(access.permitted_profiles(actor, "view"), id=profile_id)
    context: dict[str, Any] = {"profile": profile}
    try:
        context["link"] = transfer.make_share_link(actor, profile_id)
    except ValidationError as refusal:
        context["error"] = explain(refusal)
    return render(request, "profiles/share_link.html", context)


@never_cache
@login_required
def open_link(request: HttpRequest) -> HttpResponse:
    """A link names no tenant, so it leads on to the reader's own."""
    query = request.GET.urlencode()
    choices = [
        (tenant, f"{reverse('profiles:preview', args=[tenant.slug])}?{query}")
        for tenant in tenants_of(request.user.pk or 0)
    ]
    if len(choices) == 1:
        return redirect(choices[0][1])
    return render(request, "profiles/choose_tenant.html", {"choices": choices})


@page
def preview(request: HttpRequest, actor: Actor) -> HttpResponse:
    link = request.get_full_path()
    if request.method == "POST":
        profile = transfer.add_from_link(actor, link=link).profiles[-1]
        messages.success(request, _("This copy is yours to change."))
        return redirect(actor.url("profiles:edit", profile.id))
    read = entries.Reading(share_links.read_link(link)).entries
    # Those with members come first here.
    cards = [_describe(entry) for entry in sorted(read, key=lambda entry: not entry.members)]
    return render(request, "profiles/preview.html", {"cards": cards})


def _describe(entry: entries.Entry) -> dict[str, Any]:
    values = {name: entry.values[name] for name in Profile.CONFIGURATION if name in entry.values}
    profile, usual = Profile(**values), Profile().configuration()
    shown_apart = ("name", "icon", "description", "provider", "model", "system_prompt")
    settings = [
        (capfirst(Profile._meta.get_field(name).verbose_name), value)  # type: ignore[union-attr]
        for name, value in values.items()
        if name not in shown_apart and value != usual[name]
    ]
    return {"profile": profile, "settings": settings, "members": len(entry.members)}
