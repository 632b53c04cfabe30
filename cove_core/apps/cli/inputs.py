"""Turn the command's arguments into documents, replies and schemas."""

import importlib
import json
import os
import re
import sys
from collections.abc import Sequence
from importlib.util import module_from_spec, spec_from_file_location
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from cove_core.apps.files import read_file
from cove_core.apps.files.plain import decode
from cove_core.cases.source_file import SourceFile
from cove_core.checks.protocol import Rule
from cove_core.decision.calibration import Calibration
from cove_core.errors import UsageError
from cove_core.policy import Policy
from cove_core.schemas import compile_schema

STDIN = "-"

_EXAMPLE = Path(__file__).with_name("example")
EXAMPLE_DOCUMENT = str(_EXAMPLE / "invoice.txt")
EXAMPLE_SCHEMA = str(_EXAMPLE / "invoice.schema.json")
EXAMPLE_REPLY = str(_EXAMPLE / "wrong_reply.txt")

_FILE_SUFFIX = re.compile(r"\.[A-Za-z]{2,5}$")
_PYTHON_NAME = re.compile(r"(.+\.py|[\w.]+):([^\W\d][\w.]*)")


def is_prompt(argument: str) -> bool:
    """Several words that name no file. A mistyped file name must not be sent as a prompt."""
    if os.path.exists(argument) or _FILE_SUFFIX.search(argument):
        return False
    return len(argument.split()) > 1


def read_documents(paths: Sequence[str], policy: Policy) -> list[SourceFile] | None:
    files = (_read(path) if path == STDIN else (path, None) for path in paths)
    return [read_file(*file, policy=policy) for file in files] or None


def policy_of(calibration: Path | None, **settings: Any) -> Policy:
    fitted = Calibration.from_json(calibration.read_bytes()) if calibration else None
    return Policy(calibration=fitted, **settings)


def load_rules(specs: Sequence[str] | None) -> list[Rule]:
    """Each is `file.py:name` or `module:name`, and names a function or a list of them."""
    rules = []
    for spec in specs or ():
        if not (python := _PYTHON_NAME.fullmatch(spec)):
            raise UsageError(f"Write --rules as FILE.py:NAME or MODULE:NAME, not {spec}.")
        found = _python_object(*python.groups())
        rules += list(found) if isinstance(found, list | tuple) else [found]
        if not all(map(callable, rules)):
            raise UsageError(f"{spec} is neither a function nor a list of functions.")
    return rules


def read_text(path: str) -> str:
    return decode(*_read(path))


def _read(path: str) -> tuple[bytes, str]:
    if path == STDIN:
        return sys.stdin.buffer.read(), "standard input"
    return Path(path).read_bytes(), Path(path).name


def columns(pairs: list[str]) -> dict[str, str]:
    if any("=" not in pair for pair in pairs):
        raise UsageError("Write --column as FIELD=NAME, such as --column reply=output.")
    return dict(pair.split("=", 1) for pair in pairs)


def load_schema(spec: str | None) -> Any:
    """A JSON Schema file, `file.py:Name` or `module:Name`."""
    if spec is None:
        return None
    if python := _PYTHON_NAME.fullmatch(spec):
        schema = _python_object(*python.groups())
    elif spec.endswith(".py"):
        raise UsageError(f"Name the class too, as in {spec}:Invoice.")
    else:
        schema = _json_schema(spec)
    try:
        compile_schema(schema)  # now, before a model is loaded or paid
    except UsageError as error:
        raise UsageError(f"{spec}: {error}") from error
    return schema


def _json_schema(path: str) -> dict[str, Any]:
    text = read_text(path)
    try:
        schema = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}") from error
    if not isinstance(schema, dict):
        raise UsageError(f"{path} is not a JSON Schema: it must hold one object.")
    return schema


def _python_object(place: str, name: str) -> Any:
    try:
        module = _import_file(Path(place)) if place.endswith(".py") else _import_module(place)
    except FileNotFoundError:
        raise
    except Exception as error:  # the user's own code
        raise UsageError(f"Could not import {place}: {type(error).__name__}: {error}") from error
    try:
        return attrgetter(name)(module)
    except AttributeError as error:
        raise UsageError(f"{place} has no {name}.") from error


def _import_module(name: str) -> ModuleType:
    sys.path.append(os.getcwd())
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    # Under a name of its own, because the file may be called `types.py`. It must be listed in
    # `sys.modules` for Pydantic to resolve its postponed annotations.
    spec = spec_from_file_location(f"_cove_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    sys.path += [str(path.resolve().parent), os.getcwd()]
    spec.loader.exec_module(module)
    return module
