"""Each provider's real client, pointed at a loopback server with a made-up key and no retries.

A library is imported when its model is first made, so a test of one provider loads only that.
"""

import os
import socket
from contextlib import contextmanager
from unittest import mock

from cove_core import OpenAIModel, ProviderModel

KEY = "made-up-key"
NAMES = {
    "openai": "gpt-4o-mini",
    "responses": "gpt-4o-mini",
    "azure": "gpt-4o-mini",
    "anthropic": "claude-sonnet-4-5",
    "gemini": "gemini-2.5-flash",
    "bedrock": "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
    "mistral": "mistral-small-latest",
    "ollama": "mistral:7b",
}
AWS = {"region_name": "us-east-1", "aws_access_key_id": KEY, "aws_secret_access_key": KEY}
_AZURE = {"api_version": "2024-10-21", "api_key": KEY, "max_retries": 0}
_PREFIXES = ("OPENAI_", "AZURE_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "AWS_", "MISTRAL_", "OLLAMA_")
_ENVIRONMENT = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_MAX_ATTEMPTS": "1",
    "LANGSMITH_TRACING": "false",
    "NO_PROXY": "*",
    "no_proxy": "*",
}


@contextmanager
def loopback_only():
    """No client sees this computer's own keys and endpoints, or finds another host."""
    look_up = socket.getaddrinfo

    def only_loopback(host, *others, **options):
        assert host in ("127.0.0.1", b"127.0.0.1"), f"A client looked for {host}."
        return look_up(host, *others, **options)

    kept = {name: value for name, value in os.environ.items() if not name.startswith(_PREFIXES)}
    with (
        mock.patch.dict(os.environ, kept | _ENVIRONMENT, clear=True),
        mock.patch("socket.getaddrinfo", only_loopback),
    ):
        yield


def by_name(provider, server, is_async=False, **settings):
    import openai

    name = NAMES[provider]
    if provider == "openai":
        kind = openai.AsyncOpenAI if is_async else openai.OpenAI
        client = kind(base_url=server.url, api_key=KEY, max_retries=0)
        return OpenAIModel(name, client=client, **settings)
    if provider == "azure":
        kind = openai.AsyncAzureOpenAI if is_async else openai.AzureOpenAI
        client = kind(azure_endpoint=server.origin, **_AZURE)
        return OpenAIModel(name, client=client, **settings)
    options = {"anthropic": {"max_retries": 0}, "bedrock": AWS}.get(provider)
    key = None if provider == "bedrock" else KEY
    reach = {"api_key": key, "base_url": server.origin, "client_options": options}
    return ProviderModel(name, provider=provider, **reach, **settings)


def in_langchain(provider, server, **settings):
    origin, settings = server.origin, {"model": NAMES[provider], **settings}
    match provider:
        case "openai" | "responses":
            from langchain_openai import ChatOpenAI

            settings["use_responses_api"] = provider == "responses"
            return ChatOpenAI(base_url=server.url, api_key=KEY, max_retries=0, **settings)
        case "azure":
            from langchain_openai import AzureChatOpenAI

            return AzureChatOpenAI(azure_endpoint=origin, **_AZURE, **settings)
        case "anthropic":
            from langchain_anthropic import ChatAnthropic

            return ChatAnthropic(base_url=origin, api_key=KEY, max_retries=0, **settings)
        case "gemini":
            from langchain_google_genai import ChatGoogleGenerativeAI

            return ChatGoogleGenerativeAI(base_url=origin, api_key=KEY, max_retries=1, **settings)
        case "bedrock":
            from langchain_aws import ChatBedrockConverse

            return ChatBedrockConverse(endpoint_url=origin, **AWS, **settings)
        case "mistral":
            from langchain_mistralai import ChatMistralAI

            return ChatMistralAI(base_url=server.url, api_key=KEY, max_retries=1, **settings)
        case "ollama":
            from langchain_ollama import ChatOllama

            return ChatOllama(base_url=origin, **settings)


def in_llamaindex(provider, server, **settings):
    origin, settings = server.origin, {"model": NAMES[provider], **settings}
    match provider:
        case "openai" | "responses":
            from llama_index.llms.openai import OpenAI, OpenAIResponses

            kind = OpenAI if provider == "openai" else OpenAIResponses
            return kind(api_base=server.url, api_key=KEY, max_retries=0, **settings)
        case "azure":
            from llama_index.llms.azure_openai import AzureOpenAI

            return AzureOpenAI(engine="prod", azure_endpoint=origin, **_AZURE, **settings)
        case "anthropic":
            from llama_index.llms.anthropic import Anthropic

            return Anthropic(base_url=origin, api_key=KEY, max_retries=0, **settings)
        case "gemini":
            from llama_index.llms.google_genai import GoogleGenAI

            settings |= {"context_window": 8000, "max_tokens": 512, "max_retries": 0}
            return GoogleGenAI(http_options={"base_url": origin}, api_key=KEY, **settings)
        case "bedrock":
            from botocore.config import Config
            from llama_index.llms.bedrock_converse import BedrockConverse

            settings |= {"max_retries": 1, "botocore_config": Config()}
            return BedrockConverse(endpoint_url=origin, **AWS, **settings)
        case "mistral":
            from llama_index.llms.mistralai import MistralAI

            return MistralAI(endpoint=origin, api_key=KEY, max_retries=0, **settings)
        case "ollama":
            from llama_index.llms.ollama import Ollama

            return Ollama(base_url=origin, context_window=8000, **settings)
