"""An answer from the rows of a query: what it counts, adds up or lists is worked out again."""

from collections.abc import Iterable
from pkgutil import resolve_name

from cove_core.checks.domains.rows.reading import result_in
from cove_core.checks.protocol import Answer, Result


def check_rows(answer: Answer) -> Iterable[Result]:
    if answer.is_taken or answer.task in ("code", "math") or not answer.claims:
        return ()
    result = answer.case.source.index(result_in)
    if result is None:
        return ()
    # It needs the word lists of the prose check, which load slowly.
    found: Iterable[Result] = resolve_name(f"{__name__}.claims:judge")(answer, result)
    return found
