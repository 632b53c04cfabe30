"""A claim that something was done needs a call that did it."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from cove_core.cases.chat_evidence import is_chat
from cove_core.cases.conversation import ToolUse, Turn
from cove_core.checks.claims.doubts import Doubt
from cove_core.checks.claims.identifiers import codes_in
from cove_core.checks.claims.polarity import NEGATION
from cove_core.checks.claims.splitting import Claim, split_claims
from cove_core.checks.claims.terms import stem, stems
from cove_core.checks.fields.profiles import split_key
from cove_core.checks.protocol import Answer, Clear, Result
from cove_core.records import Evidence

# Each line is one kind of deed, in the words of claims and of tools' names.
_OUTSIDE = """
    book reserve
    cancel
    send sent email text notify message forward transfer pay paid wire
    refund reimburse
    order purchase buy bought
    schedule reschedule
    block freeze froze frozen lock suspend
    submit file report escalate
    charge
    restart retry retried rerun
"""
# An assistant with no tools does these to a text.
_ANYWHERE = """
    open create raise log add issue register
    delete remove clear
    update change set reset move switch raise apply renew activate enable disable
"""
_KINDS = [
    set(map(stem, line.split())) for line in (_OUTSIDE + _ANYWHERE).split("\n") if line.strip()
]
_DEEDS, _OUTSIDE_DEEDS = set().union(*_KINDS), set(stems(_OUTSIDE))
_READS = set(split_key("get search list find lookup look read check fetch query retrieve"))
_ADVERBS = r"(?:(?:just|now|also|already|successfully|gone ahead and|went ahead and|been) +)*"
_PAST = r"(?P<verb>[a-z]+ed|sent|paid|bought|froze|frozen|set|reset|went through)\b"
_BY_ME = re.compile(rf"\b(?:I|we)(?:['’]ve| have)? +{_ADVERBS}{_PAST}", re.I)
_TO_IT = re.compile(
    rf"\b(?:has|have|was|were|is(?= now| confirmed)|are(?= now)|['’]s(?= been)) +{_ADVERBS}{_PAST}",
    re.I,
)
_SUCCEEDED = re.compile(
    r"\b(?:confirmed|completed|processed|successful(?:ly)?|went through|all set|done)\b", re.I
)
_NOT_YET = re.compile(r"\b(?:if|once|when|after|until|before|unless|whether)\b", re.I)
_FAILURE = re.compile(
    r"""\A\W*(?:error|failed|exception|traceback|the\ tool\ was\ not\ run
        |user\ (?:rejected|declined))\b
      |\A\s*\{[^{\[]*["']
        (?:(?:status|result|state)["']:\ ?["'](?:error|fail|declined|rejected|denied)
        |error["']:\ ?(?:["'{]\W?\w|true)|(?:ok|success)["']:\ ?false)""",
    re.I | re.X,
)
_NUMBER = re.compile(r"\d+(?:\.\d*[1-9])?")


class _Call(NamedTuple):
    use: ToolUse
    result: str
    is_recent: bool
    """It was made since the user last spoke."""

    @property
    def terms(self) -> set[str]:
        return set(map(stem, split_key(self.use.name)))

    @property
    def worked(self) -> bool:
        return self.use.outcome == "ok" and not _FAILURE.search(self.result[:2000])


def check_actions(answer: Answer) -> Iterator[Result]:
    turns = answer.case.turns
    if answer.is_taken or not is_chat(turns) or answer.task in ("summary", "code"):
        return
    calls = [call for call in _calls(turns) if _READS.isdisjoint(split_key(call.use.name)[:1])]
    has_tools = any(turn.use for turn in turns)
    spent: set[int] = set()
    for claim in split_claims(answer.data):
        deed = _deed_in(claim, calls, has_tools, answer)
        if deed is None:
            continue
        call, objection = _call_for(deed, claim, calls, spent), None
        if call is None:
            objection = "No tool was called that did this."
        elif not call.worked:
            ended = (
                "A person rejected the call"
                if call.use.outcome == "rejected"
                else "An error ended the call"
            )
            objection = f"{ended} of {call.use.name}."
        elif other := _other_value(claim, call, turns):
            objection = f"{call.use.name} did not run with {other}."
        if objection:
            yield Evidence("", claim.text, "unsupported", note=objection, position=claim.position)
            yield Doubt("action_not_done", objection).about(claim)
        elif call and all(
            f.severity == "warning" or f.code == "misplaced_number"
            for f in answer.findings
            if f.position == claim.position
        ):
            yield from (
                Clear(f) for f in answer.findings if f.position == claim.position and not f.certain
            )
            answer.settled.add(("", claim.position))
            yield Evidence(
                "",
                claim.text,
                "derived",
                note=f"{call.use.name} did it.",
                position=claim.position,
                signals={"action.done": 1.5},
            )


def _calls(turns: Sequence[Turn]) -> list[_Call]:
    asked = max((at for at, turn in enumerate(turns) if turn.role == "user"), default=0)
    return [_Call(turn.use, turn.text, at > asked) for at, turn in enumerate(turns) if turn.use]


def _deed_in(claim: Claim, calls: list[_Call], has_tools: bool, answer: Answer) -> str | None:
    """The stem of its verb, or "" where it only says that the call went well."""
    text = claim.asserted
    found = _BY_ME.search(text) or _TO_IT.search(text) or _SUCCEEDED.search(text)
    if (
        not found
        or NEGATION.search(text, 0, found.end())
        or _NOT_YET.search(text, 0, found.start())
    ):
        return None
    if _SUCCEEDED.search(found[0]):
        return "" if any(call.is_recent for call in calls) else None
    verb, tools = stem(found["verb"]), {term for call in calls for term in call.terms}
    if verb not in (_DEEDS if has_tools else _OUTSIDE_DEEDS) | tools:
        return None
    if found.re is _BY_ME:
        return verb
    # "It was cancelled in May" may only tell what the source says.
    told = {
        t for p in answer.case.source.passages if p.role != "user" for t in stems(p.text[:20_000])
    }
    is_asked = not _kind_of(verb).isdisjoint(stems(answer.question)) and "?" not in answer.question
    return verb if not _kind_of(verb).isdisjoint(tools) or (is_asked and verb not in told) else None


def _kind_of(verb: str) -> set[str]:
    return {verb}.union(*(kind for kind in _KINDS if verb in kind))


def _call_for(verb: str, claim: Claim, calls: list[_Call], spent: set[int]) -> _Call | None:
    """The call that the claim speaks of: by its verb, by what it acts on, or the only one left."""
    tests: tuple[Callable[[_Call], bool], ...] = (
        lambda call: verb in call.terms,
        lambda call: bool(verb) and bool(_kind_of(verb) & call.terms) and id(call) not in spent,
        lambda call: bool(call.terms & set(claim.stems)) and (not verb or id(call) not in spent),
        lambda call: (
            call.is_recent
            and (not verb or id(call) not in spent)
            and (not verb or call.terms.isdisjoint(_DEEDS))
        ),
    )
    own = next(filter(None, ([call for call in calls if test(call)] for test in tests)), [])
    said = _values(claim.asserted)
    ranked = sorted(
        own,
        key=lambda call: (len(said & _values(str(call.use.asked))), call.is_recent, call.worked),
    )
    spent.update(map(id, ranked[-1:]))
    return ranked[-1] if ranked else None


def _other_value(claim: Claim, call: _Call, turns: Sequence[Turn]) -> str | None:
    """A value that was asked for, where the call ran with another of its kind."""
    ran = _values(str(call.use.ran_with or call.use.asked))
    wanted = _values(" ".join([str(call.use.asked), *(t.text for t in turns if t.role == "user")]))
    said = _values(claim.asserted)
    for value in sorted((said & wanted) - ran - _values(call.result)):
        if any(
            other[0].isdigit() == value[0].isdigit()
            and other not in said
            and abs(len(other) - len(value)) < 2
            for other in ran
        ):
            return value
    return None


def _values(text: str) -> set[str]:
    codes = codes_in(text)
    for code in codes:
        text = text.replace(code, " ")
    return {
        *codes,
        *_NUMBER.findall(re.sub(r"\d{4}-\d\d-\d\d\S*|(?<=\d),(?=\d{3})|\.0+\b", "", text)),
    }
