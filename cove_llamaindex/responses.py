"""Between LlamaIndex's responses, and COVE's replies and reports."""

import json
from collections import Counter
from collections.abc import AsyncGenerator, Generator, Sequence
from dataclasses import replace
from typing import Any

from llama_index.core.base.response.schema import (
    RESPONSE_TYPE,
    AsyncStreamingResponse,
    PydanticResponse,
    Response,
    StreamingResponse,
)
from llama_index.core.llms.structured_llm import StructuredLLM
from llama_index.core.response_synthesizers import Accumulate
from llama_index.core.schema import NodeWithScore, TextNode
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from cove_core import WITHHELD, Reply, Report
from cove_llamaindex.calls import Call
from cove_llamaindex.models import name_of
from cove_llamaindex.recording import Recording, Synthesis
from cove_llamaindex.sources import is_own_words

EMPTY = "Empty Response"


def is_stock(kind: type) -> bool:
    """Whether a class is LlamaIndex's own. Any other may redact an answer, or write somewhere."""
    return kind.__module__.startswith("llama_index.core.")


def output_cls_of(synthesizer: Any) -> type[BaseModel] | None:
    if isinstance(synthesizer, Accumulate):  # it joins one object for each node into a text
        return None
    llm = getattr(synthesizer, "_llm", None)
    if isinstance(llm, StructuredLLM):
        return llm.output_cls
    return getattr(synthesizer, "_output_cls", None)


def output_cls_behind(
    recording: Recording, response: RESPONSE_TYPE | None
) -> type[BaseModel] | None:
    """The synthesiser's class, unless the engine went on to make something else of its answer."""
    last = recording.last
    if last and getattr(response, "response", None) == last.answer:
        return output_cls_of(last.synthesizer)
    return None


def text_of(response: RESPONSE_TYPE | None) -> str:
    """The answer as text. A stream must have been read."""
    if isinstance(response, StreamingResponse | AsyncStreamingResponse):
        answer: Any = response.response_txt
    else:
        answer = None if response is None else response.response
    if isinstance(answer, BaseModel):
        return answer.model_dump_json(by_alias=True, round_trip=True)
    return "" if answer is None else str(answer)


def unless_empty(text: str) -> str:
    """LlamaIndex's placeholder is no answer, nor is that of an inner CoveQueryEngine."""
    return "" if text in (EMPTY, WITHHELD) else text


def class_of(response: RESPONSE_TYPE) -> type[BaseModel] | None:
    if isinstance(response, PydanticResponse) and response.response is not None:
        return type(response.response)
    return None


def reply_of(recording: Recording, response: RESPONSE_TYPE | None, is_bare: bool = True) -> Reply:
    """What the model said, and what the whole query cost. Raises a provider's error.

    `is_bare` says that nothing but LlamaIndex's own code stands between the LLM and the caller.
    """
    calls = recording.answering_calls
    for call in calls:
        if call.error:
            raise call.error
    if output_cls_behind(recording, response):
        reply = _structured_reply(recording, response, is_bare)
    else:
        reply = _text_reply(recording, unless_empty(text_of(response)))
    return replace(reply, **_account(recording.calls))


def first_cut(calls: Sequence[Call]) -> Call | None:
    """The first part of an answer that was cut off. All that is built on it is cut off too."""
    return next((call for call in calls if call.in_synthesis and call.ended_early), None)


def _account(calls: Sequence[Call]) -> dict[str, Any]:
    """The tokens of all the calls, if each gave its own. Several models have no one price."""
    account: dict[str, Any] = dict(sum((Counter(call.tokens) for call in calls), Counter()))
    if not all(call.tokens for call in calls):
        account = {}
    if len({name_of(call.llm) for call in calls}) > 1:
        return {**account, "model": name_of(calls[-1].llm), "provider": None}
    return {**account, "served_model": calls[-1].served_model if calls else None}


def _text_reply(recording: Recording, answer: str) -> Reply:
    calls = recording.calls
    if not answer and calls and calls[-1].finish_reason == "refusal":
        return calls[-1].reply()
    if calls and calls[-1].has_commentary and answer.endswith(calls[-1].text):
        answer = calls[-1].text
    # An engine may also call its LLM for something else, such as a one-word grade.
    authors = [call for call in calls if call.text.strip() in answer]
    if calls and not (authors or recording.last):  # the engine has reworked a reply
        authors = [max(calls, key=lambda call: len(call.text))]
    cut = first_cut(calls) or next((call for call in authors if call.ended_early), None)
    last = cut or (authors[-1] if authors else None)
    return Reply(answer, last.finish_reason if last else None)


def _structured_reply(recording: Recording, response: RESPONSE_TYPE | None, is_bare: bool) -> Reply:
    """The model's own text, since LlamaIndex's parser closes a cut-off reply or loses it."""
    calls, cut = recording.answering_calls, first_cut(recording.calls)
    if cut and not (is_bare and calls == [cut]):
        return Reply("", cut.finish_reason)  # a whole object would hide the cut
    if not is_bare:
        return Reply(unless_empty(text_of(response)))
    if isinstance(response, PydanticResponse):
        accepted = [call for call in calls if not call.rejected]
        return accepted[-1].reply() if accepted and accepted[-1].text else Reply(text_of(response))
    # A reply to one chunk of a long source is not the answer, however well it reads.
    texts = [node.get_content() for node in recording.syntheses[-1].nodes]
    if calls and all(map(calls[-1].was_shown, texts[:1] + texts[-1:])):
        return calls[-1].reply()
    return Reply("")


def without_answers(response: RESPONSE_TYPE, syntheses: Sequence[Synthesis]) -> RESPONSE_TYPE:
    """A response without the copies of its answer, and without the sub-answers that led to it."""
    nodes = [
        NodeWithScore(node=TextNode(id_=node.node_id, text=WITHHELD), score=node.score)
        if is_own_words(node, syntheses)
        else node
        for node in response.source_nodes
    ]
    answer = text_of(response)
    metadata = {
        key: value
        for key, value in (response.metadata or {}).items()
        if key != "sub_qa" and not (isinstance(value, str) and value == answer)
    }
    return replace(response, source_nodes=nodes, metadata=metadata)


def response_of(report: Report, like: RESPONSE_TYPE, substitute: Any = None) -> RESPONSE_TYPE:
    """The answer to give, with the nodes and metadata of `like`, and streamed if that was."""
    nodes, metadata = like.source_nodes, {**(like.metadata or {}), "cove": report.to_dict()}
    if substitute is not None:
        value, data = substitute, to_jsonable_python(substitute, by_alias=True, fallback=str)
    else:
        value, data = EMPTY if report.verdict == "fail" else report.value, metadata["cove"]["value"]
    text = value if isinstance(value, str) else json.dumps(data, ensure_ascii=False)
    if isinstance(like, StreamingResponse):
        return StreamingResponse(stream_of(text), nodes, metadata, text)
    if isinstance(like, AsyncStreamingResponse):
        return AsyncStreamingResponse(astream_of(text), nodes, metadata, text)
    if isinstance(value, BaseModel):
        return PydanticResponse(value, nodes, metadata)
    return Response(text, nodes, metadata)


def stream_of(text: str) -> Generator[str, None, None]:
    yield text


async def astream_of(text: str) -> AsyncGenerator[str, None]:
    yield text
