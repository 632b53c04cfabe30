"""Code: syntax, undefined names, the requested signature, placeholders, style and tests.

The code is parsed and never run, except by the runner that the user puts in the policy.
"""

import re
from collections.abc import Iterator
from itertools import islice
from textwrap import indent

from cove_core.cases.case import Case
from cove_core.cases.tasks import CODE_FIELDS
from cove_core.checks.code.blocks import Block, parse, python_blocks, quietly, try_parse
from cove_core.checks.code.functions import (
    check_bodies,
    check_returns,
    check_signatures,
    functions_in,
    ignores_a_parameter,
)
from cove_core.checks.code.languages import LANGUAGES, blocks_in, faults_in, left_out
from cove_core.checks.code.lint import MAX_FINDINGS, lint, style
from cove_core.checks.code.request import Request
from cove_core.checks.code.runner import SubprocessRunner
from cove_core.checks.protocol import Answer, Result, Score, Signal
from cove_core.records import Finding, Severity
from cove_core.schemas.paths import format_path, leaves

MAX_CODE_CHARS = 100_000
"""Python's compiler is not linear on every input, so longer code is left unchecked."""
_MAX_QUESTION_CHARS = 20_000
_CODE_SIGN = re.compile(r"[`=({;<|$]|\bselect\b|^[a-z_]+:\s", re.I | re.M)


def check_code(answer: Answer) -> Iterator[Result]:
    if answer.task != "code" or answer.is_taken:
        return
    texts = _texts(answer)
    if sum(map(len, texts.values())) > MAX_CODE_CHARS:
        yield _not_checked(f"it is longer than {MAX_CODE_CHARS:,} characters")
        if answer.case.tests:
            yield _not_run("the code is too long", answer.case)
        return
    with quietly():
        question, context = answer.question[-_MAX_QUESTION_CHARS:], answer.source[:MAX_CODE_CHARS]
        request = Request(question, answer.case.tests, context)
        blocks = [
            b for path, text in texts.items() for b in python_blocks(text, path, request.language)
        ]
        is_python = blocks and request.language not in LANGUAGES
        others = [] if is_python else _other_blocks(texts, request)
        if others:
            results = list(_inspect_others(others, request, answer.case))
        else:
            results = _inspect(blocks, request) if blocks else [_no_python(texts, request)]
    yield from results
    if request.tests and not others:
        yield from _test(blocks, request, answer.case)


def _other_blocks(texts: dict[str, str], request: Request) -> list[tuple[str, Block]]:
    has_code = any(_CODE_SIGN.search(text) for text in texts.values())
    is_in_words = request.is_how_to and not any("```" in text for text in texts.values())
    if request.language == "python" or not has_code or is_in_words:
        return []
    return [b for path, text in texts.items() for b in blocks_in(text, path, request.language)]


def _inspect_others(
    blocks: list[tuple[str, Block]], request: Request, case: Case
) -> Iterator[Result]:
    faults = list(islice(faults_in(blocks, request.language), MAX_FINDINGS))
    yield from faults
    is_broken = any(
        fault.severity == "error" and fault.code != "placeholder_code" for fault in faults
    )
    if is_broken or any(language in LANGUAGES for language, _ in blocks):
        yield Score("syntax_validity", not is_broken)
    else:
        yield _not_checked(f"there is no parser for {blocks[0][0]}")
    if not case.tests:
        return
    if is_broken or isinstance(case.policy.runner, SubprocessRunner):
        yield _not_run(
            "the code is not valid" if is_broken else "SubprocessRunner runs only Python", case
        )
    else:
        _, main = next(
            (b for b in blocks if b[0] == LANGUAGES.get(request.language or "")), blocks[0]
        )
        yield from _run(main.code, main.path, request, case)


def _texts(answer: Answer) -> dict[str, str]:
    """The reply, or those of its fields that hold code, by path."""
    texts = [(path, value) for path, value in leaves(answer.data) if isinstance(value, str)]
    named = [(path, text) for path, text in texts if not path or path[-1] in CODE_FIELDS]
    chosen = named or [(path, text) for path, text in texts if "def " in text or "```" in text]
    return {format_path(path): text for path, text in chosen}


def _not_checked(reason: str) -> Finding:
    return Finding("code_not_checked", "", f"The code was not checked: {reason}.", "warning")


def _no_python(texts: dict[str, str], request: Request) -> Finding:
    path = next(iter(texts), "")
    if texts and not any(_CODE_SIGN.search(text) for text in texts.values()):
        if request.language in (None, "python") and not request.is_how_to:
            return Finding("no_code", path, "The answer holds no code.")
    elif request.language == "python" and request.signatures:
        name = request.signatures[0].name
        if not any(f"def {name}" in text or "lambda" in text for text in texts.values()):
            return Finding("no_code", path, f"The answer holds no Python code that defines {name}.")
    return _not_checked("no code was found in it")


def _inspect(blocks: list[Block], request: Request) -> list[Result]:
    _complete_stub(blocks[0], request)
    syntax = [fault for block in blocks if (fault := _parse(block, is_first=block is blocks[0]))]
    if any(fault.severity == "error" for fault in syntax):
        return [*syntax[:MAX_FINDINGS], Score("syntax_validity", 0)]
    try:
        linted = lint(blocks, request)
        found = [
            *syntax[:MAX_FINDINGS],
            *linted.findings,
            *islice(check_signatures(blocks, request, linted.bound), 10 * MAX_FINDINGS),
            *islice(check_returns(blocks, request), MAX_FINDINGS),
            *islice(check_bodies(blocks, request), MAX_FINDINGS),
            *(left_out(blocks[0]) if not request.is_how_to else ()),
        ]
    except RecursionError:
        return [_not_checked("it is nested too deeply")]
    findings = list({finding.message: finding for finding in found}.values())
    return [
        *findings,
        Score("syntax_validity", 1),
        Score("style", style(blocks, linted.remarks)),
        *_signals(blocks),
    ]


def _complete_stub(block: Block, request: Request) -> None:
    """A reply may give only the body of the function that the question begins."""
    if block.defines or try_parse(block.code) or "def " not in request.question:
        return
    completed = f"{request.question.rstrip()}\n{indent(block.code, '    ')}"
    if try_parse(completed):
        block.code = completed


def _parse(block: Block, *, is_first: bool) -> Finding | None:
    try:
        block.tree = parse(block.code)
    except SyntaxError as error:
        line = error.lineno or 1
        message = f"Line {line} of the code is not valid Python: {error.msg}."
        # A later block that defines nothing is often sample output under the wrong tag.
        return block.finding(
            "syntax_error", message, line, is_error=is_first or bool(block.defines)
        )
    return None


def _signals(blocks: list[Block]) -> Iterator[Signal]:
    if any(ignores_a_parameter(function) for block in blocks for function in functions_in(block)):
        yield Signal("code.ignored_parameter", -0.5)


def _test(blocks: list[Block], request: Request, case: Case) -> Iterator[Result]:
    runner = case.policy.runner
    # Usage examples stay out: they may wait for input or open files that do not exist.
    needed = [block for block in blocks if block.defines or block is blocks[0]]
    if runner is None or not needed or not all(block.tree for block in needed):
        reason = "Policy.runner is not set" if runner is None else "there is no valid Python"
        yield _not_run(reason, case)
        return
    preamble = [*request.imports, *(f"import {name}" for name in sorted(request.test_modules))]
    if any("from __future__" in block.code for block in needed):
        program = "\n".join([*(block.code for block in needed), *preamble])
    else:
        program = "\n".join([*preamble, *(block.code for block in needed)])
    yield from _run(program, needed[0].path, request, case)


def _run(program: str, path: str, request: Request, case: Case) -> Iterator[Result]:
    runner = case.policy.runner
    assert runner, "tests are refused without one"
    failures = [(test, why) for test in request.tests if (why := runner(program, test)) is not None]
    for test, why in failures[:MAX_FINDINGS]:
        yield Finding("test_failed", path, f"The test `{test}` failed: {why}", snippet=test)
    failed = len(failures) / len(request.tests)
    yield Score("test_pass_rate", 1 - failed)
    if not failures:
        yield Signal("code.tests_passed", 2.0)


def _not_run(reason: str, case: Case) -> Finding:
    """The user's own tests must run. Those that only stand in the question need not."""
    severity: Severity = "error" if case.tests else "warning"
    return Finding("tests_not_run", "", f"The tests were not run: {reason}.", severity)
