"""What the semantic model is given to read."""

from random import Random

from cove_core.checks.semantic.excerpts import Segments
from cove_core.checks.semantic.questions import sentence_question
from cove_core.text.source import Source


def test_a_long_source_gives_the_sentences_that_cover_the_claim() -> None:
    filler = [f"Paragraph {number} is about the weather in the hills." for number in range(2000)]
    lines = [*filler[:700], "Okafor founded the mill.", *filler[700:], "It burnt down in 1931."]
    question = sentence_question(Source("\n".join(lines)), "Okafor's mill burnt in 1931.", "", 300)
    assert "Okafor founded the mill." in question.excerpt.text
    assert "It burnt down in 1931." in question.excerpt.text
    assert len(question.excerpt.text) < 330


def test_it_reads_a_script_without_spaces() -> None:
    source = Source("今天的天气很好。" * 200 + "发票由华远公司开具。" + "明天可能会下雨。" * 200)
    assert "华远公司" in sentence_question(source, "华远公司开了发票。", "", 100).excerpt.text


def test_a_row_comes_with_its_headers() -> None:
    rows = "\n".join(f"| Part {number} | {number} | {number * 7} |" for number in range(200))
    source = Source(f"| Item | 2023 | 2024 |\n|---|---|---|\n{rows}")
    start = source.text.index("1050")
    excerpt = Segments(source).excerpt({}, [(start, start + 4)], 100)
    assert "Item: Part 150; 2023: 150; 2024: 1050" in excerpt.text
    header = excerpt.text.index("2024: 1050")
    assert excerpt.to_source((header + 6, header + 10)) == (start, start + 4)
    assert excerpt.to_source((header, header + 10)) is None


def test_a_repeated_value_is_read_where_the_other_terms_are() -> None:
    source = Source("\n".join(f"port{name} speed 100" for name in "abcdefghijklmnop"))
    excerpt = Segments(source).excerpt({"portk": 1}, list(source.find("100")), 20)
    assert excerpt.text == "portk speed 100"


def test_every_quoted_character_leads_back_to_the_source() -> None:
    random = Random(0)
    parts = ["Total", "12.50", "\n", "\n\n", "  ", "\t", " | ", ". ", "合計", "é", "x" * 300, "-"]
    for _ in range(200):
        source = Source("".join(random.choices(parts, k=random.randrange(60))))
        excerpt = Segments(source).excerpt({"total": 1}, list(source.find("12.50")), 200)
        pairs = zip(excerpt.text, excerpt.origins, strict=True)
        assert all(source.text[origin] == char for char, origin in pairs if origin >= 0)
