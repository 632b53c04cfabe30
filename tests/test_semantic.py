"""The semantic check's plumbing, with a hand-made model that knows a few words by heart."""

import json
import multiprocessing
import os
import string
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from pydantic import BaseModel

from cove_core import Cove, Free, Policy, Report, ScriptedModel, UsageError, verify
from cove_core.checks.semantic import model as runtime
from cove_core.checks.semantic.encoding import INPUTS

pytestmark = pytest.mark.semantic

# For each word: that a value starts with it, that one ends with it, and that it is right.
OPINIONS = {"Acme": (12, 12, 6), "Bolt": (0, 0, -6), "open": (0, 0, 6), "closed": (0, 0, -6)}
SOURCE = "The goods went from Acme to Bolt, and the case is not over."


class Sale(BaseModel):
    party: str | None


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return write_model(tmp_path_factory.mktemp("model"))


def write_model(folder: Path) -> Path:
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", *string.printable.strip()]
    table = [(0, 0, 0)] * len(pieces) + list(OPINIONS.values())
    pieces += [f"▁{word}" for word in OPINIONS]
    tokenizer = {
        "version": "1.0",
        "pre_tokenizer": {
            "type": "Sequence",
            "pretokenizers": [
                {"type": "WhitespaceSplit"},
                {"type": "Metaspace", "replacement": "▁"},
            ],
        },
        "model": {"type": "Unigram", "unk_id": 3, "vocab": [[piece, -1.0] for piece in pieces]},
    }
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "tokens"], ["logits"])],
        "by heart",
        [helper.make_tensor_value_info(name, TensorProto.INT64, [None, None]) for name in INPUTS],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [None, None, 3])],
        [numpy_helper.from_array(np.array(table, np.float32), "table")],
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), folder / "model.onnx")
    mixes = {kind: [0, 1, 0, 0] for kind in ("field", "null", "label", "place")}
    mixes |= {kind: [1, 0, 0, 0] for kind in ("derived", "sentence")}
    settings = {"format": runtime.FORMAT, "languages": ["en"], "excerpt_bytes": 300, "mixes": mixes}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "settings.json").write_text(json.dumps(settings))
    return folder


def sale(party: str | None, folder: Path, source: object = SOURCE, **settings: object) -> Report:
    policy = Policy(semantic=folder, **settings)
    return verify(json.dumps({"party": party}), schema=Sale, context=source, policy=policy)


def opinions(report: Report) -> dict[str, float]:
    return {
        claim.path or claim.value: value
        for claim in report.evidence
        for name, value in claim.signals.items()
        if name.startswith("semantic.")
    }


def test_a_value_that_the_model_points_at_gains_confidence(folder: Path) -> None:
    without = verify(
        '{"party": "Acme"}', schema=Sale, context=SOURCE, policy=Policy(semantic=False)
    )
    report = sale("Acme", folder)
    assert opinions(without) == {}
    assert report.verdict == "pass"
    assert report.confidence > without.confidence


@pytest.mark.parametrize("party", ["Bolt", None])
def test_the_rival_that_the_model_prefers_is_the_suggestion(folder: Path, party: str) -> None:
    passages = ["Nothing of note.", SOURCE]
    report = sale(party, folder, passages)
    (fault,) = [fault for fault in report.faults if fault.code == "meaning_differs"]
    assert (report.verdict, fault.path, fault.suggestion) == ("review", "party", "Acme")
    nearest = report.evidence[0].nearest
    assert passages[nearest.passage][nearest.start : nearest.end] == "Acme"


def test_a_label_is_weighed_against_the_other_options(folder: Path) -> None:
    class Case(BaseModel):
        state: Literal["pending", "closed", "open"]

    policy = Policy(semantic=folder)
    report = verify('{"state": "closed"}', schema=Case, context=SOURCE, policy=policy)
    assert [(f.code, f.suggestion) for f in report.faults[:1]] == [("meaning_differs", "open")]
    assert verify('{"state": "open"}', schema=Case, context=SOURCE, policy=policy).ok


def test_the_items_of_a_list_are_not_rivals(folder: Path) -> None:
    def support(parties: list[str]) -> float:
        reply, policy = json.dumps({"parties": parties}), Policy(semantic=folder)
        report = verify(reply, schema={"type": "object"}, context="Acme, Bolt", policy=policy)
        return opinions(report)["parties[0]"]

    assert support(["Bolt", "Acme"]) > support(["Bolt"]) + 1


def test_each_sentence_gets_its_own_signal(folder: Path) -> None:
    wrong, other = "The goods went to Bolt.", "The case is not over."
    report = verify(f"{other} {wrong}", context=SOURCE, policy=Policy(semantic=folder))
    assert opinions(report)[wrong] < -2 < opinions(report)[other]
    assert [f.snippet for f in report.findings if f.code == "meaning_differs"] == [wrong]


def test_the_model_cannot_excuse_a_value_that_the_source_lacks(folder: Path) -> None:
    assert sale("Acme", folder, "The party is Bolt, and the goods went there.").verdict == "review"


def test_the_riskiest_claims_come_first_and_the_rest_get_no_credit(folder: Path) -> None:
    reply = '{"seller": "Acme", "carrier": "Bolt", "buyer": "Cray"}'
    policy = Policy(semantic=folder, max_semantic_claims=1)
    report = verify(reply, context="Seller: Acme\nBuyer: Cray", policy=policy)
    assert list(opinions(report)) == ["carrier"]


def test_masked_and_free_values_are_left_alone(folder: Path) -> None:
    class Note(BaseModel):
        party: str
        card: str
        nickname: Annotated[str, Free]

    reply = '{"party": "Acme", "card": "**** 4242", "nickname": "Bolt"}'
    source = f"{SOURCE} Card 4000 1234 5678 4242."
    report = verify(reply, schema=Note, context=source, policy=Policy(semantic=folder))
    assert list(opinions(report)) == ["party"]


@pytest.mark.parametrize(
    "source",
    ["De goederen zijn van Acme en het is niet voor ons.", "Товар отправлен компанией Acme вчера."],
)
def test_a_language_that_was_not_measured_earns_no_credit(folder: Path, source: str) -> None:
    report = sale("Acme", folder, source)
    assert opinions(report) == {"party": 0}
    assert "unmeasured_language" in [finding.code for finding in report.findings]
    assert report.ok


@pytest.mark.parametrize(
    "odd", ["\u200b\x00", "½ …", "<s> </s> ▁", "🙂" * 40, "e\u0301", "x" * 900]
)
def test_odd_characters_do_not_shift_the_suggestion(folder: Path, odd: str) -> None:
    report = sale("Bolt", folder, f"{odd} {SOURCE}")
    assert [f.suggestion for f in report.findings if f.code == "meaning_differs"] == ["Acme"]


def test_a_missing_model_is_refused_before_any_call(tmp_path: Path) -> None:
    with pytest.raises(UsageError, match=r"lacks model\.onnx"):
        Policy(semantic=tmp_path)
    with pytest.raises(UsageError, match="False or a folder"):
        Policy(semantic=None)


@pytest.mark.parametrize("name", ["model.onnx", "tokenizer.json", "settings.json"])
def test_a_broken_model_passes_nothing_and_loses_nothing(tmp_path: Path, name: str) -> None:
    (write_model(tmp_path) / name).write_text('{"format": 99}')
    report = sale("Acme", tmp_path)
    assert (report.verdict, report.value.party) == ("review", "Acme")
    assert "Policy.semantic could not be loaded" in report.faults[0].message


def _confidence(folder: Path) -> float:
    return sale("Bolt", folder).confidence


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_and_forks_get_the_same_result(folder: Path) -> None:
    with ThreadPoolExecutor(4) as threads:
        results = set(threads.map(_confidence, [folder] * 16))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        results.add(pool.apply_async(_confidence, [folder]).get(60))
    assert results == {_confidence(folder)}


def test_the_runtime_sends_no_telemetry_and_saves_no_file(folder: Path, tmp_path: Path) -> None:
    program = """if True:
        import sys
        from cove_core import Policy, verify
        report = verify('{"party": "Acme"}', context="Acme", policy=Policy(semantic=sys.argv[1]))
        assert "semantic.field" in report.evidence[0].signals
    """
    bare = {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "PYTHONPATH": os.getcwd()}
    subprocess.run([sys.executable, "-c", program, folder], env=bare, cwd=tmp_path, check=True)
    assert list(tmp_path.iterdir()) == []


async def test_the_model_runs_off_the_event_loop(
    folder: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    threads, load = [], runtime.load
    monkeypatch.setattr(runtime, "load", lambda x: threads.append(threading.get_ident()) or load(x))
    cove = Cove(ScriptedModel(['{"party": "Acme"}']), policy=Policy(semantic=folder))
    await cove.arun("Who?", schema=Sale, context=SOURCE)
    assert threads
    assert threading.get_ident() not in threads


@pytest.mark.parametrize(
    ("source", "reply", "read"),
    [
        (
            "It is due on 03/04/2024.",
            "It is due on **4 March 2024** [1].",
            "It is due on 03/04/2024 .",
        ),
        ("It has 14 rooms.", "It has fourteen rooms.", "It has 14 rooms."),
        ("It has 14 rooms.", "It has fifteen rooms.", "It has fifteen rooms."),
    ],
)
def test_a_sentence_is_read_plain_and_in_the_sources_spelling(
    folder, monkeypatch, source, reply, read
):
    asked, opinions = [], runtime.Model.opinions
    monkeypatch.setattr(runtime.Model, "opinions", lambda *of: asked.extend(of[1]) or opinions(*of))
    verify(reply, context=source, policy=Policy(semantic=folder))
    assert [question.answers for question in asked] == [[read]]


def test_the_model_is_not_asked_for_an_extreme_of_rows(folder: Path) -> None:
    rows, question = "[('Bolt', 93000), ('Acme', 71000)]", "Who earns the most?"
    policy = Policy(semantic=folder)
    assert verify("It is Bolt who earns most.", context=rows, question=question, policy=policy).ok
