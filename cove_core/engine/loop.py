"""The one loop: ask, read, check, repair, compare. It does no I/O; `drivers` makes its calls."""

from dataclasses import replace

from cove_core.engine.attempts import Attempts, Parsed, Steps
from cove_core.engine.cascade import Cascade
from cove_core.engine.consistency import at_sample_temperature, check_consistency
from cove_core.engine.continuing import read_whole
from cove_core.engine.copying import replace_copies
from cove_core.engine.in_parts import part_size, read_in_parts
from cove_core.engine.judging import consult_judge
from cove_core.engine.snapping import offer_with_snap
from cove_core.models.base import Reply
from cove_core.models.messages import all_text
from cove_core.parts.splitting import is_overflow
from cove_core.reading import Reading
from cove_core.records import Finding
from cove_core.repair.risk import is_risky
from cove_core.report import Report


def answer(attempts: Attempts, reply: Reply | None) -> Steps[None]:
    """Leave the outcome in `attempts`. `reply` is the first reply, if the caller has it."""
    policy = attempts.case.policy
    if not (first := (yield from _first_reading(attempts, reply))):
        message = f"Policy.{attempts.spent} was spent before there was a reply."
        findings = [Finding("budget_spent", "", message, "fatal")]
        attempts.best = Report(verdict="fail", value=None, confidence=0.0, findings=findings)
        return

    reading, raw = first
    if reading.value is not None:
        yield Parsed(reading.value, reading.data)
    attempts.first = yield from attempts.judge(reading, raw)
    if (yield from consult_judge(attempts, attempts.first)):
        attempts.first = yield from attempts.judge(reading, raw)
    yield from offer_with_snap(attempts, attempts.first)

    if policy.repair:
        yield from replace_copies(attempts)
        yield from Cascade(attempts).run()
        # A first reply with no value left the judge nothing to rule on until now.
        if (best := attempts.best) and (yield from consult_judge(attempts, best)):
            attempts.best = yield from attempts.edited(best, best.data, [])
            yield from Cascade(attempts).run()
    if (best := attempts.best) and _wants_second_sample(attempts, best):
        attempts.best = best = yield from check_consistency(attempts, best)
    if best and not best.ok and attempts.spent and attempts.spent != "max_calls":
        note = Finding("budget_spent", "", f"Policy.{attempts.spent} stopped the run.", "warning")
        attempts.best = replace(best, findings=[*best.findings, note])


def _first_reading(attempts: Attempts, reply: Reply | None) -> Steps[tuple[Reading, str] | None]:
    policy, request = attempts.case.policy, attempts.whole_request("answer")
    if policy.consistency == "always" and policy.temperature is None:
        request = at_sample_temperature(attempts, request, 0)
    size = None if reply else part_size(attempts, was_refused=False)
    if size is None:
        if reply:
            attempts.budget.spend(request, reply, attempts.model, 0.0)
        try:
            if not (reply := reply or (yield from attempts.ask(request))):
                return None
            attempts.mean_logprob = reply.mean_logprob
            return (yield from read_whole(attempts, reply))
        except Exception as error:
            if not (is_overflow(error) and (size := part_size(attempts, was_refused=True))):
                if reply:  # it was the call for its rest that failed
                    attempts.offer((yield from attempts.judge(attempts.read(reply), reply.text)))
                    vars(error)["cove_report"] = attempts.report()
                raise
    attempts.is_in_parts = True
    return (yield from read_in_parts(attempts, size))


def _wants_second_sample(attempts: Attempts, best: Report) -> bool:
    mode = attempts.case.policy.consistency
    if mode == "never" or attempts.is_in_parts or best.verdict == "fail":
        return False
    return mode == "always" or is_risky(
        best, len(all_text(attempts.messages)), attempts.mean_logprob
    )
