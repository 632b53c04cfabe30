"""`any-llm`'s providers, with what they would lose.

`any-llm` turns each finish reason that OpenAI lacks into "stop", and leaves out the parts of a
message that a provider cannot take. Either would let a wrong answer pass.

`litellm` loses finish reasons too, is over fifty times as large, and fetches prices on import.
"""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, ClassVar

from any_llm import AnyLLM
from any_llm.exceptions import AnyLLMError, MissingApiKeyError, UnsupportedParameterError

from cove_core.errors import UsageError
from cove_core.finish_reasons import word_of
from cove_core.models.messages import Message, image_urls_in, kind_of
from cove_core.models.threads import in_thread


def connect(provider: str, **options: Any) -> Any:
    kind = _class_of(provider)
    if isinstance(missing := kind.MISSING_PACKAGES_ERROR, ImportError):
        raise ModuleNotFoundError(name=missing.name)
    with _Client.own_errors():
        return kind(unified_exceptions=True, **options)


@cache
def _class_of(provider: str) -> Any:
    ours = {kind.__name__.lower(): kind for kind in _Client.__subclasses__()}[f"_{provider}"]
    try:
        theirs = AnyLLM.get_provider_class(provider)
    except ImportError as error:
        raise ModuleNotFoundError(name=getattr(error.__cause__, "name", provider)) from error
    return type(theirs.__name__, (ours, theirs), {})


class _Client:
    """Goes before a provider's class, which is imported only when that provider is named."""

    streams = True
    readable: Sequence[str] | None = None
    """The kinds of part that reach the model. None if the server gets all, and can refuse."""
    client: Any

    def __init__(self, timeout: float, **options: Any) -> None:
        self.default_settings: dict[str, Any] = {"timeout": timeout}
        self._theirs.__init__(**options)

    @property
    def _theirs(self) -> Any:
        return super()

    def require_readable(self, messages: Sequence[Message]) -> None:
        lists = [content for m in messages if isinstance(content := m.get("content"), list)]
        kinds = {kind_of(part) for parts in lists for part in parts}
        if self.readable and (lost := kinds - set(self.readable)):
            raise UsageError(
                f"This provider would not be sent the prompt's {min(lost)!r} part. "
                f"It takes {', '.join(self.readable)}. Pass the part's text as context."
            )

    def takes_schema(self, schema: dict[str, Any]) -> bool:
        return True

    async def close(self) -> None:
        await self.client.close()

    @staticmethod
    @contextmanager
    def own_errors() -> Iterator[None]:
        """Raise the SDK's error as it is, in the place of `any-llm`'s wrapper."""
        try:
            yield
        except MissingApiKeyError as error:
            variables = error.env_var_name.replace("/", " or ")
            raise UsageError(f"There are no credentials. Set {variables}.") from None
        except UnsupportedParameterError as error:
            error.status_code = 400  # it stands for the refusal that the server would send
            raise
        except AnyLLMError as error:
            own = error.original_exception or error
            raise own from own.__cause__

    def _init_client(self, api_key: str | None = None, **options: Any) -> None:
        self.api_key = api_key and api_key.strip()  # One from a file often ends in a line break.
        self._theirs._init_client(api_key=self.api_key, **options)

    async def _acompletion(self, params: Any, seconds: float | None, **options: Any) -> Any:
        async with asyncio.timeout(seconds):
            return await self._send(params, **options)

    async def _send(self, params: Any, **options: Any) -> Any:
        return await self._theirs._acompletion(params, **options)

    def _convert_completion_response(self, response: Any) -> Any:
        return self._restored(self._theirs._convert_completion_response(response), response)

    def _convert_completion_chunk_response(self, response: Any, **options: Any) -> Any:
        chunk = self._theirs._convert_completion_chunk_response(response, **options)
        return self._restored(chunk, response)

    def _restored(self, converted: Any, response: Any) -> Any:
        if converted.choices and (reason := word_of(self._finish_reason(response))):
            converted.choices[0].finish_reason = reason
        return converted

    def _finish_reason(self, response: Any) -> object:
        """The provider's own word, in one of its responses or chunks."""
        return None


class _Anthropic(_Client):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.default_settings["max_tokens"] = 8192  # The API has no default.

    def takes_schema(self, schema: dict[str, Any]) -> bool:
        from anthropic import transform_schema

        try:
            transform_schema(schema)
        except (ValueError, AssertionError):
            return False
        return not _has_open_object(schema)  # It would be closed, and so come back empty.

    def _finish_reason(self, response: Any) -> object:
        return getattr(getattr(response, "delta", response), "stop_reason", None)


class _Gemini(_Client):
    readable = ("text", "image_url", "file", "input_audio")
    # A whole response reaches the conversion as a copy, which has lost its finish reason.
    _whole: ClassVar[ContextVar[Any]] = ContextVar("cove_gemini_response")

    async def close(self) -> None:
        await self.client.aio.aclose()

    async def _send_with_context_cache(self, *arguments: Any) -> Any:
        self._whole.set(response := await self._theirs._send_with_context_cache(*arguments))
        return response

    def _convert_completion_response(self, response: Any) -> Any:
        converted = self._theirs._convert_completion_response(response)
        return self._restored(converted, self._whole.get())

    def _finish_reason(self, response: Any) -> object:
        return response.candidates[0].finish_reason if response.candidates else None


class _Bedrock(_Client):
    # Its stream would hold the event loop, and has no place to restore a finish reason.
    streams = False
    readable = ("text", "image_url")

    async def close(self) -> None:
        self.client.close()

    async def _send(self, params: Any, **options: Any) -> Any:
        # `any-llm` would take one of the host's few threads, and log a warning each time.
        return await in_thread(partial(self._theirs._completion, **options), params)

    def _restored(self, converted: Any, response: Any) -> Any:
        if details := converted.usage and converted.usage.prompt_tokens_details:
            details.cache_write_tokens = response["usage"].get("cacheWriteInputTokens")
        return super()._restored(converted, response)

    def _finish_reason(self, response: Any) -> object:
        return response.get("stopReason")


class _Mistral(_Client):
    async def close(self) -> None:
        await self.client.__aexit__(None, None, None)


class _Ollama(_Client):
    readable = ("text", "image_url")

    def __init__(self, timeout: float, **options: Any) -> None:
        self.default_settings = {}
        self._theirs.__init__(timeout=timeout, **options)

    def require_readable(self, messages: Sequence[Message]) -> None:
        super().require_readable(messages)
        if not all(url.startswith("data:image/") for url in image_urls_in(messages)):
            raise UsageError("Ollama cannot fetch an image. Pass it as a file or as bytes.")

    def _finish_reason(self, response: Any) -> object:
        return response.done_reason


def _has_open_object(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return isinstance(schema, list) and any(map(_has_open_object, schema))
    is_open = schema.get("additionalProperties") or not schema.get("properties")
    if schema.get("type") == "object" and is_open:
        return True
    return any(map(_has_open_object, schema.values()))
