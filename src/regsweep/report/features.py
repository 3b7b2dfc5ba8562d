"""Pictures what a network's first layer looks for."""

import math

import numpy as np

from ..analysis.weights import Layers, unit_norms
from ..nn.plan import KERNEL
from ..results.study import Study

FEATURES_CAPTION = (
    "The incoming weights of the units with the largest norms, each on its own scale. Grey is zero."
)
_TILES_ACROSS = 8
_MAX_TILE_ROWS = 4
_MAX_TILE_SIDE = 32


def draw_features(study: Study, layers: Layers) -> np.ndarray | None:
    """Returns a sheet of pixels, (height, width, 3), or None unless a layer reads images."""
    for name, weight in layers.items():
        pictures = _as_pictures(study, name, weight)
        if pictures is not None:
            return _tile(pictures)
    return None


def _as_pictures(study: Study, name: str, weight: np.ndarray) -> np.ndarray | None:
    """Returns (units, height, width, channels), if this layer reads grey or colour images."""
    shape = study.data.input_shape
    if len(shape) != 3 or shape[0] not in (1, 3):
        return None
    if study.config.capabilities.builds_layers and name != "0.weight":
        return None
    if study.config.model.name == "convnet":
        return weight.reshape(len(weight), KERNEL, KERNEL, shape[0])
    if weight.shape[1:] == (math.prod(shape),):
        return weight.reshape(len(weight), *shape).transpose(0, 2, 3, 1)
    if weight.ndim == 4 and weight.shape[1] == shape[0]:
        return weight.transpose(0, 2, 3, 1)
    return None


def _tile(features: np.ndarray) -> np.ndarray:
    strongest = np.argsort(-unit_norms(features), kind="stable")[: _TILES_ACROSS * _MAX_TILE_ROWS]
    side = max(features.shape[1:3])
    stride = math.ceil(side / (2 * _MAX_TILE_SIDE))
    zoom = max(1, _MAX_TILE_SIDE // side)
    tiles = features[strongest, ::stride, ::stride].repeat(zoom, axis=1).repeat(zoom, axis=2)
    height = tiles.shape[1] + 2
    width = tiles.shape[2] + 2
    sheet = np.ones((math.ceil(len(tiles) / _TILES_ACROSS) * height, _TILES_ACROSS * width, 3))
    for index, tile in enumerate(tiles):
        row, column = divmod(index, _TILES_ACROSS)
        top = row * height
        left = column * width
        shades = 0.5 + tile / (2 * np.abs(tile).max() or 1)
        sheet[top + 1 : top + height - 1, left + 1 : left + width - 1] = shades
    return sheet
