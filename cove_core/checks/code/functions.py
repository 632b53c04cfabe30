"""Whether the code defines the functions that were asked for, and whether they do anything."""

import ast
import re
from collections.abc import Iterator

from cove_core.checks.code.blocks import Block
from cove_core.checks.code.request import Request, Signature
from cove_core.records import Finding

Function = ast.FunctionDef | ast.AsyncFunctionDef

_PURE_VALUES = (ast.BinOp, ast.Compare, ast.Name)
_ASKS_RETURN = re.compile(r"\b(?:that|which|and|should) returns? (?!none|nothing)", re.IGNORECASE)
_WANTS_OUTLINE = re.compile(r"stub|skeleton|abstract|interface|protocol|no-?op|does nothing", re.I)
_TO_DO = re.compile(r"#.{0,40}\b(?:todo|your code|goes here|implement (?:this|me|here))", re.I)


def functions_in(block: Block) -> list[Function]:
    return (
        [node for node in ast.walk(block.tree) if isinstance(node, Function)] if block.tree else []
    )


def check_signatures(blocks: list[Block], request: Request, bound: set[str]) -> Iterator[Finding]:
    """`bound` holds every name that the code defines at its top level, in any way."""
    defined = [(block, function) for block in blocks for function in functions_in(block)]
    anywhere = {function.name: (block, function) for block, function in defined}
    top_level = {f.name: (block, f) for block, f in defined if f.col_offset == 0}
    for wanted in request.signatures:
        found = top_level.get(wanted.name) or (
            None if wanted.is_tested else anywhere.get(wanted.name)
        )
        if found:
            yield from _compare(*found, wanted)
        elif wanted.name not in bound and f"class {wanted.name}" not in request.question:
            message = f"The code must define {wanted.name}, but does not."
            yield Finding("missing_function", blocks[0].path, message)


def _compare(block: Block, function: Function, wanted: Signature) -> Iterator[Finding]:
    if wanted.positional is None or any(map(_may_change_call, function.decorator_list)):
        return
    name, line = wanted.name, function.lineno
    names = [argument.arg for argument in function.args.posonlyargs + function.args.args]
    if function.col_offset and names[:1] in (["self"], ["cls"]):
        names = names[1:]
    if not _accepts(function.args, names, wanted.positional, wanted.keywords):
        count = f"{wanted.positional} positional argument{'s' * (wanted.positional != 1)}"
        call = " and ".join([count, *(f"{keyword}=" for keyword in wanted.keywords)])
        message = f"{name} must accept {call}, but it takes ({', '.join(names)})."
        yield block.finding("wrong_signature", message, line)
    elif (given := tuple(names[: len(wanted.parameters)])) != wanted.parameters:
        message = f"The parameters of {name} should be ({', '.join(wanted.parameters)})."
        is_reordered = sorted(given) == sorted(wanted.parameters)
        yield block.finding("wrong_signature", message, line, is_error=is_reordered)
    if wanted.returns_value and not _returns_value(function) and not _is_empty(function):
        yield _missing_return(block, function)


def _missing_return(block: Block, function: Function) -> Finding:
    message = f"{function.name} must return its result."
    return block.finding("missing_return", message, function.lineno)


def check_returns(blocks: list[Block], request: Request) -> Iterator[Finding]:
    """A function that throws its last value away, or the only one, when a result was asked for."""
    defined = [(block, function) for block in blocks for function in functions_in(block)]
    is_wanted = len(defined) == 1 and _ASKS_RETURN.search(request.question)
    for block, function in defined:
        last = function.body[-1]
        discards = isinstance(last, ast.Expr) and isinstance(last.value, _PURE_VALUES)
        if (discards or is_wanted) and not (_returns_value(function) or _is_empty(function)):
            yield _missing_return(block, function)


def _may_change_call(decorator: ast.expr) -> bool:
    return not re.search("cache|staticmethod|classmethod", ast.unparse(decorator))


def _accepts(spec: ast.arguments, names: list[str], count: int, keywords: tuple[str, ...]) -> bool:
    required = names[: max(0, len(names) - len(spec.defaults))][count:] + [
        argument.arg
        for argument, default in zip(spec.kwonlyargs, spec.kw_defaults, strict=True)
        if default is None
    ]
    allowed = {*names[count:], *(argument.arg for argument in spec.kwonlyargs)}
    return (
        (count <= len(names) or spec.vararg is not None)
        and set(required) <= set(keywords)
        and (allowed.issuperset(keywords) or spec.kwarg is not None)
    )


def _returns_value(function: Function) -> bool:
    exits = (n for n in ast.walk(function) if isinstance(n, ast.Return | ast.Yield | ast.YieldFrom))
    return any(node.value is not None for node in exits)


def check_bodies(blocks: list[Block], request: Request) -> Iterator[Finding]:
    """An empty hook or abstract method is normal. An empty answer, or a TODO, is not."""
    defined = [(block, function) for block in blocks for function in functions_in(block)]
    wants_outline = _WANTS_OUTLINE.search(request.question)
    all_empty = not wants_outline and all(_is_empty(function) for _, function in defined)
    requested = set() if wants_outline else {signature.name for signature in request.signatures}
    lines = {id(block): block.code.split("\n") for block in blocks}
    for block, function in defined:
        if any(re.search("abstract|overload", ast.unparse(d)) for d in function.decorator_list):
            continue
        text = "\n".join(lines[id(block)][function.lineno - 1 : function.end_lineno])
        is_marked = len(_statements(function)) < 2 and not wants_outline and _TO_DO.search(text)
        if (_is_empty(function) and (all_empty or function.name in requested)) or (
            is_marked and _is_empty(function, or_constant=True)
        ):
            message = f"{function.name} has only a placeholder for a body; write its code."
            yield block.finding("placeholder_code", message, function.lineno)


def _statements(function: Function) -> list[ast.stmt]:
    """The body without its docstring, `pass` and `...`."""
    return [
        statement
        for statement in function.body
        if not isinstance(statement, ast.Pass)
        and not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
    ]


def _is_empty(function: Function, *, or_constant: bool = False) -> bool:
    match _statements(function):
        case []:
            return True
        case [ast.Raise(exc=ast.Name(id=name) | ast.Call(func=ast.Name(id=name)))]:
            return name == "NotImplementedError"
        case [ast.Return(value=None | ast.Constant() | ast.List(elts=[]) | ast.Dict(keys=[]))]:
            return or_constant
    return False


def ignores_a_parameter(function: Function) -> bool:
    read = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
    names = (argument.arg for argument in function.args.args)
    return any(
        name not in read and name not in ("self", "cls") and name[0] != "_" for name in names
    )
