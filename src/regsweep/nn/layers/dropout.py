"""Dropout as a layer. `regularisers.dropout` has its noise."""

import torch

from ...regularisers.dropout import MASK_STREAM, Noise
from ..parameter import Update
from .base import Backward, Layer, Mode


class Dropout(Layer):
    """Drops units if the pass has keys, and otherwise passes on their mean."""

    stream = MASK_STREAM

    def __init__(self, noise: Noise) -> None:
        self.noise = noise

    def forward(self, x: torch.Tensor, mode: Mode) -> torch.Tensor:
        if self not in mode.keys:
            return self.noise.expect(x)
        return self.noise.sample(x, mode.keys[self], share_mask=not mode.is_training)

    def record(
        self, x: torch.Tensor, mode: Mode, *, needs_gradient: bool
    ) -> tuple[torch.Tensor, Backward]:
        def backward(gradient: torch.Tensor, update: Update) -> torch.Tensor:
            return self.forward(gradient, mode)  # the same keys make the same mask

        return self.forward(x, mode), backward
