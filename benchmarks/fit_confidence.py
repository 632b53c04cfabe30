"""Fit the shipped confidence: python -m benchmarks.fit_confidence DATA_FOLDER"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import log
from pathlib import Path
from statistics import fmean
from typing import Any

from cove_core import Calibration, Policy, Report, verify
from cove_core.checks.claims import weigh_claims
from cove_core.decision.calibration import SHIPPED, fit_families
from cove_core.decision.logistic import Logistic, fit_logistic
from cove_core.engine.verification import build_case

# The first is labelled by format, not truth. In the second, no feature tells a wrong program from
# a right one without its tests, so a fit would only learn noise.
# The third counts an answer as right even if it goes beyond its source.
NOT_FITTED = ("structured_rag", "mbpp_gpt4", "financebench")

# Wrong answers are oversampled in the maths sets: their recent models score 80 to 94%.
TRUE_ACCURACY = {"math": 0.85}


@dataclass
class Example:
    """One recorded output with its label."""

    set_name: str
    row: dict[str, Any]
    uses_cmad: bool = True

    @property
    def correct(self) -> bool:
        return bool(self.row["correct"])

    @property
    def document(self) -> str:
        """What rows must not share across folds."""
        return str(self.row["context"] or self.row["question"])

    def verify(self, policy: Policy) -> Report:
        """The tests of a code set are left out: they made its labels."""
        row = self.row
        return verify(
            row["output"],
            row.get("schema"),
            context=row["context"],
            question=row["question"],
            task=row["task"],
            policy=replace(policy, anomalies=self.uses_cmad),
        )

    @cached_property
    def report(self) -> Report:
        return self.verify(Policy())

    @cached_property
    def claims(self) -> list[tuple[dict[str, float], bool]]:
        """Each claim's signals, and whether people marked part of it as unsupported."""
        if self.row.get("spans") is None:
            return []
        case = build_case(Policy(), context=self.row["context"], question=self.row["question"])
        return [
            (support.signals, self._is_marked(support.claim.position, len(support.claim.text)))
            for support in weigh_claims(self.row["output"], case)
            if support.signals
        ]

    def _is_marked(self, start: int, length: int) -> bool:
        return any(s["start"] < start + length - 1 and s["end"] > start for s in self.row["spans"])


def load(folder: Path) -> list[Example]:
    paths = sorted((folder / "recorded").glob("*.jsonl"))
    if not paths:
        raise SystemExit(f"{folder / 'recorded'} holds no .jsonl files.")
    return [
        Example(path.stem, json.loads(line))
        for path in paths
        for line in path.read_text(encoding="utf-8").split("\n")
        if line
    ]


def fit(examples: Sequence[Example]) -> Calibration:
    """Fit the risk of a claim, then the confidence of each family of features."""
    examples = [example for example in examples if example.set_name not in NOT_FITTED]
    signals, marked = zip(*(claim for example in examples for claim in example.claims), strict=True)
    claims = fit_logistic(signals, marked)
    # The features of prose depend on the risk of its claims, so prose is verified afresh.
    policy = Policy(calibration=Calibration({}, claims))
    reports = [e.verify(policy) if _is_prose(e.report) else e.report for e in examples]
    labelled = [
        (report, example.correct)
        for report, example in zip(reports, examples, strict=True)
        if report.verdict != "fail" and report.features.keys() - {"cmad.anomaly"}
    ]
    families = fit_families(labelled)
    for family in TRUE_ACCURACY.keys() & families.keys():
        seen = fmean(correct for report, correct in labelled if _has_family(report, family))
        families[family] = _shifted(families[family], seen, TRUE_ACCURACY[family])
    return Calibration(families, claims)


def _is_prose(report: Report) -> bool:
    return _has_family(report, "prose")


def _has_family(report: Report, family: str) -> bool:
    return any(name.startswith(f"{family}.") for name in report.features)


def _shifted(model: Logistic, seen: float, true: float) -> Logistic:
    """Correct the intercept for a sample whose base rate is not the population's."""
    shift = log(true / (1 - true)) - log(seen / (1 - seen))
    return replace(model, intercept=round(model.intercept + shift, 4))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that holds recorded/")
    calibration = fit(load(parser.parse_args().folder))
    # One term a line, so that a refit makes a readable diff.
    text = calibration.to_json().replace("], ", "],\n  ").replace('"terms": {', '"terms": {\n  ')
    SHIPPED.write_text(text.replace("}, ", "},\n") + "\n", encoding="utf-8")
    print(f"Wrote {calibration} to {SHIPPED}")


if __name__ == "__main__":
    main()
