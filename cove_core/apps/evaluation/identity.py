"""Telling models apart, so that one never gets the cached replies of another."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from cove_core.apps.evaluation.cache import digest
from cove_core.apps.writing import write_whole
from cove_core.models.base import Model
from cove_core.models.openai import OpenAIModel

_PACKAGE = Path(__file__).parents[2]
_PLAIN = (str, int, float, bool, type(None))


@contextmanager
def identity_of(model: Model, folder: Path) -> Iterator[str]:
    """A digest of what decides a model's replies, besides its name.

    A model that counts or logs its calls changes as it answers. So `folder` keeps a note of what
    each model had become by the end of a run, and it is known again in that state.
    """
    if type(model) is OpenAIModel:
        url = model._connections.client().base_url
        yield digest([str(url), model._schema_mode, sorted(model._settings.items())])
        return
    note = folder / f"{(state := state_of(model))}.model"
    identity = note.read_text() if note.exists() else state
    try:
        yield identity
    finally:
        if (state := state_of(model)) != identity and folder.exists():
            write_whole(folder / f"{state}.model", identity.encode())


def state_of(thing: object) -> str:
    """A digest of an object's code and of all that it refers to, the same in every process."""
    hashed, waiting = hashlib.sha256(), [thing]
    seen: dict[int, tuple[int, object]] = {}  # with the object, so that its id is not used again
    while waiting:
        item = waiting.pop()
        if type(item) in (bytes, bytearray):
            hashed.update(item)  # type: ignore[arg-type]
        elif type(item) in _PLAIN:
            hashed.update(f"{item!a},".encode())
        elif id(item) in seen:
            hashed.update(f"@{seen[id(item)][0]},".encode())
        else:
            if type(item) is not tuple:  # whether equal tuples are one object is chance
                seen[id(item)] = len(seen), item
            parts = _parts(item)
            hashed.update(f"{type(item).__qualname__}[{len(parts)}]".encode())
            waiting += parts
    return hashed.hexdigest()


@cache
def cove_version() -> str:
    """A digest of COVE's own code, on which every score depends."""
    files = sorted(path for path in _PACKAGE.rglob("*") if path.suffix in (".py", ".json"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def _parts(item: Any) -> list[Any]:
    kind = type(item)
    if kind in (list, tuple):
        return list(item)
    if kind is dict:
        return list(item.items())
    if kind in (set, frozenset):
        return sorted(item, key=repr)
    if kind is CodeType:
        return [item.co_code, item.co_names, item.co_consts]
    if kind is MethodType:
        return [item.__func__, item.__self__]
    if kind is FunctionType:
        return _function_parts(item)
    if kind is ModuleType:
        return [item.__name__]
    if kind in (staticmethod, classmethod, property):
        return [item.fget if kind is property else item.__func__]
    if issubclass(kind, type):
        members = {} if _is_library(item.__module__) else vars(item)
        own = [
            (k, v) for k, v in members.items() if not k.startswith("__") or type(v) is FunctionType
        ]
        return [item.__module__, item.__qualname__, item.__bases__, *own]
    with suppress(Exception):  # a lock or a socket cannot be pickled
        if not isinstance(reduced := item.__reduce_ex__(4), str):
            return [list(part) if isinstance(part, Iterator) else part for part in reduced]
    with suppress(AttributeError):
        return [object.__getattribute__(item, "__dict__")]
    return [item.__name__] if kind is BuiltinFunctionType else []


def _function_parts(function: FunctionType) -> list[Any]:
    parts: list[Any] = [function.__module__, function.__qualname__]
    for cell in function.__closure__ or ():
        try:
            parts.append(cell.cell_contents)
        except ValueError:  # the variable has no value yet
            parts.append(None)
    if _is_library(function.__globals__.get("__name__")):
        return parts
    words = sorted(_words_in(function.__code__))
    used = {name: function.__globals__[name] for name in words if name in function.__globals__}
    modules = [m for m in used.values() if type(m) is ModuleType and not _is_library(m.__name__)]
    parts += [function.__code__, function.__defaults__, function.__kwdefaults__, used]
    parts += [vars(module).get(name) for module in modules for name in words]
    return [*parts, vars(function), *map(os.environ.get, filter(str.isidentifier, words))]


def _words_in(code: CodeType) -> set[str]:
    """The names that the code uses, and its texts, since one may name an environment variable."""
    words = {*code.co_names, *(text for text in code.co_consts if isinstance(text, str))}
    return words.union(*(_words_in(inner) for inner in code.co_consts if type(inner) is CodeType))


def _is_library(module: str | None) -> bool:
    """A library's code is known by its name."""
    if (module or "").partition(".")[0] in (*sys.stdlib_module_names, _PACKAGE.name):
        return True
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    return module != "__main__" and ("site-packages" in file or "dist-packages" in file)
