"""One request to a model and its streamed answer, in pydantic-ai's terms."""

import asyncio
import math
from collections.abc import Callable
from typing import Literal

from django.utils.translation import gettext as _
from pydantic_ai import messages
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.usage import RequestUsage

from apps.profiles.llm import endpoint, failures, history, parameters, portable, providers
from apps.profiles.llm.options import ASK_FOR_JSON, Options
from apps.profiles.llm.problems import Problem
from apps.profiles.llm.text import clean
from apps.profiles.llm.types import Delta, ModelError, Request, Response, Route, Tokens, ToolCall

BYTES_PER_TOKEN = 4
# Eight times the longest answers. A turn holds its answer many times over.
MAX_ANSWER_BYTES = 4 * 2**20


class Exchange:
    """`run` belongs on the event loop. `tokens` may be read from any thread, at any time."""

    def __init__(self, route: Route, request: Request, emit: Callable[[Delta], None]) -> None:
        self._route = route
        self._request = request
        self._emit = emit
        self._messages = [history.load(message) for message in request.messages]
        self._options = Options.choose(route, request)
        self._given_up: list[str] = []
        self._reported = RequestUsage()
        self._whole = False
        self._answer_bytes = 0
        self._refused = False

    @property
    def tokens(self) -> Tokens:
        """As the provider reported them, or else estimated: allowances depend on a count."""
        if self._refused:
            return Tokens()
        output = self._reported.output_tokens
        if not (self._whole and output):  # Until the end, the provider's count lags behind.
            output = max(output, _estimate(self._answer_bytes))
        return Tokens(
            input=self._reported.input_tokens or _estimate(self._prompt_bytes()),
            output=output,
            cached=self._reported.cache_read_tokens,
            cache_written=self._reported.cache_write_tokens,
        )

    async def run(self) -> Response:
        retries = 0
        while True:
            self._refused = False
            try:
                async with endpoint.hanging_up():
                    return self._finish(await self._attempt())
            except Exception as error:
                self._refused = not (self._answer_bytes or self._reported.total_tokens)
                # Once part of an answer is out, another attempt would repeat it.
                if self._refused and self._give_up_option(error):
                    continue
                delay = failures.retry_delay(error, retries=retries) if self._refused else None
                if delay is None:
                    failure = failures.explain(error, self._route)
                    break
            retries += 1
            await asyncio.sleep(delay)
        raise failure  # Outside the handler, so that no traceback shows the unredacted error.

    def _give_up_option(self, error: Exception) -> bool:
        """No table knows every model, so we go without what a provider refuses by name."""
        if name := self._options.find_named(failures.read_complaint(error)):
            self._options = self._options.without(name)
            self._given_up.append(name)
        return bool(name)

    async def _attempt(self) -> messages.ModelResponse:
        route, model = self._route, providers.get_model(self._route)
        settings = providers.get_adapter(route.provider).translate(route, self._options)
        # pydantic-ai would tell some models to obey <system> tags, which here anyone could type.
        settings["framing_announcement"] = "never"
        trusted = model.system if "replay_reasoning" in self._options else None
        async with model_request_stream(
            model,
            list(portable.adapt(self._messages, trusted=trusted)),
            model_settings=settings,
            model_request_parameters=_parameters(route, self._request, self._options),
            instrument=False,
        ) as stream:
            async for event in stream:
                self._reported, was_silent = stream.usage, not self._answer_bytes
                if isinstance(event, messages.PartStartEvent):
                    self._handle(event.part)
                elif isinstance(event, messages.PartDeltaEvent):
                    self._handle(event.delta)
                if self._answer_bytes > MAX_ANSWER_BYTES:
                    raise ModelError(_("The model's answer went on past 4 MB, and was cut off."))
                if was_silent and self._answer_bytes:
                    # Or the thread that passes these first words on waits for the GIL.
                    await asyncio.sleep(0.001)
        response = stream.get()
        self._reported, self._whole = response.usage, response.state == "complete"
        return response

    def _handle(self, piece: messages.ModelResponsePart | messages.ModelResponsePartDelta) -> None:
        match piece:
            case messages.TextPart(content=text) | messages.TextPartDelta(content_delta=text):
                self._receive(text, "text")
            case (
                messages.ThinkingPart(content=text)
                | messages.ThinkingPartDelta(content_delta=str(text))
            ):
                self._receive(text, "thinking")
            case (
                messages.ToolCallPart(args=str(text))
                | messages.ToolCallPartDelta(args_delta=str(text))
            ):
                self._answer_bytes += _size(text)

    def _receive(self, text: str, kind: Literal["text", "thinking"]) -> None:
        self._answer_bytes += _size(text)
        if text:
            self._emit(Delta(kind, text))

    def _finish(self, response: messages.ModelResponse) -> Response:
        if response.finish_reason == "content_filter":
            raise Problem.FILTERED.error(self._route)
        # OpenRouter and vLLM end a broken answer with these, which pydantic-ai does not map.
        aborted = (response.provider_details or {}).get("finish_reason") in {"error", "abort"}
        if aborted or response.finish_reason == "error" or not self._whole:
            raise Problem.CUT.error(self._route)
        tokens = self.tokens
        for part in response.parts:
            _clean_in_place(part)
        return Response(
            message=history.dump(response),
            text="".join(p.content for p in response.parts if isinstance(p, messages.TextPart)),
            tool_calls=[_tool_call(part) for part in response.tool_calls],
            tokens=tokens,
            truncated=response.finish_reason == "length",
            refused=tuple(name for name in self._given_up if name in parameters.FIELDS),
        )

    def _prompt_bytes(self) -> int:
        parts = (part for message in self._messages for part in message.parts)
        texts = (getattr(part, "content", None) or getattr(part, "args", "") for part in parts)
        return sum(
            _size(str(each)) for each in (self._request.system, *self._request.tools, *texts)
        )


def _parameters(route: Route, request: Request, options: Options) -> ModelRequestParameters:
    # Anthropic has no JSON mode without a schema, and the others' modes need to be told too.
    wants_json = request.settings.get("response_format") == "json"
    system = "\n\n".join(filter(None, [request.system, ASK_FOR_JSON if wants_json else ""]))
    return ModelRequestParameters(
        instruction_parts=[messages.InstructionPart(system)] if system else [],
        output_mode="prompted" if "response_format" in options else "text",
        function_tools=providers.define_tools(route, request.tools),
    )


def _clean_in_place(part: messages.ModelResponsePart) -> None:
    for name, value in vars(part).items():
        if isinstance(value, str):
            setattr(part, name, clean(value))


def _tool_call(part: messages.ToolCallPart) -> ToolCall:
    arguments = part.args if part.args and isinstance(part.args, str) else part.args_as_json_str()
    return ToolCall(id=part.tool_call_id, name=part.tool_name, arguments=arguments)


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _estimate(size: int) -> int:
    return math.ceil(size / BYTES_PER_TOKEN)
