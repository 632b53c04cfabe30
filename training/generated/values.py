"""Made-up values, as a document writes them and as a record holds them."""

import tomllib
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from babel.dates import format_date
from babel.numbers import format_currency, format_decimal, get_territory_currencies
from faker import Faker

PHRASES = tomllib.loads((Path(__file__).parent / "phrases.toml").read_text(encoding="utf-8"))
POOLS = tomllib.loads((Path(__file__).parent / "pools.toml").read_text(encoding="utf-8"))
LANGUAGES = tuple(PHRASES)

_FAKED = {
    "company": "company",
    "person": "name",
    "city": "city",
    "address": "address",
    "phone": "phone_number",
    "first": "first_name",
    "job": "job",
    "email": "email",
}
_CODES = ("??-#####", "####/###", "########", "?######", "20##-####", "???-###-##")


class Value(NamedTuple):
    written: str
    held: Any
    reworded: str | None = None
    """As a summary may put it."""

    @property
    def wordings(self) -> tuple[str, str | None]:
        return self.written, self.reworded


class Writer:
    """Writes the values of one document, in one language and with one set of habits."""

    def __init__(self, language: str, random: Random) -> None:
        self.language, self.random, self.phrases = language, random, PHRASES[language]
        self.space = "" if language in ("zh", "ja") else " "
        self._locale = random.choice(self.phrases["locales"])
        self._faker = _faker(self._locale)
        self._faker.seed_instance(random.getrandbits(32))
        self._date_format = random.choice(("short", "medium", "long", "yyyy-MM-dd"))
        self._shows_currency = random.random() < 0.5
        self._unused: dict[str, list[str]] = {}

    def make(self, kind: str) -> Value:
        random = self.random
        if kind == "date":
            day = date(2015, 1, 1) + timedelta(random.randrange(5000))
            return Value(format_date(day, self._date_format, self._locale), day.isoformat())
        if kind == "money":
            return self.money(round(10 ** random.uniform(0.5, 4), random.choice((0, 2, 2))))
        if kind == "count":
            return self.count(2, 12)
        if kind == "year":
            return self.count(1950, 2030)
        if kind in POOLS:
            return self._pooled(kind)
        if kind == "percent":
            text = f"{random.randint(5, 600) / 10:g}%"
        elif kind == "version":
            text = ".".join(str(random.randint(0, 12)) for _ in range(random.randint(2, 3)))
        elif kind == "time":
            text = f"{random.randint(7, 20):02}:{random.choice((0, 15, 30, 45)):02}"
        elif kind == "hours":
            text = f"{random.randint(6, 11):02}:00-{random.randint(15, 22)}:{random.choice('03')}0"
        elif kind == "code":
            text = self._faker.bothify(random.choice(_CODES)).upper()
        else:
            text = getattr(self._faker, _FAKED[kind])().replace("\n", ", ")
        return Value(text, text)

    def count(self, least: int, most: int) -> Value:
        return Value(str(count := self.random.randint(least, most)), count)

    def some(self, kind: str) -> Value:
        """A list of one or two."""
        values = [self.make(kind) for _ in range(self.random.choice((1, 1, 2)))]
        written = self.random.choice((" and ", ", ")).join(value.written for value in values)
        reworded = " and ".join(value.reworded or value.written for value in values)
        return Value(written, [value.held for value in values], reworded)

    def _pooled(self, kind: str) -> Value:
        """No two fields of a document get the same one."""
        if not self._unused.get(kind):
            self._unused[kind] = self.random.sample(POOLS[kind], len(POOLS[kind]))
        wordings = self._unused[kind].pop().split("|")
        written = self.random.choice(wordings)
        return Value(written, written, self.random.choice(wordings))

    def money(self, amount: float) -> Value:
        currency = get_territory_currencies(self._locale[-2:], date(2024, 1, 1))[0]
        is_whole = currency in ("JPY", "KRW")
        amount = round(amount * 100) if is_whole else round(amount, 2)
        if self._shows_currency:
            return Value(format_currency(amount, currency, locale=self._locale), amount)
        pattern = "#,##0" if is_whole else "#,##0.00"
        return Value(format_decimal(amount, pattern, locale=self._locale), amount)

    def phrase(self, name: str, **parts: str) -> str:
        return self.random.choice(self.phrases[name]).format(**parts)


@cache
def _faker(locale: str) -> Faker:
    return Faker(locale)
