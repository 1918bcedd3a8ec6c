"""OpenAI's paths. A completion is only started here: `serving` waits for it."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import orjson
from django.conf import settings
from django.core.exceptions import RequestDataTooBig, ValidationError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from apps.accounts.actors import Actor
from apps.accounts.adapters.rest import find_token_actor
from apps.chat.events import stream_key
from apps.completions import names, services
from apps.completions.answers import Job
from apps.completions.errors import Failure, describe_refusal
from apps.completions.messages import read_messages
from apps.completions.options import CompletionInput, ask_for_format, check_options
from apps.completions.serving import HANDOVER
from apps.core.errors import TooLarge
from apps.core.json_text import read_json
from apps.core.rest import parse
from apps.formats.text import make_storable
from apps.profiles.models import Profile

View = Callable[..., HttpResponse]


def endpoint(*methods: str) -> Callable[[View], View]:
    """Passes the view the token's actor, and answers refusals as OpenAI does."""

    def decorate(view: View) -> View:
        @csrf_exempt
        @never_cache
        @wraps(view)
        def with_actor(request: HttpRequest, **kwargs: str) -> HttpResponse:
            if request.method not in methods:
                allowed = ", ".join(methods)
                text = _("Use the method %s.") % allowed
                return _refuse(Failure(405, "method_not_allowed", text, headers={"Allow": allowed}))
            try:
                return view(request, find_token_actor(request), **kwargs)
            except Exception as error:
                if (failure := describe_refusal(error)) is None:
                    raise
                return _refuse(failure)

        return with_actor

    return decorate


def _refuse(failure: Failure) -> HttpResponse:
    return JsonResponse(failure.document, status=failure.status, headers=failure.headers)


@endpoint("GET")
def list_models(request: HttpRequest, actor: Actor) -> HttpResponse:
    models = [_describe(actor, *named) for named in names.name_profiles(actor).items()]
    return JsonResponse({"object": "list", "data": models})


@endpoint("GET")
def get_model(request: HttpRequest, actor: Actor, model: str) -> HttpResponse:
    return JsonResponse(_describe(actor, model, names.find_profile(actor, make_storable(model))))


def _describe(actor: Actor, name: str, profile: Profile) -> dict[str, Any]:
    return {
        "id": name,
        "object": "model",
        "created": int(profile.created_at.timestamp()),
        "owned_by": actor.email if profile.owner_id else actor.tenant_slug,
        "description": profile.description,
    }


@endpoint("POST")
def complete(request: HttpRequest, actor: Actor) -> HttpResponse:
    try:
        body = read_json(request.body)
    except RequestDataTooBig as error:
        megabytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20
        raise TooLarge(_("A request can have at most %d MB.") % megabytes) from error
    except orjson.JSONDecodeError as error:
        raise ValidationError(_("The request is not valid JSON: %s") % error) from error
    values = parse(CompletionInput, body)
    profile = names.find_profile(actor, values["model"])
    ignored, for_json = check_options(body), ask_for_format(values["response_format"])
    dialogue = read_messages(values["messages"], instruction=for_json)
    turn = services.start_completion(actor, profile_id=profile.id, dialogue=dialogue)
    job = Job(
        tenant_id=actor.tenant_id,
        account_id=actor.account_id,
        conversation_id=turn.conversation_id,
        turn_id=turn.id,
        key=stream_key(turn),
        created=int(turn.created_at.timestamp()),
        model=values["model"],
        streams=bool(values["stream"]),
        streams_usage=bool((values["stream_options"] or {}).get("include_usage")),
        ignored=ignored,
        stops=values["stop"] or [],
        wants_json=bool(for_json),
    )
    return HANDOVER.respond(vars(job))


@endpoint("GET", "POST", "DELETE")
def refuse_others(request: HttpRequest, actor: Actor) -> HttpResponse:
    raise Http404(_("Of OpenAI's API, this server has /v1/models and /v1/chat/completions."))
