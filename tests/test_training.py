"""The lessons that the semantic model is trained on. Nothing here needs PyTorch."""

import gzip
import json
from itertools import islice
from pathlib import Path
from random import Random

import pytest

from cove_core import ScriptedModel, verify
from training import corpus, real_errors
from training.distortions import distorted
from training.generated.facts import TOPICS
from training.generated.values import LANGUAGES, Writer
from training.lessons import Lesson, field_lesson, lessons
from training.rows import Record
from training.scoring import Result, aurocs, fit_mixes

INVOICE = Record(
    "Seller: Acme Tools Ltd\nBuyer: Bolt Brothers\nIssued: 4 March 2024\nDue: 3 April 2024",
    "",
    {},
    {"seller": "Acme Tools Ltd", "buyer": "Bolt Brothers", "issued": "2024-03-04", "carrier": None},
)


def lessons_on(record: Record, topic: str) -> list[Lesson]:
    made = (field_lesson(record, 500, Random(seed)) for seed in range(80))
    return [lesson for lesson in made if lesson and lesson.question.topic == topic]


def answers(made: list[Lesson], is_right: bool) -> set[str]:
    return {x.text for lesson in made for x in lesson.verdicts if x.is_right == is_right}


def test_a_field_is_taught_against_the_mistakes_of_real_models() -> None:
    made = lessons_on(INVOICE, "seller")
    assert answers(made, True) == {"Acme Tools Ltd"}
    assert answers(made, False) >= {"Bolt Brothers", "not given", "Tools Ltd"}
    assert {lesson.verdicts[0].is_right for lesson in made} == {True, False}
    assert {x.question.excerpt.text[a:b] for x in made for a, b in x.target} == {"Acme Tools Ltd"}


def test_a_date_is_taught_in_the_words_of_the_source() -> None:
    made = lessons_on(INVOICE, "issued")
    assert answers(made, True) == {"4 March 2024"}
    assert "3 April 2024" in answers(made, False)


def test_a_null_points_nowhere() -> None:
    made = lessons_on(INVOICE, "carrier")
    assert answers(made, True) == {"not given"}
    assert all(lesson.target == [] for lesson in made)


def test_another_item_of_a_list_is_never_called_wrong() -> None:
    record = Record(
        "Cast: Ann Lee, Bo Ray\nDirector: Cy Orr", "", {}, {"cast": ["Ann Lee", "Bo Ray"]}
    )
    wrong = answers(lessons_on(record, "cast"), False)
    assert "Cy Orr" in wrong
    assert wrong.isdisjoint(record.gold["cast"])


def test_a_distortion_changes_the_words_that_it_marks() -> None:
    sentence = "The mill in Leeds was sold for 40 pounds before the war."
    source, stranger = (
        f"{sentence} One in York made 90.",
        "A comet was seen over the bay of Naples.",
    )
    twins = {distorted(sentence, source, stranger, Random(seed)) for seed in range(60)}
    assert {twin.text[slice(*twin.mistake)] for twin in twins} >= {"York", "90", "after", "was not"}
    assert all(sentence.startswith(twin.text[: twin.mistake[0]]) for twin in twins)
    assert sentence not in {twin.text for twin in twins}


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_field_has_wordings(language: str) -> None:
    topics = [topic for topic in TOPICS.values() if language in topic["title"]]
    assert topics
    for topic in topics:
        for pattern in topic.get("joint", {}).get(language, []):
            assert "{" not in pattern.format_map(dict.fromkeys(topic["fields"], ""))
        for field in topic["fields"].values():
            if field["type"] == "choice":
                assert all(option[language] for option in field["options"].values())
            else:
                assert {"{}" in wording for wording in field[language]} == {True, False}


@pytest.mark.parametrize("language", LANGUAGES)
def test_generated_records_agree_with_their_documents(language: str) -> None:
    random, statuses = Random(0), []
    for generate in [g for generators in corpus.GENERATORS.values() for g in generators] * 2:
        if isinstance(record := generate(Writer(language, random)), Record):
            schema = record.schema or {"type": "object"}
            report = verify(json.dumps(record.gold), schema=schema, context=record.context)
            assert report.verdict != "fail"
            statuses += [claim.span is not None for claim in report.evidence if claim.value]
    assert sum(statuses) > 0.85 * len(statuses)


def test_lessons_repeat_with_their_seed_and_keep_held_out_sources_apart(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    rows = [
        {"context": f"Mill {n} is old.", "question": None, "reply": "It is old.", "correct": True}
        for n in range(100)
    ]
    with gzip.open(tmp_path / "mills.jsonl.gz", "wt") as file:
        file.writelines(f"{json.dumps(row)}\n" for row in rows)
    monkeypatch.setattr(corpus, "SETS", {"mills": {"share": 3}, "made_documents": {"share": 1}})

    def read(seed: str, held_out: bool = False) -> list[str]:
        made = lessons(corpus.Corpus(tmp_path, held_out), seed, (200, 400))
        return [lesson.question.excerpt.text for lesson in islice(made, 60)]

    assert read("a") == read("a") != read("b")
    assert set(read("a")).isdisjoint(read("b", held_out=True))


def test_a_real_model_s_mistakes_are_taught_and_it_is_asked_only_once(tmp_path, monkeypatch):
    schema = {"type": "object", "properties": {key: {} for key in INVOICE.gold}}
    monkeypatch.setattr(corpus.Corpus, "draw", lambda *_: ("", INVOICE._replace(schema=schema)))
    reply = json.dumps(INVOICE.gold | {"seller": "Acme Tools", "carrier": "Zenith Freight"})
    path = tmp_path / "real.jsonl.gz"
    for records in (1, 2):
        real_errors.collect(ScriptedModel([reply]), corpus.Corpus(tmp_path), records, path)
    monkeypatch.undo()
    monkeypatch.setattr(corpus, "SETS", {corpus.REAL_ERRORS: {"share": 1}})
    made = list(islice(lessons(corpus.Corpus(tmp_path, real=path), "seed", (400, 400)), 5))
    assert {lesson.question.topic for lesson in made} == {"carrier"}
    assert all("Zenith Freight" in answers([lesson], False) for lesson in made)


def test_every_set_has_a_credit_and_none_forbids_commercial_use() -> None:
    assert "ragtruth_qa" not in corpus.SETS
    assert all(x["source"] and "NC" not in x["licence"] for x in corpus.SETS.values())


def test_the_mix_leans_on_the_measure_that_tells_right_from_wrong() -> None:
    random = Random(0)
    results = [
        Result("set", "field", right, (random.gauss(0, 1), random.gauss(4 * right - 2, 1), 0.0))
        for right in [True, False] * 100
    ]
    mixes = fit_mixes(results)
    assert mixes["field"][1] > 2 * mixes["field"][0]
    assert aurocs(results, mixes)["all"][1] > 0.95
