"""Fit the risk gate: python -m benchmarks.fit_risk_gate DATA_FOLDER"""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.examples import command_line, load, sample
from benchmarks.figures import SHARE_RIGHT, score
from benchmarks.fit_confidence import left_out_fits
from benchmarks.opinions import remembered, reports_on
from benchmarks.tables import by_set
from cove_core import Policy
from cove_core.repair import risk

# A second sample is worth its cost where about one answer in four is wrong.
THRESHOLD = 0.25


def main() -> None:
    args = command_line(__doc__).parse_args()
    examples = sample(load(args.folder, ["fields", "prose"]), args.rows)
    with remembered():
        reports = dict(reports_on(examples, Policy()))
    rows = {
        e: risk.risk_features(
            replace(reports[e], confidence=calibration.confidence(reports[e])),
            len(e.question) + len(e.context or ""),
        )
        for own, calibration in left_out_fits(list(reports.items()))
        for e in own
        if reports[e].verdict != "fail"
    }
    inputs = np.array([list(row.values()) for row in rows.values()])
    wrong, groups = np.array([not e.correct for e in rows]), np.array([e.group for e in rows])
    sizes = Counter((e.set_name, e.correct) for e in rows)
    weights = np.where(wrong, 1 - SHARE_RIGHT, SHARE_RIGHT)
    weights /= [sizes[e.set_name, e.correct] for e in rows]

    def fitted(among: np.ndarray) -> LogisticRegression:
        return LogisticRegression().fit(
            inputs[among], wrong[among], weights[among] / weights.mean()
        )

    risks = np.zeros(len(rows))
    for group in set(groups):
        risks[groups == group] = fitted(groups != group).predict_proba(inputs[groups == group])[
            :, 1
        ]
    print("Each set is left out of its fit. An answer that is not accepted is sampled again.")
    print(*by_set(score(list(rows), zip(1 - risks, risks < THRESHOLD, strict=True))), sep="\n")

    model = fitted(np.full(len(rows), True))
    gate = {
        "threshold": THRESHOLD,
        "intercept": round(model.intercept_[0], 4),
        "weights": dict(zip(next(iter(rows.values())), model.coef_[0].round(4), strict=True)),
    }
    Path(risk.__file__).with_name("risk_gate.json").write_text(json.dumps(gate, indent=2) + "\n")


if __name__ == "__main__":
    main()
