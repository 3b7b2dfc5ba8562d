"""Bernoulli and Gaussian dropout, with p the probability of dropping a unit.

A unit's noise is a hash of its position and of a key that the caller draws for each member, layer
and step. So no mask is stored: the backward pass makes it again, and a CPU and a GPU make the same.
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from numba.extending import overload, register_jitable

from ..config.cohort import agreed
from ..config.regularisers import DropoutConfig
from ..core.compiling import compile_cached

Value = Any  # a scalar inside Numba's loop, or a tensor

MASK_STREAM = "masks"
_QUANTILE_BITS = 12


def low_32_bits(x: Value) -> Value:
    return x & 0xFFFFFFFF


overload(low_32_bits)(lambda x: lambda x: np.uint32(x))


@register_jitable
def random_bits(position: Value, key: Value) -> Value:
    """Returns 32 random bits: a Weyl sequence, keyed, through MurmurHash3's finaliser."""
    bits = low_32_bits(low_32_bits(position * 0x9E3779B9) ^ key)
    bits = low_32_bits((bits ^ (bits >> 16)) * 0x85EBCA6B)
    bits = low_32_bits((bits ^ (bits >> 13)) * 0xC2B2AE35)
    return low_32_bits(bits ^ (bits >> 16))


@register_jitable
def bernoulli(x: Value, bits: Value, threshold: Value, scale: Value) -> Value:
    """Zeroes x with probability threshold / 2³², and otherwise scales it."""
    return x * (scale * (bits >= threshold))


@register_jitable
def gaussian(x: Value, bits: Value, quantiles: Value, deviation: Value) -> Value:
    """Multiplies x by noise with mean 1 and the given standard deviation."""
    return x + x * (deviation * quantiles[bits >> (32 - _QUANTILE_BITS)])


@compile_cached
def drop_arrays(
    x: np.ndarray,
    out: np.ndarray,
    keys: np.ndarray,
    thresholds: np.ndarray,
    scales: np.ndarray,
    quantiles: np.ndarray,
) -> None:
    for member in range(x.shape[0]):
        key = np.uint32(keys[member])
        threshold = np.uint32(thresholds[member])
        scale = scales[member]
        for repeat in range(x.shape[1]):
            source = x[member, repeat]
            target = out[member, repeat]
            if len(quantiles):
                for i in range(len(source)):
                    target[i] = gaussian(source[i], random_bits(i, key), quantiles, scale)
            else:
                for i in range(len(source)):
                    target[i] = bernoulli(source[i], random_bits(i, key), threshold, scale)


@cache
def _normal_quantiles() -> torch.Tensor:
    n = 1 << _QUANTILE_BITS
    quantiles = torch.special.ndtri((torch.arange(n, dtype=torch.float64) + 0.5) / n)
    return quantiles / quantiles.std(correction=0)


class Noise:
    """One layer's dropout, with a p for each member. Tensors are (members, batch, ...)."""

    def __init__(
        self, rates: Sequence[float], configs: Sequence[DropoutConfig], like: torch.Tensor
    ) -> None:
        p = torch.tensor(rates, dtype=torch.float64)
        self.is_on = bool(p.any())
        self._is_gaussian = agreed([config.noise for config in configs]) == "gaussian"
        self._is_per_batch = agreed([config.mask for config in configs]) == "batch"
        if self._is_gaussian:
            scales = (p / (1 - p)).sqrt()
            test_scales = torch.ones_like(p)
            quantiles = _normal_quantiles()
        else:
            is_original = torch.tensor([config.scaling == "original" for config in configs])
            scales = torch.where(is_original, 1, 1 / (1 - p))
            test_scales = torch.where(is_original, 1 - p, 1)
            quantiles = torch.empty(0)
        self._thresholds = (p * 2**32).long().to(like.device)
        self._scales = scales.to(like)
        self._quantiles = quantiles.to(like)
        self._test_scales = test_scales.to(like) if (test_scales != 1).any() else None
        self._arrays = None
        if like.is_cpu:
            self._arrays = (self._thresholds.numpy(), self._scales.numpy(), self._quantiles.numpy())

    def sample(
        self, x: torch.Tensor, keys: torch.Tensor, *, share_mask: bool = False
    ) -> torch.Tensor:
        """Returns x times the noise that `keys`, (members,), select.

        Being linear, this is its own backward pass. `share_mask` gives all rows the same noise.
        """
        if not self.is_on:
            return x
        if x.requires_grad and torch.is_grad_enabled():
            return _Sample.apply(x, partial(self.sample, keys=keys, share_mask=share_mask))
        # The noise repeats along the middle axis.
        n_repeats = x.shape[1] if share_mask or self._is_per_batch else 1
        shape = (x.shape[0], n_repeats, -1)
        if self._arrays is None:
            return self._sample_tensors(x.reshape(shape), keys).view(x.shape)
        source = np.ascontiguousarray(x.numpy())
        out = np.empty_like(source)
        drop_arrays(source.reshape(shape), out.reshape(shape), keys.numpy(), *self._arrays)
        return torch.from_numpy(out)

    def sample_one(self, x: torch.Tensor, keys: torch.Tensor, *, share_mask: bool) -> torch.Tensor:
        """Is `sample` for a user's module, whose tensors have no member axis."""

        def sample(rows: torch.Tensor) -> torch.Tensor:
            return self.sample(rows.unsqueeze(0), keys, share_mask=share_mask)[0]

        return _Sample.apply(x, sample)

    def _sample_tensors(self, x: torch.Tensor, keys: torch.Tensor) -> torch.Tensor:
        bits = random_bits(torch.arange(x.shape[2], device=x.device), keys[:, None, None])
        if self._is_gaussian:
            return gaussian(x, bits, self._quantiles, self._scales[:, None, None])
        return bernoulli(x, bits, self._thresholds[:, None, None], self._scales[:, None, None])

    def expect(self, x: torch.Tensor) -> torch.Tensor:
        """Returns the mean of `sample` over all masks: x, or (1 − p)·x in the original scaling."""
        if self._test_scales is None:
            return x
        return x * self._test_scales.view(-1, *[1] * (x.ndim - 1))


class _Sample(torch.autograd.Function):
    """Lets autograd through the compiled loop."""

    @staticmethod
    def forward(context: Any, x: torch.Tensor, sample: Any) -> torch.Tensor:
        context.sample = sample
        # Detached, since autograd forbids in-place changes to a view that a Function returns.
        return sample(x.detach()).detach()

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return context.sample(gradient), None
