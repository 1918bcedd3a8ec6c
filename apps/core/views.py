"""Error pages, which the REST API gets as problem documents."""

from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFilesSent
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from apps.core.logs import request_id
from apps.core.problems import problem


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig | TooManyFilesSent):
        detail = _("A form can have 10 MB of text and 100 files. For more, use an import.")
        return show_error(request, 413, "too_large", _("That is too much"), detail)
    if isinstance(exception, DisallowedHost):
        detail = _(
            "To use Skillhall at this address, start it with SKILLHALL_PUBLIC_URL set to it."
        )
        return show_error(request, 400, "unknown_host", _("Unknown address"), detail)
    detail = _("The request could not be read. Go back and try again.")
    return show_error(request, 400, "invalid", _("Bad request"), detail)


def permission_denied(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = str(exception) or _("Ask an admin of your organization for access.")
    return show_error(request, 403, "not_allowed", _("Not allowed"), detail)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = _("There is nothing at this address, or nothing that you may see.")
    return show_error(request, 404, "not_found", _("Not found"), detail)


def server_error(request: HttpRequest) -> HttpResponse:
    detail = _("Try again. If it happens again, the operator finds the cause in the log, under %s.")
    detail %= request_id.get()
    if _is_rest(request):
        return problem(500, "server_error", detail)
    # No request in the context: the frame needs the database, which may be what failed.
    context = {"title": _("Something went wrong"), "detail": detail}
    return HttpResponse(render_to_string("error.html", context), status=500)


def show_error(
    request: HttpRequest, status: int, code: str, title: str, detail: str
) -> HttpResponse:
    if _is_rest(request):
        return problem(status, code, detail)
    return render(request, "error.html", {"title": title, "detail": detail}, status=status)


def _is_rest(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")
