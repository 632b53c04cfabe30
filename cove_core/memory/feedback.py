"""What a person's verdict changes. A later verdict on the same answer takes it back."""

import json
from collections import Counter, defaultdict
from typing import Any

from cove_core.memory import drift, examples, hints
from cove_core.memory.corrections import corrected_paths, mistake_at
from cove_core.memory.counts import REVIEWS, VOUCHED, Changes, Counts, Key, digest
from cove_core.memory.field_names import known_field
from cove_core.memory.labels import answer_id, entry_of, label_of
from cove_core.memory.signature import topics_of
from cove_core.memory.structure import Structure
from cove_core.report import Report, source_of
from cove_core.schemas.paths import Path


def receipts_topic(report: Report) -> Key:
    return REVIEWS, answer_id(report)[:2]


def learn_from(
    counts: Counts, report: Report, correct: bool, correction: Any, keeps_examples: bool
) -> bool:
    """False if the memory had this verdict already."""
    if correction is not None:
        right, wrong = correction, corrected_paths(report, correction)
    else:
        right, wrong = (report.data, []) if correct else (None, [()])
    topics, receipts = topics_of(report.signature), receipts_topic(report)
    answer = answer_id(report) + digest(str(topics), 2)
    verdict = digest(json.dumps([right, sorted(set(wrong), key=str)], default=str))
    earlier = [entry for entry in counts.page(receipts) if entry[0] == answer and len(entry) == 3]
    if any(entry[1] == verdict for entry in earlier):
        return False
    for receipt in earlier:
        undone: Changes = defaultdict(Counter, {receipts: Counter({receipt: -1})})
        for topic, entry, amount in json.loads(receipt[2]):
            undone[tuple(topic)][tuple(entry)] = -amount
        counts.add(undone)

    done = counts.add(_lessons(counts, report, right, wrong))
    log = [(topic, entry, n) for topic, amounts in done.items() for entry, n in amounts.items()]
    replaced = {e: -n for e, n in counts.page(topics.labels).items() if e[0] == answer_id(report)}
    label = Counter(replaced | {entry_of(report, label_of(report, wrong)): 1})
    counts.add({receipts: Counter([(answer, verdict, json.dumps(log))]), topics.labels: label})
    _revise_examples(counts, report, right if keeps_examples else None, bool(wrong))
    return True


def _lessons(counts: Counts, report: Report, right: Any, wrong: list[Path]) -> Changes:
    topics = topics_of(report.signature)
    page, shapes = counts.page(topics.shapes), Counter[Key]()
    if has_schema := "schema" in report.signature:
        fields = {entry[0] for entry in page}
    else:
        if wrong and drift.is_confirmed(report):
            shapes.update(drift.unlearn(report.data))
        if right is not None:
            shapes.update(drift.learn(right, page, digest(repr(right), 4), "", vouched=True))
        # Any stored name will do: a run leaves out each hint whose field it may not name.
        after = Counter(page)
        after.update(shapes)
        fields = set(Structure(+after, lambda _: True).fields())
    mistakes = {
        known_field(path, fields): mistake_at(path, report.data, right, fields)
        for path in wrong[: hints.MAX_FINDINGS]
    }
    changes = {topics.errors: hints.corrections(mistakes, report)}
    return changes if has_schema else changes | {topics.shapes: shapes}


def _revise_examples(counts: Counts, report: Report, right: Any, was_wrong: bool) -> None:
    topic = topics_of(report.signature).examples
    source = "\n\n".join(passage.text for passage in source_of(report)[0])
    page = counts.page(topic)
    unwanted = examples.unlearn_example(report.data, page) if was_wrong else Counter()
    counts.add({topic: Counter({e: -n for e, n in page.items() if e[0] == source} | unwanted)})
    if isinstance(right, dict | list):
        added = examples.learn_example(source, right, counts.page(topic), vouched=True)
        counts.add({topic: added + Counter([VOUCHED] if added else [])})
