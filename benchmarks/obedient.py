"""What repair does to right answers, with a scripted model that never stands by its own.

It tests COVE's logic at its worst, and says nothing about how often a real model gives way.
"""

import json
import re
from typing import Any

from benchmarks.examples import Example
from cove_core import Cove, Policy

_ASKED_FOR = re.compile(r"^- (.+?) \(.*$", re.MULTILINE)
_SUGGESTED = re.compile(r'The source has ("(?:[^"\\]|\\.)*")')
_KEYS = re.compile(r"with the keys (.*)\.\Z")


def repaired(example: Example, policy: Policy) -> tuple[bool, bool]:
    """Whether the answer cost a repair call, and whether it was changed and then accepted."""

    def model(messages: list[dict[str, Any]]) -> str:
        patch = takes_every_suggestion(messages[-1]["content"])
        return json.dumps(patch) if patch else example.reply

    options = example.arguments
    report = Cove(model, policy=policy).run(options.pop("question"), reply=example.reply, **options)
    changed = {edit.path for edit in report.edits if edit.code == "field_repair"}
    changed.intersection_update(example.labelled_paths or changed)
    return len(report.calls) > 1, report.ok and bool(changed)


def takes_every_suggestion(request: str) -> dict[str, Any]:
    """For each field that a request asks for, the suggested text, or else null."""
    keys = found[1].split(", ") if (found := _KEYS.search(request)) else []
    patch = {}
    for line in _ASKED_FOR.finditer(request):
        if line[1] in keys:
            suggested = _SUGGESTED.search(line[0])
            patch[line[1]] = json.loads(suggested[1]) if suggested else None
    return patch
