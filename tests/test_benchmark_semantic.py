"""The benchmark that sets the semantic model beside the rules."""

from benchmarks.examples import Example, sample
from benchmarks.semantic import model_alone
from cove_core import Signal, verify


def example(number: int, set_name: str, family: str, correct: bool) -> Example:
    return Example(str(number), set_name, family, correct, "", None, "", "")


def test_a_sample_keeps_each_twin_with_its_gold_and_the_few_wrong_answers() -> None:
    planted = [example(n, "a/planted", "planted", ok) for n in range(50) for ok in (True, False)]
    real = [example(n, "a", "fields", n > 2) for n in range(50)]
    kept = sample([*planted, *real], 5)
    golds, twins = ({e.id for e in kept if e in planted and e.correct == ok} for ok in (1, 0))
    assert golds == twins
    assert len(golds) == 5
    assert sorted(e.correct for e in kept if e in real) == [False] * 3 + [True] * 5


def test_the_model_alone_knows_nothing_of_the_rules() -> None:
    checks = [lambda _: [Signal("semantic.field", -2, "city")]]
    report = verify('{"city": "Oslo", "name": "Ann"}', context="Name: Ann", checks=checks)
    alone = model_alone(report)
    assert report.findings
    assert alone.findings == []
    assert [claim.signals for claim in alone.evidence] == [{"semantic.field": -2}, {}]
