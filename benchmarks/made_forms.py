"""Generated records of two kinds that the semantic model was not trained on."""

import json
from collections.abc import Iterator
from random import Random

from faker import Faker

from benchmarks.examples import Example, twins_of

# Each kind has three layouts, as an office has a few. A value may be missing, with its line.
LAYOUTS = {
    "vessel_calls": (
        "PORT LOG {call_ref}\nMstr {master}\nPlt {pilot}\nEx {last_port}\nTo {next_port}\n"
        "POB {crew}\nLOA {length}\nETD {sails}\nATA {berthed}",
        "Call {call_ref}\nAlongside {berthed}\nCast off {sails}\nFrom {last_port}\n"
        "Bound {next_port}\nCapt. {master}\nConned by {pilot}\nSouls {crew}\nOverall {length}",
        "{call_ref} berthing note\nUnder {master}\nGuided in by {pilot}\nOut of {last_port}\n"
        "Onward for {next_port}\nMeasures {length}\nHands {crew}\nIn {berthed}\nOut {sails}",
    ),
    "hive_inspections": (
        "Apiary card {hive}\nBK {keeper}\nSBI {inspector}\nSited {site}\nQ ex {queen_origin}\n"
        "BIAS {brood_frames}\nDrop {mites}\nOpened {inspected}\nBack {next_visit}",
        "Colony {hive}\nSeen {inspected}\nAgain {next_visit}\nBy {inspector}\nFor {keeper}\n"
        "Stands in {site}\nReared in {queen_origin}\nVarroa {mites}\nCombs laid {brood_frames}",
        "{hive} field sheet\nOwner {keeper}\nSigned {inspector}\nYard {site}\n"
        "Stock from {queen_origin}\nLaying on {brood_frames}\nBoard count {mites}\n"
        "Day {inspected}\nRecall {next_visit}",
    ),
}
FIELDS = {
    "vessel_calls": "call_ref master pilot last_port next_port crew length berthed sails",
    "hive_inspections": "hive keeper inspector site queen_origin brood_frames mites inspected "
    "next_visit",
}


def made_sets(documents: int) -> Iterator[Example]:
    for name in LAYOUTS:
        golds = [_example(name, number) for number in range(documents)]
        yield from (*golds, *twins_of(golds))


def _example(name: str, number: int) -> Example:
    random, fake = Random(f"{name}{number}"), Faker()
    fake.seed_instance(random.random())
    values = [fake.bothify("??-####").upper(), fake.name(), fake.name(), fake.city(), fake.city()]
    values += random.sample(range(3, 200), 2)
    values += [f"2026-{random.randint(1, 12):02}-{random.randint(1, 28):02}" for _ in range(2)]
    gold = dict(zip(FIELDS[name].split(), values, strict=True))
    types = {k: "integer" if isinstance(v, int) else "string" for k, v in gold.items()}
    schema = {"type": "object", "properties": {k: {"type": [t, "null"]} for k, t in types.items()}}
    missing = random.choice([*list(gold)[1:], *[""] * 8])
    lines = [
        line for line in random.choice(LAYOUTS[name]).split("\n") if f"{{{missing}}}" not in line
    ]
    context = "\n".join(lines).format(**gold)
    gold = {key: None if key == missing else value for key, value in gold.items()}
    asked = schema, context, "Extract the record."
    return Example(
        str(number), f"{name}/planted", "planted", True, json.dumps(gold), *asked, gold=gold
    )
