"""Models with a known habit, for the tests of the memory and the processes that they start."""

import json
import random

from pydantic import BaseModel

from cove_core import Cove, Policy

HEADING = "Mistakes to avoid this time:\n"
PROMPT = "Rate the review."
ONE_CALL = Policy(max_calls=1)


class Rating(BaseModel):
    stars: int
    score: int
    rank: int = 1
    level: int = 1


def hints_in(messages):
    return messages[-1]["content"].partition(HEADING)[2].partition("\n\n")[0]


class Habit:
    """Gets each field wrong at one rate when no hint names it, and at another when one does."""

    def __init__(self, seed=0, **rates):
        self.rates, self.rng, self.__name__ = rates, random.Random(seed), "habit"

    def __call__(self, messages):
        answer = {"stars": 4, "score": 8}
        is_repair = "Form of the reply" not in messages[-1]["content"]
        for field, (untold, told) in self.rates.items():
            rate = told if is_repair or f'"{field}"' in hints_in(messages) else untold
            answer[field] = "plenty" if self.rng.random() < rate else 4
        return json.dumps(answer)


def fumbler():
    return Habit(stars=(1, 0))


def run_many(model, memory, runs, policy=None):
    cove = Cove(model, memory=memory, policy=policy)
    return [cove.run(PROMPT, schema=Rating) for _ in range(runs)]


def fail_many(memory, runs):
    run_many(Habit(stars=(1, 1)), memory, runs, ONE_CALL)


def calls_needed(memory, runs):
    return [len(report.calls) for report in run_many(fumbler(), memory, runs)]
