"""Ask for the rest of a list that the token limit cut off."""

import json
from dataclasses import replace

from cove_core.engine.attempts import Attempts, Steps
from cove_core.finish_reasons import ending_of
from cove_core.models.base import Reply
from cove_core.parts.continuation import Begun, stand_in
from cove_core.parts.splitting import for_a_part
from cove_core.reading import Reading, read
from cove_core.records import Edit
from cove_core.repair.conversation import with_note
from cove_core.schemas import compile_schema


def read_whole(attempts: Attempts, reply: Reply) -> Steps[tuple[Reading, str]]:
    """The reading of a reply and its text, both with any rest that had to be asked for."""
    reading, case = attempts.read(reply), attempts.case
    begun = Begun.of(reply, reading) if case.policy.repair else None
    if not (begun and (case.question or case.source) and (yield from _finish(attempts, begun))):
        return reading, reply.text
    text = json.dumps(begun.data, ensure_ascii=False)
    reading = attempts.read(Reply(text))
    reading.edits.insert(0, Edit("continued", "", "The reply was cut off, and later ones went on."))
    return reading, text


def _finish(attempts: Attempts, begun: Begun) -> Steps[bool]:
    case, whole = attempts.case, attempts.provider_schema
    schema = whole and for_a_part(compile_schema(whole)).json
    while True:
        request = attempts.whole_request("rest", with_note(attempts.messages, begun.request()))
        if not (reply := (yield from attempts.ask(replace(request, schema=schema)))):
            return False
        more = read(reply.text, compile_schema({}), reply.finish_reason, case.policy)
        if more.data is not None and not more.findings:
            rows = begun.add(more.data)
            if rows and stand_in(rows, case.source):
                attempts.budget.excuse_last_call()
            return rows is not None
        rows = begun.add_cut_off(reply.text) if ending_of(reply.finish_reason) == "limit" else None
        if not rows:
            return False
        if stand_in(rows, case.source):
            attempts.budget.excuse_last_call()
