"""Undefined names and style, from pyflakes and the syntax tree."""

import ast
import re
import sys
from dataclasses import dataclass, field

from cove_core.checks.code.blocks import Block
from cove_core.checks.code.functions import functions_in
from cove_core.checks.code.request import Request
from cove_core.records import Finding

MAX_FINDINGS = 20
_LONG_LINE = 100


@dataclass(slots=True)
class Lint:
    findings: list[Finding] = field(default_factory=list)
    bound: set[str] = field(default_factory=set)
    """The names that the code defines at its top level."""
    remarks: int = 0
    """What else pyflakes noticed, such as an unused import."""


def lint(blocks: list[Block], request: Request) -> Lint:
    from pyflakes import checker, messages

    checked = [(b, checker.Checker(b.tree, withDoctest=False)) for b in blocks if b.tree]
    result = Lint()
    for _, flakes in checked:
        modules = (scope for scope in flakes.deadScopes if isinstance(scope, checker.ModuleScope))
        for scope in modules:
            result.bound |= {n for n, b in scope.items() if not isinstance(b, checker.Builtin)}

    reported: set[str] = set()
    for block, flakes in checked:
        own = set(flakes.deadScopes[-1])
        for remark in flakes.messages:
            is_local = isinstance(remark, messages.UndefinedLocal)
            if not (is_local or isinstance(remark, messages.UndefinedName)):
                result.remarks += 1
                continue
            name = str(remark.message_args[0])
            # A name that this block binds too late is not excused by its own definition.
            elsewhere = name in request.provided or (name in result.bound and name not in own)
            if (
                (is_local or not elsewhere)
                and name not in reported
                and len(reported) < MAX_FINDINGS
            ):
                reported.add(name)
                is_example = _is_example(block, blocks, request)
                result.findings.append(_undefined(block, name, remark.lineno, is_example))
    return result


def _is_example(block: Block, blocks: list[Block], request: Request) -> bool:
    """A usage example may stand on names such as `your_data`."""
    return not block.defines and (request.is_how_to or block is not blocks[0])


def _undefined(block: Block, name: str, line: int, is_example: bool) -> Finding:
    is_module = name in sys.stdlib_module_names and f"{name}." in block.code
    advice = f"add `import {name}`" if is_module else "define or import it first"
    message = f"The name {name} is not defined where line {line} uses it; {advice}."
    return block.finding("undefined_name", message, line, is_error=is_module or not is_example)


def style(blocks: list[Block], remarks: int) -> float:
    """The share of five habits that the code keeps."""
    functions = [function for block in blocks for function in functions_in(block)]
    nodes = [node for block in blocks if block.tree for node in ast.walk(block.tree)]
    defaults = (default for function in functions for default in function.args.defaults)
    habits = (
        remarks == 0,
        all(len(line) <= _LONG_LINE for block in blocks for line in block.code.split("\n")),
        not any(re.search("[A-Z]", function.name) for function in functions),
        not any(isinstance(node, ast.ExceptHandler) and node.type is None for node in nodes),
        not any(isinstance(default, ast.List | ast.Dict | ast.Set) for default in defaults),
    )
    return sum(habits) / len(habits)
