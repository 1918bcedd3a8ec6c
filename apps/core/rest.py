"""How the REST API reads requests and writes answers."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from typing import IO, Any

import orjson
from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.utils.translation import gettext as _
from rest_framework import exceptions, pagination, parsers, renderers, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.utils.urls import replace_query_param
from rest_framework.validators import ProhibitSurrogateCharactersValidator

from apps.core.errors import TooLarge
from apps.core.json_text import read_json
from apps.core.paging import MAX_LIMIT, Window
from apps.formats.limits import MAX_SKILL_BYTES

# The largest skill still fits when its files are in base64.
MAX_JSON_BYTES = MAX_SKILL_BYTES * 3 // 2
_MAX_ERRORS = 50


class Shape(serializers.Serializer[Any]):
    """Describes what goes in or out. It never saves, and keeps nothing while it validates."""


class LineShape(Shape):
    """A line of a comparison."""

    kind = serializers.ChoiceField(["added", "removed", "same", "gap"])
    text = serializers.CharField()


def parse(shape: type[Shape], data: Any, *, partial: bool = False) -> dict[str, Any]:
    """Refuses with Django's `ValidationError`, which every interface knows how to show."""
    if data is None:
        raise ValidationError(_("Send an object, not null."))
    try:
        return dict(_bound(shape, partial).run_validation(data))
    except serializers.ValidationError as error:
        by_field: dict[str, list[str]] = {}
        for path, message in islice(_flatten(error.detail), _MAX_ERRORS):
            by_field.setdefault(".".join(path) or NON_FIELD_ERRORS, []).append(message)
    raise ValidationError(by_field)


@cache
def _bound(shape: type[Shape], partial: bool) -> Shape:
    """One serves all requests, as making its fields takes longer than checking their values."""
    serializer = shape(partial=partial)
    _check_text_quickly(serializer)
    return serializer


def _check_text_quickly(field: Any) -> None:
    field.validators = [
        _ProhibitSurrogates() if isinstance(each, ProhibitSurrogateCharactersValidator) else each
        for each in field.validators
    ]
    for part in filter(
        None, [getattr(field, "child", None), *getattr(field, "fields", {}).values()]
    ):
        _check_text_quickly(part)


class _ProhibitSurrogates(ProhibitSurrogateCharactersValidator):
    """REST framework looks at each character in Python, which takes seconds for a large file."""

    def __call__(self, value: Any) -> None:
        try:
            str(value).encode()
        except UnicodeEncodeError:
            super().__call__(value)


def _flatten(detail: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(detail, dict):
        for key, value in detail.items():
            step = () if key == api_settings.NON_FIELD_ERRORS_KEY else (str(key),)
            yield from _flatten(value, path + step)
    elif isinstance(detail, list):
        for index, value in enumerate(detail):
            yield from _flatten(value, path if isinstance(value, str) else (*path, str(index)))
    else:
        yield path, str(detail)


class JSONParser(parsers.BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        if int(parser_context["request"].META["CONTENT_LENGTH"]) > MAX_JSON_BYTES:
            raise TooLarge(_("A JSON request can have at most %d MB.") % (MAX_JSON_BYTES >> 20))
        try:
            return read_json(stream.read())
        except orjson.JSONDecodeError as error:
            raise exceptions.ParseError(_("The request is not valid JSON: %s") % error) from error


class JSONRenderer(renderers.BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(self, data: Any, accepted_media_type: Any = None, context: Any = None) -> bytes:
        return b"" if data is None else orjson.dumps(data, default=str, option=orjson.OPT_UTC_Z)


class Pagination(pagination.BasePagination):
    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        self.path = request.get_full_path()
        self.page = Window.from_query(request.query_params).cut(queryset)
        return self.page.rows

    def get_paginated_response(self, data: Any) -> Response:
        offset = self.page.next_offset
        url = offset and replace_query_param(settings.PUBLIC_URL + self.path, "offset", offset)
        return Response({"results": data, "next": url})

    def get_paginated_response_schema(self, schema: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "type": "object",
            "required": ["results", "next"],
            "properties": {"results": schema, "next": {"type": "string", "nullable": True}},
        }

    def get_schema_operation_parameters(self, view: Any) -> list[Any]:
        bounds = {"limit": {"minimum": 1, "maximum": MAX_LIMIT}, "offset": {"minimum": 0}}
        return [
            {"name": name, "in": "query", "schema": {"type": "integer", **bound}}
            for name, bound in bounds.items()
        ]
