"""Error pattern memory (EPM): count each failure, and try a hint against it in later prompts."""

import re
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from zlib import crc32

from cove_core.memory.corrections import CONFUSED
from cove_core.memory.counts import CORRECTED, Key, Page, digest
from cove_core.memory.field_names import known_field
from cove_core.memory.hint_record import GRACE_USES, Hint, status_of
from cove_core.memory.hint_wording import advice_for
from cove_core.records import Finding
from cove_core.report import Report
from cove_core.schemas.paths import parse_path

MAX_HINTS = 5
RUNS, FIRST_TRY, DRAWS = ("runs",), ("first_try",), ("draws",)

_BLOCK = 8  # a hint on trial is withheld once in each block of prompts
_BLOCKS_WHEN_PROVEN = 4
MAX_FINDINGS = 200
_MAX_PATTERNS = 100
_CODE = re.compile(r"[a-z_]{1,40}")
# These speak of the checker, the budget or the settings, not of a mistake that the model made.
_NOT_MISTAKES = {"check_error", "low_confidence", "low_score", "budget_spent", "no_source", "audit"}

Pattern = tuple[str, str]
"""A finding's code and its field."""


@dataclass(slots=True)
class Trial:
    """The hints in one prompt, and the known ones that it went without."""

    shown: list[Hint] = field(default_factory=list)
    withheld: list[Hint] = field(default_factory=list)
    retired: list[Hint] = field(default_factory=list)

    def arms(self) -> list[tuple[Hint, str]]:
        """A run that withholds a hint says nothing fair about the other hints."""
        if self.withheld:
            return [(hint, "withheld") for hint in self.withheld]
        return [(h, "uses") for h in self.shown] + [(h, "withheld") for h in self.retired]


def hints_in(topic: Key, page: Page, fields: Container[str] | None = None) -> list[Hint]:
    """Every known failure, the most useful first: by occurrences × success rate."""
    counts: dict[Pattern, dict[str, int]] = {}
    for entry, count in page.items():
        if len(entry) == 3:
            counts.setdefault((entry[0], entry[1]), {})[entry[2]] = count
    hints = [_hint(topic, *pattern, counts[pattern], fields) for pattern in sorted(counts)]
    return sorted(hints, key=lambda hint: -hint.occurrences * hint.success_rate)


def _hint(
    topic: Key, code: str, field: str, counts: dict[str, int], fields: Container[str] | None
) -> Hint:
    """A correction's hint is about the kind of mistake that was corrected most often."""
    kinds = {name.removeprefix("as:"): n for name, n in counts.items() if name.startswith("as:")}
    kind = max(sorted(kinds), key=kinds.__getitem__, default=code)
    other = kind.removeprefix(CONFUSED) if kind.startswith(CONFUSED) else ""
    uses, withheld = counts.get("uses", 0), counts.get("withheld", 0)
    hint = Hint(
        model=topic[1],
        scope=topic[2],
        code=code,
        field=field,
        text=advice_for(kind, field, other if fields is None or other in fields else ""),
        occurrences=counts.get("seen", 0),
        fixes={name[6:]: n for name, n in sorted(counts.items()) if name.startswith("fixed:")},
        uses=uses,
        failures=min(counts.get("uses_failed", 0), uses),
        withheld=withheld,
        withheld_failures=min(counts.get("withheld_failed", 0), withheld),
    )
    hint.status = status_of(hint, "retired" in counts)
    return hint


def choose(hints: list[Hint]) -> Trial:
    """Take the best hints. Two on trial for one field would each hide the other's effect."""
    trial, on_trial = Trial(), set()
    for hint in hints:
        if hint.status == "retired":
            trial.retired.append(hint)
        elif hint.text and len(trial.shown) < MAX_HINTS:
            repeats = any(hint.text == other.text for other in trial.shown)
            if not repeats and not (hint.status == "trial" and hint.field in on_trial):
                trial.shown.append(hint)
                if hint.status == "trial" and hint.field:
                    on_trial.add(hint.field)
    return trial


def withhold(trial: Trial, draw: int) -> None:
    """Leave out at most one hint. Its place in each block is shuffled, to miss any rhythm."""
    block, place = divmod(draw, _BLOCK)
    index = (place + crc32(str(block).encode())) % _BLOCK
    if index < len(trial.shown):
        hint = trial.shown[index]
        due = hint.status == "trial" or (block + index) % _BLOCKS_WHEN_PROVEN == 0
        if due and hint.uses >= GRACE_USES:
            trial.withheld.append(trial.shown.pop(index))


def as_sent(hints: list[Hint], sent: str) -> Trial:
    """Work out the trial of a prompt that has already gone out."""
    chosen = choose(hints)
    shown = [hint for hint in hints if hint.text and hint.text in sent]
    absent = [h for h in chosen.shown if h.text not in sent and h.uses >= GRACE_USES]
    return Trial(shown, absent, [hint for hint in chosen.retired if hint.text not in sent])


def outcome(
    trial: Trial, page: Page, first: Report, final: Report, fields: Container[str]
) -> Counter[Key]:
    """What one run adds to its error patterns."""
    counts: Counter[Key] = Counter([RUNS, FIRST_TRY] if first.ok else [RUNS])
    faults, unresolved = patterns_in(first.faults, fields), patterns_in(final.faults, fields)
    # A doubt may be a false alarm, unless a repair has found a better value.
    is_mended = final.ok and final.data != first.data
    real = patterns_in([fault for fault in first.faults if fault.certain or is_mended], fields)
    repairs = [call.purpose for call in final.calls[1:] if call.purpose != "sample"]
    fix = repairs[-1] if repairs else "edit"
    for pattern in _with_room(real, page):
        counts[*pattern, "seen"] = 1
        if pattern not in unresolved and final.verdict != "fail":
            counts[*pattern, f"fixed:{fix}"] = 1
    # An unreadable reply hides every other fault, and must not pass for a hint's success.
    unreadable = first.verdict == "fail" and first.data is None
    for hint, arm in trial.arms():
        counts[hint.code, hint.field, arm] = 1
        if unreadable or (hint.code, hint.field) in faults:
            counts[hint.code, hint.field, f"{arm}_failed"] = 1
    for hint in trial.retired:
        if (hint.code, hint.field, "retired") not in page:
            counts[hint.code, hint.field, "retired"] = 1
    return counts


def arms_for_feedback(trial: Trial) -> dict[str, str]:
    """Only a person sees a corrected field fail, so the report notes which hints it had."""
    return {_label(hint.field): arm for hint, arm in trial.arms() if hint.code == CORRECTED}


def corrections(mistakes: dict[str, str], report: Report) -> Counter[Key]:
    """`mistakes` has each corrected field, with the kind of its mistake if that is known."""
    counts: Counter[Key] = Counter()
    for name, kind in mistakes.items():
        counts.update(
            (CORRECTED, name, tally) for tally in ("seen", f"as:{kind}") if tally != "as:"
        )
        if (arm := report.signature.get(_label(name))) in ("uses", "withheld"):
            counts[CORRECTED, name, f"{arm}_failed"] = 1
    return counts


def _with_room(patterns: set[Pattern], page: Page) -> list[Pattern]:
    """Take no more patterns than a topic can hold with all the counts of their trials."""
    known = [pattern for pattern in patterns if (*pattern, "seen") in page]
    if len(known) == len(patterns):
        return known
    room = _MAX_PATTERNS - sum(entry[-1] == "seen" for entry in page)
    return known + sorted(patterns.difference(known))[: max(room, 0)]


def _label(field: str) -> str:
    return f"hint:{digest(field, 4)}"


def patterns_in(faults: list[Finding], fields: Container[str]) -> set[Pattern]:
    return {
        (
            fault.code if _CODE.fullmatch(fault.code) else "other",
            known_field(parse_path(fault.path), fields),
        )
        for fault in faults[:MAX_FINDINGS]
        if fault.code not in _NOT_MISTAKES
    }
