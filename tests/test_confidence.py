import json
import pickle
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from cove_core import Calibration, Finding, Policy, Report, Score, Signal, UsageError, verify


def report_with(**features):
    named = {f"shop.{name}": 2 * value - 1 for name, value in features.items()}
    return Report(verdict="pass", value="x", confidence=0.5, features=named)


def sample(size, seed):
    """Reports whose one feature is their true chance of being right."""
    draw = random.Random(seed)
    chances = [draw.random() ** 0.4 for _ in range(size)]
    return [report_with(quality=c) for c in chances], [draw.random() < c for c in chances]


@pytest.fixture(scope="module")
def calibration():
    return Calibration.fit(*sample(1000, seed=0))


def test_a_fit_follows_the_labels(calibration):
    assert calibration.confidence(report_with(quality=0.2)) < 0.3
    assert calibration.confidence(report_with(quality=0.95)) > 0.85


def test_a_wild_signal_gives_a_confidence_between_0_and_1(calibration):
    wild = [calibration.confidence(report_with(quality=size)) for size in (-1e300, 1e300)]
    assert wild == [0, 1]


def test_a_fit_keeps_the_shipped_weights_of_other_tasks_and_signals(calibration):
    options = {"context": "The shed was built in 1931.", "task": "summary"}
    refitted = verify("In 1931.", policy=Policy(calibration=calibration), **options)
    assert refitted.confidence == verify("In 1931.", **options).confidence > 0.7


def test_a_fit_learns_from_the_scores_of_a_users_check():
    def politeness(answer):
        yield Score("politeness", "please" in answer.data)

    replies = ["Sit, please.", "Sit."] * 30
    reports = [verify(reply, checks=[politeness]) for reply in replies]
    policy = Policy(calibration=Calibration.fit(reports, [True, False] * 30))
    verdicts = [verify(r, checks=[politeness], policy=policy).verdict for r in replies[:2]]
    assert verdicts == ["pass", "review"]


def test_a_report_with_no_evidence_gets_the_prior():
    assert verify("Paris.").confidence == 0.7


def test_a_broken_rule_never_shows_a_high_confidence():
    options = {"context": "The shed was built in 1931.", "rules": [lambda text: False]}
    assert verify("In 1931.", **options).confidence <= 0.4


def test_a_low_confidence_finding_does_not_lower_the_confidence_again(calibration):
    report = report_with(quality=0.9)
    flagged = replace(
        report, verdict="review", findings=[Finding("low_confidence", "", "Low.", certain=False)]
    )
    assert calibration.confidence(flagged) == calibration.confidence(report)


def test_a_failed_report_has_no_confidence(calibration):
    assert calibration.confidence(verify("{", schema=dict)) == 0


def test_sound_maths_passes():
    question = "A box holds 8 pens. How many pens are in 7 boxes?"
    assert verify("8 × 7 = 56. The answer is 56.", question=question).verdict == "pass"


def test_it_survives_json_and_pickle(calibration):
    assert Calibration.from_json(calibration.to_json()) == calibration
    assert pickle.loads(pickle.dumps(calibration)) == calibration
    assert hash(Policy(calibration=calibration)) == hash(Policy(calibration=calibration))


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", '{"format": 2, "priors": {}, "signals": {"a": "x"}}']
)
def test_a_damaged_file_is_refused(text):
    with pytest.raises(UsageError, match="not a saved COVE calibration"):
        Calibration.from_json(text)


def test_a_newer_format_asks_for_an_upgrade(calibration):
    saved = json.loads(calibration.to_json()) | {"format": 3}
    with pytest.raises(UsageError, match="Upgrade"):
        Calibration.from_json(json.dumps(saved))


@pytest.mark.parametrize(
    ("reports", "labels", "cause"),
    [
        ([report_with(a=1)], [], "1 reports but 0 labels"),
        (["text"], [True], "Report objects"),
        ([report_with(a=1)], ["false"], "A label is True"),
        ([report_with(a=1)] * 20, [True] * 20, "5 right and 5 wrong"),
    ],
)
def test_unusable_labels_are_refused(reports, labels, cause):
    with pytest.raises(UsageError, match=cause):
        Calibration.fit(reports, labels)


def test_the_threshold_holds_the_true_error_rate(calibration):
    population, _ = sample(4000, seed=1)
    scored = [(calibration.confidence(r), (r.features["shop.quality"] + 1) / 2) for r in population]
    for seed in range(2, 22):
        threshold = calibration.threshold(*sample(1000, seed), error_rate=0.2)
        passes = [chance for confidence, chance in scored if confidence >= threshold]
        assert 1 - sum(passes) / len(passes) <= 0.2
        assert len(passes) > len(population) / 3


def test_the_threshold_needs_enough_passes(calibration):
    good = report_with(quality=1.0)
    assert calibration.threshold([good] * 113, [True] * 113, error_rate=0.05) == 0
    with pytest.raises(UsageError, match="it takes 113 passes"):
        calibration.threshold([good] * 112, [True] * 112, error_rate=0.05)


def test_a_report_that_cannot_pass_does_not_count_against_the_threshold(calibration):
    good = report_with(quality=1.0)
    caught = replace(good, verdict="review", findings=[Finding("rule_broken", "", "No.")])
    reports, labels = [good] * 200 + [caught] * 200, [True] * 200 + [False] * 200
    assert calibration.threshold(reports, labels, error_rate=0.05) == 0


def test_an_impossible_error_rate_is_refused(calibration):
    with pytest.raises(UsageError, match="between 0 and 1"):
        calibration.threshold([], [], error_rate=5)


def test_the_rules_alone_import_no_numerical_library():
    program = (
        "import sys; from cove_core import Policy, verify;"
        "verify('In 1931.', context='Built in 1931.', policy=Policy(semantic=False));"
        "sys.exit('numpy' in sys.modules or 'sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_a_doubt_never_raises_the_confidence_whatever_the_labels_suggest():
    def doubting(answer):
        if "?" in answer.data:
            yield Finding("unsure", "", "It asks back.", certain=False)

    clean, doubted = (verify(reply, checks=[doubting]) for reply in ("Yes.", "Yes?"))
    labels = [True] * 5 + [False] * 45 + [True] * 45 + [False] * 5
    calibration = Calibration.fit([clean] * 50 + [doubted] * 50, labels)
    assert calibration.confidence(doubted) <= calibration.confidence(clean)


FORM = "Guest: Ada Byron\nRoom: 12B\nNights: 4\nCity: Ghent\nTotal: 480.00"
STAY = {"guest": "Ada Byron", "room": "12B", "nights": 4, "city": "Ghent", "total": 480.0}


def stay(free=(), data=STAY, **options):
    fields = {name: {"x-cove": "free"} if name in free else {} for name in STAY}
    schema = {"type": "object", "properties": fields}
    return verify(json.dumps(data), schema, context=FORM, **options)


def test_each_field_has_a_confidence_and_the_wrong_one_has_the_lowest():
    report = stay(data=STAY | {"total": 840.0})
    confidences = {claim.path: claim.confidence for claim in report.evidence}
    assert report.confidence <= confidences.pop("total") < 0.5
    assert len(confidences) == 4 and min(confidences.values()) > 0.9


def test_more_checked_fields_score_higher_but_none_is_no_reason_for_review():
    reports = [stay(free=list(STAY)[checked:]) for checked in (0, 1, 5)]
    assert reports[0].confidence == 0.7 < reports[1].confidence < reports[2].confidence
    assert all(report.ok for report in reports)


def test_a_low_base_rate_alone_sends_nothing_to_review():
    reports = [verify("Paris.")] * 100
    policy = Policy(calibration=Calibration.fit(reports, [True] * 20 + [False] * 80))
    report = verify("Paris.", policy=policy)
    assert report.confidence < 0.3 and report.ok
    assert not verify("Paris.", policy=replace(policy, min_confidence=0.5)).ok


def test_a_fit_reweighs_a_users_signal_about_one_field():
    def hunch(value):
        return lambda answer: [Signal("hunch", value, "room")]

    reports = [stay(checks=[hunch(value)]) for value in (0.2, -0.2)]
    assert reports[1].ok
    saved = [Report.from_json(report.to_json()) for report in reports]
    policy = Policy(calibration=Calibration.fit(saved * 100, [True, False] * 100))
    trusted, doubted = (stay(checks=[hunch(value)], policy=policy) for value in (0.2, -0.2))
    assert (trusted.verdict, doubted.verdict) == ("pass", "review")
    assert min(doubted.evidence, key=lambda claim: claim.confidence).path == "room"


@pytest.mark.parametrize("size", [1, 5, 40])
def test_a_fit_recovers_the_share_of_right_answers_whatever_their_length(size):
    def marking(answer):
        return [Signal("marked", -1, "[0]")] if answer.data[0] else []

    plain, marked = (verify(json.dumps([first] * size), list, checks=[marking]) for first in (0, 1))
    labels = [True] * 450 + [False] * 50 + [True] * 150 + [False] * 350
    calibration = Calibration.fit([plain] * 500 + [marked] * 500, labels)
    fitted = [calibration.confidence(report) for report in (plain, marked)]
    assert fitted == pytest.approx([0.9, 0.3], abs=0.02)


FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"


def test_a_calibration_of_format_1_opens_whole_and_names_the_refit_when_used():
    text = (FORMAT_1 / "calibration.json").read_text()
    calibration = Calibration.from_json(text)
    assert json.loads(calibration.to_json()) == json.loads(text)
    with pytest.raises(UsageError, match=r"Calibration\.fit"):
        Policy(calibration=calibration)
    with pytest.raises(UsageError, match=r"Calibration\.fit"):
        calibration.confidence(verify("Paris."))


def test_a_report_of_format_1_cannot_be_fitted_on_and_says_what_to_do():
    report = Report.from_json((FORMAT_1 / "report.json").read_text())
    with pytest.raises(UsageError, match=r"verify\(report\.raw"):
        Calibration.fit([report] * 10, [True, False] * 5)
