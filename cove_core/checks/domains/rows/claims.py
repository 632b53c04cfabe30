"""Each claim of an answer, held against the rows that it speaks of."""

import re
from collections.abc import Iterator

from cove_core.checks.claims.doubts import Doubt
from cove_core.checks.claims.figures import find_figures
from cove_core.checks.claims.splitting import Claim, split_claims
from cove_core.checks.claims.terms import stems
from cove_core.checks.domains.rows.reading import Rows
from cove_core.checks.domains.rows.sentences import EXTREMES, WORKED_OUT, Sentence, says_none
from cove_core.checks.domains.rows.table import Chosen, Table, operations_in
from cove_core.checks.fields.form import form_of
from cove_core.checks.fields.leaves import derived, doubt
from cove_core.checks.protocol import Answer, Clear, Result
from cove_core.locales import ANY
from cove_core.records import Evidence, Finding
from cove_core.text.folding import words

_ABOUT_FIGURES = ("unsupported_number", "misplaced_number", "negation_flipped")
_ABOUT_DATES = ("unsupported_date",)
_MOST_CLAIMS = 200
_SAYS_IT_FAILED = re.compile(r"\b(?:sorry|unable|fail|error|problem|unfortunately|try)", re.I)


def judge(answer: Answer, result: Rows) -> Iterator[Result]:
    text, question = answer.data, answer.case.question[-500:]
    if not isinstance(text, str):
        yield from _fields(answer, Table(result), question) if len(result.rows) > 1 else ()
    elif text.strip() == result.text.strip():
        if result.is_error:
            yield Finding(
                "source_is_error", "", "The query failed, so there is no answer.", "fatal"
            )
    elif result.rows:
        yield from _sentences(answer, Table(result), question)
    else:
        yield from _without_rows(answer, result)


def _without_rows(answer: Answer, result: Rows) -> Iterator[Result]:
    for claim in split_claims(answer.data):
        if result.is_error:
            is_retold = 2 * len(set(claim.stems) & set(stems(result.text))) > len(claim.stems)
            if (
                _SAYS_IT_FAILED.search(claim.text)
                or is_retold
                or says_none(claim)
                or not claim.stems
            ):
                yield from _settled(answer, claim, "It says that there was an error.")
            else:
                yield Finding(
                    "source_is_error",
                    "",
                    "The source is an error, which supports nothing.",
                    "error",
                    claim.position,
                    claim.text,
                )
        elif says_none(claim):
            yield from _settled(answer, claim, "The result is empty.")
        elif claim.stems and not _SAYS_IT_FAILED.search(claim.text):
            yield Doubt("unsupported_claim", "The result has no rows.").about(claim)


def _sentences(answer: Answer, table: Table, question: str) -> Iterator[Result]:
    asked = table.spoken_of(question, is_question=True)
    claims = split_claims(answer.data)[:_MOST_CLAIMS]
    # The semantic model sees only some rows, and cannot count or compare them.
    if {*WORKED_OUT, *EXTREMES, "compared"} & {*operations_in(f"{question} {answer.data[:2000]}")}:
        answer.settled.update(("", claim.position) for claim in claims)
    for at, claim in enumerate(claims if asked is not None else ()):
        assert asked is not None
        wanted = operations_in(question) if at == 0 or not claims[at - 1].figures else []
        sentence = Sentence(table, claim, question, asked, wanted, is_first=at == 0)
        if wrong := sentence.wrong_figure() or sentence.wrong_row() or sentence.wrong_extreme():
            yield wrong.about(claim)
        elif sentence.quotes_dates():
            yield from _settled(answer, claim, "Its dates are those of its rows.", _ABOUT_DATES)
        elif sentence.is_worked_out() or (table.rows == [[0]] and says_none(claim)):
            yield from _settled(
                answer, claim, "It is worked out from all the rows that it speaks of."
            )
    if (
        asked is not None
        and claims
        and (message := _wrong_list(table, question, asked, answer.data))
    ):
        yield Finding("missing_row", "", message, certain=False)


def _wrong_list(table: Table, question: str, asked: Chosen, text: str) -> str | None:
    wanted, said = set(operations_in(question)), set(operations_in(text))
    is_list = "every" in wanted or ("which" in wanted and asked != table.everything)
    if not is_list or wanted & {*WORKED_OUT, *EXTREMES, "compared", "advice"} or "some" in said:
        return None
    asked_about = {column for column, _ in table.named(question)}
    named = [(column, rows) for column, rows in table.named(text) if column not in asked_about]
    if not named:
        return None
    key = max(
        (column for column, _ in named), key=lambda column: len({row[column] for row in table.rows})
    )
    covered = frozenset().union(*(rows for column, rows in named if column == key))
    ids = {figure.value for figure in find_figures(text, ANY)}
    covered |= {at for at in asked for column in table.ids if table.rows[at][column] in ids}
    # A name may be shortened.
    missing = [
        name
        for at in sorted(asked - covered)
        if set(words(name := str(table.rows[at][key]))).isdisjoint(words(text))
    ]
    return (
        f"The answer leaves out {', '.join(list(dict.fromkeys(missing))[:10])}."
        if missing
        else None
    )


def _fields(answer: Answer, table: Table, question: str) -> Iterator[Result]:
    form, asked = form_of(answer), table.spoken_of(question, is_question=True)
    for leaf in form.leaves if form and asked else ():
        assert form and asked
        names = [
            name for name in operations_in(leaf.field.name) if name in (*WORKED_OUT, "max", "min")
        ]
        is_column = any(words(leaf.field.name) == words(header) for header in table.headers)
        if (
            len(names) != 1
            or leaf.field.in_list
            or is_column
            or type(leaf.value) not in (int, float)
        ):
            continue
        own = table.spoken_of(leaf.field.name, is_question=False) or asked
        subsets = [own] if own != table.everything else [asked, table.everything]
        results = [
            x
            for rows in subsets
            for name in {names[0], "count" if names[0] == "sum" else names[0]}
            for x in table.results(name, rows, table.measures(leaf.field.name))
        ]
        slack = 0.5 * 10.0 ** -len(str(leaf.value).partition(".")[2])
        if any(
            abs(value - leaf.value) <= slack
            for value in [*results, *table.distinct(asked, leaf.field.name)]
        ):
            answer.settled.add((leaf.address, None))
            yield from form.revise(
                leaf, derived("It is worked out from the rows."), **{"rows.worked_out": 2.5}
            )
        elif results:
            yield from form.revise(
                leaf, doubt("wrong_aggregate", f"is not the {names[0]} of the rows")
            )


def _settled(
    answer: Answer, claim: Claim, note: str, codes: tuple[str, ...] = _ABOUT_FIGURES
) -> Iterator[Result]:
    own = [f for f in answer.findings if f.position == claim.position and not f.certain]
    if all(f.code in (*codes, "unsupported_claim") for f in own):
        yield from map(Clear, own)
        answer.settled.add(("", claim.position))
        yield Evidence(
            "",
            claim.text,
            "derived",
            note=note,
            position=claim.position,
            signals={"rows.worked_out": 1.5},
        )
