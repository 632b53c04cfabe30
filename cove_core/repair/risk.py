"""The risk gate: a logistic regression that says whether a second sample is worth its cost."""

import json
import math
import re
from functools import cache
from importlib.resources import files
from typing import Any

from cove_core.report import Report

_HEDGE = re.compile(
    r"\b(?:maybe|perhaps|possibly|probably|likely|might|seems?|appears?|unclear|uncertain"
    r"|not sure|i think|i believe|i guess|assum\w+)\b",
    re.IGNORECASE,
)


def risk_features(report: Report, prompt_characters: int) -> dict[str, float]:
    confidence = min(max(report.confidence, 0.01), 0.99)
    return {
        # Four characters to a token, since not every model reports its own count.
        "prompt_tokens": math.log1p(prompt_characters / 4),
        "reply_length": math.log1p(len(report.raw)),
        "hedges": math.log1p(len(_HEDGE.findall(report.raw))),
        "confidence": math.log(confidence / (1 - confidence)),
    }


def is_risky(report: Report, prompt_characters: int, mean_logprob: float | None) -> bool:
    gate = _gate()
    features = risk_features(report, prompt_characters)
    logit = gate["intercept"] + sum(w * features[name] for name, w in gate["weights"].items())
    risk = 1 / (1 + math.exp(-logit))
    if mean_logprob is not None:
        # Not fitted, for lack of labelled replies that have them: they can only raise the risk.
        risk = max(risk, 1 - math.exp(mean_logprob))
    return bool(risk >= gate["threshold"])


@cache
def _gate() -> Any:
    return json.loads(files(__package__).joinpath("risk_gate.json").read_bytes())
