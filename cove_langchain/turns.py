"""One turn of an agent's model: what to check in it, and the turn with the outcomes put back."""

import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain.agents.structured_output import StructuredOutputValidationError, ToolStrategy
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from cove_core import (
    Delivery,
    Finding,
    Options,
    Reply,
    Report,
    UsageError,
    VerificationError,
    verify,
)
from cove_langchain.conversation import Conversation
from cove_langchain.messages import Message
from cove_langchain.replies import reply_of, tool_calls_of
from cove_langchain.rewriting import emptied, with_arguments, with_text
from cove_langchain.streaming import Relay

logger = logging.getLogger(__name__)


class RejectedAnswer(StructuredOutputValidationError, VerificationError):
    """LangChain's exception and COVE's in one, so that either `except` catches it."""

    def __init__(self, report: Report, ai_message: AIMessage) -> None:
        super().__init__("response_format", VerificationError(report), ai_message)
        self.report, self.args = report, (report, ai_message)


@dataclass
class Part:
    """The arguments of one tool call, or the final answer."""

    prompt: list[Message]
    reply: Reply
    options: Options
    call: Mapping[str, Any] | None = None
    is_answer: bool = True
    repairable: bool = True
    has_source: bool = True


class Turn:
    def __init__(self, request: ModelRequest, response: ModelResponse, delivery: Delivery) -> None:
        self._request, self._delivery = request, delivery
        self._structured = response.structured_response
        self._result = list(response.result)
        self._index = max(
            (i for i, m in enumerate(self._result) if isinstance(m, AIMessage)), default=None
        )
        self.has_results = False
        """Whether a tool has run, whose effect the agent's state must not lose."""
        self.report: Report | None = None
        """On the final answer."""
        self.held: dict[str, dict[str, Any]] = {}
        """The calls that must not run, by id, each with its `arguments` and the `reason`."""

    @property
    def _message(self) -> Any:
        return self._result[self._index or 0]

    @_message.setter
    def _message(self, message: AIMessage) -> None:
        self._result[self._index or 0] = message

    def parts(self, options: Options) -> Iterator[Part]:
        """`options` are the user's, and are meant for the final answer."""
        if self._index is None:
            return
        request, whole = self._request, reply_of(self._message)
        system = [request.system_message] if request.system_message else []
        talk = Conversation([*system, *request.messages])
        final = talk.options(request.response_format or options.get("schema")) | options
        self.has_results = talk.has_results
        tools = {tool.name: tool for tool in request.tools if isinstance(tool, BaseTool)}
        calls, is_last_word = tool_calls_of(self._message), not self._message.tool_calls
        for call, text in calls:
            reply = Reply(text)
            if call is calls[-1][0]:  # Only the last call can have been cut off.
                last = Reply.of_message(None, text, finish_reason=whole.finish_reason)
                reply = replace(whole, text=last.text, is_several=False)
            if tool := tools.get(call["name"]):
                is_last_word = False
                yield from self._arguments(tool, call, reply, talk)
            elif schema := _answer_schema(request.response_format, call["name"]):
                is_last_word = False
                # What ToolStrategy has rejected, it asks for again by itself.
                is_ours = self._structured is not None or self._answer_to(call) is None
                yield Part(
                    talk.prompt, reply, {**final, "schema": schema}, call, repairable=is_ours
                )
        if is_last_word:
            schema = getattr(request.response_format, "schema", request.response_format)
            text = Reply.of_message(self._message.content).text
            reply = replace(whole, text=text, is_several=False) if calls else whole
            yield Part(talk.prompt, reply, {**final, "schema": schema or options.get("schema")})

    def settle(self, part: Part, report: Report) -> None:
        """Put the outcome of a check into the turn."""
        if part.call and not part.is_answer:
            self._settle_arguments(part.call, Delivery.as_arguments(report))
            return
        self._delivery.announce(report)
        self.report = report
        if part.repairable:
            self._settle_answer(part, report)

    def relay_through(self, relay: Relay) -> None:
        if self._index is not None:
            self._message = relay.close(self._message, self.report, self._delivery)

    def response(self) -> ModelResponse:
        return ModelResponse(self._result, self._structured)

    def _arguments(
        self, tool: BaseTool, call: Mapping[str, Any], reply: Reply, talk: Conversation
    ) -> Iterator[Part]:
        schema = arguments_schema(tool)
        try:
            verify("", schema)
        except UsageError as error:  # it may be another party's, and must not stop the agent
            logger.warning("COVE cannot check the arguments of the tool %s: %s", tool.name, error)
            self._settle_arguments(call, _uncheckable(call, reply, error))
            return
        ask = f"Give the arguments for the tool {tool.name}: {tool.description}"
        prompt = [*talk.prompt, {"role": "user", "content": ask}]
        # Most arguments are the model's to choose, so only a marker says that one must be quoted.
        written = schema if isinstance(schema, dict) else schema.model_json_schema()
        is_marked = '"x-cove":' in json.dumps(written)
        options: Options = {"schema": schema, "question": talk.question, "task": "document"}
        options |= {"conversation": talk.messages, "checks": [Delivery.check_arguments]}
        yield Part(prompt, reply, options, call, is_answer=False, has_source=is_marked)

    def _settle_arguments(self, call: Mapping[str, Any], report: Report) -> None:
        self._delivery.announce(report)
        summaries = self._message.response_metadata.get("cove_tools", {})
        self._note(cove_tools={**summaries, call["id"]: Delivery.summary(report)})
        arguments = report.data
        if reason := self._delivery.objection(report):
            # The agent would stop at an unreadable call, so that one is held with no arguments.
            arguments = call["args"] if isinstance(call["args"], dict) else {}
            self.held[call["id"]] = {"arguments": arguments, "reason": reason}
        self._message = with_arguments(self._message, call, arguments)

    def _settle_answer(self, part: Part, report: Report) -> None:
        self._note(cove=Delivery.summary(report))
        wants_structure = self._request.response_format is not None
        try:
            other = self._delivery.substitute(report, typed=part.options["schema"] is not None)
            if other is None and wants_structure and report.verdict == "fail":
                raise VerificationError(report)
        except VerificationError as error:
            if wants_structure:
                raise RejectedAnswer(report, self._message) from error
            raise
        if other is not None:
            self._message = emptied(self._message)
            self._put(part, other, to_jsonable_python(other, by_alias=True, fallback=str))
            return
        is_changed = bool(report.edits) or report.raw != part.reply.text
        is_missing = wants_structure and self._structured is None
        if report.verdict != "fail" and (is_changed or is_missing):
            self._put(part, report.value, report.data)

    def _put(self, part: Part, value: Any, data: Any) -> None:
        if self._request.response_format is not None:
            self._structured = value
        if part.call:
            arguments = data if isinstance(data, dict) else {}
            self._message = with_arguments(self._message, part.call, arguments)
            self._confirm(part.call)
        else:
            text = value if isinstance(value, str) else json.dumps(data, ensure_ascii=False)
            self._message = with_text(self._message, text)

    def _confirm(self, call: Mapping[str, Any]) -> None:
        """ToolStrategy's answer to its own tool repeats the value, so it must be the new one."""
        text = getattr(self._request.response_format, "tool_message_content", None)
        text = text or f"Returning structured response: {self._structured}"
        if earlier := self._answer_to(call):
            self._result.remove(earlier)
        self._result.append(ToolMessage(text, name=call["name"], tool_call_id=call["id"]))

    def _answer_to(self, call: Mapping[str, Any]) -> BaseMessage | None:
        return next((m for m in self._result if getattr(m, "tool_call_id", 0) == call["id"]), None)

    def _note(self, **entries: Any) -> None:
        metadata = {**self._message.response_metadata, **entries}
        self._message = self._message.model_copy(update={"response_metadata": metadata})


def _uncheckable(call: Mapping[str, Any], reply: Reply, error: UsageError) -> Report:
    is_read = isinstance(call["args"], dict)
    message = f"The tool's schema is broken, so no arguments can be checked. {error}"
    return Report(
        verdict="review" if is_read else "fail",
        value=call["args"] if is_read else None,
        confidence=0.0,
        findings=[Finding("broken_schema", "", message, "error" if is_read else "fatal")],
        raw=reply.text,
        data=call["args"],
        task="document",
    )


def arguments_schema(tool: BaseTool) -> Any:
    """The tool's own model has its validators, but may hold arguments that the agent injects."""
    own, shown = tool.args_schema, tool.tool_call_schema
    if not (isinstance(shown, type) and issubclass(shown, BaseModel)):
        return convert_to_openai_tool(tool)["function"]["parameters"]
    is_whole = getattr(own, "model_fields", {}).keys() == shown.model_fields.keys()
    return own if own and is_whole else shown


def _answer_schema(response_format: Any, tool_name: str) -> Any:
    """The schema of the final answer, if the agent takes that through a tool of this name."""
    if response_format is None:
        return None
    specs = getattr(response_format, "schema_specs", None)
    specs = specs or ToolStrategy(getattr(response_format, "schema", response_format)).schema_specs
    for spec in specs:
        # A JSON Schema with no title gets a random name.
        is_untitled = isinstance(spec.schema, dict) and "title" not in spec.schema
        if spec.name == tool_name or (is_untitled and tool_name.startswith("response_format_")):
            return spec.schema
    return None
