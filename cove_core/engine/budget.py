"""The account of one run: its calls, tokens, money and time."""

import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace

from cove_core.engine.prices import cost_of
from cove_core.errors import UsageError
from cove_core.finish_reasons import ending_of
from cove_core.models.base import Model, Reply, Request
from cove_core.models.messages import all_text
from cove_core.policy import Policy
from cove_core.records import TOKEN_COUNTS, Call

# Tokens are known only after a call. Until then, assume dense text such as a receipt's.
_TOKENS_PER_CHARACTER = 0.5
_TEMPLATE_TOKENS = 16
_SMALLEST_USEFUL_REPLY = 16
_LONGEST_REPLY = 128_000


class Budget:
    def __init__(self, policy: Policy) -> None:
        self.calls: list[Call] = []
        self._policy = policy
        self._tokens, self._cost = 0, 0.0
        self._uncounted = self._rests = 0
        self._density = _TOKENS_PER_CHARACTER
        self._deadline = time.monotonic() + (policy.max_seconds or math.inf)

    @property
    def calls_left(self) -> int:
        return self._policy.max_calls - len(self.calls) + self._uncounted

    def count_calls_anew(self, spent: int = 0) -> None:
        """Each part of a long source has `max_calls` of its own, and so has the merged answer."""
        self._uncounted = len(self.calls) - spent

    def excuse_last_call(self) -> None:
        """It brought more rows of the source, and so belongs to the call before it."""
        self._rests += 1
        self._uncounted += self._rests < self._policy.max_parts

    @property
    def seconds_left(self) -> float | None:
        return None if self._policy.max_seconds is None else self._deadline - time.monotonic()

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() >= self._deadline

    def broke_off(self, reply: str) -> bool:
        """Whether the provider, and no limit, cut off the reply with this text."""
        return any(c.reply == reply and ending_of(c.finish_reason) == "broken" for c in self.calls)

    def admit(self, request: Request, model: Model) -> Request | str:
        """The request, limited to what is left; or the name of the budget that is spent."""
        if self.calls_left <= 0:
            return "max_calls"
        if self._policy.max_seconds is not None:
            if self.out_of_time:
                return "max_seconds"
            request = replace(request, timeout=self.seconds_left)
        for name, room in self._rooms(request, model):
            if room < _SMALLEST_USEFUL_REPLY:
                return name
            request = replace(request, max_tokens=min(room, request.max_tokens or room))
        return request

    def spend(self, request: Request, reply: Reply, model: Model, seconds: float) -> None:
        if reply.model is None:
            reply = replace(reply, model=model.name, provider=model.provider)
        call = Call(
            request.purpose,
            reply.model or model.name,
            reply.text,
            seconds,
            finish_reason=reply.finish_reason,
            served_model=reply.served_model,
            cost=cost_of(reply, self._policy.prices),
            **{name: getattr(reply, name) for name in TOKEN_COUNTS},
        )
        self.calls.append(call)
        if self._policy.max_tokens is None and self._policy.max_cost is None:
            return
        read = reply.input_tokens or self._estimate(request)
        written = reply.output_tokens or math.ceil(len(reply.text) * _TOKENS_PER_CHARACTER)
        self._tokens += read + written
        if self._policy.max_cost is not None:
            # A reply that broke off, or that the caller brought and so took no time, has none.
            if call.cost is None and seconds and not reply.ended_early:
                raise _uncountable(call.model, "its price or its token counts are not known")
            self._cost += call.cost or self._price(model, read, written)
        if reply.input_tokens:
            # A tenth more than was measured, since a repair request is other text.
            self._density = 1.1 * reply.input_tokens / max(1, len(all_text(request.messages)))

    def require_prices(self, models: Iterable[Model | None]) -> None:
        """A budget in money that could not be counted is refused before any call."""
        for model in filter(None, models) if self._policy.max_cost is not None else ():
            self._price(model, 1, 1)

    def _rooms(self, request: Request, model: Model) -> Iterator[tuple[str, int]]:
        """How many tokens each budget leaves for the reply."""
        if self._policy.max_tokens is not None:
            yield "max_tokens", self._policy.max_tokens - self._tokens - self._estimate(request)
        if self._policy.max_cost is not None:
            read = self._estimate(request)
            prompt = self._price(model, read, 0)
            longest = self._price(model, read, _LONGEST_REPLY) - prompt
            left = self._policy.max_cost - self._cost - prompt
            if left < longest:
                yield "max_cost", int(_LONGEST_REPLY * left / longest) if left > 0 else 0

    def _price(self, model: Model, read: int, written: int) -> float:
        reply = Reply("", None, read, written, model=model.name, provider=model.provider)
        if (cost := cost_of(reply, self._policy.prices)) is None:
            raise _uncountable(model.name, "its price is not known")
        return cost

    def _estimate(self, request: Request) -> int:
        characters = len(all_text(request.messages))
        return math.ceil(characters * self._density) + _TEMPLATE_TOKENS * len(request.messages)


def _uncountable(model: str, cause: str) -> UsageError:
    return UsageError(
        f"Policy.max_cost cannot be counted for {model}, since {cause}. "
        "Give its price in Policy.prices, or use Policy.max_tokens."
    )
