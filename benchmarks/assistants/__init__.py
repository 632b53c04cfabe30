"""Answers of support assistants. A language model wrote and labelled them.

In an answer, `<<right||wrong>>` is the one place where its two versions differ. A history has one
turn on a line. A tool's turn is `OUTCOME: name ARGUMENTS [CHANGED_ARGUMENTS] = RESULT`.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from benchmarks.examples import Row
from cove_core import Passage

FILES = sorted(Path(__file__).parent.glob("*.toml"))

_CHOICE = re.compile(r"<<(.*?)\|\|(.*?)>>", re.S)
_CALL = re.compile(r"(\w+) (\{.*?\})(?: (\{.*?\}))? = (.*)")


def rows_in(path: Path) -> Iterator[Row]:
    business = tomllib.loads(path.read_text("utf-8"))
    answers = [(chat, *answer) for chat in business["chats"] for answer in chat["answers"]]
    for number, (chat, kind, said, reply) in enumerate(answers, 1):
        request = _request(business, chat, said)
        for correct, version in ((True, r"\1"), (False, r"\2")):
            id = f"{number}-{kind}-{'right' if correct else 'wrong'}"
            yield {"id": id, **request, "reply": _CHOICE.sub(version, reply), "correct": correct}


def _request(business: Row, chat: Row, said: str) -> Row:
    documents = {name: business["documents"][name] for name in chat.get("documents", ())}
    text, place = "\n\n".join(documents.values()), chat.get("place", "context")
    system = business["system"] + (f"\n\n{text}" if place == "system" else "")
    lines = [*chat.get("history", "").splitlines(), *said.splitlines()]
    lines += [f"tool: search_documents {{}} = {json.dumps(text)}"] * (place == "tool")
    messages = [{"role": "system", "content": system}]
    for number, line in enumerate(lines):
        messages += _messages(line, f"call-{number}")
    passages = [
        Passage(own, {"source": f"{name}.pdf", "page": page})
        for page, (name, own) in enumerate(documents.items(), 1)
    ]
    return {
        "conversation": messages,
        "context": passages if place == "context" and passages else None,
    }


def _messages(line: str, id: str) -> list[Row]:
    role, _, text = line.partition(": ")
    if role not in ("tool", "error", "rejected", "changed"):
        return [
            {"role": role, "content": text}
            if role in ("user", "assistant")
            else {"role": "user", "content": line}
        ]
    name, asked, changed, result = _CALL.fullmatch(text).groups()
    outcome = {"status": role if role in ("error", "rejected") else "ok"}
    outcome |= {"arguments": changed} if changed else {}
    return [
        {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"id": id, "name": name, "arguments": asked}],
        },
        {
            "role": "tool",
            "tool_call_id": id,
            "content": json.loads(result) if result[0] == '"' else result,
            **outcome,
        },
    ]
