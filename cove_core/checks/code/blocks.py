"""The Python in a reply: in fences, bare, or between sentences."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from textwrap import dedent

from cove_core.records import Finding, Severity

_FILENAME = "<answer>"
_FENCE = re.compile(r"(?:^[ \t]*|(?<=[:.] ))(`{3,}|~{3,})[ \t]*([\w+#-]*)[^`\n]{0,80}$", re.M)
_PYTHON_TAGS = ("python", "python3", "py", "py3")
_PYTHON_LINE = re.compile(
    r"^[ \t]{0,8}(?:(?:async )?def \w+ ?\(|class \w+(?:\(.*\))?:|from [\w.]+ import "
    r"|@\w.*\n(?:def|class) |import [\w.]+(?: as \w+|(?:, \w+)+)?\r?$)",
    re.MULTILINE,
)
_CODE_LINE = re.compile(r"^(?:[a-z_][\w.]* ?[=(]|(?:for|while|if|with) .*:\r?$|#)", re.MULTILINE)
_PROSE_LINE = re.compile(r"^(?:\*\*)?[A-Z][a-z']*(?:,? [\w`'\"]|:)", re.MULTILINE)
_SHELL_LINE = re.compile(r"^(?:[!%]{1,2}[a-z]|(?:\$ )?pip3? install )", re.MULTILINE)


@dataclass(slots=True)
class Block:
    code: str
    path: str
    text: str
    """The reply or field that the code stands in."""
    start: int
    tree: ast.Module | None = None

    def finding(self, code: str, message: str, line: int, *, is_error: bool = True) -> Finding:
        lines = self.code.split("\n")
        snippet = lines[max(1, min(line, len(lines))) - 1].strip()[:200]
        line_start = self.start
        for _ in range(line - 1):
            line_start = self.text.find("\n", line_start) + 1 or line_start
        found = self.text.find(snippet, line_start)
        severity: Severity = "error" if is_error else "warning"
        return Finding(code, self.path, message, severity, found if found >= 0 else None, snippet)

    @property
    def defines(self) -> set[str]:
        return set(re.findall(r"^(?:async )?(?:def|class) (\w+)", self.code, re.MULTILINE))


@contextmanager
def quietly() -> Iterator[None]:
    """Keep the compiler's warnings about a model's code out of the host's log."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=f"{_FILENAME}|<unknown>")
        yield


def parse(code: str) -> ast.Module:
    """Raises SyntaxError for anything that Python would not compile. Nothing is run."""
    try:
        tree = ast.parse(code, _FILENAME)
        compile(code, _FILENAME, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (RecursionError, MemoryError) as error:
        raise SyntaxError("it is nested too deeply") from error
    except ValueError as error:
        raise SyntaxError("it holds a character that source code cannot hold") from error
    return tree


def try_parse(code: str) -> ast.Module | None:
    try:
        return parse(code)
    except SyntaxError:
        return None


def python_blocks(text: str, path: str, language: str | None) -> list[Block]:
    """`language` is the one that the request names. It decides for code that has no tag."""
    # Bare code may hold a fence in a docstring.
    is_bare = not _FENCE.search(text) or (_PYTHON_LINE.match(text) and try_parse(text))
    pieces = [_bare(text, language)] if is_bare else fenced(text)
    blocks: list[Block] = []
    for tag, start, end in pieces:
        code = text[start:end]
        is_first = language == "python" and not blocks and bool(re.search("[=(]|return", code))
        guessed = language in (None, "python") and (_PYTHON_LINE.search(code) or is_first)
        is_python = tag in _PYTHON_TAGS if tag else guessed
        if is_python and code.strip() and not code.lstrip().startswith(">>>"):
            blocks.append(Block(_SHELL_LINE.sub(r"#\g<0>", dedent(code)), path, text, start))
    return _without_drafts(blocks)


def fenced(text: str) -> Iterator[tuple[str, int, int]]:
    position = 0
    while opening := _FENCE.search(text, position):
        # A fence that is indented further stands in a docstring.
        depth = len(opening[0]) - len(opening[0].lstrip()) + 3
        fence = rf"(?:^[ \t]{{0,{depth}}}|(?<=[^\s`~])){opening[1]}+[ \t\r]*$"
        closing = re.compile(fence, re.MULTILINE).search(text, opening.end())
        end, position = closing.span() if closing else (len(text), len(text))
        yield opening[2].lower(), min(opening.end() + 1, end), end


def _bare(text: str, language: str | None) -> tuple[str, int, int]:
    """The code without the sentences before and after it."""
    if try_parse(dedent(text)) or text.startswith(("  ", "\t")):
        return "", 0, len(text)
    patterns = (_PYTHON_LINE, _CODE_LINE) if language == "python" else (_PYTHON_LINE,)
    starts = [match.start() for pattern in patterns if (match := pattern.search(text))]
    if not starts:
        return "", 0, 0
    start = min(starts)
    after = None if try_parse(text[start:]) else _PROSE_LINE.search(text, start)
    return "", start, after.start() if after else len(text)


def _without_drafts(blocks: list[Block]) -> list[Block]:
    """Drop a block that a later one replaces, such as the buggy code before its fix."""
    kept: list[Block] = []
    defined: set[str] = set()
    for block in reversed(blocks):
        names = block.defines
        if names and names <= defined:
            imports = re.findall(r"^(?:import|from [\w.]+ import) [\w., *]+$", block.code, re.M)
            block.code = "\n".join(imports)
        defined |= names
        kept.append(block)
    return [block for block in reversed(kept) if block.code]
