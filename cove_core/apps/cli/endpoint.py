"""Choose the model from the flags and the usual variables."""

import os
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from cove_core.apps.cli.terminal import say
from cove_core.client import Cove
from cove_core.errors import UsageError
from cove_core.models.base import Model
from cove_core.models.local import DEFAULT_MODEL, LocalModel
from cove_core.models.openai import OpenAIModel
from cove_core.models.provider import Provider, ProviderModel
from cove_core.policy import Policy

DEFAULT_HOSTED_MODEL = "gpt-4.1-mini"


@dataclass(frozen=True)
class Endpoint:
    """The flags. Any of them wins over every variable."""

    model: str | None
    provider: Any
    base_url: str | None
    azure_endpoint: str | None
    api_version: str | None
    local: bool
    timeout: float | None

    def cove(self, policy: Policy, memory: str | None, judge: str | None) -> Cove:
        model = self.connect()
        if isinstance(model, LocalModel):
            policy = replace(policy, send_images=False)
        judging = replace(self, model=judge).connect() if judge else None
        return Cove(model, memory=memory, policy=policy, judge=judging)

    def connect(self) -> Model:
        if sum(map(bool, (self.local, self.base_url, self.azure_endpoint))) > 1:
            raise UsageError("Pass only one of --local, --base-url and --azure-endpoint.")
        if self.provider:
            return self._named(self.provider.value)
        if self.local:
            return self._local()
        if self.azure_endpoint:
            return self._azure(self.azure_endpoint)
        if url := self.base_url or os.environ.get("OPENAI_BASE_URL"):
            return self._compatible(_checked(url))
        if url := os.environ.get("AZURE_OPENAI_ENDPOINT"):
            return self._azure(url)
        if os.environ.get("OPENAI_API_KEY"):
            return self._compatible(None)
        return self._local()

    def _named(self, provider: Provider) -> Model:
        if self.local or self.azure_endpoint:
            raise UsageError("Pass only one of --provider, --local and --azure-endpoint.")
        if not self.model:
            raise UsageError(f"Name the model at {provider} with --model.")
        url = self.base_url and _checked(self.base_url)
        say(f"Model: {self.model} at {urlsplit(url).hostname if url else provider}")
        return ProviderModel(self.model, provider=provider, base_url=url, timeout=self.timeout)

    def _compatible(self, url: str | None) -> Model:
        name = self.model or os.environ.get("OPENAI_MODEL") or DEFAULT_HOSTED_MODEL
        say(f"Model: {name} at {urlsplit(url).hostname if url else 'OpenAI'}")
        return OpenAIModel(name, base_url=url, timeout=self.timeout)

    def _azure(self, url: str) -> Model:
        name = self.model or os.environ.get("AZURE_OPENAI_DEPLOYMENT")
        if not name:
            raise UsageError("Name the Azure deployment with --model.")
        version = self.api_version or os.environ.get("OPENAI_API_VERSION")
        if not version:
            raise UsageError("Azure needs --api-version, or the variable OPENAI_API_VERSION.")
        if not (os.environ.get("AZURE_OPENAI_API_KEY") or os.environ.get("AZURE_OPENAI_AD_TOKEN")):
            raise UsageError("Azure needs the variable AZURE_OPENAI_API_KEY.")
        say(f"Model: {name} at {urlsplit(_checked(url)).hostname}")
        return OpenAIModel(name, azure_endpoint=url, api_version=version, timeout=self.timeout)

    def _local(self) -> Model:
        name = self.model or DEFAULT_MODEL
        if "/" not in name:
            raise UsageError(
                f"No endpoint is set for {name}. Set OPENAI_API_KEY; pass --provider or "
                f"--base-url; or name a Hugging Face model, such as {DEFAULT_MODEL}."
            )
        say(f"Model: {name} on this computer (downloaded and converted on first use)")
        return LocalModel(name)


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    except ValueError:
        pass
    raise UsageError(f"{url} is not an endpoint's URL, such as http://localhost:8000/v1.")
