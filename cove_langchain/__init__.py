"""COVE for LangChain. The names exported here are its public API."""

from typing import TYPE_CHECKING, Any

try:
    import langchain  # noqa: F401
    import langchain_core  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"{error.name} is not installed. Run: pip install 'cove-verify[langchain]'", name=error.name
    ) from error

from cove_langchain.callback import CoveCallbackHandler
from cove_langchain.parser import CoveOutputParser
from cove_langchain.prevention import CovePrevention
from cove_langchain.runnable import CoveRunnable

if TYPE_CHECKING:
    from cove_langchain.middleware import CoveMiddleware, ask_a_person

__all__ = [
    "CoveCallbackHandler",
    "CoveMiddleware",
    "CoveOutputParser",
    "CovePrevention",
    "CoveRunnable",
    "ask_a_person",
]


def __getattr__(name: str) -> Any:
    if name not in ("CoveMiddleware", "ask_a_person"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # It imports LangGraph, which a plain chain should not have to wait for.
    from cove_langchain import middleware

    return getattr(middleware, name)
