"""With no schema, confirmed answers stand in for one: learn from them, and check against them."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from cove_core.checks.protocol import Answer, Check, Result
from cove_core.memory import fingerprints, structure
from cove_core.memory.counts import VOUCHED, Key, Page
from cove_core.memory.key_names import CONFIRMED, learn_names, stands_in
from cove_core.memory.shapes import shape_of
from cove_core.policy import Policy
from cove_core.records import Finding
from cove_core.report import Report


def is_confirmed(report: Report) -> bool:
    """A pass that the source bears out. Passing a format check confirms nothing."""
    statuses = {evidence.status for evidence in report.evidence}
    borne_out = "unsupported" not in statuses and bool(statuses & {"quoted", "derived"})
    return report.verdict == "pass" and borne_out


def learn(
    data: Any,
    page: Page,
    source: str,
    instruction: str,
    *,
    vouched: bool,
    policy: Policy | None = None,
) -> Counter[Key]:
    """What a confirmed answer adds. `source` is a digest that tells documents apart."""
    shape = shape_of(data)
    counts = Counter[Key]([CONFIRMED, *([VOUCHED] if vouched else [])])
    counts.update(structure.witness(page, source))
    if policy is None or policy.structures:
        counts.update(structure.tally(shape))
        counts.update(learn_names(shape, page, stands_in(instruction), source if vouched else None))
    if policy is None or policy.fingerprints:
        fingerprint = fingerprints.fingerprint_of(data, shape)
        counts.update(fingerprints.learn_fingerprint(fingerprint, page))
    return counts


def unlearn(data: Any) -> Counter[Key]:
    """Take back an answer that passed, but that a person has found wrong."""
    shape = shape_of(data)
    counts: Counter[Key] = Counter()
    counts.subtract(structure.tally(shape))
    counts.subtract([CONFIRMED, fingerprints.fingerprint_of(data, shape)])
    return counts


def drift_check(page: Page, learnt: structure.Structure) -> Check:
    def check_drift(answer: Answer) -> Iterator[Result]:
        if not (severity := structure.severity_of(page)):
            return
        policy = answer.case.policy
        found = list(learnt.drift(answer.data, severity)) if policy.structures else []
        yield from found
        if not (policy.fingerprints and (shape := shape_of(answer.data)).is_whole):
            return
        fingerprint = fingerprints.fingerprint_of(answer.data, shape)
        if (score := fingerprints.best_match(fingerprint, page)) is None:
            return
        # Where good answers often differ from all before them, one more that does is no news.
        varied = 5 * page.get(fingerprints.UNMATCHED, 0) > page.get(CONFIRMED, 0)
        if score <= fingerprints.MATCH_ABOVE and not varied:
            message = "The answer is laid out like none of the confirmed answers to this prompt."
            # Prose may vary freely, and a named field makes a better repair than the whole.
            informs = fingerprint[0] == "text" or any(f.severity == "error" for f in found)
            strength = "warning" if informs else severity
            yield Finding("fingerprint_drift", "", message, strength, certain=False)

    return check_drift
