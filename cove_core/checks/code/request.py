"""What a coding request asks for: a language, functions with their parameters, and tests."""

import ast
import builtins
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cove_core.cases.tasks import DATA_FILE, LANGUAGE
from cove_core.checks.code.blocks import try_parse

_MAX_STATED_TESTS = 50
_TARGET_LANGUAGE = re.compile(rf"\b(?:in|into|to|using) ({LANGUAGE}|go|c|r)(?![\w+#])(?! through)")
_ANY_LANGUAGE = re.compile(rf"\b({LANGUAGE}|c(?= func| program))(?![\w+#])")
_TRANSLATION = re.compile(r"\s*(?:please |can you )?(?:convert|translate|port|rewrite)\b")
_NAMED = re.compile(
    r"\b(?:write|implement|create|define|complete|make|give me|need)\b"
    r"(?: (?!that|which|to|for|using|of|with|tests?\b)[\w-]+){0,4}?"
    r"(?: (?:function|method),?(?P<called> called| named)?:? | (?=`?\w\w+\())"
    r"(?P<quote>[`'\"]?)(?P<name>[a-z_]\w*)(?:\((?P<parameters>[^()\n]{0,200})\))?",
    re.IGNORECASE,
)
_DEFINITION = re.compile(r"\bdef (\w+)\(([^()]{0,400})\)")
_ASSERTION = re.compile(r"(?P<indent>^[ \t]+)?\b(?P<test>assert [^`\n]+)", re.MULTILINE)
_IMPORT = re.compile(r"^(?:import [\w., ]+|from [\w.]+ import [\w, *]+)$", re.MULTILINE)
_PROVIDED = re.compile(
    r"\b(?:def|class|called|named|variable|[dD]ata[fF]rame|existing|helper) `?(\w+)"
    r"|function (\w+)\(|^(\w+) ?= |`(\w+)[`(]|\b([a-z]+_\w+)\(",
    re.MULTILINE,
)


@dataclass(slots=True)
class Signature:
    """A call that the code has to accept."""

    name: str
    positional: int | None = None
    """None if the request gives only the name."""
    keywords: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    """The names that the request gives to the parameters."""
    is_tested: bool = False
    returns_value: bool = False


class Request:
    def __init__(self, question: str, tests: Sequence[str], context: str = "") -> None:
        self.question = question
        self.is_how_to = question.lower().startswith("how ")
        """Such a question may be answered in words, or with a fragment."""
        self.tests = list(tests) or _stated_tests(question)
        self.imports = [line for line in _IMPORT.findall(question) if try_parse(line)]
        trees = [tree for test in self.tests if (tree := try_parse(test))]
        self.signatures = [*_described(question), *(s for tree in trees for s in _called(tree))]
        self.test_modules = {name for tree in trees for name in _modules(tree)}
        self.language = _language(question, is_python=bool(trees) or "def " in question)

        text = f"{question}\n{context}"
        imported = re.findall(r"\w+", " ".join(_IMPORT.findall(text)))
        mentioned = {"".join(groups) for groups in _PROVIDED.findall(text)}
        own = {name for s in self.signatures for name in (s.name, *s.parameters)}
        self.provided = (mentioned - own - sys.stdlib_module_names).union(imported)
        """Names that the caller's own code supplies, so the answer need not define them."""


def _language(question: str, *, is_python: bool) -> str | None:
    text = question.lower()
    named = _TARGET_LANGUAGE.findall(text) or _ANY_LANGUAGE.findall(text) or DATA_FILE.findall(text)
    # "A Python function that writes to SQL" is Python; "translate this Python to Rust" is not.
    if ((is_python and not named) or "def " in question or "python" in text) and not (
        named and _TRANSLATION.match(text)
    ):
        return "python"
    return named[0].removesuffix("3") if named else None


def _stated_tests(question: str) -> list[str]:
    # An indented assert belongs to the body of a function that the question shows.
    shows_code = "def " in question
    found = (
        m["test"].strip() for m in _ASSERTION.finditer(question) if not (m["indent"] and shows_code)
    )
    tests = (test if try_parse(test) else test.removesuffix(".") for test in found if "(" in test)
    return [test for test in tests if try_parse(test)][:_MAX_STATED_TESTS]


def _described(question: str) -> Iterator[Signature]:
    for match in _NAMED.finditer(question):
        name, parameters = match["name"], match["parameters"]
        is_name = match["called"] or match["quote"] or parameters is not None or "_" in name
        if is_name and name not in ("function", "method"):  # "write the function(s)"
            yield _signature(name, parameters)
    # A definition with a body is the caller's own code. One without is a stub to fill in.
    for match in list(_DEFINITION.finditer(question))[-1:]:
        rest = question[match.end() :]
        body = re.sub(r'""".*?"""|\'\'\'.*?\'\'\'', "", rest, count=1, flags=re.DOTALL)
        if not re.search(r"\n[ \t]+(?!pass\b|\.\.\.|#|raise NotImpl)\S|: return ", body):
            yield _signature(match[1], match[2])


def _signature(name: str, parameters: str | None) -> Signature:
    tree = None if parameters is None else try_parse(f"def f({parameters}): pass")
    if tree is None or not isinstance(function := tree.body[0], ast.FunctionDef):
        return Signature(name)
    arguments = function.args
    names = tuple(a.arg for a in arguments.posonlyargs + arguments.args if a.arg != "self")
    return Signature(name, len(names), tuple(a.arg for a in arguments.kwonlyargs), names)


def _called(test: ast.Module) -> Iterator[Signature]:
    """The functions that a single `assert` calls. A longer test may bring its own."""
    if len(test.body) != 1 or not isinstance(statement := test.body[0], ast.Assert):
        return
    nodes = list(ast.walk(statement))
    local = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    local |= {n.arg for n in nodes if isinstance(n, ast.arg)}
    for call in nodes:
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
            continue
        if hasattr(builtins, call.func.id) or call.func.id in local:
            continue
        keywords = tuple(keyword.arg for keyword in call.keywords if keyword.arg)
        unpacks = len(keywords) < len(call.keywords) or any(
            isinstance(argument, ast.Starred) for argument in call.args
        )
        yield Signature(
            call.func.id,
            None if unpacks else len(call.args),
            keywords,
            is_tested=True,
            returns_value=_expects_value(statement.test, call),
        )


def _expects_value(claim: ast.expr, call: ast.Call) -> bool:
    match claim:
        case ast.Compare(left=left, ops=[ast.Eq() | ast.Is()], comparators=[expected]):
            return left is call and not (
                isinstance(expected, ast.Constant) and expected.value is None
            )
    return claim is call


def _modules(test: ast.Module) -> set[str]:
    """The standard modules that a test uses, as in `math.isclose(...)`."""
    owners = (node.value for node in ast.walk(test) if isinstance(node, ast.Attribute))
    return {owner.id for owner in owners if isinstance(owner, ast.Name)} & sys.stdlib_module_names
