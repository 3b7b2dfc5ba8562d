"""The training loss, on targets that may be soft."""

import numpy as np
import torch

from ..regularisers.hooks import Batch
from .products import softmax


class Loss:
    """Cross-entropy, or else squared error: a mean over each member's own batch.

    Args:
        n_classes: 0 for regression.
        is_absolute: Takes the absolute error in place of the squared one.
    """

    def __init__(
        self,
        n_classes: int,
        class_weights: np.ndarray | None,
        like: torch.Tensor,
        *,
        is_absolute: bool,
    ) -> None:
        self._is_classification = n_classes > 0
        self._is_absolute = is_absolute
        self._one_hot = torch.eye(n_classes).to(like)
        self._class_weights = None
        if class_weights is not None:
            self._class_weights = torch.tensor(class_weights).to(like)

    def make_batch(self, x: torch.Tensor, y: torch.Tensor) -> Batch:
        """`y`, (members, batch), has class numbers or standardised targets."""
        if not self._is_classification:
            return Batch(x, targets=y.unsqueeze(2))
        batch = Batch(x, targets=torch.embedding(self._one_hot, y))
        if self._class_weights is None:
            return batch
        return batch._replace(weights=self._class_weights[y].unsqueeze(2))

    def gradient(self, output: torch.Tensor, batch: Batch) -> torch.Tensor:
        """Returns ∂loss/∂output, (members, batch, outputs)."""
        n_rows = output.shape[1]
        if self._is_classification:
            error = softmax(output).sub_(batch.targets)
        else:
            error = output - batch.targets
        if self._is_absolute:
            error.sign_()
        if batch.weights is not None:
            error.mul_(batch.weights)
        is_squared = not (self._is_classification or self._is_absolute)
        return error.mul_((2 if is_squared else 1) / n_rows)
