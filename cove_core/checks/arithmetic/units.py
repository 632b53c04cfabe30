"""The units that a worked solution converts between without saying so."""

from decimal import Decimal
from typing import NamedTuple


class Unit(NamedTuple):
    dimension: str
    size: Decimal


_SIZES = {
    "time": {
        "second sec": "1",
        "minute min": "60",
        "hour hr h": "3600",
        "day": "86400",
        "week": "604800",
    },
    "calendar": {"month": "1", "year yr": "12", "decade": "120", "century": "1200"},
    "money": {
        "cent penny pennies pence ¢": "0.01",
        "nickel": "0.05",
        "dime": "0.1",
        "quarter": "0.25",
        "dollar euro $": "1",
    },
    "length": {
        "millimeter millimetre mm": "0.001",
        "centimeter centimetre cm": "0.01",
        "meter metre m": "1",
        "kilometer kilometre km": "1000",
        "inch inches": "0.0254",
        "foot feet ft": "0.3048",
        "yard yd": "0.9144",
        "mile mi": "1609.344",
    },
    "mass": {"milligram mg": "0.001", "gram g": "1", "kilogram kilo kg": "1000", "tonne": "1e6"},
    "weight": {"ounce oz": "1", "pound lb": "16", "ton": "32000"},
    "volume": {"milliliter millilitre ml": "1", "liter litre l": "1000"},
    "cooking": {"cup": "1", "pint": "2", "quart": "4", "gallon": "16"},
    "data": {"kb": "1", "mb": "1e3", "gb": "1e6", "tb": "1e9"},
}
UNITS = {
    spelling: Unit(dimension, Decimal(size))
    for dimension, sizes in _SIZES.items()
    for names, size in sizes.items()
    for name in names.split()
    for spelling in ((name, name + "s") if len(name) > 1 else (name,))
}
SCALES = {
    name: Decimal(size)
    for names, size in {
        "dozen dozens": 12,
        "hundred": 100,
        "thousand k": 10**3,
        "lakh": 10**5,
        "million mn": 10**6,
        "crore": 10**7,
        "billion bn": 10**9,
        "trillion": 10**12,
    }.items()
    for name in names.split()
}
