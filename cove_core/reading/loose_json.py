"""A parser for JSON as models write it. It forgives spelling, and never closes or fills in."""

import re
from typing import Any

import jiter

from cove_core.reading import loose_strings, remarks
from cove_core.reading.parsed import (
    JSON_NUMBER,
    SNIPPET_CHARS,
    Bare,
    Numeral,
    Omission,
    Unreadable,
    add_field,
    cut_off,
    too_deep,
    with_remark,
)
from cove_core.records import Edit

NOT_JSON: Any = object()

_SPACE = re.compile(r"[\s\ufeff\u200b]*+")
_COMMENT = re.compile(r"(?://|#(?![0-9a-fA-F]{3,8}\b|\d))[^\n]*+|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TIDY_PAIR = re.compile(  # a short cut for the fields that need no forgiving
    rf'"([^"\\\n]*+)": ?(?:"([^"\\\n\t]*+)"|({JSON_NUMBER.pattern}))(?=,\s*+"[\w ]++":|,?\s*+\}})'
)
_TIDY_KEY = re.compile(r'"([^"\\\n]*+)"\s*+: ?')
_QUOTED_KEY = re.compile(r"""["'“”„‘’`]((?:\\.|[^\\\n]){0,500}?)["'“”‘’`]\s*+(?:[:：]|=>?) ?""")
_BARE_KEY = re.compile(r"([\w$@][\w$@ .-]{0,80}+)(?:[:：]|=>?) ?")
_QUOTED_JSON = re.compile(r'"(?:\[?\{"\w[\w -]*+"\s*+:|\["\w[\w -]*+"[,\]])')
_UNFINISHED = re.compile(r"""[^\n:,\]})]*+\s*+(?:(?:```|~~~)\s*+)?\Z""")
_CALL = re.compile(r"[A-Za-z_][\w.]{0,80}+\((?=\s*+\w++\s*+=)")
_WORDS = r"""(?:[^\s,，\[\]{}"%s]|[ \t]++(?![#"]|/[/*]|\#\s))"""
_DIGIT_COMMA = r"(?<=\d),(?=\d++(?!\s*+:))"
_BARE_ITEM = re.compile(rf"{_WORDS % ''}++")
_BARE_FIELD = re.compile(rf"(?:{_WORDS % ''}|{_DIGIT_COMMA})++")
_BARE_ARGUMENT = re.compile(rf"{_WORDS % ')'}++")
_NOT_A_WORD = re.compile(r"\s[^\W\d]\w*+\s*+[:=]\s|\A[\w.]++\(|\A[:=]")
_ELLIPSIS = re.compile(r"\.\.\.|…|etc\b")
_NEXT_KEY = re.compile(
    r"""(["'])([^"'\\\n]{1,200}+)\1\s*+:\s*+(?:["'\[{\d-]|true|false|null|[A-Z])"""
)
_MORE_BRACKETS = re.compile(r"\s*+(?:[\]}]|,\s*+[{\[])")
_REMARK = re.compile(r"[ \t]*+,?[ \t]*+(?://|/\*|\#)([^\n*]{1,200}+)")
_LITERALS = {"true": True, "false": False, "null": None}
_FOREIGN_LITERALS = {"True": True, "False": False, "None": None, "undefined": None}
_NOT_NUMBERS = ("nan", "inf", "infinity")

_REPAIRS = {
    "quotes": "Read quotes that are not JSON's.",
    "inner_quotes": "Kept unescaped quotes as part of a string.",
    "raw_newline": "Kept a raw line break or tab as part of a string.",
    "backslash": "Kept a backslash that was not meant as an escape.",
    "unquoted": "Read a key or a value that had no quotes.",
    "comma": "Allowed a missing or a spare comma.",
    "open_list": "Closed a list that was left open before the next key.",
    "comment": "Left out a comment.",
    "doubled_braces": "Read doubled braces as single ones.",
    "literal": "Read a Python or JavaScript literal.",
}


class Parser:
    """Reads one value that starts at an offset. Afterwards `at` is where it stopped."""

    def __init__(self, text: str, start: int, max_depth: int) -> None:
        self.text, self.at, self.max_depth = text, start, max_depth
        self.edits: list[Edit] = []
        self._noted: set[str] = set()

    def value(self, depth: int = 0, closer: str = "]", *, in_list: bool = True) -> Any:
        char = self._next()
        if char in loose_strings.CLOSERS:
            if _QUOTED_JSON.match(self.text, self.at):
                return self._quoted_json(depth)
            return self._string(in_list=in_list)
        call = _CALL.match(self.text, self.at) if char.isalpha() else None
        if char not in "{[(" and not call:
            return self._bare(closer)
        if depth >= self.max_depth:
            raise too_deep(self.max_depth, self.at)
        if char not in "{[":
            self._note("literal")
        self.at = call.end() if call else self.at + 1
        if call:
            return self._fields(depth + 1, ")")
        if char == "{":
            return self._object(depth + 1)
        return self._items(depth + 1, "]" if char == "[" else ")")

    def _object(self, depth: int) -> Any:
        if self._next() != "{":
            return self._fields(depth, "}")
        self._note("doubled_braces")
        self.at += 1
        record = self._fields(depth, "}")
        if self._next() != "}":
            raise self._unexpected("a closing brace")
        self.at += 1
        return record

    def _fields(self, depth: int, closer: str) -> dict[str, Any]:
        record: dict[str, Any] = {}
        while self._has_more(closer, is_first=not record):
            if pair := _TIDY_PAIR.match(self.text, self.at):
                self.at = pair.end()
                key, string, number = pair.groups()
                add_field(record, key, Numeral(number) if number else string)
                continue
            key = self._key()
            add_field(record, key, self.value(depth, closer, in_list=False))
        if depth == 1 and "open_list" in self._noted and _MORE_BRACKETS.match(self.text, self.at):
            raise Unreadable("unreadable", "The JSON's brackets do not pair up.", self.at)
        return record

    def _items(self, depth: int, closer: str) -> list[Any]:
        items: list[Any] = []
        end_of_last = self.at
        while self._has_more(closer, is_first=not items):
            if items and depth > 1 and (key := _NEXT_KEY.match(self.text, self.at)):
                if isinstance(items[-1], dict) and key[2] in items[-1]:
                    message = f"The key {key[2]!r} may follow the list, or start its next item."
                    raise Unreadable("ambiguous", message, self.at)
                self._note("open_list")
                self.at = end_of_last
                break
            items.append(self.value(depth, closer))
            end_of_last = self.at
        return items

    def _has_more(self, closer: str, *, is_first: bool) -> bool:
        """Step over the comma before the next member, or over the closing bracket."""
        previous_end = self.at
        char = self._next()
        has_comma = char in ",;，" and not is_first
        if has_comma:
            if char != ",":
                self._note("comma")
            self.at += 2 if self.text.startswith(" ", self.at + 1) else 1
            char = self._next()
        while has_comma and char == "," and closer == "}":  # In a list, it may be a lost item.
            self._note("comma")
            self.at += 1
            char = self._next()
        if char == closer:
            if has_comma:
                self._note("comma")
            self.at += 1
            return False
        if not has_comma and not is_first:
            gap = self.text[previous_end : self.at]
            if "\n" not in gap and char not in "{[" and not (gap and char in loose_strings.CLOSERS):
                raise self._unexpected(f"a comma or {closer}")
            self._note("comma")
        return True

    def _key(self) -> str:
        if match := _TIDY_KEY.match(self.text, self.at):
            key = match[1]
        elif match := _QUOTED_KEY.match(self.text, self.at):
            quote = self.text[self.at]
            if re.search(rf"(?<![\\\w]){quote}|(?<!\\){quote}(?!\w)", match[1]):
                raise self._unexpected("a key and a colon")
            if quote != '"':
                self._note("quotes")
            key, _ = loose_strings.unescape(match[1], quote)
        elif match := _BARE_KEY.match(self.text, self.at):
            self._note("unquoted")
            key = match[1].rstrip()
        else:
            raise self._unexpected("a key and a colon")
        self.at = match.end()
        return key

    def _string(self, *, in_list: bool) -> Any:
        text, start = self.text, self.at
        quote = text[start]
        if text.startswith("```", start):
            raise cut_off(text)
        if quote != '"':
            self._note("quotes")
        if text.startswith(quote * 3, start):
            end = text.find(quote * 3, start + 3)
            if end < 0:
                raise cut_off(text, "inside a string")
            self._note("literal")
            body, self.at = text[start + 3 : end], end + 3
        else:
            end, has_inner = loose_strings.find_end(text, start, in_list=in_list)
            body, self.at = text[start + 1 : end], end + 1
            if has_inner:
                self._note("inner_quotes", start)
        if "\n" in body or "\t" in body:
            self._note("raw_newline", start)
        if "\\" in body:
            if quote == '"' and "\\'" in body:
                self._note("quotes", start)
            body, kept_backslash = loose_strings.unescape(body, quote)
            if kept_backslash:
                self._note("backslash", start)
        return body

    def _quoted_json(self, depth: int) -> str:
        """A string that holds JSON whose own quotes were not escaped."""
        self._note("inner_quotes")
        self.at = start = self.at + 1
        self.value(depth)
        if self._next() != '"':
            raise self._unexpected("a closing quote")
        self.at += 1
        return self.text[start : self.at - 1]

    def _bare(self, closer: str) -> Any:
        pattern = {"}": _BARE_FIELD, "]": _BARE_ITEM}.get(closer, _BARE_ARGUMENT)
        match = pattern.match(self.text, self.at)
        if not match or _ELLIPSIS.match(match[0]) or _NOT_A_WORD.search(match[0]):
            raise self._unexpected("a value")
        word = match[0].rstrip(" \t;")
        if word.endswith(("...", "…")) or (word.startswith("<") and word.endswith(">")):
            raise Omission(self.at)
        start, self.at = self.at, self.at + len(word)
        if not word:
            raise self._unexpected("a value")
        if word in _LITERALS:
            return _LITERALS[word]
        remark = found[1] if (found := _REMARK.match(self.text, self.at)) else ""
        if JSON_NUMBER.fullmatch(word):
            return with_remark(Numeral(word), remark)
        if word in _FOREIGN_LITERALS:
            self._note("literal", start)
            return _FOREIGN_LITERALS[word]
        if word.lstrip("+-").lower() in _NOT_NUMBERS:
            return float(word)
        self._note("unquoted", start)
        return with_remark(Bare(word), remark)

    def _next(self) -> str:
        """The next character that is not space or comment. The text must not end here."""
        text = self.text
        while self.at < len(text):
            char = text[self.at]
            if char.isspace() or char in "\ufeff\u200b":
                self.at = _SPACE.match(text, self.at).end()  # type: ignore[union-attr]
            elif char in "/#" and (comment := _COMMENT.match(text, self.at)):
                self.at = comment.end()
                if remarks.says_omitted(comment[0]):
                    raise Omission(comment.start())
                self.edits.append(Edit("comment", "", _REPAIRS["comment"], comment[0]))
            else:
                return char
        raise cut_off(text)

    def _unexpected(self, wanted: str) -> Unreadable:
        if _ELLIPSIS.match(self.text, self.at):
            return Omission(self.at)
        if _UNFINISHED.match(self.text, self.at):
            return cut_off(self.text)
        return Unreadable("unreadable", f"The JSON is broken: {wanted} should be here.", self.at)

    def _note(self, code: str, start: int | None = None) -> None:
        """List each kind of repair once, with the first place that needed it."""
        if code not in self._noted:
            self._noted.add(code)
            start = self.at if start is None else start
            snippet = self.text[start : start + SNIPPET_CHARS]
            self.edits.append(Edit(code, "", _REPAIRS[code], snippet))


def strict_json(text: str) -> Any:
    """The value of a text that is exactly JSON, or NOT_JSON."""
    try:
        return jiter.from_json(
            text.encode(),
            allow_inf_nan=False,
            catch_duplicate_keys=True,
            float_mode="lossless-float",
        )
    except ValueError:
        return NOT_JSON


def parse_whole(text: str, max_depth: int) -> Any:
    """The one value that makes up all of a text."""
    parser = Parser(text, 0, max_depth)
    value = parser.value()
    if text[parser.at :].strip():
        raise Unreadable("unreadable", "More text follows the JSON.", parser.at)
    return value
