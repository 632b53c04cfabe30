"""`CoveCallbackHandler`: learn from a chain that COVE does not run."""

import logging
import os
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Unpack
from uuid import UUID
from weakref import WeakKeyDictionary, WeakSet

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.output_parsers import BaseLLMOutputParser
from langchain_core.outputs import LLMResult
from pydantic import BaseModel

from cove_core import Answer, Cove, Delivery, Finding, Options, Policy, Reply, Report
from cove_langchain.inputs import MemoryLike, known_options, open_memory, read_input
from cove_langchain.model import OWN_CALL, NamedModel
from cove_langchain.parser import RejectedOutput
from cove_langchain.replies import reply_in_error, reply_of_result, tool_calls_of

logger = logging.getLogger(__name__)

_LOCK = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release
    )


@dataclass
class _Exchange:
    """One model call. It waits for its parser, which may tell the schema."""

    model: str
    prompt: Any
    schema: Any = None
    declared: Any = None
    """What `with_structured_output` tells callbacks: a JSON Schema, without validators."""
    reply: Reply | None = None
    """None if the provider failed, or once the reply has been recorded."""
    calls_tools: bool = False
    rejected: bool = False


class CoveCallbackHandler(BaseCallbackHandler):
    """Checks each reply in a chain and records the outcome, once. It changes and raises nothing.

    Args:
        memory: A path, a database URL or a `Memory`. Left out, it lives in the process.
        policy: Switches and limits.
        on_report: Called with the report on each reply.
        **options: Those of `cove_core.verify`. `schema` is for replies whose chain shows none.
    """

    def __init__(
        self,
        *,
        memory: MemoryLike = None,
        policy: Policy | None = None,
        on_report: Callable[[Report], object] | None = None,
        **options: Unpack[Options],
    ) -> None:
        self.memory = open_memory(memory)
        self._delivery = Delivery(on_report=on_report)
        self._policy, self._options = policy, known_options(options)
        self._forget_runs()

    def _forget_runs(self) -> None:
        # A cancelled run may never report its end. Its entries go when LangChain drops its id.
        self._parents: WeakKeyDictionary[UUID, UUID | None] = WeakKeyDictionary()
        self._parsers: WeakSet[UUID] = WeakSet()
        self._running: WeakKeyDictionary[UUID, _Exchange] = WeakKeyDictionary()
        self._latest: WeakKeyDictionary[UUID, _Exchange] = WeakKeyDictionary()
        """For each chain that is running, the last model call inside it."""

    def __getstate__(self) -> dict[str, Any]:
        """A copy has the same settings, and no part in the runs that are under way."""
        runs = (WeakKeyDictionary, WeakSet)
        return {key: value for key, value in vars(self).items() if not isinstance(value, runs)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget_runs()

    def on_chat_model_start(self, serialized: Any, messages: list[Any], **run: Any) -> None:
        self._start(messages[0], run)

    def on_llm_start(self, serialized: Any, prompts: list[str], **run: Any) -> None:
        self._start(prompts[0], run)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **run: Any) -> None:
        with _logging_faults():
            if exchange := self._running.pop(run_id, None):
                if any(response.generations):
                    message = getattr(response.generations[0][0], "message", None)
                    exchange.calls_tools = bool(message and tool_calls_of(message))
                    exchange.reply = reply_of_result(response)
                self._hand_to(run.get("parent_run_id"), exchange)

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **run: Any) -> None:
        with _logging_faults():
            if exchange := self._running.pop(run_id, None):
                exchange.reply = reply_in_error(error) or _refusal_in(run.get("response"))
                exchange.rejected = True
                self._hand_to(run.get("parent_run_id"), exchange)

    def on_chain_start(self, serialized: Any, inputs: Any, *, run_id: UUID, **run: Any) -> None:
        self._parents[run_id] = run.get("parent_run_id")
        if run.get("run_type") == "parser":
            self._parsers.add(run_id)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **run: Any) -> None:
        with _logging_faults(), self._ending(run_id) as parsed:
            if parsed and isinstance(outputs, BaseModel):
                parsed.schema = type(outputs)
                self._record(parsed)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **run: Any) -> None:
        # The error comes again from every chain around the parser; only the parser's run counts.
        with _logging_faults(), self._ending(run_id) as parsed:
            if parsed and isinstance(error, Exception):
                parsed.schema = _schema_of_parser(error) or parsed.schema
                is_ours = isinstance(error, RejectedOutput)
                parsed.rejected = isinstance(error, ValueError) and not is_ours
                self._record(parsed)

    def _start(self, prompt: Any, run: dict[str, Any]) -> None:
        with _logging_faults():
            settings = run.get("invocation_params") or {}
            name = (run.get("metadata") or {}).get("ls_model_name") or settings.get("_type")
            exchange = _Exchange(str(name), prompt)
            if isinstance(settings.get("response_format"), type):
                exchange.schema = settings["response_format"]
            structured = (run.get("options") or {}).get("ls_structured_output_format") or {}
            exchange.declared = structured.get("schema")
            if OWN_CALL not in (run.get("tags") or ()):
                self._running[run["run_id"]] = exchange

    @contextmanager
    def _ending(self, run_id: UUID) -> Iterator[_Exchange | None]:
        """Give the call that this run parsed, if any. Then pass the run's own last call up."""
        parsed, chain = None, self._parents.get(run_id)
        while run_id in self._parsers and chain and not (parsed := self._latest.get(chain)):
            chain = self._parents.get(chain)
        try:
            yield parsed
        finally:
            self._parsers.discard(run_id)
            parent = self._parents.pop(run_id, None)
            if exchange := self._latest.pop(run_id, None):
                self._hand_to(parent, exchange)

    def _hand_to(self, chain: UUID | None, exchange: _Exchange) -> None:
        """A call is recorded as it is once no parser can follow it."""
        done: _Exchange | None = exchange
        with _LOCK:
            if chain is not None and chain in self._parents:
                done, self._latest[chain] = self._latest.get(chain), exchange
        if done:
            self._record(done)

    def _record(self, exchange: _Exchange) -> None:
        with _LOCK:
            reply, exchange.reply = exchange.reply, None
        is_agent_step = exchange.calls_tools and not (exchange.schema or exchange.declared)
        if reply is None or is_agent_step:
            return
        messages, options = read_input(exchange.prompt, self._options)
        options["schema"] = exchange.schema or options.get("schema") or exchange.declared
        if exchange.rejected:
            options["checks"] = [*options.get("checks", ()), _rejected_by_the_chain]
        cove = Cove(NamedModel(exchange.model), memory=self.memory, policy=self._policy)
        self._delivery.announce(cove.observe(messages, reply, **options))


def _refusal_in(begun: LLMResult | None) -> Reply | None:
    """A parser that meets a refusal in a stream stops the model, which then reports an error."""
    reply = reply_of_result(begun) if begun and any(begun.generations[:1]) else None
    return reply if reply and reply.finish_reason == "refusal" else None


def _rejected_by_the_chain(answer: Answer) -> Iterator[Finding]:
    """A reply that COVE can read is still a failure if the chain's own parser could not."""
    yield Finding("unreadable", "", "The chain's parser rejected the reply.")


def _schema_of_parser(error: BaseException) -> Any:
    """Callbacks are never given the parser, but its error's traceback runs through it."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        parser = frame.f_locals.get("self")
        if isinstance(parser, BaseLLMOutputParser):
            tools = getattr(parser, "tools", [])
            return tools[0] if len(tools) == 1 else getattr(parser, "pydantic_object", None)
    return None


@contextmanager
def _logging_faults() -> Iterator[None]:
    try:
        yield
    except Exception:
        logger.warning("COVE could not record a reply, and the chain went on.", exc_info=True)
