"""Write `cove_core/locales/tables/` from babel, pycountry and cleanco. Run it after an upgrade."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pycountry
import snowballstemmer
from babel import Locale, localedata
from babel.dates import format_date
from babel.languages import get_official_languages
from babel.numbers import get_territory_currencies
from cleanco import termdata

from cove_core import locales
from cove_core.text.folding import fold, words

TABLES = Path(locales.__file__).parent / "tables"
COUNTRIES = sorted(country.alpha_2 for country in pycountry.countries)
WORLD_CURRENCIES = ("USD", "EUR", "GBP", "JPY", "CNY", "CHF")
CLDR_DIMENSIONS = {"ratio": "concentr", "voltage": "electric"}

Named = Iterator[tuple[object, str]]
"""Meanings, each with one of its names."""


def versions() -> dict[str, str]:
    return {name: version(name) for name in ("babel", "cleanco", "pycountry", "snowballstemmer")}


@cache
def currencies_of(territory: str | None) -> list[str]:
    return get_territory_currencies(territory or "", date(2025, 1, 1), date(2100, 1, 1))


def current_currencies() -> list[str]:
    return sorted({code for country in COUNTRIES for code in currencies_of(country)})


def locales_of(language: str) -> Iterator[Locale]:
    for tag in sorted(localedata.locale_identifiers()):
        if tag.partition("_")[0] == language:
            # Babel resolves aliases in place, in data that all loaded locales share.
            localedata._cache.clear()
            yield Locale.parse(tag)


def month_names(locale: Locale, width: str) -> Named:
    for context in ("format", "stand-alone"):
        yield from locale.months[context][width].items()
    for month, name in locale.months["format"][width].items():
        # Some languages glue a preposition or an ending to the name.
        written = format_date(
            date(2024, month, 25), "long" if width == "wide" else "medium", locale
        )
        if glued := re.search(rf"[^\W\d]*{re.escape(name)}[^\W\d]*", written):
            yield month, glued[0]


def date_fillers(locale: Locale) -> set[str]:
    patterns = (locale.date_formats[length].pattern for length in ("long", "medium"))
    literals = (re.sub(r"'(.*?)'|[A-Za-z]", lambda m: m[1] or " ", text) for text in patterns)
    era = (
        locale.eras["abbreviated"].get(1, "") if "G" in locale.date_formats["long"].pattern else ""
    )
    return {word for text in (*literals, era) for word in words(text)}


def scale_names(locale: Locale) -> Named:
    for patterns in locale.compact_decimal_formats.values():
        for by_size in patterns.values():
            for size, pattern in by_size.items():
                number = re.fullmatch(r"(0+)(\D+)", pattern.pattern.lstrip("\u200f"))
                if number and (len(fold(number[2])) > 1 or fold(number[2]) > "\u2e80"):
                    yield len(size) - len(number[1]), number[2]


def unit_names(locale: Locale) -> Named:
    for dimension, units in locales.units().items():
        for unit in units:
            key = f"{CLDR_DIMENSIONS.get(dimension, dimension)}-{unit}"
            for width, forms in locale._data["unit_patterns"].get(key, {}).items():
                for form, pattern in forms.items():
                    name = pattern.removeprefix("{0}")
                    is_spelt_out = width == "long" and len(fold(name)) > 2
                    is_own_script = width != "narrow" and not re.search("[a-z]", fold(name))
                    if form != "per" and name != pattern and (is_spelt_out or is_own_script):
                        yield unit, name


def currency_names(locale: Locale) -> Named:
    is_english = locale.language == "en"
    codes = [*WORLD_CURRENCIES, *currencies_of(locale.territory)]
    for code in current_currencies() if is_english and not locale.territory else codes:
        plurals = locale._data["currency_names_plural"].get(code, {}).values()
        sign = locale.currency_symbols.get(code, "")
        if len(fold(sign)) > 1 and fold(sign) > "\u0370":
            yield code, sign
        for name in (locale.currencies.get(code, ""), *plurals):
            yield code, name
            if is_english and name:
                yield code, name.split()[-1]


def country_names(locale: Locale) -> Named:
    yield from ((code, locale.territories.get(code, "")) for code in COUNTRIES)
    for country in pycountry.countries if str(locale) == "en" else ():
        for kind in ("name", "official_name", "common_name"):
            yield country.alpha_2, getattr(country, kind, "")


def language_tables(language: str) -> dict[str, Any]:
    """Each table's entry for one language, in all its regions and scripts."""
    found: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    fillers: set[str] = set()
    signs = set()
    for locale in locales_of(language):
        for kind, named in {
            "months": month_names(locale, "wide"),
            "short_months": month_names(locale, "abbreviated"),
            "scales": scale_names(locale),
            "units": unit_names(locale),
            "currencies": currency_names(locale),
            "countries": country_names(locale),
        }.items():
            for meaning, name in named:
                key = " ".join(words(name))
                # A number with a mark, as in "M03" and "3月", is no name.
                if key and not re.fullmatch(r"(m )?\d+( 月| 월)?", key.replace(fold("월"), "월")):
                    found[kind][str(meaning)].add(key)
        fillers |= date_fillers(locale)
        codes = current_currencies() if str(locale) == "en" else currencies_of(locale.territory)
        signs |= {(locale.currency_symbols.get(code, code), code) for code in codes}
    names = {
        kind: {meaning: "|".join(sorted(keys)) for meaning, keys in sorted(by_meaning.items())}
        for kind, by_meaning in found.items()
    }
    return names | {"date_fillers": fillers, "signs": signs}


def build() -> dict[str, Any]:
    tables: dict[str, Any] = defaultdict(dict)
    fillers: set[str] = set()
    signs = defaultdict(set)
    codes = sorted({tag.partition("_")[0] for tag in localedata.locale_identifiers()})
    for language in codes:
        entries = language_tables(language)
        fillers |= entries.pop("date_fillers")
        for sign, code in entries.pop("signs"):
            signs[re.sub("[\u200e\u200f\u200b]", "", sign).rstrip(".")].add(code)
        for kind, entry in entries.items():
            tables[kind][language] = entry
    english = Locale("en").languages
    stemmers = {code: english.get(code, "").lower().partition(" ")[0] for code in codes}
    official = {tag for c in COUNTRIES for tag in get_official_languages(c, de_facto=True)}
    forms = [*termdata.terms_by_country.values(), *termdata.terms_by_type.values()]
    tables["general"] = {
        "versions": versions(),
        "official_languages": sorted({tag.partition("_")[0] for tag in official}),
        "stemmers": {c: s for c, s in stemmers.items() if s in snowballstemmer.algorithms()},
        "date_fillers": sorted(fillers),
        "currency_codes": current_currencies(),
        "currency_signs": {s: sorted(c) for s, c in sorted(signs.items()) if s and s not in c},
        "country_codes": {c.alpha_3: c.alpha_2 for c in pycountry.countries}
        | {code: code for code in COUNTRIES}
        | {"UK": "GB"},
        "legal_forms": sorted({fold(form) for group in forms for form in group}),
    }
    return tables


def main() -> None:
    for name, content in build().items():
        rows = (f'"{key}": {json.dumps(row, ensure_ascii=False)}' for key, row in content.items())
        (TABLES / f"{name}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main()
