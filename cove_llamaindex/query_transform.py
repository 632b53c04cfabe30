"""`CoveQueryTransform`: prevention and learnt hints for an engine that is not wrapped."""

import warnings
from os import PathLike
from typing import Any, Unpack

from llama_index.core.indices.query.query_transform.base import BaseQueryTransform
from llama_index.core.llms import LLM
from llama_index.core.llms.structured_llm import StructuredLLM
from llama_index.core.prompts.mixin import PromptDictType
from llama_index.core.schema import QueryBundle

from cove_core import Cove, Memory, Options, Policy, verify
from cove_llamaindex.engine_model import with_text
from cove_llamaindex.models import NamedModel, as_query, name_of


class CoveQueryTransform(BaseQueryTransform):
    """Adds to a query what it lacks and what failed before. The text to embed stays the same.

    Args:
        llm: The engine's LLM, or its model's name. Hints are kept for each model. It is not called.
        memory: A path, a database URL or a `Memory`. Left out, it lives in the process.
        policy: Budgets, switches and limits.
        options: The keyword arguments of `verify`. Pass the engine's `output_cls` as `schema`.
    """

    def __init__(
        self,
        llm: LLM | str | None = None,
        *,
        memory: Memory | str | PathLike[str] | None = None,
        policy: Policy | None = None,
        **options: Unpack[Options],
    ) -> None:
        verify("", policy=policy, **options)  # refuse a broken schema now
        if llm is None:
            llm = NamedModel.name
            if memory is not None:
                warnings.warn("Hints are kept for each model: pass the engine's llm.", stacklevel=2)
        if isinstance(llm, StructuredLLM):
            options.setdefault("schema", llm.output_cls)
        model = NamedModel(llm if isinstance(llm, str) else name_of(llm))
        self._cove = Cove(model, memory=memory, policy=policy)
        # An empty context says that a source will come, so the query is not taken for one.
        self._options: Options = {"context": [], **options}
        self.memory = self._cove.memory

    def _run(self, query_bundle: QueryBundle, metadata: dict[str, Any]) -> QueryBundle:
        messages = self._cove.prepare(query_bundle.query_str, **self._options)
        return with_text(query_bundle, as_query(messages))

    def _get_prompts(self) -> PromptDictType:
        return {}

    def _update_prompts(self, prompts_dict: PromptDictType) -> None:
        pass
