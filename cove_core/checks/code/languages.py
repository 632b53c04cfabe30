"""Code that is not Python: it parses, it is in the language asked for, and no part is left out."""

import json
import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any

from cove_core.checks.code.blocks import Block, fenced, try_parse
from cove_core.errors import needs_extra
from cove_core.records import Finding

_TAGS = {
    "javascript": "js jsx mjs node",
    "typescript": "ts tsx",
    "go": "golang",
    "rust": "rs",
    "java": "",
    "bash": "sh shell zsh",
    "json": "",
    "yaml": "yml",
    "toml": "",
}
LANGUAGES = {tag: name for name, tags in _TAGS.items() for tag in (name, *tags.split())}
"""The languages that can be parsed, by each of their names."""

_DATA = ("json", "yaml", "toml")
_ELISION = re.compile(
    r"^\W*(?:\.\.\.|…)\W*$|\b(?:rest of (?:the |your )?(?:code|\w+ (?:is|remains|goes|here))"
    r"|(?:code|logic|implementation|methods?) (?:goes |go )?here"
    r"|same as before|omitted for brevity)\b"
    r"|(?:\.\.\.|…) ?\(?(?:the )?(?:rest|existing|remaining|other|previous|unchanged)\b"
    r"|\b(?:existing|remaining|unchanged) (?:code|\w+) ?(?:\.\.\.|…)|\btodo:? implement",
    re.I,
)
_COMMENT = re.compile(r"^[ \t]*(?://|#|/\*)(.*)$", re.M)
_SENTENCE = re.compile(r"^[A-Z][a-z']*,? [^\n=;{}]*[.:!]$", re.M)


def blocks_in(text: str, path: str, asked: str | None) -> list[tuple[str, Block]]:
    """Each with its language. That of the request decides for code that has no tag."""
    wanted = LANGUAGES.get(asked or "")
    pieces = list(fenced(text)) or [("", 0, len(text))]
    blocks: list[tuple[str, Block]] = []
    for tag, start, end in pieces:
        language = LANGUAGES.get(tag, tag) or (wanted if not blocks else None)
        code = text[start:end] if start else _SENTENCE.sub(lambda line: " " * len(line[0]), text)
        if language and code.strip():
            blocks.append((language, Block(code, path, text, start)))
    return blocks


def faults_in(blocks: list[tuple[str, Block]], asked: str | None) -> Iterator[Finding]:
    wanted = LANGUAGES.get(asked or "")
    fitting = {wanted, "javascript"} if wanted == "typescript" else {wanted}
    if wanted and fitting.isdisjoint(language for language, _ in blocks):
        yield Finding(
            "wrong_language", blocks[0][1].path, f"The code is {blocks[0][0]}, not {wanted}."
        )
        return
    is_main = True
    for language, block in blocks:
        if language not in LANGUAGES:
            continue
        # A further block is often a fragment, a command or sample output.
        is_answer = is_main and (language in fitting or not wanted)
        is_main &= not is_answer
        if line := _broken_line(block.code, language):
            if "def " in block.code and try_parse(block.code):
                yield block.finding("wrong_language", f"The code is python, not {language}.", 1)
            else:
                message = f"Line {line} of the code is not valid {language}."
                yield block.finding("syntax_error", message, line, is_error=is_answer)
        if is_answer:
            yield from left_out(block)


def left_out(block: Block) -> Iterator[Finding]:
    for comment in _COMMENT.finditer(block.code):
        if _ELISION.search(comment[1]):
            line = block.code.count("\n", 0, comment.start()) + 1
            yield block.finding(
                "placeholder_code", f"Line {line} stands for code that is left out.", line
            )
            return


def _broken_line(code: str, language: str) -> int | None:
    if language in _DATA:
        return _broken_data(code, language)
    grammars = ("typescript", "tsx") if language == "typescript" else (language,)
    # A method may be given without its class.
    texts = [f"{code}\n", f"class A {{ {code}\n}}"][
        : 2 if "script" in language or language == "java" else 1
    ]
    roots = [_parser(name)(text.encode(errors="replace")) for text in texts for name in grammars]
    if not all(root.has_error for root in roots):
        return None
    node = roots[0]
    while not node.is_error and (child := next((c for c in node.children if c.has_error), None)):
        node = child
    return int(min(node.start_point[0], code.rstrip().count("\n"))) + 1


def _broken_data(code: str, language: str) -> int | None:
    import yaml

    try:
        if language == "yaml":
            list(yaml.parse(code, Loader=yaml.SafeLoader))
        else:
            (json if language == "json" else tomllib).loads(code)
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        line = re.search(r"line (\d+)", str(error))
        return int(line[1]) if line else 1
    return None


def _parser(name: str) -> Any:
    with needs_extra("code"):
        from tree_sitter import Parser

        parser = Parser(_grammar(name))
    return lambda code: parser.parse(code).root_node


@cache
def _grammar(name: str) -> Any:
    from tree_sitter import Language

    module = import_module(f"tree_sitter_{'typescript' if name == 'tsx' else name}")
    return Language((getattr(module, f"language_{name}", None) or module.language)())
