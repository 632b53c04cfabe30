"""`CoveRunnable`: the whole flow, in the place of a model in a chain."""

from asyncio import to_thread
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from copy import copy
from typing import Any, Literal, Unpack

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.prompts import BasePromptTemplate
from langchain_core.runnables import ConfigurableFieldSpec, Runnable, RunnableConfig
from pydantic_core import to_json

from cove_core import Cove, Delivery, Final, Gate, Options, Partial, Policy, Report, Withdrawals
from cove_langchain.inputs import MemoryLike, known_options, open_memory, read_input
from cove_langchain.messages import Message
from cove_langchain.model import LangChainModel, require_model
from cove_langchain.streaming import Relay, listeners_in
from cove_langchain.wrappers import Llm


class CoveRunnable(Runnable[Any, Report]):
    """Mends the prompt, calls the model, checks and repairs the answer, and gives a `Report`.

    The input is what a chat model takes, or a dict with a `question` and retrieved
    `Document`s, which are then the source. A bad answer gives a report; a provider's error
    is raised as it is.

    Args:
        llm: A chat model or a plain LLM, bare or wrapped by `bind`, `with_retry` and the like.
        prompt: A template to fill from the input, with the text of any `Document`s.
        memory: A path, a database URL or a `Memory`. Left out, it lives in the process.
        policy: Budgets, switches and limits.
        fallback: A model that takes the last try of a repair.
        judge: A model that is asked, in one call, about the claims that no check could settle.
        partials: Let `stream` yield unverified `Partial`s and a `Correction` before the report.
        output: "message" gives an `AIMessage`, as a chat model does. Left out, it gives the
            report, unless `stop` is bound: a chain that does so takes this for a chat model.
        strict: What becomes of a flagged answer in a message. See `cove_core.Delivery`.
        on_report: Called with each whole report.
        **options: Those of `cove_core.verify`, such as `schema`. Each call takes them too,
            and hands any others, such as `stop`, to the model.
    """

    def __init__(
        self,
        llm: Llm,
        *,
        prompt: BasePromptTemplate[Any] | None = None,
        memory: MemoryLike = None,
        policy: Policy | None = None,
        fallback: Llm | None = None,
        judge: Llm | None = None,
        partials: bool = False,
        output: Literal["report", "message"] | None = None,
        strict: bool | Callable[[Report], Any] | None = None,
        on_report: Callable[[Report], object] | None = None,
        **options: Unpack[Options],
    ) -> None:
        helpers = {"fallback": fallback, "judge": judge}
        self._llms = {"model": llm} | {role: m for role, m in helpers.items() if m is not None}
        for model in self._llms.values():
            require_model(model)
        self.memory = open_memory(memory)
        self._template, self._policy, self._partials = prompt, policy, partials
        self._output, self._delivery = output, Delivery(strict, on_report)
        self._options = known_options(options)
        self._withdrawals = {role: Withdrawals() for role in self._llms}

    @property
    def InputType(self) -> Any:
        return LanguageModelInput | dict[str, Any]

    def get_input_schema(self, config: RunnableConfig | None = None) -> Any:
        if self._template:
            return self._template.get_input_schema(config)
        return super().get_input_schema(config)

    @property
    def config_specs(self) -> list[ConfigurableFieldSpec]:
        return [spec for llm in self._llms.values() for spec in llm.config_specs]

    def bind(self, **kwargs: Any) -> Runnable[Any, Report]:
        if "stop" not in kwargs or self._output is not None:
            return super().bind(**kwargs)
        twin = copy(self)
        twin._output = "message"
        return twin.bind(**kwargs)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Report:
        def run(given: Any, config: RunnableConfig) -> Any:
            cove, messages, options = self._start(given, config, kwargs)
            if not (relay := self._relay(cove, messages, options, config)):
                return self._delivered(cove.run(messages, **options), options)
            return [self._relayed(e, relay, options) for e in cove.stream(messages, **options)][-1]

        return self._call_with_config(run, input, config)  # type: ignore[arg-type]

    async def ainvoke(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Report:
        async def run(given: Any, config: RunnableConfig) -> Any:
            cove, messages, options = self._start(given, config, kwargs)
            if not (relay := self._relay(cove, messages, options, config)):
                return self._delivered(await cove.arun(messages, **options), options)
            events = cove.astream(messages, **options)
            return [await to_thread(self._relayed, e, relay, options) async for e in events][-1]

        return await self._acall_with_config(run, input, config)  # type: ignore[arg-type]

    def stream(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Iterator[Any]:
        """Yield the report; a message's checked sentences; or with `partials`, each event."""

        def events(_: Iterator[Any], config: RunnableConfig) -> Iterator[Any]:
            cove, messages, options = self._start(input, config, kwargs)
            gate = None if self._partials else cove.gate(messages, **options)
            for event in cove.stream(messages, **options):
                yield from self._shown(event, gate)

        if not (self._partials or self._is_prose(kwargs)):
            return super().stream(input, config, **kwargs)
        return self._transform_stream_with_config(iter([input]), events, config)  # type: ignore[arg-type]

    def astream(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[Any]:
        async def inputs() -> AsyncIterator[Any]:
            yield input

        async def events(_: AsyncIterator[Any], config: RunnableConfig) -> AsyncIterator[Any]:
            cove, messages, options = self._start(input, config, kwargs)
            gate = None if self._partials else cove.gate(messages, **options)
            async for event in cove.astream(messages, **options):
                for shown in await to_thread(self._shown, event, gate):
                    yield shown

        if not (self._partials or self._is_prose(kwargs)):
            return super().astream(input, config, **kwargs)
        return self._atransform_stream_with_config(inputs(), events, config)  # type: ignore[arg-type]

    def _is_prose(self, options: Mapping[str, Any]) -> bool:
        return self._output == "message" and {**self._options, **options}.get("schema") is None

    def _shown(self, event: object, gate: Gate | None) -> list[Any]:
        if gate is None:
            # The report comes last and bare, so the next step of a chain gets what `invoke` gives.
            return [event.report if isinstance(event, Final) else event]
        if isinstance(event, Final):
            self._delivery.announce(report := event.report)
            rest = self._delivery.ending(gate.close(report), report)
            metadata = {"cove": Delivery.summary(report)}
            return [AIMessageChunk(content=rest, response_metadata=metadata, chunk_position="last")]
        pieces = gate.add(event.delta) if isinstance(event, Partial) else []
        return [AIMessageChunk(content=piece.text) for piece in pieces]

    def _relay(
        self, cove: Cove, messages: list[Message], options: Options, config: RunnableConfig
    ) -> Relay | None:
        listeners = listeners_in(config) if self._is_prose(options) else []
        return Relay(cove.gate(messages, **options), listeners, config) if listeners else None

    def _relayed(self, event: object, relay: Relay, options: Options) -> AIMessage | None:
        if isinstance(event, Partial):
            relay.hear(event.delta)
        elif isinstance(event, Final):
            return relay.close(self._delivered(event.report, options), event.report, self._delivery)
        return None

    def _delivered(self, report: Report, options: Options) -> Any:
        self._delivery.announce(report)
        if self._output != "message":
            return report
        other = self._delivery.substitute(report, typed=options.get("schema") is not None)
        given = next(it for it in (other, report.value, report.raw) if it is not None)
        text = given if isinstance(given, str) else to_json(given, by_alias=True).decode()
        return AIMessage(text, response_metadata={"cove": Delivery.summary(report)})

    def _start(
        self, given: Any, config: RunnableConfig, overrides: dict[str, Any]
    ) -> tuple[Cove, list[Message], Options]:
        ours = {key: overrides[key] for key in overrides.keys() & Options.__optional_keys__}
        messages, options = read_input(given, {**self._options, **ours}, self._template)
        arguments = {
            "model": {key: value for key, value in overrides.items() if key not in ours},
            # A fallback may have another provider, and `stop` is the one option that all take.
            "fallback": {key: value for key, value in overrides.items() if key == "stop"},
        }
        models = {
            role: LangChainModel(llm, config, self._withdrawals[role], arguments.get(role, {}))
            for role, llm in self._llms.items()
        }
        return Cove(**models, memory=self.memory, policy=self._policy), messages, options
