"""Words and formats as data.

`tables/` is what babel and cleanco know, written by `scripts/build_locales.py`, since reading all
of babel's locales takes seconds. `languages/` has what they lack, in one file for each language.
"""

import json
import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

_HERE = Path(__file__).parent


class Locale(NamedTuple):
    """What settles an ambiguous spelling. An empty part settles nothing."""

    language: str = ""
    decimal_mark: str = ""
    date_order: str = ""
    """Such as "dmy"."""
    currency: str = ""


ANY = Locale()


@lru_cache(maxsize=256)
def parse_locale(tag: str | None) -> Locale:
    """The conventions of "de_DE", "en-GB" or "ja". Raises `ValueError` for an unknown tag."""
    if tag is None:
        return ANY
    import babel.numbers

    try:
        known = babel.Locale.parse(tag.replace("-", "_"))
    except (babel.UnknownLocaleError, ValueError, AttributeError) as error:
        raise ValueError(
            f'locale must be a tag such as "de_DE" or "en-GB", not {tag!r}.'
        ) from error
    order = re.findall("[dMy]", re.sub("'.*?'", "", known.date_formats["short"].pattern))
    currencies = babel.numbers.get_territory_currencies(known.territory or "")
    return Locale(
        known.language,
        babel.numbers.get_decimal_symbol(known),
        "".join(dict.fromkeys(order)).lower(),
        currencies[0] if currencies else "",
    )


@cache
def languages() -> dict[str, dict[str, Any]]:
    """The contents of each file in `languages/`, by its language's code."""
    files = sorted((_HERE / "languages").glob("*.toml"))
    return {file.stem: tomllib.loads(file.read_text("utf-8")) for file in files}


@cache
def listed(key: str, language: str = "") -> frozenset[str]:
    """A list of words in one language's file, or in all of them."""
    files = [languages().get(language, {})] if language else languages().values()
    return frozenset(word for file in files for word in file.get(key, "").split())


def meanings(key: str, language: str = "") -> dict[str, str]:
    """What each word under a heading such as `[numbers]` means, in one language or in all."""
    files = [languages().get(language, {})] if language else languages().values()
    return {
        word.replace("_", " "): meaning
        for file in files
        for meaning, words in file.get(key, {}).items()
        for word in words.split()
    }


@cache
def table(name: str) -> Any:
    return json.loads((_HERE / "tables" / f"{name}.json").read_bytes())


@cache
def units() -> dict[str, dict[str, dict[str, str]]]:
    """The contents of `units.toml`: each dimension's units, by name."""
    return tomllib.loads((_HERE / "units.toml").read_text("utf-8"))
