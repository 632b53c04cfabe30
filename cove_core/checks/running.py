"""Runs the checks in order. It does no I/O: what must be awaited goes to the driver."""

import inspect
import logging
import re
from collections.abc import AsyncIterable, Awaitable, Generator, Iterable, Sequence
from pkgutil import resolve_name
from typing import Any, TypeVar

from cove_core.checks.code import check_code
from cove_core.checks.domains.addresses import check_addresses
from cove_core.checks.domains.items import check_items
from cove_core.checks.domains.labels import check_label
from cove_core.checks.domains.parties import check_parties
from cove_core.checks.domains.receipts import check_receipt
from cove_core.checks.domains.rewrites import check_rewrite
from cove_core.checks.domains.rows import check_rows
from cove_core.checks.domains.word_problems import check_word_problem
from cove_core.checks.fields.check import check_fields
from cove_core.checks.fields.metrics import score_fields
from cove_core.checks.fields.prose_fields import is_in_words
from cove_core.checks.image_text import check_images
from cove_core.checks.maths import check_maths
from cove_core.checks.missing_source import check_source_is_there
from cove_core.checks.observations import Misreported, Observations
from cove_core.checks.protocol import Answer, Check, Instead, Result
from cove_core.checks.rules import as_check, name_of
from cove_core.errors import MissingExtra, UsageError
from cove_core.records import Finding

logger = logging.getLogger("cove_core.checks")

_HEAD = 20_000


def _for_prose(name: str, in_fields: bool = False) -> Check:
    """A check that is imported for the first answer in prose, since its word lists load slowly."""

    def check(answer: Answer) -> Any:
        if isinstance(answer.data, str) or (in_fields and is_in_words(answer.data)):
            return resolve_name(f"cove_core.checks.{name}")(answer)
        return None

    check.__name__ = name.partition(":")[2]
    return check


def _if_it_has(hint: str, name: str) -> Check:
    """A domain that is imported only once the request or its source has a sign of it."""
    pattern = re.compile(hint, re.IGNORECASE | re.MULTILINE)

    def check(answer: Answer) -> Any:
        case = answer.case
        texts = (case.question, case.system, case.source.text, str(answer.data))
        if not answer.is_taken and any(pattern.search(text, 0, _HEAD) for text in texts):
            return resolve_name(f"cove_core.checks.domains.{name}")(answer)
        return None

    check.__name__ = name.partition(":")[2]
    return check


def _check_meaning(answer: Answer) -> Any:
    if answer.case.policy.semantic:
        return resolve_name("cove_core.checks.semantic.check:check_meaning")(answer)
    return None


BUILT_IN: dict[str, Check] = {
    "sql": _if_it_has(r"sql|select\b|create table|has columns", "sql:check_sql"),
    "diffs": _if_it_has(r"^@@ -\d", "diffs:check_review"),
    "rewrites": check_rewrite,
    "labels": check_label,
    "fields": check_fields,
    "items": check_items,
    "parties": check_parties,
    "addresses": check_addresses,
    "receipts": check_receipt,
    "field_metrics": score_fields,
    "prose": _for_prose("claims:check_prose", in_fields=True),
    "json_flags": _for_prose("domains.json_flags:check_json_flags"),
    "opening_hours": _for_prose("domains.opening_hours:check_opening_hours"),
    "rows": check_rows,
    "actions": _for_prose("domains.actions:check_actions"),
    "semantic": _check_meaning,
    "prose_metrics": _for_prose("claims:score_prose"),
    "maths": check_maths,
    "word_problems": check_word_problem,
    "code": check_code,
    "images": check_images,
}

T = TypeVar("T")
Checking = Generator[Awaitable[Any], Any, T]
"""Yields what an async check gave, and is sent its result or its error."""


def run_checks(
    answer: Answer, learnt: Iterable[Check] = (), last: Iterable[Check] = ()
) -> Checking[dict[str, float]]:
    """Fill in the answer's claims, findings and signals, and return the scores."""
    case, seen = answer.case, Observations(answer)
    instead = {check.name: check for check in case.checks if isinstance(check, Instead)}
    built_in = (BUILT_IN if case.policy.task_metrics else {}) | instead
    added = [check for check in case.checks if not isinstance(check, Instead)]
    for check in (check_source_is_there, *built_in.values(), *learnt):
        yield from _run(check, seen, is_users=isinstance(check, Instead))
    for check in (*added, *map(as_check, case.rules), *last):
        yield from _run(check, seen, is_users=True)
    seen.close()
    return seen.scores


def require_known_names(checks: Sequence[Check]) -> None:
    for check in checks:
        if isinstance(check, Instead) and check.name not in BUILT_IN:
            names = ", ".join(BUILT_IN)
            raise UsageError(f"There is no built-in check {check.name!r}. They are: {names}.")


def _run(check: Check, seen: Observations, is_users: bool) -> Checking[None]:
    """A check that could not run never counts as passed."""
    try:
        results: object = check(seen.answer)
        if is_users and (inspect.isawaitable(results) or isinstance(results, AsyncIterable)):
            results = yield results if inspect.isawaitable(results) else _gathered(results)
            if isinstance(results, Exception):
                raise results
        for result in _listed(results):
            seen.add(result, is_users=is_users)
    except Misreported as error:
        seen.add(Finding("check_error", "", f"The check {name_of(check)} {error}."))
    except MissingExtra as error:
        seen.add(Finding("check_error", "", f"This answer could not be checked. {error}"))
    except Exception as error:
        # The error's own words may hold a secret, so they go to the log and not to the report.
        logger.exception("The check %s raised.", name_of(check))
        message = f"The check {name_of(check)} raised {type(error).__name__}."
        seen.add(Finding("check_error", "", message))
    seen.end_of_check()


def _listed(results: object) -> list[object]:
    if results is None:
        return []
    if isinstance(results, Iterable) and not isinstance(results, str):
        return list(results)
    if isinstance(results, Result):
        return [results]
    raise Misreported(f"returned a {type(results).__name__}; pass such a function in rules=")


async def _gathered(results: Any) -> list[Result]:
    return [result async for result in results]
