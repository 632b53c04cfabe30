"""Keep API keys out of errors, which end up in terminals, logs and a batch's output."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from cove_core.errors import UsageError

_SENDABLE = re.compile(r"(?:[!-~]++(?:[ \t]++[!-~]++)*+)?")
_SECRET_HEADER = re.compile("auth|key|token|secret", re.IGNORECASE)
_REFUSED_HEADER = r"(?<=Illegal header value ).+"  # as the HTTP library words it
_SHORTEST_KEY = 8  # A stand-in such as "none" is no secret, and is a word in many messages.
_TELLING_CHARS = 12


@contextmanager
def hidden(api_key: object, headers: Mapping[str, object]) -> Iterator[None]:
    """Wrap a request. Its error keeps its type, and loses any key that the server echoed."""
    values = {"The API key": api_key} | {f"The header {name}": it for name, it in headers.items()}
    texts = {name: value for name, value in values.items() if isinstance(value, str)}
    for name, text in texts.items():
        # Left to the HTTP library, this would be logged and raised with the value in it.
        if not _SENDABLE.fullmatch(text):
            raise UsageError(
                f"{name} cannot be sent: it has a line break, a space at one end or a character "
                "outside ASCII."
            )
    try:
        yield
    except Exception as error:
        keys = [
            text.rpartition(" ")[2] for name, text in texts.items() if _SECRET_HEADER.search(name)
        ]
        # By its start, because a message may have been shortened in the middle of a key.
        patterns = [
            rf"{re.escape(key)}|{re.escape(key[:_TELLING_CHARS])}[^\s'\"]*"
            for key in keys
            if len(key) >= _SHORTEST_KEY
        ]
        _blank_chain(error, re.compile("|".join([_REFUSED_HEADER, *patterns])), set())
        raise


def _blank_chain(error: BaseException | None, secret: re.Pattern[str], seen: set[int]) -> None:
    if error is not None and id(error) not in seen:
        seen.add(id(error))
        error.args = tuple(_blanked(argument, secret) for argument in error.args)
        for name in vars(error).keys() & {"message", "body", "doc"}:
            setattr(error, name, _blanked(getattr(error, name), secret))
        for inner in (error.__cause__, error.__context__, *error.args):
            _blank_chain(inner if isinstance(inner, BaseException) else None, secret, seen)


def _blanked(value: Any, secret: re.Pattern[str]) -> Any:
    if isinstance(value, dict):
        return {key: _blanked(child, secret) for key, child in value.items()}
    if isinstance(value, list):
        return [_blanked(child, secret) for child in value]
    return secret.sub("[hidden]", value) if isinstance(value, str) else value
