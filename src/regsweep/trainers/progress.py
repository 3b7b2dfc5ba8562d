"""What is recorded about one member while it trains."""

from typing import Any, Literal

from pydantic import Field

from ..core.record import Record
from ..scoring.objective import Objective


class Progress(Record):
    """How far a member has come.

    Attributes:
        val: The metric on the validation rows after each epoch.
        train: The same on a sample of the training rows, also with dropout off.
        bound: The keys of the limits, such as max-norm, that have ever changed a weight.
        used: The optimiser, rates and the like that a user's LightningModule really trained with.
        weights: The SHA-256 of the kept weights, once finished.
        checksum: The CRC-32 of the saved tensors, which the store fills in.
    """

    status: Literal["running", "finished", "pruned", "diverged", "failed"] = "running"
    val: tuple[float, ...] = ()
    train: tuple[float, ...] = ()
    bound: tuple[str, ...] = ()
    used: dict[str, Any] = Field(default_factory=dict)
    weights: str | None = None
    checksum: int | None = None
    error: str | None = None

    @property
    def epochs(self) -> int:
        return len(self.val)

    def is_short_of(self, epoch: int) -> bool:
        """Says whether the member has neither reached an epoch nor ended."""
        return self.status == "running" and self.epochs < epoch

    def kept_epoch(self, objective: Objective, restore_best: bool, until: int | None = None) -> int:
        """Returns the epoch, counted from 1, whose weights are kept if training ends at `until`."""
        losses = [objective.loss(score) for score in self.val[:until]]
        if restore_best and losses:
            return losses.index(min(losses)) + 1
        return len(losses)
