"""Anthropic, Gemini, Bedrock, Mistral and Ollama by name, through `any-llm` and their own SDKs."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import aclosing, closing, contextmanager
from typing import Any, Literal, get_args

from cove_core.errors import UsageError, needs_extra
from cove_core.models import api_keys
from cove_core.models.base import Model, Reply, Request
from cove_core.models.completions import Transcript
from cove_core.models.connections import Connections
from cove_core.models.openai import DEFAULT_TIMEOUT, response_format
from cove_core.models.withdrawals import Withdrawals

Provider = Literal["anthropic", "gemini", "bedrock", "mistral", "ollama"]


class ProviderModel(Model):
    """A model at one of the providers that do not speak OpenAI's protocol.

    Args:
        name: The provider's name for the model. It never chooses the provider.
        provider: "anthropic", "gemini", "bedrock", "mistral" or "ollama".
        api_key: Left out, the provider's usual variable is read.
        base_url: Left out, it is the provider's own; for Ollama, this computer's.
        timeout: Seconds per request. Left out, 120.
        schema_mode: "auto" uses the provider's schema mode where it suits, and "off" never.
        client_options: Passed to the provider's client, such as Bedrock's `region_name`.
        **settings: Passed with each request, by OpenAI's names, such as `temperature=0`.
    """

    def __init__(
        self,
        name: str,
        *,
        provider: Provider,
        api_key: str | None = None,
        base_url: str | None = None,
        timeout: float | None = None,
        schema_mode: Literal["auto", "off"] = "auto",
        client_options: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        if provider not in get_args(Provider):
            raise UsageError(
                f"provider must be one of {get_args(Provider)}, not {provider!r}. "
                "For OpenAI, Azure and compatible servers, use OpenAIModel."
            )
        if schema_mode not in ("auto", "off"):
            raise UsageError('schema_mode must be "auto" or "off".')
        self.name, self.provider = name, provider
        self._connections = _Connections(
            provider=provider,
            api_key=api_key,
            api_base=base_url,
            timeout=timeout or DEFAULT_TIMEOUT,
            **client_options or {},
        )
        is_free = settings.keys().isdisjoint(("response_format", "tools"))
        self._sends_schema = schema_mode == "auto" and is_free
        self._settings, self._withdrawals = settings, Withdrawals()

    def complete(self, request: Request) -> Reply:
        client = self._connections.client()
        while True:
            with self._call(client, request) as arguments:
                completion = client.completion(**arguments, allow_running_loop=True)
                return Transcript(request).of(completion)

    async def acomplete(self, request: Request) -> Reply:
        client = await self._connections.async_client()
        while True:
            with self._call(client, request) as arguments:
                return Transcript(request).of(await client.acompletion(**arguments))

    def stream(self, request: Request) -> Iterator[str | Reply]:
        client = self._connections.client()
        while client.streams:
            with self._call(client, request) as arguments:
                transcript = Transcript(request)
                chunks = client.completion(**arguments, stream=True, allow_running_loop=True)
                with closing(chunks):
                    yield from map(transcript.add, chunks)
                yield transcript.reply(streamed=True)
                return
        yield from super().stream(request)

    async def astream(self, request: Request) -> AsyncIterator[str | Reply]:
        client = await self._connections.async_client()
        while client.streams:
            with self._call(client, request) as arguments:
                transcript = Transcript(request)
                async with aclosing(await client.acompletion(**arguments, stream=True)) as chunks:
                    async for chunk in chunks:
                        yield transcript.add(chunk)
                yield transcript.reply(streamed=True)
                return
        async for piece in super().astream(request):
            yield piece

    @contextmanager
    def _call(self, client: Any, request: Request) -> Iterator[dict[str, Any]]:
        """The arguments of a call. The block ends with no error if it must be made again."""
        client.require_readable(request.messages)
        settings = {**client.default_settings, **self._settings}
        limit, own_limit = request.max_tokens, settings.get("max_tokens")
        suits = self._sends_schema and request.schema and client.takes_schema(request.schema)
        ours = self._withdrawals.allowed(
            temperature=request.temperature,
            max_tokens=None if limit and own_limit and own_limit <= limit else limit,
            response_format=response_format(request.schema, "json_schema") if suits else None,
        )
        asked = {"model": self.name, "messages": request.messages, "seconds": request.timeout}
        try:
            with api_keys.hidden(client.api_key, {}), client.own_errors():
                yield settings | ours | asked
        except Exception as error:
            if not self._withdrawals.withdraw(error, ours):
                raise


class _Connections(Connections):
    def _connect(self, is_async: bool) -> Any:
        with needs_extra(self._options["provider"]):
            from cove_core.models.provider_clients import connect

            return connect(**self._options)
