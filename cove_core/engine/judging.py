"""The one call to the user's judge, about the claims that the other checks left open."""

import logging
from collections.abc import Iterator

from cove_core.checks.judge import INSTRUCTIONS, Opinion, Rulings, open_claims, question_about
from cove_core.checks.protocol import Answer, Check
from cove_core.engine.attempts import Attempts, Steps
from cove_core.models.base import Request
from cove_core.models.messages import sendable, user
from cove_core.reading import read
from cove_core.records import Evidence, Finding
from cove_core.repair.excerpts import Topic, excerpt
from cove_core.report import Report
from cove_core.schemas import compile_schema
from cove_core.text.source import Source

logger = logging.getLogger("cove_core.judge")

_WHOLE_SOURCE = 8000
"""A value's role often shows far from it, so a source of a few pages is sent whole."""


def consult_judge(attempts: Attempts, report: Report) -> Steps[bool]:
    """Ask, if there is a judge and something to ask. Then the answer must be assessed again."""
    case = attempts.case
    if attempts.judge_model is None or attempts.opinion or report.verdict == "fail":
        return False
    if not (case.source and (claims := open_claims(report, case))):
        return False
    question = question_about(claims, report, case, _passages(case.source, claims))
    messages = [{"role": "system", "content": INSTRUCTIONS}, user(sendable(question))]
    schema = compile_schema(Rulings)
    try:
        request = Request(messages, "judge", schema.json)
        reply = yield from attempts.ask(request, attempts.judge_model)
    except Exception as error:
        logger.warning("The judge raised %s.", type(error).__name__)
        attempts.opinion = _no_opinion(f"it raised {type(error).__name__}")
        return True
    if reply is None:
        attempts.opinion = _no_opinion(f"Policy.{attempts.spent} was spent")
    elif reply.ended_early:
        attempts.opinion = _no_opinion("its reply may be incomplete")
    elif rulings := read(reply.text, schema, reply.finish_reason, case.policy).value:
        attempts.opinion = Opinion.of(rulings, claims, case)
    else:
        attempts.opinion = _no_opinion("its reply could not be read")
    return True


def _passages(source: Source, claims: list[Evidence]) -> str:
    if len(source.text) <= _WHOLE_SOURCE:
        return source.text
    topics = [Topic([s for s in (c.span, c.nearest) if s], f"{c.path} {c.value}") for c in claims]
    return excerpt(source, topics, most_topics=len(topics))


def _no_opinion(reason: str) -> Check:
    def judge_failed(answer: Answer) -> Iterator[Finding]:
        yield Finding("not_judged", "", f"The judge gave no ruling: {reason}.", "warning")

    return judge_failed
