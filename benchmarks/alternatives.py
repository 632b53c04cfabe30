"""What people use in place of COVE, each as an arm. `benchmarks.compare` runs them.

All get the source, and the same request for a schema as the unverified arm. Those that retry
have COVE's three calls. Those that need a short or a reasoned answer ask for one.
"""

import json
import re
from collections import Counter
from collections.abc import Hashable
from functools import reduce
from operator import or_
from types import NoneType
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from cove_core import Model, Reply, Request
from cove_core.apps.evaluation.arms import (
    Delivery,
    plain_prompt,
    plain_value,
    schema_instruction,
    unverified,
)
from cove_core.apps.evaluation.mentions import plain_words
from cove_core.apps.evaluation.questions import Question
from cove_core.apps.evaluation.scoring import final_number
from cove_core.models.messages import Message, assistant, user

MAX_CALLS = 3
SAMPLES, SAMPLE_TEMPERATURE = 5, 0.7
VERIFICATION_QUESTIONS = 3
ANY_OBJECT = {"type": "object"}
TYPES = {"string": str, "number": float, "integer": int, "boolean": bool, "null": NoneType}


def langchain_retry(model: Model, question: Question) -> Delivery:
    """LangChain's parser and format instructions. A reply that fails goes back with the error."""
    from langchain_core.exceptions import OutputParserException
    from langchain_core.output_parsers import PydanticOutputParser

    parser = PydanticOutputParser(pydantic_object=as_pydantic(question.json_schema))
    keys_in_words = schema_instruction(question).splitlines()[-1]
    first = plain_prompt(question, f"{parser.get_format_instructions()}\n{keys_in_words}")
    messages = [first]
    for _ in range(MAX_CALLS):
        text = ask(model, messages)
        try:
            return Delivery(parser.parse(text).model_dump(), True)
        except OutputParserException as error:
            complaint = f"That does not satisfy the instructions.\nDetails: {error}\nTry again."
            messages = [first, assistant(text), user(complaint)]
    return Delivery(None, False)


def with_instructor(model: Model, question: Question) -> Delivery:
    """Instructor's JSON mode, in which the server's grammar allows only JSON."""
    import instructor
    from instructor.core import IncompleteOutputException, InstructorRetryException
    from openai.types.chat import ChatCompletion

    outages = []

    def create(messages: list[Message], **_: Any) -> ChatCompletion:
        turns = [{"role": turn["role"], "content": turn["content"]} for turn in messages]
        try:
            return ChatCompletion(**completion(model.complete(Request(turns, schema=ANY_OBJECT))))
        except Exception as error:
            outages.append(error)
            raise

    try:
        value = instructor.patch(create=create, mode=instructor.Mode.JSON)(
            model=model.name,
            messages=[plain_prompt(question, schema_instruction(question).splitlines()[-1])],
            response_model=as_pydantic(question.json_schema),
            max_retries=MAX_CALLS - 1,
        )
    except (InstructorRetryException, IncompleteOutputException):
        if outages:  # instructor wraps a provider's error, which is no fault of the answer
            raise outages[-1] from None
        return Delivery(None, False)
    return Delivery(value.model_dump(), True)


def self_consistency(model: Model, question: Question) -> Delivery:
    """A vote among samples, field by field. With no majority, the answer is not accepted."""
    texts = [ask(model, [best_prompt(question)], SAMPLE_TEMPERATURE) for _ in range(SAMPLES)]
    values = [value for text in texts if (value := plain_value(text, question)) is not None]
    if not values:
        return Delivery(None, False)
    if question.json_schema is None:
        value, votes = vote(values, question)
    else:
        keys = question.json_schema["properties"]
        polls = {key: vote([value.get(key) for value in values], question) for key in keys}
        value = {key: winner for key, (winner, _) in polls.items()}
        votes = min(count for _, count in polls.values())
    return Delivery(value, votes > len(values) / 2, votes / SAMPLES)


def chain_of_verification(model: Model, question: Question) -> Delivery:
    """The factored form: draft, plan questions, answer each without the draft, and revise."""
    prompt = best_prompt(question)
    draft = ask(model, [prompt])
    history = [prompt, assistant(draft)]
    plan = f"Write up to {VERIFICATION_QUESTIONS} short questions that would check that answer."
    checks = re.findall(r"[^\W\d][^\n?]*\?", ask(model, [*history, user(f"{plan} One per line.")]))
    findings = []
    for check in list(dict.fromkeys(checks))[:VERIFICATION_QUESTIONS]:
        # With no source, the facts to check are in the problem itself.
        alone = question.model_copy(update={"text": ""} if question.context else {})
        answer = ask(model, [plain_prompt(alone, f"Answer briefly: {check}")])
        findings.append(f"{check}\n{answer}")
    value = plain_value(draft, question)
    if findings:
        revise = "Correct your answer where these checks show a mistake, and give it again."
        request = "\n\n".join(["Checks:", *findings, revise, question.text, instruction(question)])
        value = plain_value(ask(model, [*history, user(request.strip())]), question) or value
    return Delivery(value, value is not None)


def judge(model: Model, question: Question) -> Delivery:
    """A second call sees the source and the answer, and may reject the answer."""
    draft = ask(model, [best_prompt(question)])
    if (value := plain_value(draft, question)) is None:
        return Delivery(None, False)
    request = (
        f"Proposed answer:\n{draft}\n\nIs the proposed answer correct and complete? "
        'Check it briefly, then end with "Verdict: yes" or "Verdict: no".'
    )
    opinion = ask(model, [plain_prompt(question, request)]).casefold().rpartition("verdict")[2]
    verdict = re.search(r"\b(?:(yes|correct)|no|not|incorrect|wrong)\b", opinion)
    return Delivery(value, verdict is None or bool(verdict[1]))


def ask(model: Model, messages: list[Message], temperature: float | None = None) -> str:
    return model.complete(Request(messages, temperature=temperature)).text


def best_prompt(question: Question) -> Message:
    return plain_prompt(question, instruction(question))


def instruction(question: Question) -> str:
    if question.json_schema is not None or question.task == "code":
        return schema_instruction(question)
    if question.task == "math":
        return 'Think step by step. End with a line that starts with "Answer:".'
    return "Give only the short answer."


def vote(values: list[Any], question: Question) -> tuple[Any, int]:
    """The commonest value, whatever its wording or order, and its number of votes."""

    def meaning(value: Any) -> Hashable:
        if isinstance(value, list):
            return frozenset(map(meaning, value))
        if question.task == "math" and (number := final_number(str(value), question.text)):
            return number.values[0]
        if isinstance(value, str):
            return plain_words(value)
        return json.dumps(value, sort_keys=True) if isinstance(value, dict) else value

    meanings = list(map(meaning, values))
    [(winner, votes)] = Counter(meanings).most_common(1)
    return values[meanings.index(winner)], votes


def as_pydantic(schema: dict[str, Any]) -> type[BaseModel]:
    """The class that a user of these libraries would write."""

    def annotation(node: dict[str, Any]) -> Any:
        kind = node.get("type")
        if "enum" in node:
            return Literal[*node["enum"]]
        if isinstance(kind, list):
            return reduce(or_, (annotation(node | {"type": one}) for one in kind))
        if kind == "array":
            return list[annotation(node.get("items", {}))]
        return as_pydantic(node) if "properties" in node else TYPES.get(kind, Any)

    required = schema.get("required", schema["properties"])
    fields = {
        key: (
            annotation(node),
            Field(... if key in required else None, description=node.get("description")),
        )
        for key, node in schema["properties"].items()
    }
    return create_model("Answer", **fields)


def completion(reply: Reply) -> dict[str, Any]:
    message = {"role": "assistant", "content": reply.text}
    choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason or "stop"}
    return {"id": "", "object": "chat.completion", "created": 0, "model": "", "choices": [choice]}


ALTERNATIVES = {
    "langchain-retry": langchain_retry,
    "instructor": with_instructor,
    "constrained": unverified,
    "self-consistency": self_consistency,
    "chain-of-verification": chain_of_verification,
    "judge": judge,
}
NEED_A_SCHEMA = {"langchain-retry", "instructor", "constrained"}
NEED_A_GRAMMAR = {"instructor", "constrained"}
"""These get a model that sends each request's schema in llama-cpp-python's form."""
