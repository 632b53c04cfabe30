"""COVE for LlamaIndex. The names exported here are its public API."""

try:
    import llama_index.core as _llama_index  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"{error.name} is not installed. Run: pip install 'cove-verify[llamaindex]'",
        name=error.name,
    ) from error

from cove_llamaindex.evaluator import CoveEvaluator
from cove_llamaindex.event_handler import CoveEventHandler
from cove_llamaindex.llm import CoveLLM
from cove_llamaindex.query_engine import CoveQueryEngine
from cove_llamaindex.query_transform import CoveQueryTransform

__all__ = ["CoveEvaluator", "CoveEventHandler", "CoveLLM", "CoveQueryEngine", "CoveQueryTransform"]
