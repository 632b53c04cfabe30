"""The one loop: ask, read, check, repair, compare. It does no I/O; `drivers` makes its calls."""

from dataclasses import replace

from cove_core.engine.attempts import Attempts, Parsed, Steps
from cove_core.engine.cascade import Cascade
from cove_core.engine.consistency import at_sample_temperature, check_consistency
from cove_core.engine.judging import consult_judge
from cove_core.engine.snapping import offer_with_snap
from cove_core.models.base import Reply
from cove_core.models.messages import all_text
from cove_core.records import Finding
from cove_core.repair.risk import is_risky
from cove_core.report import Report


def answer(attempts: Attempts, reply: Reply | None) -> Steps[None]:
    """Leave the outcome in `attempts`. `reply` is the first reply, if the caller has it."""
    policy = attempts.case.policy
    request = attempts.whole_request("answer")
    if policy.consistency == "always" and policy.temperature is None:
        request = at_sample_temperature(attempts, request, 0)
    if reply:
        attempts.budget.spend(request, reply, attempts.model, 0.0)
    elif not (reply := (yield from attempts.ask(request))):
        message = f"Policy.{attempts.spent} was spent before there was a reply."
        findings = [Finding("budget_spent", "", message, "fatal")]
        attempts.best = Report(verdict="fail", value=None, confidence=0.0, findings=findings)
        return

    reading = attempts.read(reply)
    if reading.value is not None:
        yield Parsed(reading.value, reading.data)
    attempts.first = yield from attempts.judge(reading, reply.text)
    if (yield from consult_judge(attempts, attempts.first)):
        attempts.first = yield from attempts.judge(reading, reply.text)
    yield from offer_with_snap(attempts, attempts.first)

    if policy.repair:
        yield from Cascade(attempts).run()
        # A first reply with no value left the judge nothing to rule on until now.
        if (best := attempts.best) and (yield from consult_judge(attempts, best)):
            attempts.best = yield from attempts.edited(best, best.data, [])
            yield from Cascade(attempts).run()
    if (best := attempts.best) and _wants_second_sample(attempts, best, reply):
        attempts.best = best = yield from check_consistency(attempts, best)
    if best and not best.ok and attempts.spent and attempts.spent != "max_calls":
        note = Finding("budget_spent", "", f"Policy.{attempts.spent} stopped the run.", "warning")
        attempts.best = replace(best, findings=[*best.findings, note])


def _wants_second_sample(attempts: Attempts, best: Report, reply: Reply) -> bool:
    mode = attempts.case.policy.consistency
    if mode == "never" or best.verdict == "fail":
        return False
    return mode == "always" or is_risky(best, len(all_text(attempts.messages)), reply.mean_logprob)
