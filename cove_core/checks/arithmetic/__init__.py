"""Written arithmetic: finding the equations that a text states, and recomputing them.

Nothing here executes text. Time is linear in its length, and every value has a bounded size.
"""

from cove_core.checks.arithmetic.equations import Equation, find_equations
from cove_core.checks.arithmetic.evaluation import evaluate, show

__all__ = ["Equation", "evaluate", "find_equations", "show"]
