"""Arithmetic on stacked members, by the fastest route for its size.

On a CPU each member's product is a call of its own, chosen by its shape alone, so its bits cannot depend on the
rest of the cohort.
"""

import numpy as np
import torch

# PyTorch's own products leave AVX-512 unused on AMD processors. oneDNN uses it, but pays for its set-up only from
# about this many multiplications; below that NumPy's BLAS is the quickest.
_ONEDNN_FROM = 1 << 21
_VECTOR_WIDTH = 16
_HAS_ONEDNN = (
    torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
)


def multiply(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """Returns (members, i, k) @ (members, k, j), contiguous."""
    if not a.is_cpu:
        return torch.bmm(a, b)
    _, i, k = a.shape
    j = b.shape[2]
    if i * k * j >= _ONEDNN_FROM and _HAS_ONEDNN and a.dtype == torch.float32:
        linear = torch.ops.mkldnn._linear_pointwise.default
        return stack(
            [linear(left, right, None, "none", [], "") for left, right in zip(a, b.mT, strict=True)]
        )
    if k == 1:
        return a * b  # NumPy leaves outer products to a slow loop
    return torch.from_numpy(np.matmul(a.numpy(), b.numpy()))


def softmax(logits: torch.Tensor) -> torch.Tensor:
    """Returns the probabilities of (members, batch, classes)."""
    if (
        logits.is_cpu and logits.shape[2] < _VECTOR_WIDTH
    ):  # too few classes to fill a vector, so rows fill it
        return logits.mT.softmax(dim=1).mT.contiguous()
    return logits.softmax(dim=2)


def stack(members: list[torch.Tensor]) -> torch.Tensor:
    """Is `torch.stack`, without the copy for a cohort of one."""
    return members[0].unsqueeze(0) if len(members) == 1 else torch.stack(members)
