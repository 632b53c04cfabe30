"""From plain text, Markdown or LaTeX to numbers with their units, operators and equals signs."""

import re
import unicodedata
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache

from cove_core.locales import ANY, Locale
from cove_core.text.currencies import SIGNS, currency_at
from cove_core.text.numbers import DIGITS, readings
from cove_core.text.scales import scale_at
from cove_core.text.units import Unit, unit_at

EQUALS = ("equals", "about", "is")
MAX_DIGITS = 40
_MAX_UNIT_WORDS = 6

MONEY = Unit("money", "money", Decimal(1))
_COINS = {"cent": "0.01", "¢": "0.01", "penny": "0.01", "pennie": "0.01", "pence": "0.01"}
_COINS |= {"nickel": "0.05", "dime": "0.1", "quarter": "0.25", "$": "1"}
MONEY_SCALES = {"k": 3, "m": 6, "mm": 6, "mn": 6, "b": 9, "bn": 9, "t": 12}
_MULTIPLES = {"dozen": 12, "dozens": 12, "k": 1000}

_OPERAND_FOLLOWS = rf"(?=[ \t]{{0,3}}(?:\\?[{SIGNS}] ?)?(?:-?\.?\d|\(|\\[dt]?frac))"
_PATTERNS = {
    "bullet": r"^\(?\d{1,2}\)(?= [\d$(])",
    "clock": r"\d{1,2}(?::[0-5]\d(?![\d:])(?: ?[ap]\.?m\b\.?)?| ?[ap]\.?m\b\.?)",
    "mixed": r"\d{1,6}(?: (?:and )?\d{1,2}/\d{1,2}\b| ?\\[dt]?frac\{\d{1,2}\}\{\d{1,2}\})"
    r"|\d{0,6} ?[¼-¾⅐-⅞]",
    "number": r"(?:\d{1,3}(?:(?:\{,\}|,\\!|\\,|[ \u00a0\u202f])\d{3}(?!\d))+(?:\.\d+)?"
    rf"|{DIGITS})(?:e[-+]?\d+)?",
    "percent": r"\\?%|per ?cent\b",
    "currency": rf"\\?[{SIGNS}]",
    "arrow": r"->|=>|[←-⇿☀-➿\U0001f300-\U0001faff]|\\(?:rightarrow|implies)|(?<!\S)\|(?!\S)",
    "unknown": r"[<>!=/+*-]=+",
    "equals": r"=|(?:(?:,? ?which )?(?:is equal to|equals)|equal to)\b",
    "about": r"≈|≅|\\approx\b",
    "is": r"(?:,? ?which )?(?:is|gives(?: us)?|makes)\b" + _OPERAND_FOLLOWS,
    "power": r"\^|(?<=[\d)])\*\*(?=[\d(])|(?<= )\*\*(?= )",
    "exponent": r"[²³]|(?:squared|cubed)\b",
    "skip": r"\*\*|[&`~]|\\(?:left|right|boxed|mathbf|displaystyle|q?quad)\b|\\[,;! ()\[\]]"
    r"|\n(?=[ \t&]{0,20}=)|\\\\(?=\s{0,20}&? ?=)|(?<=\d)(?:\.\.\.|…)|°",
    "plus": rf"\+|plus\b{_OPERAND_FOLLOWS}",
    "minus": rf"[-−–]|minus\b{_OPERAND_FOLLOWS}",
    "times": rf"[*×·⋅∗]|\\(?:times|cdot|\*)|(?:x|times|multiplied by){_OPERAND_FOLLOWS}",
    "over": r"(?<=\d)/(?=\d)",
    "divide": r"[/÷]|\\div\b|divided by\b",
    "frac": r"\\[dt]?frac\b",
    "root": r"√|\\?sqrt\b",
    "label": r"\\(?:text|mathrm)\{[^{}\d]{0,60}\}|\([^\W\d][^()\d=+*\n]{1,60}\)",
    "open": r"[(\[{]",
    "close": r"[)\]}]",
    "word": r"[^\W\d_²³]+(?:['’-][^\W\d_]+)*(?:\^[23]\b|[²³])?|¢",
    "stop": r"[.,;:?\n\"“”•#—]|!(?<!\d!)|\\\\",
    "other": r"\\[a-z]+|\S",
}
_TOKEN = re.compile("|".join(f"(?P<{k}>{p})" for k, p in _PATTERNS.items()), re.I | re.M)
_LETTERS = re.compile(r"(?<![\\a-z])[a-z]+|/")
_DIGIT_GROUPING = re.compile(r"\{,\}|,\\!|\\,|\s")
_CLAUSE_WORD = re.compile(
    r"and|or|so|but|then|thus|since|because|if|when|while|which|that|is|are|was|were|be|has|have"
    r"|had|gets?|gives?|means|plus|minus|therefore|we|he|she|they|it"
)


@dataclass(slots=True)
class Token:
    kind: str
    start: int
    end: int
    text: str
    values: tuple[Decimal, ...] = ()
    """For a number, each way to read its digits, the English one first."""
    words: list[str] = field(default_factory=list)
    """The words after a number or bracket, such as `miles per hour`."""
    percent: bool = False
    money: bool = False
    clock: bool = False
    """A time of day, whose value is in hours."""

    @property
    def scale(self) -> Decimal:
        if self.money and self.words and self.words[0] in MONEY_SCALES:
            return Decimal(10 ** MONEY_SCALES[self.words[0]])
        return _scale_of(self.words[0]) if self.words else Decimal(1)

    @property
    def unit(self) -> Unit | None:
        if self.clock or self.money:
            return unit_of("hour") if self.clock else MONEY
        return unit_of(self.words[0]) if self.words else None


@lru_cache(maxsize=4096)
def unit_of(word: str, locale: Locale = ANY) -> Unit | None:
    """Money is a dimension too, since a solution turns cents into dollars without saying so."""
    if worth := _COINS.get(word.removesuffix("s")):
        return MONEY._replace(factor=Decimal(worth))
    if (found := unit_at(word, 0, len(word), locale)) and found[0].dimension != "ratio":
        return found[0]
    return MONEY if currency_at(word, 0, len(word), locale) else None


@lru_cache(maxsize=4096)
def _scale_of(word: str) -> Decimal:
    if (scale := scale_at(word, 0, len(word))) and scale.is_sure and not unit_of(word):
        return Decimal(10 ** scale.powers[0])
    return Decimal(_MULTIPLES.get(word, 1))


def tokenize(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    """The tokens of `text[start:end]`, after a `stop` that saves callers a bounds check."""
    tokens = [Token("stop", start, start, "\n")]
    money_at = -2
    for match in _TOKEN.finditer(text, start, len(text) if end is None else end):
        kind = "stop" if match.lastgroup in ("bullet", "arrow") else match.lastgroup or "other"
        token = Token(kind, match.start(), match.end(), match[0].lower())
        if kind == "currency":
            money_at = token.end
        elif kind in ("number", "mixed", "clock"):
            token.money = money_at == token.start
            _add_number(tokens, token)
        elif kind in ("word", "label"):
            _add_words(tokens, token)
        elif kind != "skip":
            _add_symbol(tokens, token)
    return tokens


def _add_symbol(tokens: list[Token], token: Token) -> None:
    last = tokens[-1]
    if token.kind == "percent" and last.kind == "number":
        last.percent, last.end = True, token.end
    elif token.kind == "exponent":
        power = Decimal(2 if token.text in ("²", "squared") else 3)
        tokens.append(Token("power", token.start, token.start, "^"))
        tokens.append(Token("number", token.start, token.end, "", (power,)))
    elif token.kind in ("open", "root") and _touches_operand(last, token):
        tokens += Token("times", token.start, token.start, ""), token
    else:
        if token.kind == "open":
            _read_of_as_times(tokens)
        tokens.append(token)


def _touches_operand(last: Token, token: Token) -> bool:
    return last.kind in ("number", "close") and last.end == token.start and token.text != "{"


def _add_words(tokens: list[Token], token: Token) -> None:
    words = [token.text] if token.kind == "word" else _LETTERS.findall(token.text)
    words = ["per" if word == "/" else word for word in words]
    last = tokens[-1]
    if last.kind == "divide" and last.text == "/" and _is_rate(tokens[-2], last, token):
        tokens.pop()
        last, words = tokens[-1], ["per", *words]
    attaches = last.kind in ("number", "close") and len(last.words) < _MAX_UNIT_WORDS
    if attaches and not _CLAUSE_WORD.fullmatch(token.text):
        last.words += words
    else:
        token.kind = "word"
        tokens.append(token)


def _is_rate(before: Token, slash: Token, after: Token) -> bool:
    """Whether a slash belongs to a unit, as in `$5/hour`, and not to a division by a name."""
    named = bool(before.words) or slash.end == after.start or bool(unit_of(after.text))
    return named and before.kind in ("number", "close")


def _add_number(tokens: list[Token], token: Token) -> None:
    token.values, token.clock = _values(token), token.kind == "clock"
    token.kind = "number" if token.values else "other"
    _read_of_as_times(tokens)
    tokens.append(token)


def _read_of_as_times(tokens: list[Token]) -> None:
    """`20% of 50` and `3/4 of the 12` multiply, but `3 bags of 4` may not."""
    last = tokens[-1]
    if last.words in (["of"], ["of", "the"]):
        is_share = last.percent or last.kind == "close" or tokens[-2].kind == "over"
        if is_share or last.values[0] < 1:
            last.words = []
            tokens.append(Token("times", last.end, last.end, "of"))


def _values(token: Token) -> tuple[Decimal, ...]:
    text = token.text
    if len(text) > MAX_DIGITS:
        return ()
    if token.kind == "number":
        digits, _, exponent = _DIGIT_GROUPING.sub("", text).partition("e")
        if len(exponent.lstrip("+-")) > 2:
            return ()
        values = readings("0" + digits if digits[0] == "." else digits)
        return tuple(Decimal(f"{value:f}e{exponent}") for value in values) if exponent else values
    parts = [int(digits) for digits in re.findall(r"\d+", text)]
    if token.kind == "clock":
        hours, minutes = (*parts, 0)[:2]
        if "m" in text:
            hours = hours % 12 + 12 * ("p" in text)
        return (hours + Decimal(minutes) / 60,)
    if len(parts) < 2:
        return (sum(parts) + Decimal(str(unicodedata.numeric(text[-1]))),)
    whole, top, bottom = parts
    return (whole + Decimal(top) / bottom,) if top < bottom else ()
