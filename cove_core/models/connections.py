"""The clients of one model. A connection belongs to one process and one event loop."""

import asyncio
import os
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from typing import Any


class Connections(ABC):
    def __init__(self, **options: Any) -> None:
        self._options: dict[str, Any] = {k: v for k, v in options.items() if v is not None}
        self._sync: dict[int, Any] = {}
        self._async: dict[asyncio.AbstractEventLoop, tuple[Any, AsyncIterator[None]]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_sync": {}, "_async": {}}

    def client(self) -> Any:
        if (process := os.getpid()) not in self._sync:
            self._sync[process] = self._connect(is_async=False)
        return self._sync[process]

    async def async_client(self) -> Any:
        if (loop := asyncio.get_running_loop()) not in self._async:
            for old in list(self._async):
                if old.is_closed():
                    self._async.pop(old, None)
            client = self._connect(is_async=True)
            self._async[loop] = client, (closer := _close_with_loop(client))
            await anext(closer)
        return self._async[loop][0]

    @abstractmethod
    def _connect(self, is_async: bool) -> Any: ...


class OpenAIConnections(Connections):
    def _connect(self, is_async: bool) -> Any:
        import openai

        options = dict(self._options)
        if is_async:
            # The one that `openai` would make closes itself when collected, on any loop at all.
            options["http_client"] = openai.DefaultAsyncHttpxClient()
        if "azure_endpoint" in options:
            client: Any = (openai.AsyncAzureOpenAI if is_async else openai.AzureOpenAI)(**options)
        else:
            is_own_server = "base_url" in options or os.environ.get("OPENAI_BASE_URL")
            if is_own_server and not os.environ.get("OPENAI_API_KEY"):
                options.setdefault("api_key", "none")
            client = (openai.AsyncOpenAI if is_async else openai.OpenAI)(**options)
        client.api_key = client.api_key.strip()  # One from a file often ends in a line break.
        return client


async def _close_with_loop(client: Any) -> AsyncIterator[None]:
    """A loop has no hook for its end, but `asyncio.run` closes the generators that are open."""
    try:
        yield
    finally:
        await client.close()
