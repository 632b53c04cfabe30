"""How often each kind of suggestion is right: python -m benchmarks.suggestions DATA_FOLDER

It writes the shares that repair ships with. A suggestion is right if it gives the gold value.
Each set is reweighted to 75% right answers, so that a kind pays for its false alarms.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.examples import GOLD_RECEIPTS, Example, command_line, load, sample, twins_of
from benchmarks.figures import SHARE_RIGHT
from benchmarks.fit_confidence import DOMAINS, FOLDS
from benchmarks.opinions import remembered, reports_on
from cove_core import Policy, Report
from cove_core.apps.evaluation.intervals import bootstrap
from cove_core.apps.evaluation.scoring import fields_right
from cove_core.checks.single_field import likeliest_value
from cove_core.engine.verification import build_case
from cove_core.repair import guesses
from cove_core.schemas.paths import MISSING, format_path, leaves, parse_path, value_at
from cove_core.text.numbers import find_numbers

SHIPPED = Path(guesses.__file__).with_name("suggestions.json")
SETS = ("fields", "planted", GOLD_RECEIPTS)


class Suggestion(NamedTuple):
    example: Example
    kind: str
    is_right: bool
    weight: float


def suggestions(labelled: Sequence[tuple[Example, Report]]) -> Iterator[Suggestion]:
    """Those that a repair would be asked with, and what a pointer would say for each gold field."""
    # The recorded receipts come from strong models, which seldom give part of a value.
    twins = twins_of([example for example, _ in labelled if example.set_name == GOLD_RECEIPTS])
    labelled = [*labelled, *((twin, twin.verify()) for twin in twins)]
    sizes = Counter((example.set_name, example.correct) for example, _ in labelled)
    for example, report in labelled:
        right, wrong = sizes[example.set_name, True], sizes[example.set_name, False]
        share = SHARE_RIGHT / right if example.correct else (1 - SHARE_RIGHT) / wrong
        for kind, path, text in [*_offers(report), *_pointers(example)]:
            gold = value_at(example.gold, parse_path(path), MISSING)
            if gold is not MISSING and not isinstance(gold, dict):
                weight = share * (right + wrong) if wrong else 1.0
                yield Suggestion(example, kind, _gives(text, gold), weight)


def shares(seen: Iterable[Suggestion]) -> dict[str, float]:
    return {kind: round(_share(own), 2) for kind, own in _by_kind(seen).items()}


def left_out(seen: Sequence[Suggestion]) -> Callable[[Example], dict[str, float]]:
    """The shares for an example, measured without its set, or in a domain without its document."""

    def part(example: Example) -> tuple[str, int]:
        return example.group, example.context_id % FOLDS if example.group in DOMAINS else 0

    without = cache(lambda own: shares(s for s in seen if part(s.example) != own))
    return lambda example: without(part(example))


def _offers(report: Report) -> Iterator[tuple[str, str, str]]:
    domain = guesses.domain_of(report)
    for fault in report.faults:
        if fault.path and (text := fault.suggestion):
            yield guesses.kind_of(fault.code, text, domain), fault.path, text


def _pointers(example: Example) -> Iterator[tuple[str, str, str]]:
    if example.correct and example.gold is not None and example.family != "fields":
        case = build_case(Policy(), **example.arguments | {"task": "document"})
        for path, _ in leaves(example.gold):
            if text := likeliest_value(case, format_path(path)):
                yield guesses.kind_of(guesses.POINTER, text), format_path(path), text


def _gives(text: str, gold: Any) -> bool:
    """For a list, the suggestion is a row that the answer lacks."""
    if isinstance(gold, list):
        texts = [[str(value) for _, value in leaves(row)] for row in gold]
        return any(all(value in text for value in row) for row in texts)
    amounts = [n for n in find_numbers(str(gold)) if n.currencies and n.end == len(str(gold))]
    gold = str(gold)[amounts[0].start :] if amounts else gold  # "RM 59.20" is 59.20
    return fields_right({"": text}, {"": gold})[""]


def _by_kind(seen: Iterable[Suggestion]) -> dict[str, list[Suggestion]]:
    kinds = defaultdict(list)
    for suggestion in sorted(seen, key=lambda suggestion: suggestion.kind):
        kinds[suggestion.kind].append(suggestion)
    return kinds


def _share(seen: Sequence[Suggestion]) -> float:
    """With one more right and one more wrong, so that a few cases prove little."""
    return (sum(s.weight for s in seen if s.is_right) + 1) / (sum(s.weight for s in seen) + 2)


def main() -> None:
    args = command_line(__doc__).parse_args()
    with remembered():
        examples = sample(load(args.folder, SETS), args.rows)
        seen = list(suggestions(reports_on(examples, Policy())))
    print("| Kind | Cases | Sets | Right, % | Offered |\n|---|---|---|---|---|")
    for kind, own in _by_kind(seen).items():
        share = bootstrap(own, lambda drawn: 100 * _share(drawn), lambda s: s.example.context_id)
        is_offered = shares(own)[kind] >= guesses.LOWEST_SHARE_RIGHT
        sets = len({suggestion.example.group for suggestion in own})
        print(f"| `{kind}` | {len(own)} | {sets} | {share:.0f} | {'yes' if is_offered else 'no'} |")
    SHIPPED.write_text(json.dumps(shares(seen), indent=1) + "\n", encoding="ascii")


if __name__ == "__main__":
    main()
