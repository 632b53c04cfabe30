"""Reports that compare two groups, where every figure has a twin in the wrong role."""

from random import Random

from training.generated.layouts import as_table
from training.generated.values import Writer
from training.rows import Record

_GROUPS = (
    ("new checkout", "old checkout"),
    ("night shift", "day shift"),
    ("tutored pupils", "other pupils"),
    ("fertilised plots", "untreated plots"),
    ("coached team", "waiting list"),
    ("variant B", "variant A"),
    ("supplement", "placebo"),
    ("remote staff", "office staff"),
)
_MEASURES = ("waiting time", "test score", "weight", "satisfaction", "hours of sleep", "yield")
_EVENTS = ("complaints", "dropouts", "failures", "injuries", "late arrivals", "relapses")
_ROLES = (("treatment", "control"), ("test_group", "baseline_group"), ("first", "second"))
_SIZES = (
    "We followed {a} (n = {x}) and {b} (n = {y}).",
    "Of {total} in all, {x} were assigned to {a} and {y} to {b}.",
    "The {b} group had {y} members, and the {a} group had {x}.",
)
_RESULTS = (
    "For {what}, the result was {x} with {a} and {y} with {b}.",
    "{what} came to {x} and {y} in the {a} and {b} groups, respectively.",
    "Compared with {b} ({y}), {a} showed {what} of {x}.",
    "{what} differed between {a} and {b} ({x} vs. {y}).",
)


def comparison(writer: Writer) -> Record:
    random = writer.random
    groups, sizes = random.choice(_GROUPS), random.sample(range(20, 400), 2)
    size_key = random.choice(("n", "sample_size", "participants", "total"))
    spread = random.choice(("{} ± {}", "{} ({})", "{} (SD {})"))
    names = random.sample(_MEASURES, 2) + random.sample(_EVENTS, 1)
    results = {name: [_result(name, size, spread, random) for size in sizes] for name in names}
    a, b = groups
    if random.random() < 0.5:
        order = random.choice(((0, 1), (1, 0)))
        headers = ["Measure", *(f"{groups[at]} (n={sizes[at]})" for at in order)]
        rows = [[name, *(pair[at][0] for at in order)] for name, pair in results.items()]
        text = f"Values are mean and SD, or n (%).\n{as_table(headers, rows, random)}"
    else:
        sentences = [
            random.choice(_SIZES).format(a=a, b=b, x=sizes[0], y=sizes[1], total=sum(sizes))
        ]
        sentences += [
            random.choice(_RESULTS).format(what=name, a=a, b=b, x=x[0], y=y[0])
            for name, (x, y) in results.items()
        ]
        text = " ".join(sentence[0].upper() + sentence[1:] for sentence in sentences)
    asked, roles = random.choice(names), random.choice(_ROLES)
    gold = {
        role: figures | {size_key: size}
        for role, (_, figures), size in zip(roles, results[asked], sizes, strict=True)
    }
    return Record(text, f"Report {asked}. {roles[0]}: {a}; {roles[1]}: {b}", {}, gold)


def _result(name: str, size: int, spread: str, random: Random) -> tuple[str, dict[str, float]]:
    if name in _EVENTS:
        count = random.randint(1, size // 2)
        pattern = random.choice(("{0} ({2:.1%})", "{0}/{1}", "{2:.0%} ({0} of {1})"))
        key = random.choice(("events", "cases", "count"))
        return pattern.format(count, size, count / size), {key: count}
    mean = round(random.uniform(5, 120), 1)
    deviation = round(mean * random.uniform(0.05, 0.4), 1)
    keys = random.choice((("mean", "sd"), ("average", "standard_deviation")))
    return spread.format(mean, deviation), dict(zip(keys, (mean, deviation), strict=True))
