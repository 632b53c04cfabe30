"""OpenAI, Azure OpenAI and compatible servers, through the `openai` client."""

import json
import os
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any, Literal, get_args

from cove_core.errors import ProviderError, UsageError
from cove_core.models import api_keys
from cove_core.models.base import Model, Reply, Request
from cove_core.models.completions import Transcript
from cove_core.models.connections import OpenAIConnections
from cove_core.models.withdrawals import Withdrawals

SchemaMode = Literal["auto", "json_schema", "strict", "llama_cpp", "off"]

_OPENAI_HOSTS = re.compile(r"(^|\.)(openai\.com|azure\.com)$")
_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
DEFAULT_TIMEOUT = 120.0


class OpenAIModel(Model):
    """A chat model behind OpenAI's protocol.

    Args:
        name: The model, or for Azure the deployment.
        base_url: A compatible server. Left out, the client reads OPENAI_BASE_URL.
        api_key: Left out, the client reads its usual variable. A local server needs none.
        azure_endpoint: Selects Azure OpenAI, together with `api_version`.
        client: Your own `OpenAI`, `AsyncOpenAI` or Azure client, in place of the above.
        timeout: Seconds per request. Left out: your client's own, or else 120.
        schema_mode: How a schema is sent. "auto" is "json_schema" for OpenAI and Azure, and
            "off" for other servers, whose support cannot be known.
        **settings: Passed to `chat.completions.create`, such as `temperature=0`.
    """

    def __init__(
        self,
        name: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        azure_endpoint: str | None = None,
        api_version: str | None = None,
        client: Any = None,
        timeout: float | None = None,
        schema_mode: SchemaMode = "auto",
        **settings: Any,
    ) -> None:
        if schema_mode not in get_args(SchemaMode):
            raise UsageError(f"schema_mode must be one of {get_args(SchemaMode)}.")
        if client is not None and (base_url or api_key or azure_endpoint):
            raise UsageError("Pass either your own client, or base_url, api_key or azure_endpoint.")
        self.name = name
        self._connections = OpenAIConnections(
            api_key=api_key,
            base_url=base_url,
            azure_endpoint=azure_endpoint or None,
            api_version=api_version if azure_endpoint else None,
        )
        self._given_client = client
        self._timeout = DEFAULT_TIMEOUT if timeout is None and client is None else timeout
        self._schema_mode = schema_mode
        self._settings = settings
        self._withdrawals = Withdrawals()
        url = base_url or os.environ.get("OPENAI_BASE_URL") or "openai"
        is_azure = azure_endpoint or "Azure" in type(client).__name__
        self.provider = "azure" if is_azure else str(getattr(client, "base_url", url))

    @property
    def is_blocking(self) -> bool:
        import openai

        given = self._given_client
        return given is not None and not isinstance(given, openai.AsyncOpenAI)

    def complete(self, request: Request) -> Reply:
        client = self._client(request)
        with self._errors_of(client):
            return Transcript(request).of(self._create(client, request))

    async def acomplete(self, request: Request) -> Reply:
        if self.is_blocking:
            return await super().acomplete(request)
        client = await self._async_client()
        with self._errors_of(client):
            return Transcript(request).of(await self._acreate(client, request))

    def stream(self, request: Request) -> Iterator[str | Reply]:
        client, transcript = self._client(request), Transcript(request)
        with self._errors_of(client), self._create(client, request, stream=True) as chunks:
            yield from map(transcript.add, chunks)
        yield transcript.reply(streamed=True)

    async def astream(self, request: Request) -> AsyncIterator[str | Reply]:
        if self.is_blocking:
            async for piece in super().astream(request):
                yield piece
            return
        client, transcript = await self._async_client(), Transcript(request)
        with self._errors_of(client):
            async with await self._acreate(client, request, stream=True) as chunks:
                async for chunk in chunks:
                    yield transcript.add(chunk)
        yield transcript.reply(streamed=True)

    def _create(self, client: Any, request: Request, stream: bool = False) -> Any:
        while True:
            ours = self._additions(request, client, stream)
            try:
                return client.chat.completions.create(**self._given(request, stream) | ours)
            except Exception as error:
                if not self._withdrawals.withdraw(error, ours):
                    raise

    async def _acreate(self, client: Any, request: Request, stream: bool = False) -> Any:
        while True:
            ours = self._additions(request, client, stream)
            try:
                return await client.chat.completions.create(**self._given(request, stream) | ours)
            except Exception as error:
                if not self._withdrawals.withdraw(error, ours):
                    raise

    def _given(self, request: Request, stream: bool) -> dict[str, Any]:
        """The arguments that the user asked for."""
        arguments = {**self._settings, "model": self.name, "messages": request.messages}
        if chosen := response_format(request.schema, self._schema_mode):
            arguments.setdefault("response_format", chosen)
        if timeouts := [t for t in (self._timeout, request.timeout) if t is not None]:
            arguments["timeout"] = min(timeouts)
        return {**arguments, "stream": True} if stream else arguments

    def _additions(self, request: Request, client: Any, stream: bool) -> dict[str, Any]:
        is_openai = bool(_OPENAI_HOSTS.search(client.base_url.host))
        ours: dict[str, Any] = {"stream_options": {"include_usage": True} if stream else None}
        if is_openai and self._schema_mode == "auto":
            ours["response_format"] = response_format(request.schema, "json_schema")
        ours = {name: value for name, value in ours.items() if name not in self._settings}
        ours = self._withdrawals.allowed(**ours, temperature=request.temperature)
        return ours | self._token_limit(request.max_tokens, is_openai)

    def _token_limit(self, limit: int | None, is_openai: bool) -> dict[str, int]:
        """Under the first name that the server takes. The user's own is never raised."""
        own = [name for name in _TOKEN_LIMITS if self._settings.get(name)]
        if limit is None or any(self._settings[name] <= limit for name in own):
            return {}
        names = own or (_TOKEN_LIMITS[::-1] if is_openai else _TOKEN_LIMITS)
        return dict([*self._withdrawals.allowed(**dict.fromkeys(names, limit)).items()][:1])

    def _client(self, request: Request) -> Any:
        if self._given_client is not None and not self.is_blocking:
            raise UsageError("The client is async: use `await cove.arun(...)`.")
        client = self._given_client or self._connections.client()
        # A sync call cannot be cancelled, so the client's retries would multiply a time budget.
        return client if request.timeout is None else client.with_options(max_retries=0)

    async def _async_client(self) -> Any:
        return self._given_client or await self._connections.async_client()

    @contextmanager
    def _errors_of(self, client: Any) -> Iterator[None]:
        headers = {**client.default_headers, **(self._settings.get("extra_headers") or {})}
        with api_keys.hidden(client.api_key, headers):
            try:
                yield
            except json.JSONDecodeError as error:
                raise ProviderError(f"The server's response is not valid JSON: {error}") from error


def response_format(schema: dict[str, Any] | None, mode: SchemaMode) -> dict[str, Any] | None:
    if schema is None or mode in ("off", "auto"):
        return None
    if mode == "llama_cpp":
        return {"type": "json_object", "schema": schema}
    if schema.get("type") != "object":  # OpenAI takes no other root
        return None
    spec = {"name": "answer", "schema": schema, "strict": mode == "strict"}
    return {"type": "json_schema", "json_schema": spec}
