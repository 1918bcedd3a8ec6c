"""The pages outside any tenant."""

import re
from typing import Any

from allauth.account.views import LoginView
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods

from apps.accounts.access import tenants_of
from apps.accounts.models import Tenant, User
from apps.core.forms import refusals_on, submitted
from apps.core.row_security import enter_tenant
from apps.core.views import show_error
from apps.signin import access, sessions
from apps.signin.forms import JoinForm, SetupForm
from apps.signin.models import Provider
from apps.signin.services import invitations, links

# Such as Slackbot, Discordbot and SkypeUriPreview. Signal and iMessage use the last two names.
_PREVIEWER = re.compile(r"bot\b|preview|whatsapp|facebookexternalhit", re.IGNORECASE)


@never_cache
def start(request: HttpRequest) -> HttpResponse:
    if not request.user.is_authenticated:
        if User.objects.exists():
            return redirect_to_login("/")
        return render(request, "signin/not_set_up.html")
    tenants = list(tenants_of(request.user.pk))
    if len(tenants) == 1:
        return redirect("accounts:home", tenants[0].slug)
    return render(request, "signin/choose_tenant.html", {"tenants": tenants})


def set_up(request: HttpRequest, secret: str) -> HttpResponse:
    if not links.is_setup_link(secret):
        detail = _("If Skillhall is set up, sign in. If not, start it again for a new link.")
        return _spent_link(request, detail)
    form = SetupForm(**submitted(request))
    if form.is_valid():
        with refusals_on(form):
            return sessions.sign_in(request, links.set_up(secret, **form.cleaned_data))
    return render(request, "signin/setup.html", {"form": form})


@never_cache
@require_http_methods(["GET", "POST"])
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Scripts sign in with one GET, so only a program that draws previews must press a button."""
    if request.method == "GET" and _PREVIEWER.search(request.headers.get("User-Agent", "")):
        return render(request, "signin/link.html")
    user = links.use_sign_in_link(secret)
    if user is None:
        return _spent_link(request, _("The operator can make another with skillhall login-link."))
    sessions.leave_unless(request, user)
    sessions.prove_address(request, user)
    if not user.has_usable_password():
        messages.info(request, _("To sign in again, set a password under Security."))
    return sessions.sign_in(request, user, way=sessions.BY_LINK)


@never_cache
def join(request: HttpRequest, slug: str, secret: str) -> HttpResponse:
    """Opening the page changes nothing, as mail scanners open every link."""
    tenant = Tenant.objects.filter(slug=slug).first()
    enter_tenant(tenant.id if tenant else 0)
    invitation = invitations.find_invitation(tenant.id, secret) if tenant else None
    visitor, home = sessions.visitor(request), reverse("accounts:home", args=[slug])
    if invitation is None:
        if visitor and tenants_of(visitor.id).filter(slug=slug).exists():
            return redirect(home)
        return _spent_link(request, _("If you have joined, sign in. If not, ask for a new link."))

    form = (Form if visitor else JoinForm)(**submitted(request))
    if form.is_valid():
        with refusals_on(form):
            user = invitations.accept(invitation, visitor=visitor, **form.cleaned_data)
            return sessions.sign_in(request, user, then=home)
    request.session[sessions.INVITED_EMAIL] = invitation.email
    required = access.required_providers(invitation.tenant_id)
    context = {
        "form": form,
        "invitation": invitation,
        "is_sso_required": bool(required),
        "providers": required or access.offered_providers(invitation.tenant_id),
    }
    return render(request, "signin/join.html", context)


class SignIn(LoginView):
    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {"providers": Provider.objects.order_by("name")}


@never_cache
@require_GET
def openid(request: HttpRequest, provider_id: str, step: str) -> HttpResponse:
    """It starts from a link, as the content policy lets no form lead to another site."""
    from apps.signin import openid

    return openid.run(step, request, provider_id)


def _spent_link(request: HttpRequest, detail: str) -> HttpResponse:
    return show_error(request, 404, "not_found", _("This link is used or has expired"), detail)
