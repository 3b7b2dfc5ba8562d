"""Arithmetic on stacked members, by the fastest route for its size.

On a CPU each member's product is a call of its own, chosen by its shape alone, so its bits cannot
depend on the rest of the cohort.
"""

from collections.abc import Callable

import numpy as np
import torch

# PyTorch's own products leave AVX-512 unused on AMD processors. oneDNN uses it, but pays for its
# set-up only from about this many multiplications; below that NumPy's BLAS is the quickest.
_ONEDNN_FROM = 1 << 21
_VECTOR_WIDTH = 16
_HAS_ONEDNN = (
    torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
)


def multiply(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """Returns (members, i, k) @ (members, k, j), contiguous. Autograd cannot follow it."""
    if not a.is_cpu:
        return torch.bmm(a, b)
    _, i, k = a.shape
    j = b.shape[2]
    if i * k * j >= _ONEDNN_FROM and _HAS_ONEDNN and a.dtype == torch.float32:
        return per_member(_onednn_linear, a, b.mT)
    if k == 1:
        return a * b  # NumPy leaves outer products to a slow loop
    return torch.from_numpy(np.matmul(a.numpy(), b.numpy()))


def _onednn_linear(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(x, weight, None, "none", [], "")


def softmax(logits: torch.Tensor) -> torch.Tensor:
    """Returns the probabilities of (members, batch, classes)."""
    if logits.is_cpu and logits.shape[2] < _VECTOR_WIDTH:
        # Too few classes to fill a vector, so rows fill it.
        return logits.mT.softmax(dim=1).mT.contiguous()
    return logits.softmax(dim=2)


def per_member(function: Callable[..., torch.Tensor], *tensors: torch.Tensor) -> torch.Tensor:
    """Applies a function to each member alone on a CPU, and to all at once elsewhere.

    A CPU computes the elements after the last full vector another way, with other last bits. The
    function must count its axes from the end.
    """
    if not tensors[0].is_cpu:
        return function(*tensors)
    return stack([function(*member) for member in zip(*tensors, strict=True)])


def stack(members: list[torch.Tensor]) -> torch.Tensor:
    """Is `torch.stack`, without the copy for a cohort of one."""
    if len(members) == 1:
        return members[0].unsqueeze(0)
    return torch.stack(members)
