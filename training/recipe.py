"""The settings of a run. Of those tried, the defaults learnt most in the same processor time."""

from dataclasses import dataclass, field


def _option(default: object, help: str):
    return field(default=default, metadata={"help": help})


@dataclass(frozen=True)
class Recipe:
    base: str = _option("cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", "a model with XLM-R's tokens")
    layers: int = _option(8, "how many of the base's layers to keep")
    frozen: int = _option(3, "how many of those do not learn")
    rate: float = _option(1.5e-4, "the highest learning rate")
    step_tokens: int = _option(1500, "tokens for each step")
    shortest: int = _option(200, "bytes of the shortest excerpt in training")
    longest: int = _option(600, "bytes of the longest")
    seed: int = _option(0, "for the lessons and the new weights")
