"""SGD with momentum, as in PyTorch."""

import numpy as np
from numba.extending import register_jitable

from ...regularisers.update import Rates, Value, add_penalties, stop_at_zero
from .base import UpdateRule, compile_update


@register_jitable
def sgd_step(w: Value, gradient: Value, velocity: Value, rates: Rates) -> tuple[Value, Value]:
    """v ← μ·v + g, then w ← (1 − ηλ)·w − η·v.

    Momentum multiplies a steady gradient by 1/(1 − μ). The proximal step grows likewise, so that
    both forms of L1 minimise the same sum.
    """
    velocity = rates.momentum * velocity + add_penalties(gradient, w, rates)
    w = rates.shrink * w - rates.lr * velocity
    return stop_at_zero(w, rates.lr * rates.l1_proximal / rates.fresh), velocity


@register_jitable(error_model="numpy")
def _sgd_loop_(
    w: np.ndarray, gradient: np.ndarray, slots: np.ndarray, member: int, part: slice, rates: Rates
) -> None:
    velocity = slots[0, member, part]
    for i in range(len(w)):
        w[i], velocity[i] = sgd_step(w[i], gradient[i], velocity[i], rates)


SGD = UpdateRule(n_slots=1, step=sgd_step, update_arrays_=compile_update(_sgd_loop_))
