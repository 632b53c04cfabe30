"""A repair never turns a right answer that was doubted into a wrong one that passes."""

import pytest
from pydantic import BaseModel

from cove_core import Cove, Evidence, Finding, Instead, Policy, ScriptedModel
from cove_core.repair import guesses

RIGHT = {"country": "US", "tax": 0, "tags": ["new", "rush"], "site": "Dock 4"}
MILL = "The mill was built in 1841. It ground barley until 1932."


class Order(BaseModel):
    country: str | None
    tax: float | None
    tags: list[str]
    site: str = ""


def doubting(path, suggestion=None, code="wrong_label", severity="error", others=5.0):
    """In place of the field check: it doubts the right value, and thinks well of any other."""

    def check(answer):
        key = path.partition("[")[0]
        is_right = answer.data.get(key) == RIGHT[key]
        yield Evidence(path, answer.data.get(key), "quoted", signals={"found": others})
        if is_right:
            yield Finding(code, path, "It is odd.", severity, suggestion=suggestion, certain=False)

    return Instead("fields", check)


def run(check, *replies, **policy):
    model = ScriptedModel([RIGHT, *replies])
    cove = Cove(model, policy=Policy(**policy))
    return cove.run("Extract the order.", schema=Order, context="An order.", checks=[check]), model


@pytest.fixture(autouse=True)
def measured(monkeypatch):
    shares = {"wrong_label.number": 0.8, "wrong_label.text": 0.3, "near_miss.text": 0.3}
    monkeypatch.setattr(guesses, "measured_shares", lambda: shares)
    return shares


@pytest.mark.parametrize(
    ("path", "reply"),
    [
        ("country", {"country": None}),
        ("tax", {"tax": None}),
        ("site", {"site": None}),
        ("site", {"country": "US", "tax": 0, "tags": ["new", "rush"]}),
        ("tags", {"tags": []}),
        ("tags", {"tags": ["new"]}),
        ("tags[1]", {"tags[1]": None}),
    ],
)
def test_giving_up_a_doubted_value_returns_the_first_answer_for_review(path, reply):
    report, _ = run(doubting(path), reply)
    assert (report.verdict, report.data, len(report.calls)) == ("review", RIGHT, 2)


def test_nor_can_a_second_sample_clear_a_doubt_with_a_null():
    null = RIGHT | {"tax": None}
    report, _ = run(doubting("tax"), null, null, repair=False, consistency="always")
    assert (report.verdict, report.data) == ("review", RIGHT)


def test_a_null_may_still_replace_a_value_that_breaks_the_schema():
    model = ScriptedModel([RIGHT | {"tax": "none given"}, {"tax": None}])
    assert Cove(model).run("Invent an order.", schema=Order).unwrap().tax is None


def test_a_slight_doubt_earns_no_call_even_in_review():
    report, _ = run(doubting("tax", "127.50", severity="warning"), min_confidence=1)
    assert (report.verdict, len(report.calls)) == ("review", 1)


def test_a_suggestion_that_is_taken_is_only_as_sure_as_its_kind():
    taken, model = run(doubting("tax", "127.50"), {"tax": 127.5})
    own, _ = run(doubting("tax", "127.50"), {"tax": 9.1})
    assert 'The source has "127.50"' in model.prompts[1]
    assert (taken.verdict, taken.confidence) == ("pass", pytest.approx(0.8))
    assert own.confidence > 0.95


def test_a_kind_of_suggestion_that_is_often_wrong_is_not_offered():
    _, model = run(doubting("country", "Utopia"), RIGHT)
    assert "Utopia" not in model.prompts[1]
    assert "If it was right, give it again." in model.prompts[1]


@pytest.mark.parametrize(("share", "country"), [(0.3, "US"), (0.9, "USA")])
def test_snapping_follows_the_same_measure(measured, share, country):
    measured["near_miss.text"] = share
    report, _ = run(doubting("country", "USA", "near_miss"), snap_to_source=True, repair=False)
    assert (report.value.country, report.confidence <= share) == (country, True)


def test_a_value_that_a_pointer_gave_earns_no_credit(measured):
    measured["pointer.number"] = 0.75
    prompt = 'Extract.\n\nMistakes to avoid this time:\n- For "tax", the source has "127.50".'
    report = Cove(ScriptedModel([RIGHT | {"tax": 127.5}])).run(
        prompt, schema=Order, context="An order.", checks=[doubting("tax")]
    )
    assert report.confidence == pytest.approx(0.75)


def test_a_new_value_that_is_hardly_surer_does_not_replace_the_old():
    def check(answer):
        is_first = answer.data["tax"] == 0
        yield Evidence(
            "tax", answer.data["tax"], "quoted", signals={"odd": -0.3 if is_first else -0.4}
        )
        if is_first:
            yield Finding("odd", "tax", "It is odd.", "warning", certain=False)

    report, _ = run(Instead("fields", check), {"tax": 5}, max_calls=2)
    assert (report.verdict, report.data, len(report.calls)) == ("review", RIGHT, 2)


def test_a_value_that_nothing_can_check_does_not_replace_a_doubted_one():
    def check(answer):
        if answer.data["site"] == RIGHT["site"]:
            yield from doubting("site")(answer)
        else:
            yield Evidence("site", answer.data["site"], "unchecked")

    report, _ = run(Instead("fields", check), {"site": "somewhere"}, max_calls=2)
    assert (report.verdict, report.data) == ("review", RIGHT)


@pytest.mark.parametrize("retreat", ["I don't know.", "The source does not say."])
def test_a_doubted_answer_is_not_repaired_into_none(retreat):
    first = "It ground barley until 1958."
    report = Cove(ScriptedModel([first, retreat, retreat])).run("Until when?", context=MILL)
    assert (report.verdict, report.value) == ("review", first)


def test_only_the_rewrites_that_mend_their_sentence_are_kept():
    source = f"{MILL} The town bought it in 1974."
    first = source.replace("1932", "1958").replace("1974", "1999")
    rewrites = "1. It ground barley until 1932.\n2. The town bought it in 2005."
    cove = Cove(ScriptedModel([first, rewrites]), policy=Policy(max_calls=2))
    report = cove.run("Summarise the text.", context=source)
    assert (report.verdict, report.value) == ("review", source.replace("1974", "1999"))


def test_a_null_may_take_the_place_of_a_placeholder():
    model = ScriptedModel([{"country": "N/A", "tax": 2, "tags": []}, {"country": None}])
    report = Cove(model).run("Extract the order.", schema=Order, context="Tax: 2")
    assert (report.verdict, report.value.country) == ("pass", None)


def answered(*replies):
    model = ScriptedModel(list(replies))
    return Cove(model).run("Did the mill grind barley?", context=MILL), model


def test_the_sentence_that_answers_is_not_withdrawn():
    first = "Yes, it ground barley until 1958. The mill was built in 1841."
    report, _ = answered(first, "1. DELETE")
    assert (report.verdict, report.value, len(report.calls)) == ("review", first, 2)


def test_a_whole_new_text_changes_only_the_doubted_sentences():
    first = "Yes, the mill ground barley. It was built in 1799. A flood came in 1850."
    report, _ = answered(first, "Hm.", "The mill was built in 1841.")
    assert [call.purpose for call in report.calls] == ["answer", "claim_repair", "regenerate"]
    assert report.unwrap() == "Yes, the mill ground barley. The mill was built in 1841."


@pytest.mark.parametrize("reply", ["1. A flood came in 1850. DELETE", "It is unsupported.\nDELETE"])
def test_a_withdrawal_may_follow_other_words(reply):
    report, _ = answered("Yes, the mill ground barley. A flood came in 1850.", reply)
    assert report.unwrap() == "Yes, the mill ground barley."


@pytest.mark.parametrize(
    "replies",
    [
        ["Yes, the mill ground barley. It was built in 1799.", "1. It was built in 1802."],
        ["It ground barley until 1958.", "It ground barley until 1961."],
    ],
)
def test_a_request_that_mended_no_doubt_is_not_sent_again(replies):
    report, model = answered(*replies)
    assert (report.verdict, report.value, len(model.requests)) == ("review", replies[0], 2)


@pytest.mark.parametrize(("fallback", "calls"), [(None, 2), ([{"total": 42.5}], 3)])
def test_a_doubted_value_that_the_model_stands_by_is_put_only_to_another_model(fallback, calls):
    model = ScriptedModel([{"number": "X-99", "total": 48.0}, {"number": "B-17", "total": 48.0}])
    cove = Cove(model, fallback=fallback and ScriptedModel(fallback), policy=Policy(max_calls=5))
    report = cove.run("Extract the bill.", schema=dict, context="Bill number B-17\nTotal 42.50")
    assert (report.data["number"], len(report.calls), report.ok) == ("B-17", calls, bool(fallback))
