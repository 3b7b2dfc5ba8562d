"""Loshchilov and Hutter's AdamW, as in PyTorch."""

import numpy as np
from numba.extending import register_jitable

from ...regularisers.update import Rates, Value, add_penalties, sqrt, stop_at_zero
from .base import UpdateRule, compile_update


@register_jitable(error_model="numpy")
def adamw_step(
    w: Value, gradient: Value, mean: Value, square: Value, rates: Rates
) -> tuple[Value, Value, Value]:
    """The proximal step of L1 takes each weight's own rate, as the gradient does."""
    gradient = add_penalties(gradient, w, rates)
    mean = rates.momentum * mean + rates.fresh * gradient
    square = rates.beta2 * square + rates.fresh_square * gradient * gradient
    weight_rate = rates.lr / (sqrt(square * rates.unbias_square) + rates.epsilon)
    w = rates.shrink * w - weight_rate * (rates.unbias_mean * mean)
    return stop_at_zero(w, weight_rate * rates.l1_proximal), mean, square


@register_jitable(error_model="numpy")
def _adamw_loop_(
    w: np.ndarray, gradient: np.ndarray, slots: np.ndarray, member: int, part: slice, rates: Rates
) -> None:
    mean = slots[0, member, part]
    square = slots[1, member, part]
    for i in range(len(w)):
        w[i], mean[i], square[i] = adamw_step(w[i], gradient[i], mean[i], square[i], rates)


ADAMW = UpdateRule(n_slots=2, step=adamw_step, update_arrays_=compile_update(_adamw_loop_))
