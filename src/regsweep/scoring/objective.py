"""What a study optimises."""

from ..core.record import Record


class Objective(Record):
    """The validation metric that decides everything, and its direction."""

    name: str
    higher_is_better: bool

    def loss(self, score: float) -> float:
        """Returns a number of which lower is always better."""
        return -score if self.higher_is_better else score
