"""Bernoulli and Gaussian dropout, with p the probability of dropping a unit.

A unit's noise is a hash of its position and of a key that the caller draws for each member, layer and step. So no
mask is stored: the backward pass makes it again, and a CPU and a GPU make the same one.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numba
import numpy as np
import torch
from numba.extending import overload, register_jitable

from ..config.regularisers import DropoutConfig

Value = Any  # a scalar inside Numba's loop, or a tensor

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


@numba.njit(cache=True)
def drop_arrays(
    x: np.ndarray,
    out: np.ndarray,
    keys: np.ndarray,
    thresholds: np.ndarray,
    scales: np.ndarray,
    quantiles: np.ndarray,
) -> None:
    for member in range(x.shape[0]):
        key, threshold, scale = (
            np.uint32(keys[member]),
            np.uint32(thresholds[member]),
            scales[member],
        )
        for repeat in range(x.shape[1]):
            source, target = x[member, repeat], out[member, repeat]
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
    """One layer's dropout, with a p for each member of a cohort. Tensors are (members, batch, ...)."""

    def __init__(
        self, rates: Sequence[float], configs: Sequence[DropoutConfig], like: torch.Tensor
    ) -> None:
        p = torch.tensor(rates, dtype=torch.float64)
        is_original = torch.tensor([config.scaling == "original" for config in configs])
        self.is_gaussian = configs[0].noise == "gaussian"
        self.is_per_batch = configs[0].mask == "batch"
        self.is_on = bool(p.any())
        self.thresholds = (p * 2**32).long().to(like.device)
        if self.is_gaussian:
            scales, test_scales, quantiles = (
                (p / (1 - p)).sqrt(),
                torch.ones_like(p),
                _normal_quantiles(),
            )
        else:
            scales, test_scales = (
                torch.where(is_original, 1, 1 / (1 - p)),
                torch.where(is_original, 1 - p, 1),
            )
            quantiles = torch.empty(0)
        self.scales, self.quantiles = scales.to(like), quantiles.to(like)
        self.test_scales = test_scales.to(like) if (test_scales != 1).any() else None
        self._arrays = (
            [t.numpy() for t in (self.thresholds, self.scales, self.quantiles)]
            if like.is_cpu
            else None
        )

    def sample(self, x: torch.Tensor, keys: torch.Tensor, share_mask: bool = False) -> torch.Tensor:
        """Returns x times the noise that `keys`, (members,), select. Being linear, this is its own backward pass."""
        if not self.is_on:
            return x
        # The noise repeats along the middle axis.
        shape = (x.shape[0], x.shape[1] if share_mask or self.is_per_batch else 1, -1)
        if self._arrays is None:
            return self._sample_tensors(x.reshape(shape), keys).view(x.shape)
        source = np.ascontiguousarray(x.numpy())
        out = np.empty_like(source)
        drop_arrays(source.reshape(shape), out.reshape(shape), keys.numpy(), *self._arrays)
        return torch.from_numpy(out)

    def _sample_tensors(self, x: torch.Tensor, keys: torch.Tensor) -> torch.Tensor:
        bits = random_bits(torch.arange(x.shape[2], device=x.device), keys[:, None, None])
        if self.is_gaussian:
            return gaussian(x, bits, self.quantiles, self.scales[:, None, None])
        return bernoulli(x, bits, self.thresholds[:, None, None], self.scales[:, None, None])

    def expect(self, x: torch.Tensor) -> torch.Tensor:
        """Returns the mean of `sample` over all masks: x itself, or (1 − p)·x under the original scaling."""
        return x if self.test_scales is None else x * self.test_scales.view(-1, *[1] * (x.ndim - 1))
