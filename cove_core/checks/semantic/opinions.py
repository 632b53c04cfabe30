"""What the model's output says about a claim."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cove_core.checks.semantic.encoding import Encoded
from cove_core.checks.semantic.questions import Question
from cove_core.text.folding import Place

Logits = NDArray[np.float32]
"""For each token: that the value starts here, that it ends here, and that the token is right."""

NOWHERE = 0
"""The token that the model points at if the excerpt does not give the value."""

_LONGEST_RIVAL = 40
_SURE = 8.0


@dataclass(frozen=True, slots=True)
class Opinion:
    measures: tuple[float, float, float]
    """Log-odds: that the claim is right, that it beats its rivals, and that it is in the right
    place, whether or not it starts and ends there."""
    rival_place: Place | None = None
    """The part of the excerpt that the model holds more likely than all others together."""
    rival_answer: int | None = None
    """The same among the question's answers."""

    @property
    def is_elsewhere(self) -> bool:
        """The model holds it unlikely that the value is where the claim has it."""
        return self.measures[2] < 0


def opinion_of(question: Question, row: Encoded, logits: Logits) -> Opinion:
    # An answer is as right as its worst tokens.
    verdicts = np.array([_soft_minimum(logits[part.tokens(), 2]) for part in row.answers])
    verdict = float(np.clip(verdicts[0], -_SURE, _SURE))
    if question.kind == "sentence":
        return Opinion((verdict, 0.0, 0.0))
    if question.kind == "label":
        shares = _softmax(verdicts)
        rival = int(shares.argmax()) if shares[1:].max() > 0.5 else None
        return Opinion((verdict, _log_odds(shares[0]), 0.0), rival_answer=rival)
    own = [tokens for place in question.places if (tokens := row.excerpt.tokens(place))]
    if question.kind == "null":
        own = [[NOWHERE]]
    inside = sorted({token for tokens in own for token in tokens})
    fellows = {token for place in question.fellows for token in row.excerpt.tokens(place)}
    allowed = sorted({NOWHERE, *row.excerpt.tokens()} - fellows | {*inside})
    starts, ends = np.zeros((2, len(logits)))
    starts[allowed], ends[allowed] = _softmax(logits[allowed, 0]), _softmax(logits[allowed, 1])
    exact = starts[[*{x[0] for x in own}]].sum() * ends[[*{x[-1] for x in own}]].sum()
    near = max(starts[inside].sum(), ends[inside].sum())
    first, last, chance = _likeliest(starts, ends)
    is_rival = chance > 0.5 and exact < 0.5 and first != NOWHERE
    rival_place = row.excerpt.place(first, last) if is_rival else None
    if not own:
        return Opinion((verdict, _log_odds(1 - starts[NOWHERE]), _log_odds(chance)), rival_place)
    return Opinion((verdict, _log_odds(exact), _log_odds(near)), rival_place)


def _likeliest(starts: NDArray[np.float64], ends: NDArray[np.float64]) -> tuple[int, int, float]:
    chances = np.tril(np.triu(np.outer(starts, ends)), _LONGEST_RIVAL)
    first, last = divmod(int(chances.argmax()), len(ends))
    return first, last, float(chances[first, last])


def _soft_minimum(logits: Logits) -> float:
    return float(np.log(len(logits)) - np.logaddexp.reduce(-logits)) if len(logits) else 0.0


def _softmax(logits: Logits) -> NDArray[np.float64]:
    powers = np.exp(logits - logits.max(), dtype=np.float64)
    return np.asarray(powers / powers.sum())


def _log_odds(chance: float) -> float:
    least = np.exp(-_SURE)
    return float(np.log((chance + least) / (1 - chance + least)))
