"""Ways to set out the same facts: as a form, in prose, in a chat, or as a tool's result."""

import json
from random import Random

from training.generated.facts import Fact, Story


def as_form(story: Story) -> str:
    random, facts = story.writer.random, story.stated
    has_letterhead = random.random() < 0.5
    head = [fact for fact in facts if has_letterhead and fact.field.get("heads_page")]
    rest = [fact for fact in facts if fact not in head]
    notes, rest = story.told_jointly(rest) if random.random() < 0.4 else ([], rest)
    if random.random() < 0.5:
        random.shuffle(rest)
    between = random.choice((": ", ": ", " ", "\n", ":\n", "    ", " : ", " ..... "))
    lines = [
        fact.sentence()
        if fact.is_choice or random.random() < 0.1
        else f"{fact.label()}{between}{fact.value.written}"
        for fact in rest
    ]
    if "\n" not in between and random.random() < 0.25:
        lines = ["      ".join(lines[at : at + 2]) for at in range(0, len(lines), 2)]
    text = "\n".join(filter(None, [*(x.value.written for x in head), story.title, *lines, *notes]))
    return text.upper() if random.random() < 0.1 else text


def as_prose(story: Story) -> str:
    writer, (sentences, rest) = story.writer, story.told_jointly(story.stated)
    sentences += [*(fact.sentence() for fact in rest), writer.phrase("filler")]
    writer.random.shuffle(sentences)
    return f"{story.title}\n{writer.space.join(sentences)}".lstrip()


def as_chat(story: Story) -> str:
    writer, random = story.writer, story.writer.random
    user, helper = random.choice(writer.phrases["speakers"])
    sentences, facts = story.told_jointly(story.stated)
    turns = [(user, sentence) for sentence in sentences]
    for fact in random.sample(facts, len(facts)):
        way, value = random.random(), fact.value.written
        if fact.is_choice or way < 0.5:
            turns += [(user, fact.sentence())]
        elif way < 0.7:
            turns += [(helper, writer.phrase("ask", label=fact.label())), (user, value)]
        elif way < 0.8:
            offer = writer.phrase("offer", label=fact.label(), value=value)
            turns += [(helper, offer), (user, writer.phrase("agree"))]
        else:
            old = fact.other_value().written
            offer = writer.phrase("offer", label=fact.label(), value=old)
            turns += [(helper, offer), (user, writer.phrase("correct", old=old, value=value))]
    return "\n".join(f"{speaker}: {words}" for speaker, words in turns)


def as_json(story: Story) -> str:
    random = story.writer.random
    record = {random.choice(fact.field["keys"]): _as_data(fact) for fact in story.facts}
    return json.dumps(record, ensure_ascii=False)


def _as_data(fact: Fact) -> object:
    return fact.value.written if fact.is_stated and not fact.is_choice else fact.gold


def as_table(headers: list[str], rows: list[list[str]], random: Random) -> str:
    style = random.choice(("pipes", "tabs", "aligned", "aligned", "spaces", "json", "cells"))
    lines = [headers, *rows]
    if style == "json":
        records = [dict(zip(headers, row, strict=True)) for row in rows]
        return json.dumps(records, ensure_ascii=False)
    if style == "pipes":
        lines.insert(1, ["---"] * len(headers))
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)
    if style == "aligned":
        widths = [max(map(len, column)) + 2 for column in zip(*lines, strict=True)]
        return "\n".join("".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    between = {"tabs": "\t", "spaces": " ", "cells": " | "}[style]
    return "\n".join(between.join(line) for line in lines)


LAYOUTS = (as_form, as_form, as_prose, as_prose, as_prose, as_chat)
