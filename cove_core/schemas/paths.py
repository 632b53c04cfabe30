"""Addresses of values inside JSON data, and their written form: `items[0].sku`."""

import json
import re
from collections.abc import Iterator
from typing import Any

Path = tuple[str | int, ...]

MISSING: Any = object()

_PLAIN_KEY = re.compile(r'[^.\[\]"]+')
_STEP = re.compile(r'\[(\d+|"(?:[^"\\]|\\.)*")\]|([^.\[\]"]+)')


def format_path(path: Path) -> str:
    """Write a path. The root is the empty string; an awkward key is quoted: `["a.b"]`."""
    text = ""
    for step in path:
        if isinstance(step, int):
            text += f"[{step}]"
        elif step.isidentifier() or _PLAIN_KEY.fullmatch(step):
            text += f".{step}" if text else step
        else:
            text += f"[{json.dumps(step, ensure_ascii=False)}]"
    return text


def parse_path(text: str) -> Path:
    return tuple(json.loads(quoted) if quoted else key for quoted, key in _STEP.findall(text))


def overlap(written: str, path: Path) -> bool:
    """Whether a finding's path is this field, lies inside it, or is a list or object round it."""
    steps = parse_path(written)
    return bool(steps) and steps[: len(path)] == path[: len(steps)]


def value_at(data: Any, path: Path, default: Any = None) -> Any:
    for step in path:
        in_list = isinstance(data, list) and isinstance(step, int) and step < len(data)
        if not (in_list or (isinstance(data, dict) and step in data)):
            return default
        data = data[step]
    return data


def leaves(data: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every scalar and every empty container, in document order."""
    if data and isinstance(data, dict | list):
        for step, child in data.items() if isinstance(data, dict) else enumerate(data):
            yield from leaves(child, (*path, step))
    else:
        yield path, data
