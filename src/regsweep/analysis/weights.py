"""Reads a stored network's weights, and measures them."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from ..results import folder
from ..results.runs import Run
from .evidence import Limit, Side

Layers = dict[str, np.ndarray]

# A unit counts as held by a limit from this share of it.
AT_LIMIT = 0.99


@dataclass(frozen=True)
class LayerSummary:
    """The norms are those of its units' incoming weights.

    Attributes:
        share_at_limit: Of its units. None if nothing limits their norms.
    """

    share_of_zeros: float
    median_norm: float
    largest_norm: float
    share_at_limit: float | None


def read_layers(out: Path, run: Run) -> Layers:
    """Returns the matrices and filters of a run's first network, by the numbers in their names."""
    store = folder.open_members(out)
    try:
        key = run.members[0]
        tensors = safetensors.numpy.load_file(store.state_path(key, store.progress(key)))
    except (IndexError, OSError, SafetensorError, TypeError):
        return {}  # not kept, or in a form that only PyTorch reads
    names = [name for name, tensor in tensors.items() if _is_weight(name, tensor)]
    return {name: tensors[name].astype(np.float32) for name in sorted(names, key=_pad_numbers)}


def _pad_numbers(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)


def _is_weight(name: str, tensor: np.ndarray) -> bool:
    is_matrix = tensor.ndim > 1 and tensor.size > 0 and tensor.dtype.kind == "f"
    return is_matrix and not name.endswith("bias") and bool(np.isfinite(tensor).all())


def unit_norms(weight: np.ndarray) -> np.ndarray:
    return np.linalg.norm(weight.reshape(len(weight), -1), axis=1)


def norm_limit(side: Side) -> Limit | None:
    """Returns the limit that acts on the weights, if one is on."""
    return next((limit for limit in side.limits if limit.regulariser.acts_on == "weights"), None)


def count_weights(layers: Layers) -> tuple[int, float]:
    """Returns the number of weights, and the share of them that are exactly zero."""
    n_weights = sum(weight.size for weight in layers.values())
    n_zeros = sum(int((weight == 0).sum()) for weight in layers.values())
    return n_weights, n_zeros / n_weights


def summarise_layer(weight: np.ndarray, limit: Limit | None) -> LayerSummary:
    norms = unit_norms(weight)
    return LayerSummary(
        share_of_zeros=float((weight == 0).mean()),
        median_norm=float(np.median(norms)),
        largest_norm=float(norms.max()),
        share_at_limit=float((norms >= AT_LIMIT * limit.value).mean()) if limit else None,
    )
