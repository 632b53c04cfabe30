"""The query of a text-to-SQL engine is checked, and repaired, before the engine runs it."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.llms import LLM
from llama_index.core.prompts import BasePromptTemplate
from llama_index.core.retrievers import NLSQLRetriever
from llama_index.core.schema import QueryBundle

from cove_core import Cove, Options, Reply, Report
from cove_llamaindex.recording import Recording, record


class QueryRefused(Exception):
    def __init__(self, report: Report) -> None:
        self.report = report


def with_checked_queries(
    engine: BaseQueryEngine, cove_for: Callable[[LLM], Cove]
) -> BaseQueryEngine:
    """A copy of a text-to-SQL engine, whose queries raise `QueryRefused` if they are flagged."""
    retriever: Any = getattr(engine, "_sql_retriever", None)
    if not isinstance(retriever, NLSQLRetriever):
        return engine
    twin: Any = copy(engine)
    twin._sql_retriever = copy(retriever)
    twin._sql_retriever._llm = _QueryWriter(retriever, cove_for(retriever._llm))
    return twin  # type: ignore[no-any-return]


@dataclass
class _QueryWriter:
    """It stands in for the retriever's LLM, of which the retriever only calls `predict`."""

    retriever: NLSQLRetriever
    cove: Cove

    def predict(self, prompt: BasePromptTemplate, **variables: Any) -> str:
        with record(recording := Recording()):
            text = self.retriever._llm.predict(prompt, **variables)
        reply, options = self._case(text, recording, variables)
        return self._text(self.cove.run(prompt.format(**variables), reply=reply, **options), text)

    async def apredict(self, prompt: BasePromptTemplate, **variables: Any) -> str:
        with record(recording := Recording()):
            text = await self.retriever._llm.apredict(prompt, **variables)
        reply, options = self._case(text, recording, variables)
        report = await self.cove.arun(prompt.format(**variables), reply=reply, **options)
        return self._text(report, text)

    def _case(
        self, text: str, recording: Recording, variables: dict[str, Any]
    ) -> tuple[Reply, Options]:
        reply = recording.calls[-1].reply() if recording.calls else Reply(text)
        # The engine drops what follows, so it does not matter where that was cut off.
        reason = None if "SQLResult:" in text else reply.finish_reason
        query = self.retriever._sql_parser.parse_response_to_sql(
            text, QueryBundle(variables["query_str"])
        )
        question = f"Write a {variables['dialect']} query: {variables['query_str']}"
        options = Options(context=variables["schema"], question=question, task="code")
        return replace(reply, text=query, finish_reason=reason), options

    def _text(self, report: Report, first: str) -> str:
        if not report.ok:
            raise QueryRefused(report)
        if len(report.calls) == 1:
            return first
        return str(report.evidence[0].value if report.evidence else report.value)
