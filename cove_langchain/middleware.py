"""`CoveMiddleware`: check an agent's tool arguments and its final answer."""

import logging
from asyncio import to_thread
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, NotRequired, Unpack

from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
)
from langchain.agents.middleware.types import PrivateStateAttr
from langchain.agents.structured_output import StructuredOutputValidationError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage, merge_message_runs
from langchain_core.runnables import RunnableConfig, RunnableLambda, ensure_config
from langgraph.types import Command, interrupt

from cove_core import (
    Cove,
    Delivery,
    Options,
    Policy,
    Reply,
    Report,
    Request,
    VerificationError,
    Withdrawals,
)
from cove_langchain.conversation import Conversation
from cove_langchain.hints import with_hints
from cove_langchain.inputs import MemoryLike, known_options, open_memory
from cove_langchain.model import (
    LangChainModel,
    NamedModel,
    Witness,
    quiet,
    require_model,
    unstreamed,
)
from cove_langchain.replies import reply_in_error, unclosed
from cove_langchain.streaming import Relay, listeners_in
from cove_langchain.turns import Part, Turn
from cove_langchain.wrappers import Llm, name_of, tuned

Handler = Callable[[ModelRequest], ModelResponse]
AsyncHandler = Callable[[ModelRequest], Awaitable[ModelResponse]]
Outcome = ModelResponse | ExtendedModelResponse

logger = logging.getLogger(__name__)

_HELD = "cove_held"


def _merged(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    return {**old, **new}


class _State(AgentState[Any]):
    # The calls that each CoveMiddleware holds back. In the state they outlast a checkpoint, and
    # no middleware that rebuilds a message can lose them.
    cove_held: NotRequired[Annotated[dict[str, Any], PrivateStateAttr, _merged]]


class CoveMiddleware(AgentMiddleware[Any, Any]):
    """Checks and repairs tool arguments before the tool runs, and the answer against the results.

    A flagged call does not run, and a flagged answer is withheld. The model's message has the
    verdict, the confidence and the codes of the findings: `response_metadata["cove"]` for the
    final answer, and `response_metadata["cove_tools"]` by the id of each tool call.

    Args:
        memory: A path, a database URL or a `Memory`. Left out, it lives in the process.
        policy: Budgets, switches and limits, for each tool call and for the answer.
        judge: A model that is asked, in one call, about the claims that no check could settle.
        strict: For a flagged answer, True raises, False delivers it, and a function of the report
            gives the answer to use. False also lets a call with the verdict `review` run.
        on_report: Called with the whole report on each tool call and on the answer.
        shadow: Only report. Nothing is repaired, held back or changed.
        name: An agent needs a different one for each middleware.
        **options: Those of `cove_core.verify`, for the final answer, such as `rules`.
    """

    state_schema = _State

    def __init__(
        self,
        *,
        memory: MemoryLike = None,
        policy: Policy | None = None,
        judge: BaseChatModel | None = None,
        strict: bool | Callable[[Report], Any] | None = None,
        on_report: Callable[[Report], object] | None = None,
        shadow: bool = False,
        name: str = "CoveMiddleware",
        **options: Unpack[Options],
    ) -> None:
        if judge is not None:
            require_model(judge)
        self._judge, self._shadow = judge, shadow
        self._delivery = Delivery(strict, on_report)
        self.memory = open_memory(memory)
        self._policy, self._name = policy or Policy(), name
        self._options = known_options(options)
        self._withdrawals: dict[str, Withdrawals] = defaultdict(Withdrawals)

    @property
    def name(self) -> str:
        return self._name

    def wrap_model_call(self, request: ModelRequest, handler: Handler) -> Outcome:
        if self._shadow:
            return self._observed(request, handler(request))
        request = self._hinted(request)
        witness, relay = Witness(), self._relay(request)
        try:
            response = _sending(request, handler).invoke(None, _unseen(witness, relay))
        except Exception as error:
            response = _rejected_in(error)
        turn = Turn(request, response, self._delivery)
        for part in turn.parts(self._options):
            cove, reply = self._cove(request, handler, part), _first(part, request, witness, relay)
            try:
                report = cove.run(part.prompt, reply=reply, **part.options)
            except Exception as error:
                report = _best_before(error, turn)
            turn.settle(part, report)
        return self._outcome(request, turn, relay)

    async def awrap_model_call(self, request: ModelRequest, handler: AsyncHandler) -> Outcome:
        if self._shadow:
            return await to_thread(self._observed, request, await handler(request))
        request = await to_thread(self._hinted, request)
        witness, relay = Witness(), self._relay(request)
        try:
            response = await _sending(request, handler).ainvoke(None, _unseen(witness, relay))
        except Exception as error:
            response = _rejected_in(error)
        turn = Turn(request, response, self._delivery)
        for part in turn.parts(self._options):
            cove, reply = self._cove(request, handler, part), _first(part, request, witness, relay)
            try:
                report = await cove.arun(part.prompt, reply=reply, **part.options)
            except Exception as error:
                report = _best_before(error, turn)
            turn.settle(part, report)
        return self._outcome(request, turn, relay)

    def _hinted(self, request: ModelRequest) -> ModelRequest:
        return with_hints(request, self.memory, self._policy, self._options.get("schema"))

    def _observed(self, request: ModelRequest, response: ModelResponse) -> ModelResponse:
        try:
            for part in Turn(request, response, self._delivery).parts(self._options):
                cove = self._cove(request, None, part)
                self._delivery.announce(cove.observe(part.prompt, part.reply, **part.options))
        except Exception:
            logger.warning("COVE could not check a reply, and the agent went on.", exc_info=True)
        return response

    def _relay(self, request: ModelRequest) -> Relay | None:
        """Only for prose, and only while somebody listens to the graph's messages."""
        is_prose = request.response_format is None and self._options.get("schema") is None
        if not (is_prose and (listeners := listeners_in(None))):
            return None
        system = [request.system_message] if request.system_message else []
        talk = Conversation([*system, *request.messages])
        cove = Cove(NamedModel(name_of(request.model)), memory=self.memory, policy=self._policy)
        gate = cove.gate(talk.prompt, **talk.options(None) | self._options)
        return Relay(gate, listeners, ensure_config())

    def wrap_tool_call(self, request: Any, handler: Any) -> Any:
        return self._refusal(request) or handler(request)

    async def awrap_tool_call(self, request: Any, handler: Any) -> Any:
        return self._refusal(request) or await handler(request)

    def _held(self, state: Any) -> Any:
        return state.get(_HELD, {}).get(self.name, {})

    def _outcome(self, request: ModelRequest, turn: Turn, relay: Relay | None) -> Outcome:
        if relay:
            turn.relay_through(relay)
        if turn.held == self._held(request.state):
            return turn.response()
        update = {_HELD: {self.name: turn.held}}
        return ExtendedModelResponse(turn.response(), Command(update=update))

    def _refusal(self, request: Any) -> ToolMessage | None:
        """The answer to a call that must not run. One that a person has since edited may."""
        call = request.tool_call
        held = self._held(request.state).get(call["id"])
        if not held or held["arguments"] != call["args"]:
            return None
        reason = held["reason"]
        return ToolMessage(reason, name=call["name"], tool_call_id=call["id"], status="error")

    def _cove(self, request: ModelRequest, handler: Any, part: Part) -> Cove:
        # The agent's prompt sets the style of a text answer; only data needs its form explained.
        has_form = self._policy.prevention and part.options["schema"] is not None
        policy = replace(self._policy, prevention=has_form)
        if not part.has_source:
            policy = replace(policy, task_metrics=False, fingerprints=False, structures=False)
        if not part.repairable:
            policy = replace(policy, max_calls=1, repair=False, consistency="never")
        judge = None
        if self._judge and part.has_source and part.repairable:
            # The agent's settings are for its own model, and the judge may have another provider.
            judge = self._model(request.override(model=self._judge, model_settings={}), handler)
        return Cove(self._model(request, handler), memory=self.memory, policy=policy, judge=judge)

    def _model(self, request: ModelRequest, handler: Any) -> "_AgentModel":
        withdrawals = self._withdrawals[name_of(request.model)]
        config = unstreamed(unseen=True)
        return _AgentModel(request.model, config, withdrawals, agent=(request, handler))


@dataclass
class _AgentModel(LangChainModel):
    """COVE's own calls go through the agent's inner middleware, and are offered no tools."""

    agent: tuple[ModelRequest, Any] = field(kw_only=True)

    def bind(self, llm: Llm, arguments: dict[str, Any]) -> Llm:
        request, handler = self.agent
        settings = {**request.model_settings, **arguments}
        settings.pop("parallel_tool_calls", None)
        changes: Any = {"model": llm, "model_settings": settings, "system_message": None}
        changes |= {"tools": [], "tool_choice": None, "response_format": None}

        def call(messages: Any) -> Any:
            return handler(request.override(messages=messages, **changes)).result[0]

        async def acall(messages: Any) -> Any:
            return (await handler(request.override(messages=messages, **changes))).result[0]

        return RunnableLambda(call, acall, name="CoveRepair")

    def _input(self, request: Request) -> Any:
        # A tool's result is a user's turn here, and many templates refuse two of those in a row.
        return merge_message_runs(super()._input(request), chunk_separator="\n\n")


def _sending(request: ModelRequest, handler: Any) -> RunnableLambda[None, ModelResponse]:
    """The agent's own call, as a run whose tags the model inherits even with tools bound."""
    model: Any = tuned(request.model)
    request = request.override(model=model)

    async def acall(_: None) -> Any:
        return await handler(request)

    return RunnableLambda(lambda _: handler(request), acall, name="CoveAnswer")


def _unseen(witness: Witness, relay: Relay | None) -> RunnableConfig:
    return quiet(unstreamed(unseen=True), witness, *filter(None, [relay]))


def _first(part: Part, request: ModelRequest, witness: Witness, relay: Relay | None) -> Reply:
    reply = witness.signed(part.reply, request.model)
    if relay and relay.has_heard and reply.finish_reason is None:
        return replace(reply, finish_reason=unclosed(witness.provider))
    return reply


def _best_before(error: Exception, turn: Turn) -> Report:
    """Once a tool has run, an error in a repair must not cost the agent its state."""
    report: Report | None = getattr(error, "cove_report", None)
    if report is None or not turn.has_results:
        raise error
    logger.warning("A repair raised %s, so the answer stays flagged.", type(error).__name__)
    return report


def ask_a_person(report: Report) -> str | None:
    """For `strict=`: interrupts the graph. Resume with the text to give, or False to withhold."""
    faults = [fault.message for fault in report.faults]
    answer = interrupt(
        {"answer": report.raw if report.data is None else report.data, "faults": faults}
    )
    return answer if isinstance(answer, str) else None


def _rejected_in(error: Exception) -> ModelResponse:
    """The bad answer that an error stands for. Any other error is raised as it is."""
    if isinstance(error, VerificationError):  # an inner CoveMiddleware has decided
        raise error
    if isinstance(error, StructuredOutputValidationError) and not error.ai_message.tool_calls:
        return ModelResponse([error.ai_message])
    if reply := reply_in_error(error):
        metadata = {"finish_reason": reply.finish_reason}
        return ModelResponse([AIMessage(reply.text, response_metadata=metadata)])
    raise error
