"""Where a carelessly quoted string ends, and what its backslashes mean."""

import json
import re

from cove_core.reading.parsed import Unreadable, cut_off

CLOSERS = {'"': '"', "'": "'", "`": "`", "“": '”“"', "”": '”“"', "„": "“”", "‘": "’‘'", "’": "’"}
"""Each opening quote, and the marks that can close it."""

KEY = r"""(?:["“”„][^"“”\n]{0,200}+["“”]|['‘][^'’\n]{0,200}+['’]|[^\W\d][\w$-]{0,80}+)"""

_QUOTE_OR_ESCAPE = {
    opener: re.compile(rf"\\.|[{closers}]", re.DOTALL) for opener, closers in CLOSERS.items()
}
_END = r"\s*+(?:[\]})]|\Z)|\s++(?://|/\*|\#)"
_ENDS_FIELD = re.compile(rf"{_END}|\s*+[,;，]\s*+(?:[}})/#,]|\Z|{KEY}\s*+[:：=])|\s++{KEY}\s*+:")
_ENDS_ITEM = re.compile(rf"""{_END}|\s*+[,，]\s*+(?:["'“‘\[\]{{)\d/#.-]|\Z)|[ \t\r]*+\n""")
_STARTS_VALUE = re.compile(r"""\s*+:\s*+(?:["'“‘\[{\d-]|true|false|null)""")
_PAIRED_ENDS = {")": "(", "]": "[", "}": "{"}

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"} | {c: c for c in "\"'\\/"}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_PYTHON_ESCAPE = re.compile(
    r"\\(x[0-9a-f]{2}|U00(?:0[0-9a-f]|10)[0-9a-f]{4}|u[0-9a-fA-F]{4}|.)", re.DOTALL
)
_LATEX = (
    r"frac|forall|boxed|begin\{|beta\b|binom|bar\{|times\b|theta\b|text(?:bf|it)?\{|right[)\]a]"
)
_LATEX_COMMAND = re.compile(rf"{_LATEX}|(?:neq|nabla|nu|rho|tau|tan|to|right)\b")
_DRIVE_PATH = r"""(?<=["'][C-H]:\\)[bfnrt][\w-]{1,60}+(?:\\|\.\w|["'])"""
_DRIVE = re.compile(r"[A-Za-z]:\\")
_UNESCAPED_BACKSLASH = re.compile(rf"""\\(?<!\\\\)(?:{_LATEX}|{_DRIVE_PATH})""")
"""Legal escapes that nobody means: the tab in "C:\\temp", the form feed in "\\frac"."""


def find_end(text: str, start: int, *, in_list: bool) -> tuple[int, bool]:
    """The offset of the closing quote, and whether unescaped quotes stand before it.

    A quote closes the string if JSON's punctuation follows it. Any other must make sense as
    text: an apostrophe, an inch mark, or one of a pair.
    """
    ends = _ENDS_ITEM if in_list else _ENDS_FIELD
    inner_is_open = has_inner = False
    for mark in _QUOTE_OR_ESCAPE[text[start]].finditer(text, start + 1):
        at = mark.start()
        if len(mark[0]) == 2:
            continue
        before, after = text[at - 1], text[at + 1 : at + 2]
        if ends.match(text, at + 1):
            if not inner_is_open:
                return at, has_inner
            if not _closes_inner_call(text, start, at):
                raise Unreadable("ambiguous", "A string's inner quotes hide where it ends.", at)
        if mark[0] in "'’" and before.isalnum() and after.isalpha():
            pass
        elif _STARTS_VALUE.match(text, at + 1):
            raise Unreadable("unreadable", "A string runs into the next key.", at)
        elif inner_is_open:
            inner_is_open = False
        elif (at == start + 1 or before.isspace() or before in "([{=:>/-—") and after.strip():
            inner_is_open = True
        elif not (before.isdigit() or (mark[0] in "'’" and before in "sn" and after == " ")):
            return at, has_inner
        has_inner = True
    raise cut_off(text, "inside a string")


def _closes_inner_call(text: str, start: int, at: int) -> bool:
    """Whether this quote and the bracket after it end something like print("hi")."""
    opening = _PAIRED_ENDS.get(text[at + 1 : at + 2])
    return opening is not None and text[text.rfind(text[at], start, at) - 1] == opening


def unescape(body: str, quote: str) -> tuple[str, bool]:
    """A string's text, and whether backslashes were kept because they were not escapes."""
    escape = _PYTHON_ESCAPE if quote == "'" else _ESCAPE
    has_stray = any(len(code) == 1 and code not in _ESCAPES for code in escape.findall(body))
    if not has_stray and not _UNESCAPED_BACKSLASH.search(quote + body):
        return _join_surrogates(escape.sub(_decode, body)), False

    # A writer who left one backslash unescaped in a path or a pattern left them all so.
    all_literal = " " not in body or _DRIVE.match(body) is not None
    path_end = 0

    def decode_if_meant(match: re.Match[str]) -> str:
        nonlocal path_end
        code, at = match[1], match.start()
        if code == "\\" and at == 0 and all_literal:  # \\server\share
            return match[0]
        if len(code) > 1 or code in "\\\"'":
            return _decode(match)
        if at > path_end and _DRIVE.match(body, max(0, at - 2)):
            space = body.find(" ", at)
            path_end = len(body) if space < 0 else space
        is_literal = all_literal or at < path_end or _LATEX_COMMAND.match(body, at + 1)
        return _ESCAPES[code] if code in "ntr/" and not is_literal else match[0]

    return _join_surrogates(escape.sub(decode_if_meant, body)), True


def lost_backslash(value: str) -> bool:
    """Whether a decoded string has a control character where its writer meant a backslash."""
    return not value.isprintable() and bool(_UNESCAPED_BACKSLASH.search(json.dumps(value)))


def unescape_once(text: str) -> str:
    """Undo one round of JSON escaping, for data that was written as if inside a string."""
    return _join_surrogates(_ESCAPE.sub(_decode, text))


def _decode(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPES.get(code, match[0])


def _join_surrogates(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
