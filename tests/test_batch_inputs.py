import json

import pytest

from cove_core import Cove, UsageError, run_batch

PLAIN = 'id,context,reply\na,"Café Nord, Lyon\nopens daily",Café Nord\nb,Quai 9,Quai 9\n'
LINES = '{"id": "a", "reply": "Café Nord"}\n{"id": "b", "reply": "Quai 9"}\n'
EXPECTED = [("a", "Café Nord"), ("b", "Quai 9")]


@pytest.fixture
def read(tmp_path):
    def results(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        run_batch(tmp_path / name, tmp_path / "out.jsonl", **options)
        return outcomes(tmp_path / "out.jsonl")

    return results


def outcomes(path):
    rows = map(json.loads, path.read_text().splitlines())
    return [(row["id"], row.get("error") or row["raw"]) for row in rows]


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.rstrip(),
        PLAIN.replace("daily", "dai\0ly"),
        PLAIN.replace(",", ";"),
        "sep=;\n" + PLAIN.replace(",", ";"),
        PLAIN.replace(",", ";").replace("reply", "reply;Amount, EUR"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", ", "),
        'Replies, "March"\nText\n\n' + PLAIN,
        PLAIN.replace("\nb", "\n\n,,\n , ,\nb") + ",,\n",
        PLAIN.replace("\nb", "\nid,context,reply\nb"),
        PLAIN.replace("id,context,reply", "ID , Document,Response,,"),
    ],
)
def test_csv_as_people_save_it(read, content):
    assert read("in.csv", content) == EXPECTED


@pytest.mark.parametrize(
    "content",
    [LINES, "\ufeff" + LINES.replace("\n", "\r\n\r\n"), LINES.replace("\n", "\r"), LINES.rstrip()],
)
def test_json_lines_as_people_save_them(read, content):
    assert read("in.JSONL", content) == EXPECTED


def test_a_cell_may_hold_a_long_document(read):
    assert read("in.csv", f"context,reply\n{'word ' * 40_000},word\n") == [(1, "word")]


def test_columns_may_have_other_names(read):
    content = "Ref,Model output,reply\na,Café Nord,no\nb,Quai 9,no\n"
    assert read("in.csv", content, columns={"id": "Ref", "reply": "Model output"}) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.jsonl", b'{"reply": \n{"reply": "ok"}', "Line 1 of in.jsonl is not JSON"),
        ("in.jsonl", b'{"reply": "\xe9"}\n{"reply": "ok"}', "Line 1 of in.jsonl is not UTF-8"),
        ("in.jsonl", b"[" * 100_000 + b'\n{"reply": "ok"}', "is not JSON"),
        ("in.csv", "reply\nYes, it is\nok\n", "line 2 has too many cells"),
        ("in.csv", 'reply\n"Yes" he said\nok\n', "line 2 has a stray quotation mark"),
    ],
    ids=range(5),
)
def test_a_bad_line_does_not_stop_the_rest(read, name, content, cause):
    (_, error), good = read(name, content)
    assert cause in error
    assert good == (2, "ok")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.csv", PLAIN.encode("cp1252"), "not UTF-8"),
        ("in.csv", PLAIN.encode("utf-16"), "not UTF-8"),
        ("in.jsonl", '[\n{"reply": "ok"}\n]', "one JSON array"),
        ("in.csv", "a,b\n1,2\n", "no column named prompt, context or reply"),
        ("in.csv", "reply,reply\n1,2\n", "Two columns are named 'reply'"),
        ("in.csv", "reply\n", "has no rows"),
        ("in.xlsx", "PK", "not a folder"),
        ("out.jsonl", LINES, "is the input"),
    ],
    ids=range(8),
)
def test_an_unreadable_file_names_the_cause(read, name, content, cause):
    with pytest.raises(UsageError, match=cause):
        read(name, content)


def test_a_folder_gives_a_row_for_each_document(tmp_path):
    files = {"a.txt": b"Alpha", "b.docx": b"PK\3\4\x9c", "sub/c.md": b"Gamma"}
    clutter = {".DS_Store": b"\0", ".git/HEAD": b"x", "Thumbs.db": b"\0", "~$b.docx": b"\0"}
    for name, content in (files | clutter).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    cove = Cove(lambda messages: next(w for w in ("Alpha", "Gamma", "Delta") if w in str(messages)))
    output = tmp_path / "out.jsonl"

    run_batch(tmp_path, output, cove)
    (tmp_path / "sub/c.md").write_text("Delta")
    assert run_batch(tmp_path, output, cove, prune=True).resumed == 1
    assert outcomes(output) == [
        ("a.txt", "Alpha"),
        ("b.docx", "b.docx cannot be read as a DOCX or XLSX file: File is not a zip file"),
        ("sub/c.md", "Delta"),
    ]
