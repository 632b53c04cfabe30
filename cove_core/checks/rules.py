"""The user's rules, which are functions of the value, as checks."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from cove_core.checks.observations import Misreported
from cove_core.checks.protocol import Answer, Check, Instead, Rule
from cove_core.records import Finding


def as_check(rule: Rule) -> Check:
    def check(answer: Answer) -> Iterator[Finding] | Awaitable[Iterator[Finding]]:
        async def awaited() -> Iterator[Finding]:
            return _findings(await outcome, rule, answer.data)

        outcome = rule(answer.value)
        return awaited() if inspect.isawaitable(outcome) else _findings(outcome, rule, answer.data)

    check.__name__ = name_of(rule)
    return check


def name_of(function: Callable[..., Any]) -> str:
    if isinstance(function, Instead):
        return name_of(function.check)
    return getattr(function, "__name__", type(function).__name__)


def _findings(outcome: object, rule: Rule, data: Any) -> Iterator[Finding]:
    match outcome:
        case Finding():
            yield outcome
        case None | str():
            if outcome:
                yield Finding("rule_broken", "", outcome)
        case tuple((holds, str(message))) if _is_boolean(holds):
            if not holds:
                yield Finding("rule_broken", "", message or _explain(rule, data))
        case list() | tuple() | Iterator():
            for item in outcome:
                yield from _findings(item, rule, data)
        case _ if _is_boolean(outcome):
            if not outcome:
                yield Finding("rule_broken", "", _explain(rule, data))
        case _:
            raise Misreported(f"returned a {type(outcome).__name__}, not True, False or a message")


def _is_boolean(value: object) -> bool:
    return type(value).__name__ in ("bool", "bool_")  # NumPy's too


def _explain(rule: Rule, data: Any) -> str:
    """A rule that only says False is described by its docstring and the fields that it reads."""
    code = getattr(rule, "__code__", None)
    summary = (rule.__doc__ or "").strip().partition("\n")[0] if code else ""
    names = (*code.co_names, *code.co_consts) if code else ()
    fields = [key for key in data if key in names] if isinstance(data, dict) else []
    message = summary or f"The rule {name_of(rule)} does not hold."
    return f"{message} It concerns {', '.join(fields)}." if fields else message
