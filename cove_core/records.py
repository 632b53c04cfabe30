"""The records inside a report. Every stage makes them, so this imports nothing of COVE."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

Verdict = Literal["pass", "review", "fail", "unchecked"]
Task = Literal["qa", "math", "code", "document", "visual_qa", "summary"]
Severity = Literal["fatal", "error", "warning"]
Status = Literal["quoted", "derived", "unsupported", "unchecked"]
Purpose = Literal[
    "answer",
    "part",
    "rest",
    "field_repair",
    "claim_repair",
    "regenerate",
    "sample",
    "dispute",
    "judge",
]
TOKEN_COUNTS = (
    "input_tokens",
    "output_tokens",
    "cached_tokens",
    "cache_write_tokens",
    "reasoning_tokens",
)
Box = tuple[float, float, float, float]
"""Left, top, right and bottom: in pixels, or in points on the page of a PDF."""


@dataclass(slots=True)
class Span:
    """A stretch of the source: `context[passage][start:end] == text`."""

    start: int
    end: int
    text: str
    passage: int = 0
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class Finding:
    """Something wrong with an answer."""

    code: str
    path: str
    """The field, such as `items[0].sku`. Empty for the answer as a whole."""
    message: str
    severity: Severity = "error"
    """`fatal` gives the verdict `fail` and `error` gives `review`; a `warning` only informs."""
    position: int | None = None
    """Where the fault starts: an offset in the reply, or in the field's text."""
    snippet: str | None = None
    """The faulty text."""
    suggestion: str | None = None
    """The source's own text for what was probably meant."""
    certain: bool = True
    """False for a doubt, which only lowers the confidence. A check gives a strong doubt as an
    `error` and a slight one as a `warning`; in a report, it is an `error` if it is likely real."""


def doubt_signal(doubt: Finding) -> tuple[str, float]:
    """The name and the value of the signal that a doubt is."""
    if doubt.severity == "warning":
        return f"slight_doubt.{doubt.code}", -0.7
    return f"doubt.{doubt.code}", -5.0


@dataclass(slots=True)
class Evidence:
    """What the source says about one field or one claim."""

    path: str
    value: Any
    """The field's value, or the claim's text."""
    status: Status
    span: Span | None = None
    """Where the source says it."""
    nearest: Span | None = None
    """For an unsupported value, the closest thing that the source does say."""
    note: str = ""
    position: int | None = None
    """For a claim, its offset in the answer's text."""
    confidence: float | None = None
    """The estimated chance that it is right. None in a report that was saved in format 1."""
    signals: dict[str, float] = field(default_factory=dict)
    """What the checks saw, for and against it. The names of COVE's own may change."""


@dataclass(slots=True)
class Edit:
    """One change that code made to what the model wrote."""

    code: str
    path: str
    message: str
    before: Any = None
    after: Any = None


@dataclass(slots=True)
class Call:
    """One model call. Token counts are None where the provider gave none."""

    purpose: Purpose
    model: str
    reply: str
    seconds: float
    input_tokens: int | None = None
    output_tokens: int | None = None
    finish_reason: str | None = None
    cached_tokens: int | None = None
    """Of the input, those read from the provider's cache."""
    cache_write_tokens: int | None = None
    """Of the input, those written to it."""
    reasoning_tokens: int | None = None
    """Of the output, those of the model's reasoning."""
    served_model: str | None = None
    """The server's own name for the model, such as a dated release."""
    cost: float | None = None
    """In US dollars. None if the price or the tokens are not known."""


def total_cost(costs: Iterable[float | None]) -> float | None:
    """Unknown if any part of it is."""
    parts = list(costs)
    return None if None in parts else round(math.fsum(filter(None, parts)), 12)


def dollars(amount: float) -> str:
    """Such as "$12.40" or "$0.00031"."""
    places = max(2, 1 - math.floor(math.log10(amount))) if amount > 0 else 2
    return f"${amount:,.{places}f}"


def rounded(confidence: float, places: int = 2) -> float:
    """A confidence to show. Rounding never turns it into a certainty."""
    highest = 1.0 if confidence >= 1 else 1 - 10.0**-places
    return round(min(confidence, highest), places)


def tally(evidence: Sequence[Evidence], calls: Sequence[Call]) -> str:
    """Such as "3 quoted, 1 unsupported, 2 calls"."""
    statuses = Counter(one.status for one in evidence)
    counts = [f"{statuses[status]:,} {status}" for status in get_args(Status) if statuses[status]]
    if calls:
        counts.append(f"{len(calls)} call{'s' * (len(calls) > 1)}")
    if cost := total_cost(call.cost for call in calls):
        counts.append(dollars(cost))
    return ", ".join(counts)
