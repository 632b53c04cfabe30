"""The model inside `bind`, `bind_tools`, `with_retry`, `with_fallbacks` and configurable fields."""

from collections.abc import Mapping
from typing import Any

from langchain_core.caches import BaseCache
from langchain_core.globals import get_llm_cache
from langchain_core.language_models import BaseLanguageModel
from langchain_core.runnables import Runnable, RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.configurable import DynamicRunnable

Llm = Runnable[Any, Any]

_CALLERS_TOOLS = (None, "function", "custom")
_TOOL_ARGUMENTS = ("tools", "tool_choice", "parallel_tool_calls", "mcp_servers")
_TOKEN_LIMITS = (
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "max_new_tokens",
    "num_predict",
)


def unwrap(llm: Llm) -> tuple[Any, dict[str, Any]]:
    """The innermost model, and the arguments that were bound to it."""
    if isinstance(llm, RunnableBindingBase):
        model, bound = unwrap(llm.bound)
        return model, {**bound, **llm.kwargs}
    if isinstance(llm, RunnableWithFallbacks):
        return unwrap(llm.runnable)
    if isinstance(llm, DynamicRunnable):
        return unwrap(llm.default)
    return llm, {}


def name_of(llm: Llm) -> str:
    """The provider's name for the model. It has to equal the one that callbacks are told."""
    model, bound = unwrap(llm)
    if not hasattr(model, "_get_ls_params"):
        return str(model.get_name())
    return str(model._get_ls_params(**bound).get("ls_model_name") or model._llm_type)


def provider_of(llm: Llm) -> str | None:
    """Whose prices apply. ChatOpenAI says "openai" of any server, so there the URL decides."""
    model, bound = unwrap(llm)
    told = model._get_ls_params(**bound) if hasattr(model, "_get_ls_params") else {}
    if told.get("ls_provider") == "openai":
        client = getattr(model, "root_async_client", None)
        return str(client.base_url) if client else None
    return told.get("ls_provider")


def backups_of(llm: Llm) -> list[Llm]:
    if isinstance(llm, RunnableWithFallbacks):
        return [*llm.fallbacks, *(backup for one in llm.runnables for backup in backups_of(one))]
    return backups_of(llm.bound) if isinstance(llm, RunnableBindingBase) else []


def tuned(
    llm: Llm,
    *,
    fresh: bool = False,
    stream: bool = False,
    temperature: float | None = None,
    max_tokens: int | None = None,
) -> Llm:
    """The same runnable with other settings. A `fresh` call bypasses the cache, and is offered
    no tool that the provider runs itself, since that may write a second time."""

    def tune(inner: Any) -> Any:
        if isinstance(inner, RunnableBindingBase):
            kwargs = {**inner.kwargs, **_sampling(inner.kwargs, temperature, max_tokens)}
            kwargs = _without_hosted_tools(kwargs) if fresh else kwargs
            return inner.model_copy(update={"bound": tune(inner.bound), "kwargs": kwargs})
        if isinstance(inner, RunnableWithFallbacks):
            first, *others = map(tune, inner.runnables)
            return inner.model_copy(update={"runnable": first, "fallbacks": others})
        if isinstance(inner, DynamicRunnable):
            return inner.model_copy(update={"default": tune(inner.default)})
        if not isinstance(inner, BaseLanguageModel):
            return inner
        changes = _sampling(vars(inner), temperature, max_tokens)
        if not stream and getattr(inner, "streaming", False):
            changes["streaming"] = False  # Its callbacks would show an unchecked answer.
        if fresh and _is_cached(inner):
            changes["cache"] = False
        if fresh and getattr(inner, "mcp_servers", None):
            changes["mcp_servers"] = None
        own = getattr(inner, "model_kwargs", None) or {}
        if fresh and (kept := _without_hosted_tools(own)) != own:
            changes["model_kwargs"] = kept
        # Copy only where needed: a fake model counts its replies on the instance.
        return inner.model_copy(update=changes) if changes else inner

    result: Llm = tune(llm)
    return result


def _without_hosted_tools(arguments: dict[str, Any]) -> dict[str, Any]:
    tools = arguments.get("tools") or []
    kept = [t for t in tools if not isinstance(t, Mapping) or t.get("type") in _CALLERS_TOOLS]
    if len(kept) == len(tools) and "mcp_servers" not in arguments:
        return arguments
    others = {key: value for key, value in arguments.items() if key not in _TOOL_ARGUMENTS}
    return {**others, "tools": kept} if kept else others


def _sampling(
    settings: Mapping[str, Any], temperature: float | None, max_tokens: int | None
) -> dict[str, Any]:
    """New values for the settings that exist. A token limit is never raised."""
    changes: dict[str, Any] = {}
    if temperature is not None and "temperature" in settings:
        changes["temperature"] = temperature
    if max_tokens is not None:
        for key in settings.keys() & _TOKEN_LIMITS:
            own = settings[key] or 0
            changes[key] = own if 0 < own < max_tokens else max_tokens
    return changes


def _is_cached(model: BaseLanguageModel[Any]) -> bool:
    if isinstance(model.cache, BaseCache):
        return True
    return model.cache is not False and get_llm_cache() is not None
