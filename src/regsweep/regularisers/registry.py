"""The hook of each regulariser that acts on the batch or on the weights' average, by key."""

from .hooks import BatchChange, WeightAverage
from .label_smoothing import LabelSmoothing

# Batches are changed in this order.
HOOKS: dict[str, type[BatchChange] | type[WeightAverage]] = {
    "train.label_smoothing": LabelSmoothing,
}
