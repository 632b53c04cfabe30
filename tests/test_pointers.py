import json
import re

import pytest
from memory_models import hints_in
from pydantic import BaseModel

from cove_core import Cove, Memory, Policy, ScriptedModel

PROMPT = "Extract the details of this bill."


class Bill(BaseModel):
    company: str
    address: str
    total: float


def bill(number):
    return (
        f"Harbour Tools Ltd\n{number} Quay Street\nStanmere ST4 2LP\nTel: 01632 960111\n\n"
        f"Deliver to:\n{number} Mill Lane\nOakby OK1 9ZZ\n\nTotal: {number}.50"
    )


def answer(number, address):
    return json.dumps({"company": "Harbour Tools Ltd", "address": address, "total": number + 0.5})


def drops_house_numbers(messages):
    """Ignores advice, but copies a value that it is shown."""
    request = messages[-1]["content"]
    number = int(re.search(r"(\d+) Quay Street", request)[1])
    offer = re.search(r'source has "(.*?)"', request)
    return answer(number, offer[1] if offer else "Quay Street Stanmere ST4 2LP")


def run_bills(cove, numbers):
    return [cove.run(PROMPT, schema=Bill, context=bill(number)) for number in numbers]


def pointers_for(cove, context):
    hints = hints_in(cove.prepare(PROMPT, schema=Bill, context=context))
    return [line for line in hints.splitlines() if "the source has" in line]


@pytest.fixture
def taught():
    cove = Cove(drops_house_numbers)
    run_bills(cove, [11, 12])
    return cove


def test_a_repair_that_worked_twice_is_offered_before_the_call():
    reports = run_bills(Cove(drops_house_numbers), range(11, 17))
    assert [len(report.calls) for report in reports] == [2, 2, 1, 1, 1, 1]
    assert reports[-1].unwrap().address == "16 Quay Street Stanmere ST4 2LP"


def test_only_the_troublesome_field_is_pointed_at_and_only_in_this_source(taught):
    assert pointers_for(taught, bill(77)) == [
        '- For "address", the source has "77 Quay Street Stanmere ST4 2LP".'
    ]
    assert pointers_for(taught, "Thank you for your order. Total: 4.00") == []


def test_a_pointer_outlives_the_process_and_the_store_holds_none_of_its_text(tmp_path):
    with Memory(tmp_path / "cove.db") as memory:
        run_bills(Cove(drops_house_numbers, memory=memory), [11, 12])
    assert not any(b"Quay" in path.read_bytes() for path in tmp_path.iterdir())
    with Memory(tmp_path / "cove.db") as memory:
        assert pointers_for(Cove(drops_house_numbers, memory=memory), bill(13))


def test_a_field_whose_repairs_end_elsewhere_gets_no_pointer():
    replies = [
        answer(number, address)
        for number in range(11, 15)
        for address in ("Mill Lane Oakby OK1 9ZZ", f"{number} Mill Lane Oakby OK1 9ZZ")
    ]
    cove = Cove(ScriptedModel(replies))
    assert [(r.ok, len(r.calls)) for r in run_bills(cove, range(11, 15))] == [(True, 2)] * 4
    assert pointers_for(cove, bill(15)) == []


def test_a_doubt_that_was_never_mended_earns_no_hint_and_no_pointer():
    cove = Cove(drops_house_numbers, policy=Policy(repair=False))
    run_bills(cove, range(11, 15))
    assert cove.memory.hints() == []
    assert pointers_for(cove, bill(15)) == []


def test_a_passing_answer_from_another_place_stops_the_pointer(taught):
    reply = answer(13, "13 Mill Lane Oakby OK1 9ZZ")
    assert taught.observe(PROMPT, reply, schema=Bill, context=bill(13)).ok
    assert pointers_for(taught, bill(14)) == []


def test_a_persons_correction_stops_the_pointer(taught):
    [report] = run_bills(taught, [13])
    taught.feedback(report, correction=json.loads(answer(13, "13 Mill Lane Oakby OK1 9ZZ")))
    assert pointers_for(taught, bill(14)) == []


def test_forgetting_a_field_forgets_its_pointer(taught):
    taught.memory.forget(field="address")
    assert [len(report.calls) for report in run_bills(taught, [13, 14, 15])] == [2, 2, 1]


def test_a_pointer_is_withheld_with_its_hint_so_that_its_effect_is_measured(taught):
    run_bills(taught, range(13, 73))
    [hint] = taught.memory.hints()
    assert hint.status == "helps"
    assert hint.withheld_failures == hint.withheld > 0


def test_switching_hints_off_switches_pointers_off(taught):
    cove = Cove(drops_house_numbers, memory=taught.memory, policy=Policy(hints=False))
    assert pointers_for(cove, bill(13)) == []


def test_a_nested_field_is_pointed_at_when_the_document_is_in_the_prompt():
    class Vendor(BaseModel):
        address: str

    class Nested(BaseModel):
        vendor: Vendor

    def model(messages):
        address = json.loads(drops_house_numbers(messages))["address"]
        return json.dumps({"vendor": {"address": address}})

    cove = Cove(model)
    reports = [cove.run(f"{PROMPT}\n\n{bill(number)}", schema=Nested) for number in range(11, 15)]
    assert [(r.ok, len(r.calls)) for r in reports] == [(True, 2), (True, 2), (True, 1), (True, 1)]


def test_a_value_that_was_pointed_at_is_less_sure_than_one_that_the_model_found(taught):
    [pointed] = run_bills(taught, [13])
    found = Cove(ScriptedModel([pointed.raw])).run(PROMPT, schema=Bill, context=bill(13))
    assert (pointed.verdict, pointed.confidence < found.confidence) == ("pass", True)


def test_a_field_that_the_model_has_masked_gets_no_pointer(taught):
    taught.observe(PROMPT, answer(13, "[REDACTED]"), schema=Bill, context=bill(13))
    run_bills(taught, range(14, 24))
    assert pointers_for(taught, bill(24)) == []
