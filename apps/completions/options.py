"""The fields of a request. What is not followed is refused, or else named in the answer."""

from collections.abc import Iterator
from typing import Any

import orjson
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from rest_framework import serializers

from apps.core.rest import Shape

# They say who asks or how to bill, and nothing about the answer.
_LABELS = {"user", "metadata", "safety_identifier", "prompt_cache_key", "service_tier"}
_MAX_NAMED = 50
_MAX_STOPS = 16
_MAX_STOP_LENGTH = 200
_ASKS_FOR_JSON = "Give your final answer as one JSON object, with no other text and no code fence."


class _StreamOptions(Shape):
    include_usage = serializers.BooleanField(required=False, allow_null=True)


class _Stops(serializers.ListField):
    child = serializers.CharField(
        allow_blank=True, trim_whitespace=False, max_length=_MAX_STOP_LENGTH
    )

    def to_internal_value(self, data: Any) -> list[str]:
        stops = super().to_internal_value([data] if isinstance(data, str) else data)
        return list(filter(None, stops))


class _ResponseFormat(Shape):
    type = serializers.ChoiceField(["text", "json_object", "json_schema"])
    json_schema = serializers.DictField(default=None, allow_null=True)


class CompletionInput(Shape):
    model = serializers.CharField(trim_whitespace=False)
    messages = serializers.ListField()
    stream = serializers.BooleanField(default=False, allow_null=True)
    stream_options = _StreamOptions(default=None, allow_null=True)
    stop = _Stops(default=None, allow_null=True, max_length=_MAX_STOPS)
    response_format = _ResponseFormat(default=None, allow_null=True)


def ask_for_format(response_format: dict[str, Any] | None) -> str:
    """The instruction that stands for it, which is empty for text."""
    if not response_format or response_format["type"] == "text":
        return ""
    if not (described := response_format["json_schema"]):
        return _ASKS_FOR_JSON
    schema = orjson.dumps(described.get("schema", {})).decode()
    return f"{_ASKS_FOR_JSON} It must fit this JSON Schema: {schema}"


def check_options(body: dict[str, Any]) -> list[str]:
    """Refuses what promises the client an answer of another form. Names the rest that is unused."""
    followed = {*CompletionInput._declared_fields, *_LABELS}
    for name, allowed, refusal in _demands():
        if body.get(name) not in (None, *allowed):
            raise ValidationError({name: refusal})
        followed.add(name)
    unused = [name for name in body if name not in followed and body[name] not in (None, [], {})]
    return [name[:100] for name in sorted(unused)[:_MAX_NAMED]]


def _demands() -> Iterator[tuple[str, list[Any], str]]:
    """Each field, the values with which it asks for what happens anyway, and the refusal."""
    yield "n", [1], _("A request gets one answer. Send it again for another.")
    no_tools = _("A client's tools are not offered to the model, so none can be required.")
    yield "tool_choice", ["auto", "none"], no_tools
    yield "function_call", ["auto", "none"], no_tools
    only_text = _("Answers are text only.")
    yield "modalities", [["text"]], only_text
    yield "audio", [], only_text
    no_tokens = _("The probabilities of tokens can be neither read nor changed.")
    yield "logprobs", [False], no_tokens
    yield "top_logprobs", [0], no_tokens
    yield "logit_bias", [{}], no_tokens
    yield "web_search_options", [], _("The provider's web search is not available.")
