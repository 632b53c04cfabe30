"""What a call costs, from the list that ships in `genai-prices` or from the user's own prices."""

from collections.abc import Mapping

from cove_core.models.base import Reply
from cove_core.policy import Price

_TOKENS_PER_PRICE = 1_000_000


def cost_of(reply: Reply, prices: Mapping[str, Price] | None) -> float | None:
    """In US dollars, for a reply that names its model. None if it cannot be known."""
    if reply.input_tokens is None or reply.output_tokens is None or reply.model is None:
        return None
    price = (prices or {}).get(reply.model)
    if isinstance(price, str):
        provider, _, name = price.partition("/")
        return _listed(reply, provider, name)
    if price is not None:
        return (reply.input_tokens * price[0] + reply.output_tokens * price[1]) / _TOKENS_PER_PRICE
    # A name alone says nothing: a server of one's own may call its model "gpt-4o".
    if reply.provider is None or reply.provider.startswith(("http://", "ollama")):
        return None
    names = filter(None, (reply.served_model, reply.model))
    costs = (_listed(reply, reply.provider, name) for name in names)
    return next((cost for cost in costs if cost is not None), None)


def _listed(reply: Reply, provider: str, name: str) -> float | None:
    from genai_prices import Usage, calc_price  # It loads every provider's list.

    usage = Usage(
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        cache_read_tokens=reply.cached_tokens,
        cache_write_tokens=reply.cache_write_tokens,
        output_reasoning_tokens=reply.reasoning_tokens,
    )
    name = name.removeprefix("models/")  # as Gemini's clients write it
    try:
        if "://" in provider:
            return float(calc_price(usage, name, provider_api_url=provider).total_price)
        return float(calc_price(usage, name, provider_id=provider).total_price)
    except (LookupError, ValueError):  # The model is not listed, or the counts do not add up.
        return None
