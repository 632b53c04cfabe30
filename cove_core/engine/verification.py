"""Read one reply, check it, and decide its verdict."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol, TypedDict, Unpack, get_args

from pydantic_core import to_jsonable_python

from cove_core.cases.case import Case
from cove_core.cases.chat_evidence import is_chat
from cove_core.cases.conversation import Citation, Turn, read_turns
from cove_core.cases.images import Image, load_images
from cove_core.cases.source_file import SourceFile, as_text
from cove_core.cases.tasks import PRIMARY_METRICS, SECONDARY_METRICS, detect_task
from cove_core.checks.fields.prose_fields import is_in_words
from cove_core.checks.protocol import Answer, Check, Rule
from cove_core.checks.running import Checking, require_known_names, run_checks
from cove_core.decision.anomaly import disagreement
from cove_core.decision.calibration import weights_of
from cove_core.decision.verdict import ANOMALY, decide_as_published, decide_on_evidence
from cove_core.decision.weights import Weights
from cove_core.engine.waiting import completed
from cove_core.errors import UsageError
from cove_core.finish_reasons import ending_of
from cove_core.forking import between_forks
from cove_core.models.messages import Prompt, as_messages, text_of
from cove_core.policy import Policy
from cove_core.prevention import without_additions
from cove_core.reading import Reading, embedded_data, read, read_data
from cove_core.records import Finding, Task, Verdict
from cove_core.report import Report, with_source
from cove_core.schemas import compile_schema
from cove_core.text.source import Context, Source

_DEFAULT_POLICY = Policy()
_TASKS = get_args(Task)


class Options(TypedDict, total=False):
    """What an answer is checked against. `verify` and the methods of `Cove` all take these."""

    schema: Any
    context: Context | SourceFile | Sequence[SourceFile] | None
    question: str | None
    conversation: Prompt | None
    citations: Sequence[Citation]
    task: Task | None
    images: Sequence[Image]
    tests: Sequence[str]
    rules: Sequence[Rule]
    checks: Sequence[Check]


class Experience(Protocol):
    """What the memory adds to checking."""

    @property
    def checks(self) -> Iterable[Check]: ...

    @property
    def weights(self) -> Weights | None: ...

    @property
    def floor(self) -> float | None: ...

    def anomaly(self, scores: dict[str, float]) -> float: ...


@between_forks()
def verify(
    reply: str | Mapping[str, Any] | list[Any],
    schema: Any = None,
    *,
    context: Context | SourceFile | Sequence[SourceFile] | None = None,
    question: str | None = None,
    conversation: Prompt | None = None,
    citations: Sequence[Citation] = (),
    task: Task | None = None,
    finish_reason: str | None = None,
    images: Sequence[Image] = (),
    tests: Sequence[str] = (),
    rules: Sequence[Rule] = (),
    checks: Sequence[Check] = (),
    policy: Policy | None = None,
) -> Report:
    """Check a reply that you already have. It calls no model and writes nothing.

    Args:
        reply: The model's text, or the data that you have parsed from it.
        schema: A Pydantic model, any type that Pydantic takes, or a JSON Schema dict.
        context: The source: a text, a `Passage`, what `read_file` gives, or a list of these.
        question: What the model was asked.
        conversation: The messages that led to the reply, with any tool calls and results.
        citations: Those that the provider gave beside the reply's text.
        task: Left out, it is detected.
        finish_reason: The provider's, such as "length".
        images: The images that the model saw.
        tests: `assert` lines for code. They run only through `Policy.runner`.
        rules: Functions of the value that return False or a message when it is wrong.
        checks: Functions of an `Answer` that yield findings, evidence and scores.
        policy: Switches, thresholds and limits.
    """
    if isinstance(reply, Mapping | list):
        reply = json.dumps(to_jsonable_python(reply, fallback=str), ensure_ascii=False)
    if not isinstance(reply, str):
        raise UsageError(f"reply must be the model's text or its data, not {type(reply).__name__}.")
    case = build_case(
        policy or _DEFAULT_POLICY,
        schema=schema,
        context=context,
        question=question,
        conversation=conversation,
        citations=citations,
        task=task,
        images=images,
        tests=tests,
        rules=rules,
        checks=checks,
    )
    report = completed(judge(read_reply(reply, finish_reason, case), reply, case))
    case = case.for_prose() if is_in_words(report.data) else case
    return with_source(report, case.source.passages, case.question)


@between_forks()
def build_case(policy: Policy, **options: Unpack[Options]) -> Case:
    if not Options.__optional_keys__.issuperset(options):
        unknown = options.keys() - Options.__optional_keys__
        raise TypeError(f"Unexpected keyword argument {min(unknown)!r}")
    schema, task = options.get("schema"), options.get("task")
    if task is not None and task not in _TASKS:
        raise UsageError(f"task must be one of {_TASKS}, not {task!r}.")
    material = _material(options, policy)
    source, images = Source(material.passages or None, policy.locale), material.images
    if len(source.text) > policy.max_source_chars:
        raise UsageError(
            f"The source has {len(source.text):,} characters, past the limit of "
            f"{policy.max_source_chars:,} (Policy.max_source_chars)."
        )
    tests, checks = _several(options.get("tests")), _several(options.get("checks"))
    if tests and policy.runner is None:
        raise UsageError(
            "tests= needs a runner, since COVE never runs a model's code by itself. "
            "Pass Policy(runner=SubprocessRunner()), or a runner of your own."
        )
    if tests and not (task in (None, "code") and policy.task_metrics):
        raise UsageError('tests= are run only with the task "code", and Policy.task_metrics on.')
    require_known_names(checks)
    turns = _turns(options.get("conversation"))
    return Case(
        policy=policy,
        schema=None if schema is None else compile_schema(schema),
        source=source,
        source_is_missing=options.get("context") is not None and not (source or images),
        unread=material.unread,
        question=options.get("question") or _last_request(turns),
        system="\n\n".join(turn.text for turn in turns if turn.role == "system"),
        turns=turns,
        citations=_several(options.get("citations")),
        task=task,
        images=images,
        tests=tests,
        rules=_several(options.get("rules")),
        checks=checks,
    )


def read_reply(reply: str, finish_reason: str | None, case: Case) -> Reading:
    """With no schema the value is text, but any data in it is checked field by field."""
    reading = read(reply, case.schema, finish_reason, case.policy)
    if _refusal_is_prose(reading, reply, finish_reason, case):
        return Reading(reply, reply)
    if case.schema or case.task == "code" or _is_fatal(reading.findings):
        return reading
    if (data := embedded_data(reading.value)) is not None:
        reading.data = data
    elif case.expected:
        shaped = read(reply, case.expected, finish_reason, case.policy)
        if not _is_fatal(shaped.findings):
            return replace(read_again(shaped.data, case), edits=shaped.edits)
    return reading


def _refusal_is_prose(reading: Reading, reply: str, finish_reason: str | None, case: Case) -> bool:
    """In a chat, a refusal is an answer. And what one goes on to state must be checked."""
    if (
        case.schema
        or ending_of(finish_reason) != "whole"
        or not any(f.code == "refusal" for f in reading.findings)
    ):
        return False
    return is_chat(case.turns) or any(map(str.isdigit, reply))


def read_again(data: Any, case: Case) -> Reading:
    """Validate data that a repair has changed."""
    if case.schema:
        return read_data(data, case.schema, case.policy)
    return Reading(data, data if isinstance(data, str) else json.dumps(data, ensure_ascii=False))


def judge(
    reading: Reading,
    raw: str,
    case: Case,
    experience: Experience | None = None,
    last: Iterable[Check] = (),
) -> Checking[Report]:
    """Check what was read from a reply, and give it a confidence and a verdict.

    The checks in `last` run after all others, with what the run itself knows about this answer.
    """
    report = Report(
        verdict="fail",
        value=None,
        confidence=0.0,
        findings=[replace(finding) for finding in reading.findings],
        edits=reading.edits,
        raw=raw,
        data=reading.data,
        task=case.task or detect_task(case, raw[: case.policy.max_reply_chars]),
    )
    if _is_fatal(report.findings):
        return report

    answer = Answer(
        value=reading.value,
        data=reading.data,
        task=report.task,
        case=case.for_prose() if is_in_words(reading.data) else case,
        claims=report.evidence,
        findings=report.findings,
        overall=report.features,
    )
    report.scores = yield from run_checks(answer, experience.checks if experience else (), last)
    if case.policy.anomalies and (metrics := _task_metrics(report)):
        anomaly = experience.anomaly(metrics) if experience else disagreement(metrics.values())
        report.features[ANOMALY] = -anomaly
    stands = _decide(report, case.policy, experience)
    if _is_fatal(report.findings):
        report.confidence = 0.0
    else:
        report.value = reading.value
        checked: Verdict = "pass" if _was_checked(report, case) else "unchecked"
        report.verdict = checked if stands else "review"
    return report


def _material(options: Options, policy: Policy) -> SourceFile:
    given = SourceFile(images=load_images(_several(options.get("images")), policy))
    material = SourceFile.join([*_several(options.get("context")), given])
    if policy.send_images:
        return material
    words = (as_text(one, policy, f"image {at}") for at, one in enumerate(material.images, 1))
    return SourceFile.join([replace(material, images=[]), *words])


def _turns(conversation: Prompt | None) -> list[Turn]:
    messages = as_messages(conversation) if conversation else []
    return read_turns(messages, [without_additions(text_of(message)) for message in messages])


def _last_request(turns: Sequence[Turn]) -> str:
    return next((turn.text for turn in reversed(turns) if turn.role == "user"), "")


def _task_metrics(report: Report) -> dict[str, float]:
    names = PRIMARY_METRICS[report.task] + SECONDARY_METRICS[report.task]
    return {name: report.scores[name] for name in names if name in report.scores}


def _decide(report: Report, policy: Policy, experience: Experience | None) -> bool:
    weights, floor = weights_of(policy.calibration), policy.min_confidence
    if experience:
        weights = experience.weights or weights
        floor = max(experience.floor, floor or 0) if experience.floor else floor
    if policy.decision == "paper":
        return decide_as_published(report, weights, floor, PRIMARY_METRICS[report.task])
    return decide_on_evidence(report, weights, floor)


def _was_checked(report: Report, case: Case) -> bool:
    # A schema or a rule is a check too, but says nothing about an image that nobody could read.
    if not case.images and (case.rules or case.schema or report.scores):
        return True
    return any(evidence.status != "unchecked" for evidence in report.evidence)


def _is_fatal(findings: list[Finding]) -> bool:
    return bool(findings) and any(finding.severity == "fatal" for finding in findings)


def _several(items: Any) -> Sequence[Any]:
    if isinstance(items, (list, tuple)):
        return items
    return () if items is None else (items,)
