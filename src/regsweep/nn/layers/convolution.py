"""The ConvNet's layer."""

from typing import NamedTuple

import torch
from torch.nn import functional

from ..parameter import Update
from ..plan import KERNEL
from ..products import stack
from .base import Backward, Mode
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
        members = zip(self._images(x), _as_filters(self.weight.leaf), self.bias.leaf, strict=True)
        return _join([_convolve_and_pool(*member) for member in members])

    def record(
        self, x: torch.Tensor, mode: Mode, *, needs_gradient: bool
    ) -> tuple[torch.Tensor, Backward]:
        members = zip(self._images(x), _as_filters(self.weight.value), self.bias.value, strict=True)
        passes = [_convolve_and_pool(*member) for member in members]

        def backward(gradient: torch.Tensor, update: Update) -> torch.Tensor:
            found = []
            for above, done in zip(gradient.movedim(4, 2), passes, strict=True):
                found.append(_differentiate(above, done, needs_gradient=needs_gradient))
            images, filters, biases = map(list, zip(*found, strict=True))
            update(self.weight, stack(filters).movedim(2, 4).flatten(2).contiguous())
            update(self.bias, stack(biases).unsqueeze(1))
            if not needs_gradient:
                return gradient
            below = stack(images)
            return below if self._channels_first else below.movedim(2, 4).contiguous()

        return _join(passes), backward

    def _images(self, x: torch.Tensor) -> torch.Tensor:
        return x if self._channels_first else x.movedim(4, 2)


class _Pass(NamedTuple):
    """One member's forward pass, with channels first."""

    images: torch.Tensor
    filters: torch.Tensor
    maps: torch.Tensor
    pooled: torch.Tensor
    positions: torch.Tensor


def _as_filters(weight: torch.Tensor) -> torch.Tensor:
    return weight.unflatten(2, (KERNEL, KERNEL, -1)).movedim(4, 2)


def _convolve_and_pool(images: torch.Tensor, filters: torch.Tensor, bias: torch.Tensor) -> _Pass:
    maps = functional.conv2d(images, filters, bias[0], padding=1)
    maps = maps.contiguous(memory_format=torch.channels_last)
    pooled, positions = functional.max_pool2d_with_indices(maps, [2, 2], ceil_mode=True)
    return _Pass(images, filters, maps, pooled, positions)


def _join(passes: list[_Pass]) -> torch.Tensor:
    return stack([done.pooled.movedim(1, 3) for done in passes]).contiguous()


def _differentiate(
    above: torch.Tensor, done: _Pass, *, needs_gradient: bool
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Returns the gradients of one member's images, filters and bias."""
    spread = torch.ops.aten.max_pool2d_with_indices_backward(
        above,
        done.maps,
        kernel_size=[2, 2],
        stride=[2, 2],
        padding=[0, 0],
        dilation=[1, 1],
        ceil_mode=True,
        indices=done.positions,
    )
    return torch.ops.aten.convolution_backward(
        spread,
        done.images,
        done.filters,
        bias_sizes=[len(done.filters)],
        stride=[1, 1],
        padding=[1, 1],
        dilation=[1, 1],
        transposed=False,
        output_padding=[0, 0],
        groups=1,
        output_mask=[needs_gradient, True, True],
    )
