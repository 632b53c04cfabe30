"""Stop sending an argument that COVE added unasked, once a server has refused it."""

import re
from collections.abc import Mapping
from typing import Any

from cove_core.errors import status_of

# How servers speak of each argument, in lower case and without the marks between words.
_TOKEN_LIMIT = "max(?:completion|output|new)?tokens|numpredict"
_MENTIONS = {
    "max_tokens": _TOKEN_LIMIT,
    "max_completion_tokens": _TOKEN_LIMIT,
    "response_format": "responseformat|textformat|output(?:config|format)|schema|toolchoice",
    "stream_options": "streamoptions|includeusage",
}
_UNSUPPORTED = re.compile("unsupported|notsupported|unrecogni[sz]ed|unknown|notpermitted|extra")


class Withdrawals:
    """What one model has refused. Show it only COVE's own arguments, by OpenAI's names."""

    def __init__(self) -> None:
        self._names: set[str] = set()
        self._too_many_tokens: int | None = None

    def allowed(self, **arguments: Any) -> dict[str, Any]:
        """Those that are set, and have not been refused."""
        return {
            name: value
            for name, value in arguments.items()
            if value is not None and name not in self._names and not self._is_too_high(name, value)
        }

    def withdraw(self, error: BaseException, sent: Mapping[str, Any]) -> bool:
        """Whether the error refuses any of these, so that the call is worth making again."""
        if status_of(error) not in (400, 422):
            return False
        said = re.sub(r"[^a-z0-9]", "", str(error).lower())
        refused = {
            name for name in sent if re.search(_MENTIONS.get(name, name.replace("_", "")), said)
        }
        for name in refused:
            # A limit above the model's own is needless, but a lower one must still be sent.
            if _is_limit(name) and not _UNSUPPORTED.search(said):
                self._too_many_tokens = min(sent[name], self._too_many_tokens or sent[name])
            else:
                self._names.add(name)
        return bool(refused)

    def _is_too_high(self, name: str, value: Any) -> bool:
        refused = self._too_many_tokens
        return _is_limit(name) and refused is not None and value >= refused


def _is_limit(name: str) -> bool:
    return _MENTIONS.get(name) == _TOKEN_LIMIT
