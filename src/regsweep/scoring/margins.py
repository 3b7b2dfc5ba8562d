"""How large a change in a score must be in order to matter."""

from .objective import Objective

# A change of less than this share of the error is too small to matter.
NEGLIGIBLE = 0.005


def size_of_error(score: float, objective: Objective) -> float:
    """Returns what changes are measured against: a loss itself, or 1 − an accuracy or the like."""
    if objective.higher_is_better and 0 <= score <= 1:
        return 1 - score
    return abs(score)
