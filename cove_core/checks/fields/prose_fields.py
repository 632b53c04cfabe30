"""The fields of a structured answer that hold its prose."""

from typing import Any

from cove_core.checks.fields.profiles import split_key

_KEYS = {"answer", "response", "reply", "summary"}
_FEWEST_WORDS = 4


def prose_fields(data: Any) -> dict[str, str]:
    fields = data.items() if isinstance(data, dict) else ()
    return {
        key: text
        for key, text in fields
        if isinstance(text, str) and _KEYS.intersection(split_key(key)[-1:])
        if len(text.split(maxsplit=_FEWEST_WORDS)) >= _FEWEST_WORDS
    }


def is_in_words(data: Any) -> bool:
    """Whether an answer is prose, bare or in a field."""
    return isinstance(data, str) or bool(prose_fields(data))
