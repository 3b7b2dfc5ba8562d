"""Reads a stored network's layers, and pictures what the first one looks for."""

import math
import re
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from ..nn.architectures.plan import KERNEL
from ..results import folder
from ..results.runs import Run
from ..results.study import Study

FEATURES_CAPTION = (
    "The incoming weights of the units with the largest norms, each on its own scale. Grey is zero."
)
_TILES_ACROSS, _MAX_TILE_ROWS, _MAX_TILE_SIDE = 8, 4, 32

Layers = dict[str, np.ndarray]


def read_layers(out: Path, run: Run) -> Layers:
    """Returns the weight matrices and filters of a run's first network, in the order of their names' numbers."""
    store = folder.open_members(out)
    try:
        key = run.members[0]
        tensors = safetensors.numpy.load_file(store.state_path(key, store.progress(key)))
    except (
        IndexError,
        OSError,
        SafetensorError,
        TypeError,
    ):  # not kept, or in a form that only PyTorch reads
        return {}
    names = sorted(
        tensors, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)
    )
    return {
        name: tensors[name].astype(np.float32) for name in names if _is_weight(name, tensors[name])
    }


def _is_weight(name: str, tensor: np.ndarray) -> bool:
    is_matrix = tensor.ndim > 1 and tensor.size > 0 and tensor.dtype.kind == "f"
    return is_matrix and not name.endswith("bias") and bool(np.isfinite(tensor).all())


def unit_norms(weight: np.ndarray) -> np.ndarray:
    return np.linalg.norm(weight.reshape(len(weight), -1), axis=1)


def draw_features(study: Study, layers: Layers) -> np.ndarray | None:
    """Returns a sheet of pixels, (height, width, 3), or None unless a layer reads images."""
    pictures = (_as_pictures(study, name, weight) for name, weight in layers.items())
    return next((_tile(features) for features in pictures if features is not None), None)


def _as_pictures(study: Study, name: str, weight: np.ndarray) -> np.ndarray | None:
    """Returns (units, height, width, channels), or None unless this layer reads grey or colour images."""
    shape, model = study.data.input_shape, study.config.model
    if (
        len(shape) != 3
        or shape[0] not in (1, 3)
        or (study.config.capabilities.builds_layers and name != "0.weight")
    ):
        return None
    if model.name == "convnet":
        return weight.reshape(len(weight), KERNEL, KERNEL, shape[0])
    if weight.shape[1:] == (math.prod(shape),):
        return weight.reshape(len(weight), *shape).transpose(0, 2, 3, 1)
    return (
        weight.transpose(0, 2, 3, 1) if weight.ndim == 4 and weight.shape[1] == shape[0] else None
    )


def _tile(features: np.ndarray) -> np.ndarray:
    strongest = np.argsort(-unit_norms(features), kind="stable")[: _TILES_ACROSS * _MAX_TILE_ROWS]
    side = max(features.shape[1:3])
    stride, zoom = math.ceil(side / (2 * _MAX_TILE_SIDE)), max(1, _MAX_TILE_SIDE // side)
    tiles = features[strongest, ::stride, ::stride].repeat(zoom, axis=1).repeat(zoom, axis=2)
    height, width = tiles.shape[1] + 2, tiles.shape[2] + 2
    sheet = np.ones((math.ceil(len(tiles) / _TILES_ACROSS) * height, _TILES_ACROSS * width, 3))
    for index, tile in enumerate(tiles):
        top, left = index // _TILES_ACROSS * height, index % _TILES_ACROSS * width
        sheet[top + 1 : top + height - 1, left + 1 : left + width - 1] = 0.5 + tile / (
            2 * np.abs(tile).max() or 1
        )
    return sheet
