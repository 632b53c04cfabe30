"""The account of one run: its calls, tokens and time."""

import math
import time
from dataclasses import replace

from cove_core.finish_reasons import ending_of
from cove_core.models.base import Reply, Request
from cove_core.models.messages import all_text
from cove_core.policy import Policy
from cove_core.records import TOKEN_COUNTS, Call

# Tokens are known only after a call. Until then, assume dense text such as a receipt's.
_TOKENS_PER_CHARACTER = 0.5
_TEMPLATE_TOKENS = 16
_SMALLEST_USEFUL_REPLY = 16


class Budget:
    def __init__(self, policy: Policy) -> None:
        self.calls: list[Call] = []
        self._policy = policy
        self._tokens = 0
        self._density = _TOKENS_PER_CHARACTER
        self._deadline = time.monotonic() + (policy.max_seconds or math.inf)

    @property
    def calls_left(self) -> int:
        return self._policy.max_calls - len(self.calls)

    @property
    def seconds_left(self) -> float | None:
        return None if self._policy.max_seconds is None else self._deadline - time.monotonic()

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() >= self._deadline

    def broke_off(self, reply: str) -> bool:
        """Whether the provider, and no limit, cut off the reply with this text."""
        return any(c.reply == reply and ending_of(c.finish_reason) == "broken" for c in self.calls)

    def admit(self, request: Request) -> Request | str:
        """The request, limited to what is left; or the name of the budget that is spent."""
        if self.calls_left <= 0:
            return "max_calls"
        if self._policy.max_seconds is not None:
            if self.out_of_time:
                return "max_seconds"
            request = replace(request, timeout=self.seconds_left)
        if self._policy.max_tokens is not None:
            room = self._policy.max_tokens - self._tokens - self._estimate(request)
            if room < _SMALLEST_USEFUL_REPLY:
                return "max_tokens"
            request = replace(request, max_tokens=min(room, request.max_tokens or room))
        return request

    def spend(self, request: Request, reply: Reply, model: str, seconds: float) -> None:
        call = Call(
            request.purpose,
            reply.model or model,
            reply.text,
            seconds,
            finish_reason=reply.finish_reason,
            served_model=reply.served_model,
            **{name: getattr(reply, name) for name in TOKEN_COUNTS},
        )
        self.calls.append(call)
        if self._policy.max_tokens is None:
            return
        self._tokens += reply.input_tokens or self._estimate(request)
        self._tokens += reply.output_tokens or math.ceil(len(reply.text) * _TOKENS_PER_CHARACTER)
        if reply.input_tokens:
            # A tenth more than was measured, since a repair request is other text.
            self._density = 1.1 * reply.input_tokens / max(1, len(all_text(request.messages)))

    def _estimate(self, request: Request) -> int:
        characters = len(all_text(request.messages))
        return math.ceil(characters * self._density) + _TEMPLATE_TOKENS * len(request.messages)
