"""Forms, letters and chats about a topic, each with a record or with a summary."""

from training.generated.facts import TOPICS, Fact, facts_of
from training.generated.layouts import LAYOUTS
from training.generated.values import Writer
from training.rows import Record, Statement, Statements


def document(writer: Writer) -> Record:
    random = writer.random
    text, facts = _case(writer)
    is_local, is_described = random.random() < 0.3, random.random() < 0.4
    properties, gold = {}, {}
    for fact in facts:
        key, schema = fact.schema(is_local, is_described)
        properties[key], gold[key] = schema, fact.value.held if fact.is_stated else None
    request = random.choice(("", "", "Extract the details.", "Fill in the form from this text."))
    return Record(text, request, {"type": "object", "properties": properties}, gold)


def summary(writer: Writer) -> Statements:
    """A sentence about one or two facts, and the same with one of them wrong or made up."""
    random = writer.random
    text, facts = _case(writer)
    stated = [fact for fact in facts if fact.is_stated]
    fact, other = random.choice(stated), random.choice(stated)
    lead = other.sentence() + writer.space if other is not fact and random.random() < 0.4 else ""
    alike = [x.value for x in stated if x.field["type"] == fact.field["type"] and not x.is_choice]
    values = [value for value in alike if value.held != fact.value.held] or [fact.other_value()]
    wrong = [fact.sentence(random.choice(values))]
    wrong += [absent.sentence() for absent in facts if not absent.is_stated]
    mistake = lead + random.choice(wrong[:2])
    return Statements(
        text,
        "",
        [Statement(lead + fact.sentence(), True), Statement(mistake, False, (len(lead), 10**4))],
    )


def _case(writer: Writer) -> tuple[str, list[Fact]]:
    random = writer.random
    topic = random.choice([*TOPICS, "invoice"])
    facts = facts_of(topic, writer)
    title = random.choice(TOPICS[topic]["title"][writer.language])
    return random.choice(LAYOUTS)(title, [x for x in facts if x.is_stated], writer), facts
