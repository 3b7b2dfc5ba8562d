"""The ConvNet's layer."""

import torch
from torch.nn import functional

from ..plan import KERNEL
from ..products import stack
from .base import Mode
from .weighted import WeightedLayer


class ConvPool(WeightedLayer):
    """A 3×3 convolution that keeps the size, then 2×2 max-pooling.

    A row of the weight is one whole filter. Channels come last in the output, which oneDNN runs
    faster.

    Args:
        channels_first: They come first in the input, as they do in the data.
    """

    def __init__(
        self, name: str, shape: tuple[int, int, int], like: torch.Tensor, *, channels_first: bool
    ) -> None:
        super().__init__(name, shape, like)
        self._channels_first = channels_first

    def forward(self, x: torch.Tensor, mode: Mode) -> torch.Tensor:
        if not self._channels_first:
            x = x.movedim(4, 2)
        all_filters = self.weight.leaf.unflatten(2, (KERNEL, KERNEL, -1)).movedim(4, 2)
        outputs = []
        for images, filters, bias in zip(x, all_filters, self.bias.leaf, strict=True):
            maps = functional.conv2d(images, filters, bias[0], padding=1)
            maps = maps.contiguous(memory_format=torch.channels_last)
            outputs.append(functional.max_pool2d(maps, 2, ceil_mode=True).movedim(1, 3))
        return stack(outputs).contiguous()
