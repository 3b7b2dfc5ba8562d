"""The regularisers that are fused into the weight update: L2, L1, decoupled decay and max-norm.

The terms use only arithmetic and the three functions `sign`, `sqrt` and `clip`, so they take
scalars, inside Numba's loop, as well as tensors. `nn/optimisers/` puts them into each step.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from numba.extending import overload, register_jitable

from ..config.regularisers import RegConfig

ADAM_BETA2 = 0.999
ADAM_EPSILON = 1e-8

Value = Any  # a scalar, or a tensor whose first axis is the member


class Rates(NamedTuple):
    """One member's coefficients for one step.

    Constants are here too, since a literal would turn float32 into float64.
    """

    lr: Value
    momentum: Value
    fresh: Value
    unbias_mean: Value
    beta2: Value
    fresh_square: Value
    unbias_square: Value
    epsilon: Value
    # The regularisers, each with the value that switches it off.
    l2: Value = 0
    l1_plain: Value = 0
    l1_proximal: Value = 0
    shrink: Value = 1
    max_norm: Value = np.inf


def rates_by_kind(
    reg: RegConfig, momentum: float, lr: Value, steps: Value
) -> tuple[Rates, Rates, Rates]:
    """Returns the rates of a bias, of a weight, and of one with units: see `Parameter.kind`."""
    exempt = Rates(
        lr=lr,
        momentum=momentum,
        fresh=1 - momentum,
        unbias_mean=1 / (1 - momentum ** (steps + 1)),
        beta2=ADAM_BETA2,
        fresh_square=1 - ADAM_BETA2,
        unbias_square=1 / (1 - ADAM_BETA2 ** (steps + 1)),
        epsilon=ADAM_EPSILON,
    )
    penalised = exempt._replace(
        l2=reg.l2, shrink=1 - lr * reg.weight_decay, **{f"l1_{reg.l1_form}": reg.l1}
    )
    limited = penalised._replace(max_norm=reg.max_norm or np.inf)
    for_biases = penalised if reg.penalise_biases else exempt
    return for_biases, penalised, limited


def sign(x: Value) -> Value:
    return torch.sign(x)


def sqrt(x: Value) -> Value:
    return torch.sqrt(x)


def clip(x: Value, bound: Value) -> Value:
    return torch.clamp(x, -bound, bound)


overload(sign)(lambda x: lambda x: np.float32(x > 0) - np.float32(x < 0))
overload(sqrt)(lambda x: lambda x: math.sqrt(x))
overload(clip)(lambda x, bound: lambda x, bound: min(max(x, -bound), bound))


@register_jitable
def add_penalties(gradient: Value, w: Value, rates: Rates) -> Value:
    """Adds the gradients of (λ/2)·Σw² and, in its plain form, of λ·Σ|w|."""
    return gradient + rates.l2 * w + rates.l1_plain * sign(w)


def has_penalties(rates: Rates) -> bool:
    """Says whether `add_penalties` would add anything, for one member's plain numbers."""
    return bool(rates.l2 or rates.l1_plain)


@register_jitable
def stop_at_zero(w: Value, reach: Value) -> Value:
    """L1 in its proximal form: moves w towards zero by `reach`, but not past it."""
    return w - clip(w, reach)


@register_jitable(error_model="numpy")
def max_norm_factor(squared_norm: Value, rates: Rates) -> Value:
    """Returns what scales a unit's incoming weights to the norm c. It applies if below 1."""
    return rates.max_norm / sqrt(squared_norm)


def limit_norms_(w: torch.Tensor, rates: Rates, bound: torch.Tensor) -> None:
    """Applies max-norm to (members, units, fan_in), and sets `bound`, (members,), where it acts."""
    factor = max_norm_factor(w.square().sum(dim=2, keepdim=True), rates)
    w.mul_(factor.clamp(max=1))
    bound.logical_or_((factor < 1).flatten(1).any(dim=1))


def name_bound_limits(did_bind: torch.Tensor) -> tuple[str, ...]:
    """Returns `Progress.bound` for one member's flag, which `limit_norms_` sets."""
    return ("reg.max_norm",) if did_bind else ()


def has_pull(rates: Rates) -> bool:
    """Says whether any term draws the weights towards zero, or towards an anchor."""
    return has_penalties(rates) or _shrinks(rates)


def has_constraints(rates: Rates) -> bool:
    """Says whether `constrain_` would do anything."""
    return _shrinks(rates) or bool(rates.max_norm < np.inf)


def _shrinks(rates: Rates) -> bool:
    return bool(rates.shrink != 1 or rates.l1_proximal)


def constrain_(
    w: torch.Tensor, rates: Rates, bound: torch.Tensor, anchor: torch.Tensor | None = None
) -> None:
    """Applies decay, proximal L1 and max-norm after the step of a user's own optimiser.

    The first two pull towards `anchor`, or else towards zero.
    """
    if _shrinks(rates):
        offset = w if anchor is None else w - anchor
        offset = stop_at_zero(rates.shrink * offset, rates.lr * rates.l1_proximal)
        w.copy_(offset if anchor is None else anchor + offset)
    if rates.max_norm < np.inf:
        limit_norms_(w, rates, bound)


# Summing in any order lets the loop use vectors. The order still depends on the row's length alone.
@register_jitable(error_model="numpy", fastmath={"reassoc"})
def limit_array_norms_(w: np.ndarray, rates: Rates) -> bool:
    """Is `limit_norms_` for some of one member's units. It returns whether it acted."""
    did_bind = False
    for unit in range(w.shape[0]):
        squared_norm = w.dtype.type(0)
        for i in range(w.shape[1]):
            squared_norm += w[unit, i] * w[unit, i]
        factor = max_norm_factor(squared_norm, rates)
        if factor < 1:
            did_bind = True
            for i in range(w.shape[1]):
                w[unit, i] *= factor
    return did_bind
