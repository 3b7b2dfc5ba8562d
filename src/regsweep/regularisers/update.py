"""The weight update: SGD or AdamW, with L2, L1, decoupled decay and max-norm, in one pass over the weights.

The rules use only arithmetic and the three functions below, so they take scalars (inside Numba's loop) as well as
tensors. Rules and loop share this file because Numba's cache notices edits to the compiled function's file alone.
"""

import math
from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from numba.extending import overload, register_jitable
from numba.np.unsafe.ndarray import to_fixed_tuple

from ..config.regularisers import RegConfig

ADAM_BETA2 = 0.999
ADAM_EPSILON = 1e-8
_BLOCK = 4096  # weights updated before their norms are taken, while they are still in the first-level cache

Value = Any  # a scalar, or a tensor whose first axis is the member


class Rates(NamedTuple):
    """One member's coefficients for one step. Constants are here too: a literal would turn float32 into float64."""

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


_N_RATES = len(Rates._fields)


def rates_by_kind(
    reg: RegConfig, momentum: float, lr: Value, steps: Value
) -> tuple[Rates, Rates, Rates]:
    """Returns the rates of a bias, of a weight, and of a weight with units, in the order of `Parameter.kind`."""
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
    return penalised if reg.penalise_biases else exempt, penalised, limited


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


@register_jitable
def sgd_step(w: Value, gradient: Value, velocity: Value, rates: Rates) -> tuple[Value, Value]:
    """v ← μ·v + g, then w ← (1 − ηλ)·w − η·v.

    Momentum multiplies a steady gradient by 1/(1 − μ). The proximal step grows likewise, so that both forms of L1
    minimise the same sum.
    """
    velocity = rates.momentum * velocity + add_penalties(gradient, w, rates)
    w = rates.shrink * w - rates.lr * velocity
    return stop_at_zero(w, rates.lr * rates.l1_proximal / rates.fresh), velocity


@register_jitable(error_model="numpy")
def adamw_step(
    w: Value, gradient: Value, mean: Value, square: Value, rates: Rates
) -> tuple[Value, Value, Value]:
    """Loshchilov and Hutter's AdamW. The proximal step takes each weight's own rate, as the gradient does."""
    gradient = add_penalties(gradient, w, rates)
    mean = rates.momentum * mean + rates.fresh * gradient
    square = rates.beta2 * square + rates.fresh_square * gradient * gradient
    own_rate = rates.lr / (sqrt(square * rates.unbias_square) + rates.epsilon)
    w = rates.shrink * w - own_rate * (rates.unbias_mean * mean)
    return stop_at_zero(w, own_rate * rates.l1_proximal), mean, square


@register_jitable(error_model="numpy")
def max_norm_factor(squared_norm: Value, rates: Rates) -> Value:
    """Returns what scales a unit's incoming weights to the norm c. It applies where it is below 1."""
    return rates.max_norm / sqrt(squared_norm)


def update_tensors_(
    w: torch.Tensor,
    gradient: torch.Tensor,
    slots: torch.Tensor,
    rates: torch.Tensor,
    bound: torch.Tensor,
) -> None:
    """Takes one step, on any device.

    Args:
        w: (members, units, fan_in); a row holds one unit's incoming weights.
        slots: (1 or 2, members, units, fan_in): SGD's velocity, or Adam's two moments.
        rates: (members, len(Rates._fields)).
        bound: bool, (members,); set where max-norm scaled a unit back.
    """
    own = Rates(*rates.T[:, :, None, None])
    step: Any = sgd_step if len(slots) == 1 else adamw_step
    for old, new in zip((w, *slots), step(w, gradient, *slots, own), strict=True):
        old.copy_(new)
    limit_norms_(w, own, bound)


def limit_norms_(w: torch.Tensor, rates: Rates, bound: torch.Tensor) -> None:
    """Applies max-norm to tensors shaped as in `update_tensors_`."""
    factor = max_norm_factor(w.square().sum(dim=2, keepdim=True), rates)
    w.mul_(factor.clamp(max=1))
    bound.logical_or_((factor < 1).flatten(1).any(dim=1))


def name_bound_limits(did_bind: torch.Tensor) -> tuple[str, ...]:
    """Returns `Progress.bound` for one member's flag, which `limit_norms_` sets."""
    return ("reg.max_norm",) if did_bind else ()


def constrain_(w: torch.Tensor, rates: Rates, bound: torch.Tensor) -> None:
    """Applies decay, proximal L1 and max-norm after the step of a user's own optimiser, to a cohort of one."""
    if rates.shrink != 1 or rates.l1_proximal:
        w.copy_(stop_at_zero(rates.shrink * w, rates.lr * rates.l1_proximal))
    if rates.max_norm < np.inf:
        limit_norms_(w, rates, bound)


@numba.njit(cache=True, error_model="numpy")
def update_arrays_(
    w: np.ndarray, gradient: np.ndarray, slots: np.ndarray, rates: np.ndarray, bound: np.ndarray
) -> None:
    """Is `update_tensors_` for contiguous arrays, in one compiled pass."""
    n_members, n_units, fan_in = w.shape
    block = max(1, _BLOCK // fan_in)
    for member in range(n_members):
        own = Rates(*to_fixed_tuple(rates[member], _N_RATES))  # type: ignore[call-arg]
        weights, gradients = w[member].ravel(), gradient[member].ravel()
        first, second = slots[0, member].ravel(), slots[len(slots) - 1, member].ravel()
        for unit in range(0, n_units, block):
            part = slice(unit * fan_in, (unit + block) * fan_in)
            if len(slots) == 1:
                _sgd_loop_(weights[part], gradients[part], first[part], own)
            else:
                _adamw_loop_(weights[part], gradients[part], first[part], second[part], own)
            if own.max_norm < np.inf and _max_norm_loop_(w[member, unit : unit + block], own):
                bound[member] = True


@register_jitable(error_model="numpy")
def _sgd_loop_(w: np.ndarray, gradient: np.ndarray, velocity: np.ndarray, rates: Rates) -> None:
    for i in range(len(w)):
        w[i], velocity[i] = sgd_step(w[i], gradient[i], velocity[i], rates)


@register_jitable(error_model="numpy")
def _adamw_loop_(
    w: np.ndarray, gradient: np.ndarray, mean: np.ndarray, square: np.ndarray, rates: Rates
) -> None:
    for i in range(len(w)):
        w[i], mean[i], square[i] = adamw_step(w[i], gradient[i], mean[i], square[i], rates)


# Summing in any order lets the loop use vectors. The order still depends on the row's length alone.
@register_jitable(error_model="numpy", fastmath={"reassoc"})
def _max_norm_loop_(w: np.ndarray, rates: Rates) -> bool:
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
