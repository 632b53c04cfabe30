"""An error as one line, for a row of a batch or for the terminal."""

import os
import re
from typing import Any

from cove_core.errors import CoveError, status_of

_LINE_CHARS = 500
_ADVICE = {401: "Check the API key.", 403: "", 404: "Check the model's name and the base URL."}
_CLIENTS = (
    *("openai", "anthropic", "google", "botocore", "mistralai", "ollama", "any_llm"),
    *("httpx", "httpx2", "aiohttp"),
)
_UNREACHABLE = (
    "APIConnectionError",
    "ConnectError",
    "EndpointConnectionError",
    "ClientConnectorError",
)
_KEY_VARIABLE = re.compile(r"(?:API_KEY|ACCESS_KEY|TOKEN|TOKEN_BEDROCK)$")
_SHORTEST_KEY = 8  # a local server is given a word such as "none"
_KEY_IN_TEXT = re.compile(
    r"(\bBearer )[\w.~+/=-]{8,}|(\bheader value:? )b?(?:'[^']*'|\"[^\"]*\")|()\bsk-[\w-]{8,}"
    r"|([?&](?:api[-_]?)?key=)[^&\s]+|(://)[^/\s]+(?=@)"
)


def explain(error: BaseException) -> str:
    if _library_of(error) == "openai":
        text = _explain_openai(error)
    elif isinstance(error, OSError) and error.filename:
        text = f"{error.filename}: {error.strerror}."
    elif isinstance(error, CoveError | ModuleNotFoundError):
        text = str(error)
    else:
        text = f"{type(error).__name__}: {error} {_ADVICE.get(status_of(error) or 0, '')}"
    line = " ".join(_without_keys(text).split())
    return line if len(line) <= _LINE_CHARS else line[:_LINE_CHARS] + "…"


def _without_keys(text: str) -> str:
    """A client quotes a header that it cannot send, and a server may quote a refused key."""
    for name, value in list(os.environ.items()):
        for part in value.split() if _KEY_VARIABLE.search(name) else ():
            text = text.replace(part, "***") if len(part) >= _SHORTEST_KEY else text
    return _KEY_IN_TEXT.sub(lambda match: "".join(match.groups("")) + "***", text)


def is_from_provider(error: BaseException) -> bool:
    return _library_of(error) in _CLIENTS or _is_unreachable(error)


def is_outage(error: BaseException) -> bool:
    """Whether the error is about the endpoint, so that any other request would meet it too."""
    return _is_unreachable(error) or status_of(error) in _ADVICE


def _is_unreachable(error: BaseException) -> bool:
    return type(error) is ConnectionError or type(error).__name__ in _UNREACHABLE


def _library_of(error: BaseException) -> str:
    # By name, because importing a client takes longer than checking a reply.
    return type(error).__module__.partition(".")[0]


def _explain_openai(error: Any) -> str:
    if not hasattr(error, "request"):
        return str(error)
    url = error.request.url.copy_with(query=None, userinfo=b"")
    if not hasattr(error, "status_code"):
        return f"No answer from {url}: {error} {error.__cause__ or ''}"
    said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
    advice = _ADVICE.get(error.status_code, "")
    return f"{url} answered with status {error.status_code}. {advice} It said: {said or 'nothing'}"
