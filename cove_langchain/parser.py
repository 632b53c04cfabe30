"""`CoveOutputParser`: a checked value or an exception, in the place of a stock parser."""

from collections.abc import Mapping
from typing import Any, Unpack

from langchain_core.exceptions import OutputParserException
from langchain_core.messages import AnyMessage
from langchain_core.output_parsers import BaseOutputParser
from langchain_core.outputs import Generation
from langchain_core.runnables import RunnableConfig, run_in_executor
from pydantic import PrivateAttr

from cove_core import (
    Cove,
    Memory,
    Options,
    Policy,
    Reply,
    Report,
    UsageError,
    VerificationError,
    Withdrawals,
    verify,
)
from cove_langchain.inputs import MemoryLike, has_prompt, known_options, open_memory, read_input
from cove_langchain.model import LangChainModel, NamedModel, require_model
from cove_langchain.replies import reply_of, reply_of_generation
from cove_langchain.wrappers import Llm

# If a bare string counted as JSON, so would any prose.
_ANY_JSON = {"not": {"type": "string"}}


class RejectedOutput(OutputParserException, VerificationError):
    """LangChain's exception and COVE's in one, so that either `except` catches it."""

    def __init__(self, report: Report) -> None:
        super().__init__(report, observation=str(report), llm_output=report.raw)
        self.report = report


class CoveOutputParser(BaseOutputParser[Any]):
    """Gives the checked value, or raises an `OutputParserException` whose `report` says why.

    The input is a model's message or text, or a dict with that under `completion` and what
    `CoveRunnable` takes beside it: the `prompt`, or a `question` and `Document`s.

    Args:
        schema: A Pydantic model, any type that Pydantic takes, or a JSON Schema. Left out,
            any JSON object, array or number will do.
        pydantic_object: The stock parsers' name for `schema`.
        llm: A model that repairs a bad answer.
        judge: With `llm`, a model that is asked about the claims that no check could settle.
        memory: With `llm`, where its failures are recorded.
        policy: Budgets, switches and limits. The reply in hand counts as the first call.
        **options: The others of `cove_core.verify`, such as `context` and `rules`.
    """

    pydantic_object: Any = None
    _llm: Llm | None = PrivateAttr()
    _judge: Llm | None = PrivateAttr()
    _memory: Memory | None = PrivateAttr()
    _policy: Policy | None = PrivateAttr()
    _options: Options = PrivateAttr()
    _withdrawals: Withdrawals = PrivateAttr(default_factory=Withdrawals)
    _judge_withdrawals: Withdrawals = PrivateAttr(default_factory=Withdrawals)

    def __init__(
        self,
        *,
        pydantic_object: Any = None,
        llm: Llm | None = None,
        judge: Llm | None = None,
        memory: MemoryLike = None,
        policy: Policy | None = None,
        **options: Unpack[Options],
    ) -> None:
        schemas = [s for s in (options.get("schema"), pydantic_object) if s is not None]
        if len(schemas) > 1:
            raise UsageError("Pass either schema or pydantic_object.")
        if llm is not None:
            require_model(llm)
        elif memory is not None:
            raise UsageError("The memory keeps lessons per model: pass llm, or use the callback.")
        if judge is not None:
            require_model(judge)
            if llm is None:
                raise UsageError("Without llm, the parser makes no call: pass llm with judge.")
        super().__init__()
        self.pydantic_object = schemas[0] if schemas else None
        self._llm, self._judge, self._policy = llm, judge, policy
        self._memory = None if llm is None else open_memory(memory)
        self._options = {**known_options(options), "schema": schemas[0] if schemas else _ANY_JSON}

    @property
    def InputType(self) -> Any:
        return str | AnyMessage | dict[str, Any]

    @property
    def OutputType(self) -> Any:
        return Any if isinstance(self._options["schema"], dict) else self.pydantic_object

    @property
    def _type(self) -> str:
        return "cove"

    def get_format_instructions(self) -> str:
        if self.pydantic_object is None:
            return "Return a JSON object."
        [message] = Cove(NamedModel("any")).prepare("", schema=self.pydantic_object)
        _heading, _, instructions = str(message["content"]).partition("\n")
        return instructions

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        def parse(given: Any) -> Any:
            return self._parse(*_split(given))

        return self._call_with_config(parse, input, config, run_type="parser")

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        async def parse(given: Any) -> Any:
            return await self._aparse(*_split(given))

        return await self._acall_with_config(parse, input, config, run_type="parser")

    def parse(self, text: str) -> Any:
        return self._parse(reply_of(text))

    async def aparse(self, text: str) -> Any:
        return await self._aparse(reply_of(text))

    def parse_result(self, result: list[Generation], *, partial: bool = False) -> Any:
        """An unfinished reply has no value that could be checked, so `partial` gives None."""
        return None if partial else self._parse(reply_of_generation(result[0]))

    async def aparse_result(self, result: list[Generation], *, partial: bool = False) -> Any:
        return None if partial else await self._aparse(reply_of_generation(result[0]))

    def parse_with_prompt(self, completion: Any, prompt: Any) -> Any:
        return self._parse(reply_of(completion), prompt or ())

    async def aparse_with_prompt(self, completion: Any, prompt: Any) -> Any:
        return await self._aparse(reply_of(completion), prompt or ())

    def _parse(self, reply: Reply, prompt: Any = ()) -> Any:
        messages, options = read_input(prompt, self._options)
        if self._llm is None and not messages:
            reason = reply.finish_reason
            return _value(verify(reply.text, finish_reason=reason, policy=self._policy, **options))
        cove = self._cove()
        if self._llm is None:
            return _value(cove.observe(messages, reply, **options))
        return _value(cove.run(messages or "", reply=reply, **options))

    async def _aparse(self, reply: Reply, prompt: Any = ()) -> Any:
        if self._llm is None:
            return await run_in_executor(None, self._parse, reply, prompt)
        messages, options = read_input(prompt, self._options)
        return _value(await self._cove().arun(messages or "", reply=reply, **options))

    def _cove(self) -> Cove:
        if self._llm is None:
            return Cove(NamedModel("any"), policy=self._policy)
        model = LangChainModel(self._llm, None, self._withdrawals)
        judge = LangChainModel(self._judge, None, self._judge_withdrawals) if self._judge else None
        return Cove(model, memory=self._memory, policy=self._policy, judge=judge)


def _split(given: Any) -> tuple[Reply, Any]:
    """The reply, and whatever came with it."""
    if not isinstance(given, Mapping):
        return reply_of(given), ()
    if "completion" not in given:
        raise UsageError('A dict for the parser needs the reply under "completion".')
    rest = {key: value for key, value in given.items() if key != "completion"}
    return reply_of(given["completion"]), rest if has_prompt(rest) else {**rest, "messages": []}


def _value(report: Report) -> Any:
    if not report.ok:
        raise RejectedOutput(report)
    return report.value
