"""The ways of answering that are compared: a plain call, and COVE under a policy."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from cove_core.apps.evaluation.questions import Question
from cove_core.apps.files import read_file
from cove_core.cases.images import Image, image_urls
from cove_core.errors import UsageError
from cove_core.models.base import Model, Request
from cove_core.models.messages import Message, user
from cove_core.policy import Policy


class Delivery(NamedTuple):
    value: Any
    """None if nothing was delivered."""
    accepted: bool
    confidence: float | None = None
    attempt: str | None = None
    """The text that is scored if there is no value, such as a reply that was cut off."""


class Arm(NamedTuple):
    name: str
    method: Policy | Callable[[Model, Question], Delivery]
    warm_up: int | None = None
    """How many of the warm-up rows the memory sees. None is all of them."""


def unverified(model: Model, question: Question) -> Delivery:
    text = question.reply
    if text is None:
        text = model.complete(Request([plain_prompt(question)], schema=question.json_schema)).text
    value = plain_value(text, question)
    return Delivery(value, value is not None)


def plain_prompt(question: Question, instruction: str | None = None) -> Message:
    """The source, the question, and an instruction: by default, the one for its schema."""
    context = question.context
    source = "\n\n".join(context) if isinstance(context, list) else context
    pictures: list[Image] = [question.image] if question.image else []
    if question.file:
        read = read_file(question.file)
        source, pictures = read.text, [*read.images]
    if instruction is None:
        instruction = schema_instruction(question)
    parts = [source and f"Source:\n{source}", question.text, instruction]
    images = image_urls(pictures, Policy())
    return user("\n\n".join(filter(None, parts)), images)


def schema_instruction(question: Question) -> str:
    if (schema := question.json_schema) is None:
        return ""
    # Shown only a schema, a small model tends to repeat it.
    keys = ", ".join(map(json.dumps, schema.get("properties", ())))
    ask = f"Reply with only the JSON object{f', with the keys {keys}' if keys else ''}."
    return f"The answer must fit this JSON Schema:\n{json.dumps(schema)}\n{ask}"


def plain_value(text: str, question: Question) -> Any:
    """The text; or with a schema, the first JSON object in it, if that has the required keys."""
    if question.json_schema is None:
        return text.strip() or None
    try:
        data, _ = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))
    except (ValueError, RecursionError):
        return None
    return data if data.keys() >= set(question.json_schema.get("required", ())) else None


_METHODS: dict[str, Policy | Callable[[Model, Question], Delivery]] = {
    "unverified": unverified,
    "cove": Policy(),
    "paper": Policy.paper(),
    "harness": Policy.harness(),
    "no-poc": Policy(prevention=False),
    "no-epm": Policy(hints=False),
    "no-sof": Policy(fingerprints=False),
    "no-osp": Policy(structures=False),
    "no-cmad": Policy(anomalies=False),
    "no-task-metrics": Policy(task_metrics=False),
    "no-repair": Policy(repair=False),
    "with-sof": Policy(fingerprints=True),
    "with-cmad": Policy(anomalies=True),
}
_GROUPS = {
    "ablation": ["cove", *(name for name in _METHODS if name.startswith(("no-", "with-")))],
    "curve": ["cove", "cove-after-0", "cove-after-2", "cove-after-5"],
}
FOR_SAVED_REPLIES = ("unverified", "cove")
DEFAULT_ARMS = ("unverified", "cove", "cove-after-0", "paper", "harness")

Arms = Iterable[str | Mapping[str, Policy]]


def choose_arms(wanted: Arms) -> list[Arm]:
    arms: list[Arm] = []
    for item in [wanted] if isinstance(wanted, str | Mapping) else wanted:
        if isinstance(item, str):
            arms += map(_named, _GROUPS.get(item, [item]))
        elif isinstance(item, Mapping) and all(isinstance(p, Policy) for p in item.values()):
            arms += [Arm(name, policy) for name, policy in item.items()]
        else:
            raise UsageError("An arm is a name, or a dict from a name of your own to a Policy.")
    if not arms:
        raise UsageError("Name at least one arm.")
    return list({arm.name: arm for arm in arms}.values())


def _named(name: str) -> Arm:
    if after := re.fullmatch(r"cove-after-([0-9]+)", name):
        return Arm(name, Policy(), int(after[1]))
    if name not in _METHODS:
        choices = ", ".join([*_METHODS, "cove-after-N", *_GROUPS])
        raise UsageError(f"{name!r} is not an arm. Choose from: {choices}.")
    return Arm(name, _METHODS[name])
