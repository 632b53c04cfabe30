"""Images: loading, OCR, and answers checked against the words of an image."""

import base64
import io
import json

import pytest
from PIL import Image, ImageDraw, ImageFont

from cove_core import Cove, Policy, UsageError, verify
from cove_core.cases.images import image_urls

OBJECT = {"type": "object"}
# Out of reading order, with one misread letter, as OCR gives them.
WORDS = [
    ("18.40", (300, 201, 380, 219)),
    ("MAPLE GR0VE BAKERY", (20, 10, 300, 30)),
    ("12 Orchard Street, Dover 19901", (20, 40, 380, 60)),
    ("07/05/2024", (20, 70, 140, 90)),
    ("TOTAL", (20, 200, 90, 220)),
    ("CASH", (20, 230, 90, 250)),
    ("20.00", (300, 232, 380, 252)),
]
SCRIPTED = Policy(ocr=lambda content: WORDS)


def picture(size=(400, 300), kind="PNG", lines=()):
    image = Image.new("RGB", size, "white")
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text((20, 20 + 50 * row), line, "black", ImageFont.load_default(30))
    image.save(file := io.BytesIO(), kind)
    return file.getvalue()


def ask(question, reply, policy=SCRIPTED):
    return verify(reply, question=question, images=[picture()], policy=policy)


def extract(answer, policy=SCRIPTED, **options):
    return verify(json.dumps(answer), OBJECT, images=[picture()], policy=policy, **options)


def codes(report):
    return [finding.code for finding in report.faults]


def test_the_media_type_comes_from_the_content(tmp_path):
    content = picture(kind="JPEG")
    (path := tmp_path / "scan.png").write_bytes(content)
    url = "data:image/jpeg;base64," + base64.b64encode(content).decode()
    for image in (path, str(path), content, url.replace("jpeg", "png")):
        assert image_urls([image], Policy()) == [url]


def test_a_link_is_passed_on_and_never_read():
    link = "https://images.invalid/scan.png"
    assert image_urls([link], Policy()) == [link]
    assert verify("It says 5.", images=[link], policy=SCRIPTED).verdict == "unchecked"


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        ("no-such-file.png", "no-such-file.png.*cannot be opened"),
        (b"%PDF-1.7", "not a readable"),
        (b"", "not a readable"),
        ("data:image/png;base64,a", "base64"),
        (7, "not int"),
        (picture((200, 200)), "200 × 200.*max_image_pixels"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_an_unusable_image_is_refused_with_the_cause(image, cause):
    with pytest.raises(UsageError, match=cause):
        verify("A cat.", images=[image], policy=Policy(max_image_pixels=10_000))


def test_without_ocr_nothing_is_checked():
    for report in (
        extract({"total": 99}, Policy(ocr=False)),
        ask("Total?", "99", Policy(ocr=False)),
    ):
        assert report.verdict == "unchecked"
        assert [evidence.status for evidence in report.evidence] == ["unchecked"]


def test_fields_are_checked_against_the_words_despite_a_misread_letter():
    report = extract({"vendor": "Maple Grove Bakery", "date": "2024-05-07", "total": 18.4})
    assert report.verdict == "pass"
    assert report.evidence[2].span.metadata == {"image": 0, "box": [300, 201, 380, 219]}


def test_the_boxes_tell_which_label_an_amount_has():
    (finding,) = extract({"vendor": "Maple Grove Bakery", "total": 20}).faults
    assert (finding.code, finding.suggestion) == ("wrong_label", "18.40")


def test_another_digit_is_not_put_down_to_ocr():
    assert codes(extract({"address": "17 Orchard Street, Dover 19901", "total": 18.4})) == [
        "near_miss"
    ]


def test_a_photo_with_a_sign_in_it_is_no_document():
    policy = Policy(ocr=lambda content: [("NO PARKING AT ANY TIME", (0, 0, 90, 20))])
    assert extract({"brand": "Volvo", "wheels": 4}, policy).verdict == "unchecked"


def test_a_value_may_come_from_the_context_or_from_an_image():
    context = "Claim filed by Ida Brandt."
    answer = {"name": "Ida Brandt", "total": 18.4}
    assert codes(extract(answer, context=context)) == []
    assert codes(extract({**answer, "total": 81.4}, context=context)) == ["not_in_source"]


def test_a_right_answer_in_prose_gets_the_visual_metrics():
    report = ask("What is the total?", "The total is $18.40.")
    assert (report.task, report.verdict) == ("visual_qa", "pass")
    assert report.scores == {
        "entity_recognition": 1,
        "visual_text_alignment": 1,
        "spatial_accuracy": 1,
    }


@pytest.mark.parametrize(
    ("question", "reply", "expected"),
    [
        ("What is the total?", "It is 20.00.", ["wrong_label"]),
        ("What is the total?", "81.40", ["not_in_source"]),
        ("What does the sign say?", 'It says "Cedar Hill Books".', ["not_in_image"]),
        ("What is the shop's name?", "It is Maple Grove Bakery.", []),
        ("When was it printed?", "On 7 May 2024.", []),
        ("Where is the price?", "The 18.40 is at the bottom right.", []),
        ("Where is the price?", "The 18.40 is at the top left.", ["wrong_position"]),
        ("How many lines are there?", "5", []),
        ("What colour is the paper?", "White.", []),
    ],
)
def test_answers_in_prose(question, reply, expected):
    assert codes(ask(question, reply)) == expected


def test_a_difference_of_printed_numbers_is_derived():
    (evidence,) = ask("How much more was paid than was owed?", "1.60").evidence
    assert evidence.status == "derived"


def test_an_ocr_function_that_raises_never_passes():
    assert codes(extract({"total": 18.4}, Policy(ocr=lambda content: 1 / 0))) == ["check_error"]


def test_ocr_runs_once_however_many_attempts_there_are():
    seen, replies = [], iter(['{"total": 20.0}', '{"total": 18.4}'])
    policy = Policy(ocr=lambda content: seen.append(content) or WORDS)
    cove = Cove(lambda messages: next(replies), policy=policy)
    report = cove.run("Extract the total.", schema=OBJECT, images=[picture()])
    assert (report.value, len(report.calls), len(seen)) == ({"total": 18.4}, 2, 1)


def test_the_ocr_extra_reads_a_real_image():
    pytest.importorskip("rapidocr")
    image = picture(lines=["Maple Grove Bakery", "Total 18.40", "Cash 20.00"])
    report = verify('{"vendor": "Maple Grove Bakery", "total": 20}', OBJECT, images=[image])
    assert [(f.code, f.suggestion) for f in report.faults] == [("wrong_label", "18.40")]
