"""Forms, letters and chats about a topic, each with a record or with a summary."""

from training.generated.facts import TOPICS, Fact, Story, filled, story_of
from training.generated.layouts import LAYOUTS, as_json
from training.generated.values import Writer
from training.rows import Record, Statement, Statements

_SHARE_OF_INVOICES = 0.15
_SHARE_AS_JSON = _SHARE_AS_ENTRIES = 0.2


def document(writer: Writer) -> Record:
    random = writer.random
    text, story = _case(writer)
    is_local, is_described = random.random() < 0.2, random.random() < 0.4
    properties, gold = {}, {}
    for fact in story.facts:
        key, schema = fact.schema(is_local and writer.language != "en", is_described)
        properties[key], gold[key] = schema, fact.gold
    request = random.choice(("", "", "Extract the details.", "Fill in the form from this text."))
    return Record(text, request, {"type": "object", "properties": properties}, gold)


def summary(writer: Writer) -> Statements:
    """A sentence about some facts, and the same with one of them wrong or made up."""
    random = writer.random
    text, story = _case(writer)
    text = as_json(story) if random.random() < _SHARE_AS_JSON else text
    joint = next(story.joint_sentences(story.stated), None)
    if joint and random.random() < 0.4:
        return Statements(text, "", _about_several(*joint, story))
    fact, other = random.choice(story.stated), random.choice(story.stated)
    if not fact.is_choice and random.random() < _SHARE_AS_ENTRIES:
        label, values = fact.label(), (fact.value.written, _mistaken(fact, story))
        entries = [Statement(f"{label}: {value}", value == values[0]) for value in values]
        return Statements(text, "", entries)
    lead = other.sentence() + writer.space if other is not fact and random.random() < 0.3 else ""
    wrong = [fact.sentence(_mistaken(fact, story))] * 2
    wrong += [absent.sentence() for absent in story.facts if not absent.is_stated][:1]
    right = lead + fact.sentence(fact.value.reworded)
    mistake = Statement(lead + random.choice(wrong), False, (len(lead), 10**4))
    return Statements(text, "", [Statement(right, True), mistake])


def _about_several(pattern: str, facts: list[Fact], story: Story) -> list[Statement]:
    """If the wrong value is another of the sentence's own, the two change places."""
    right = {fact.name: fact.value.reworded or fact.value.written for fact in facts}
    fact = story.writer.random.choice(facts)
    value = _mistaken(fact, story)
    swapped = {x.name: right[fact.name] for x in facts if value in x.value.wordings}
    wrong = filled(pattern, right | swapped | {fact.name: value})
    start = wrong.lower().find(value.lower())
    mistake = None if swapped else (start, start + len(value))
    return [Statement(filled(pattern, right), True), Statement(wrong, False, mistake)]


def _mistaken(fact: Fact, story: Story) -> str:
    """Mostly the value of a field that is alike."""
    random = story.writer.random
    alike = [x.value for x in story.stated if x.field["type"] == fact.field["type"]]
    values = [value for value in alike if value.held != fact.value.held and not fact.is_choice]
    value = random.choice(values) if values and random.random() < 0.85 else fact.other_value()
    return value.reworded or value.written


def _case(writer: Writer) -> tuple[str, Story]:
    random = writer.random
    topic = random.choice([x for x in TOPICS.values() if writer.language in x["title"]])
    story = story_of(TOPICS["invoice"] if random.random() < _SHARE_OF_INVOICES else topic, writer)
    return random.choice(LAYOUTS)(story), story
