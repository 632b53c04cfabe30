"""Fit the shipped weights: python -m benchmarks.fit_confidence DATA_FOLDER"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from benchmarks.examples import Example, command_line, load, sample
from benchmarks.opinions import remembered, reports_on
from cove_core import Calibration, Policy, Report
from cove_core.checks.fields.signals import FOUND
from cove_core.decision.calibration import SHIPPED, calibration_of, certain_faults
from cove_core.decision.fitting import Limits, fit_weights, usual_limits
from cove_core.decision.weights import Weights

Labelled = tuple[Example, Report]

# The first is labelled by format, not truth, and the second by tests that the checks do not see.
NOT_FITTED = ("structured_rag", "mbpp_gpt4")
SHARE_RIGHT = 0.75
SHARE_RIGHT_IN_MATHS = 0.85
"""Those sets oversample wrong answers: their recent models score 80 to 94%."""
ROWS_OF_A_SET = 400
"""Each set counts as this many rows at most, so that no large one decides the weights."""
# Only one group exercises the signals of these domains, so it is cross-validated by document.
DOMAINS = {"receipts": "receipt", "gsm8k": "math"}
FOLDS = 5

_AT_THEIR_WORD = Weights({}, {})


def fit(labelled: Sequence[Labelled]) -> Weights:
    """Every set is reweighted to a usual share of right answers. The prior is not fitted."""
    labelled = [(e, r) for e, r in labelled if e.set_name not in NOT_FITTED]
    sizes = Counter((example.set_name, example.correct) for example, _ in labelled)

    def importance(example: Example) -> float:
        right, wrong = sizes[example.set_name, True], sizes[example.set_name, False]
        share = SHARE_RIGHT_IN_MATHS if example.task == "math" else SHARE_RIGHT
        rows = min(ROWS_OF_A_SET, right / share, wrong / (1 - share))
        return rows * (share / right if example.correct else (1 - share) / wrong)

    labelled = [(e, r) for e, r in labelled if r.verdict != "fail" and not certain_faults(r)]
    if not labelled:
        return _AT_THEIR_WORD
    return fit_weights(
        [report for _, report in labelled],
        [example.correct for example, _ in labelled],
        _AT_THEIR_WORD,
        importance=[importance(example) for example, _ in labelled],
        fit_priors=False,
        limits=_limits,
    )


def _limits(name: str) -> Limits:
    """The sets hold few invented values and few errors of role, so a free fit would miss both."""
    if name.startswith("doubt."):
        return 0.7, None  # one strong doubt sends any answer to review
    if name == FOUND:
        return 0.0, 1.0  # values whose role nothing checked leave an answer below 0.85
    # No one set may turn a hint into a verdict for every other kind of document.
    return (0.0, 2.0) if name.startswith("field.") else usual_limits(name)


def left_out_fits(labelled: Sequence[Labelled]) -> Iterator[tuple[list[Example], Calibration]]:
    """Each group of examples, with a calibration that was fitted without it."""
    groups: dict[str, list[Labelled]] = defaultdict(list)
    for pair in labelled:
        groups[pair[0].group].append(pair)
    for group, own in groups.items():
        others = [pair for pair in labelled if pair[0].group != group]
        general = fit(others)
        if group not in DOMAINS:
            yield [example for example, _ in own], calibration_of(general)
            continue
        for fold in range(FOLDS):
            seen = [pair for pair in own if pair[0].context_id % FOLDS != fold]
            fitted = fit(others + seen).signals
            of_domain = {name: fitted[name] for name in fitted if name.startswith(DOMAINS[group])}
            weights = Weights({}, general.signals | of_domain)
            yield [e for e, _ in own if e.context_id % FOLDS == fold], calibration_of(weights)


def main() -> None:
    args = command_line(__doc__).parse_args()
    with remembered():
        weights = fit(reports_on(sample(load(args.folder), args.rows), Policy()))
    saved = json.loads(calibration_of(weights).to_json())
    SHIPPED.write_text(json.dumps(saved, indent=1) + "\n", encoding="ascii")
    print(f"Wrote {len(weights.signals)} weights to {SHIPPED}")


if __name__ == "__main__":
    main()
