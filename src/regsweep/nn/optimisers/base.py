"""What an optimiser is, and the compiled pass for one that treats each weight alone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numba.extending import register_jitable
from numba.np.unsafe.ndarray import to_fixed_tuple

from ...core.compiling import compile_cached
from ...regularisers.update import Rates, limit_array_norms_, limit_norms_

# Weights updated before their norms are taken, while they are still in the first-level cache.
_BLOCK = 4096
_N_RATES = len(Rates._fields)


@dataclass(frozen=True)
class UpdateRule:
    """One optimiser.

    Attributes:
        n_slots: How many tensors of a parameter's shape it keeps between steps.
        step: Takes (w, gradient, *slots, rates), where each tensor is (members, units, fan_in),
            and returns the new (w, *slots). It applies the penalties, and leaves max-norm.
        update_arrays_: Is `update_tensors_` for contiguous arrays on a CPU, where that is faster.
    """

    n_slots: int
    step: Callable[..., tuple[torch.Tensor, ...]]
    update_arrays_: Callable[..., None] | None = None

    def update_tensors_(
        self,
        w: torch.Tensor,
        gradient: torch.Tensor,
        slots: torch.Tensor,
        rates: torch.Tensor,
        bound: torch.Tensor,
        anchor: torch.Tensor,
    ) -> None:
        """Takes one step, on any device.

        Args:
            w: (members, units, fan_in); a row holds one unit's incoming weights.
            slots: (n_slots, members, units, fan_in).
            rates: (members, len(Rates._fields)).
            bound: bool, (members,); set where max-norm scaled a unit back.
            anchor: Like `w`: where penalties and decay pull it. Without members, that is zero.
        """
        member_rates = Rates(*rates.T[:, :, None, None])
        if len(anchor):
            w.sub_(anchor)
        stepped = self.step(w, gradient, *slots, member_rates)
        for old, new in zip((w, *slots), stepped, strict=True):
            old.copy_(new)
        if len(anchor):
            w.add_(anchor)
        limit_norms_(w, member_rates, bound)


def compile_update(loop_: Any) -> Callable[..., None]:
    """Returns an `update_arrays_` that makes one pass over the weights.

    Args:
        loop_: Takes (w, gradient, slots, member, part, rates), and steps the flat arrays `w` and
            `gradient` together with `slots[:, member, part]`.
    """

    def update_arrays_(
        w: np.ndarray,
        gradient: np.ndarray,
        slots: np.ndarray,
        rates: np.ndarray,
        bound: np.ndarray,
        anchor: np.ndarray,
    ) -> None:
        n_members, n_units, fan_in = w.shape
        flat_slots = slots.reshape(len(slots), n_members, n_units * fan_in)
        block = max(1, _BLOCK // fan_in)
        for member in range(n_members):
            member_rates = Rates(*to_fixed_tuple(rates[member], _N_RATES))  # type: ignore[call-arg]
            weights = w[member].ravel()
            gradients = gradient[member].ravel()
            has_limit = member_rates.max_norm < np.inf
            for unit in range(0, n_units, block):
                part = slice(unit * fan_in, (unit + block) * fan_in)
                if len(anchor):
                    _add_(weights[part], anchor[member].ravel()[part], -1)
                loop_(weights[part], gradients[part], flat_slots, member, part, member_rates)
                if len(anchor):
                    _add_(weights[part], anchor[member].ravel()[part], 1)
                if has_limit and limit_array_norms_(w[member, unit : unit + block], member_rates):
                    bound[member] = True

    return compile_cached(update_arrays_, calls=[loop_, limit_array_norms_], error_model="numpy")


@register_jitable
def _add_(w: np.ndarray, other: np.ndarray, sign: int) -> None:
    for i in range(len(w)):
        w[i] += sign * other[i]
