"""The sizes of the built-in networks. The driver needs these, so nothing here imports PyTorch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..config import Setting

KERNEL = 3  # the side of a filter
_WIDTH_STEP = 16


@dataclass(frozen=True)
class LayerShape:
    """One layer with weights.

    Attributes:
        n_rows: The rows of its weight: one per unit, filter or maxout piece.
        n_positions: The pixels that a convolution is applied at; 0 for a dense layer.
    """

    n_rows: int
    fan_in: int
    n_positions: int = 0


def widen(width: int, p: float) -> int:
    """Returns n/(1 − p), to the nearest 16 where n is large, so that similar p share a cohort."""
    if not p:
        return width
    step = _WIDTH_STEP if width >= 4 * _WIDTH_STEP else 1
    return max(width, round(width / (1 - p) / step) * step)


def plan_layers(
    setting: Setting, input_shape: Sequence[int], n_outputs: int
) -> tuple[LayerShape, ...]:
    """Returns the convolutions, then the hidden dense layers, then the output layer."""
    model = setting.model
    dropout = setting.reg.dropout
    n_pieces = model.maxout_pieces if model.activation == "maxout" else 1
    n_features, *image = input_shape if model.channels else (math.prod(input_shape),)
    layers = []
    for index, width in enumerate(model.channels + model.hidden):
        if dropout.widen:
            width = widen(width, dropout.hidden_rate(index))
        if index < len(model.channels):
            layers.append(LayerShape(width * n_pieces, n_features * KERNEL**2, math.prod(image)))
            image = [math.ceil(side / 2) for side in image]
        else:
            layers.append(LayerShape(width * n_pieces, n_features * math.prod(image)))
            image = []
        n_features = width
    return (*layers, LayerShape(n_outputs, n_features * math.prod(image)))


def count_values(plan: Sequence[LayerShape], batch_size: int) -> int:
    """Returns how many weights and activations one member holds in a training step."""
    n_values = 0
    for layer in plan:
        n_outputs = batch_size * max(1, layer.n_positions)
        n_values += layer.n_rows * (layer.fan_in + n_outputs)
    return n_values
