"""Fit the risk gate: python -m benchmarks.fit_risk_gate DATA_FOLDER"""

import argparse
import json
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from benchmarks.examples import load
from cove_core.apps.evaluation.intervals import bootstrap
from cove_core.repair import risk

# A second sample is worth its cost where about one answer in four is wrong.
THRESHOLD = 0.25


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that holds the labelled sets")
    examples = load(parser.parse_args().folder, ["fields", "prose", "gsm8k_*"])
    reports = {e: report for e in examples if (report := e.verify()).verdict != "fail"}
    rows = [
        risk.risk_features(report, len(e.question) + len(e.context or ""))
        for e, report in reports.items()
    ]
    inputs = np.array([list(row.values()) for row in rows])
    wrong, documents = [not e.correct for e in reports], [e.context_id for e in reports]

    model = LogisticRegression(max_iter=1000)
    groups = [example.group for example in reports]
    held_out = cross_val_predict(
        model, inputs, wrong, groups=groups, cv=LeaveOneGroupOut(), method="predict_proba"
    )[:, 1]
    scored = list(zip(wrong, held_out, documents, strict=True))
    figures = {
        "AUROC": lambda rows: roc_auc_score([r[0] for r in rows], [r[1] for r in rows]),
        "requests skipped": lambda rows: fmean(r[1] < THRESHOLD for r in rows),
        "wrong answers sampled again": lambda rows: fmean(r[1] >= THRESHOLD for r in rows if r[0]),
    }
    print(f"{len(scored)} rows, each scored with its whole set left out")
    for name, figure in figures.items():
        print(f"{name}: {bootstrap(scored, figure, lambda row: row[2], rounds=400):.2f}")

    model.fit(inputs, wrong)
    gate = {
        "threshold": THRESHOLD,
        "intercept": round(model.intercept_[0], 4),
        "weights": dict(zip(rows[0], model.coef_[0].round(4), strict=True)),
    }
    Path(risk.__file__).with_name("risk_gate.json").write_text(json.dumps(gate, indent=2) + "\n")


if __name__ == "__main__":
    main()
