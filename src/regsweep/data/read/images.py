"""Reads a folder that holds one folder of images for each class."""

import math
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

from ...config.data import DataConfig
from ...core.errors import InputError
from ..description import Reading, shorten
from ..encode.pixels import PixelEncoder, read_images
from ..source import MAIN, Source, origins
from .files import KEYS, find_all
from .image_folders import find_splits, list_images
from .limit import check_size

_MAX_AUTO_SIDE = 32
_SAMPLE_IMAGES = 500


def read_image_source(config: DataConfig) -> Source:
    """Reads the main folder, and any validation and test folders. Subfolders name the labels."""
    notes: list[str] = []
    given = find_all(config, are_folders=True)
    folders = find_splits(given, notes)
    labelled = {origin: _label_images(folder) for origin, folder in folders.items()}
    classes = sorted(set(labelled[MAIN].values()))
    if len(classes) < 2:
        raise InputError(
            f"data.path={config.path}: only one class, {classes[0]}; give each class a folder in it"
        )
    for origin, labels in labelled.items():
        unknown = sorted(set(labels.values()) - set(classes))
        if unknown:
            raise InputError(
                f"data.{KEYS[origin]} has classes that training lacks: {shorten(unknown)}; "
                "remove them"
            )
    paths = [path for labels in labelled.values() for path in labels]
    shape = _choose_shape(list(labelled[MAIN]), config, notes)
    check_size(
        4 * len(paths) * math.prod(shape), f"{len(paths):,} images at this data.image_size", config
    )
    n_loose = len(list_images(folders[MAIN])) - len(labelled[MAIN])
    if n_loose:
        notes.append(f"{n_loose:,} images outside the class folders are left out")
    y = np.searchsorted(
        classes, [label for labels in labelled.values() for label in labels.values()]
    )
    reading = Reading(
        name=given[MAIN].resolve().name,
        task="classification",
        classes=tuple(classes),
        notes=tuple(notes),
    )
    origin_of = origins({origin: len(labels) for origin, labels in labelled.items()})
    return Source(
        reading, read_images(paths, shape), y.astype(np.int64), origin_of, PixelEncoder.fit
    )


def _label_images(folder: Path) -> dict[Path, str]:
    parts = {path: path.relative_to(folder).parts for path in list_images(folder)}
    labels = {path: names[0] for path, names in parts.items() if len(names) > 1}
    if not labels:
        raise InputError(
            f"{folder} has no images in folders; lay them out as {folder / 'CLASS' / 'picture.png'}"
        )
    return labels


def _choose_shape(paths: list[Path], config: DataConfig, notes: list[str]) -> tuple[int, int, int]:
    """By default takes the commonest size, shrunk for a small network, and colour if any has it."""
    sizes = Counter[tuple[int, int]]()
    is_colour = False
    for path in paths[:: math.ceil(len(paths) / _SAMPLE_IMAGES)]:
        try:
            with Image.open(path) as image:
                sizes[image.height, image.width] += 1
                is_colour |= Image.getmodebase(image.mode) != "L"
        except (OSError, ValueError, Image.DecompressionBombError):
            continue  # `read_images` will name it
    size = config.image_size
    if size == "auto":
        height, width = max(sizes, key=sizes.__getitem__, default=(1, 1))
        factor = min(1, _MAX_AUTO_SIDE / max(height, width))
        size = max(1, round(height * factor)), max(1, round(width * factor))
    height, width = (size, size) if isinstance(size, int) else size
    channels = 3 if is_colour else 1
    if config.image_channels != "auto":
        channels = config.image_channels
    if set(sizes) != {(height, width)}:
        notes.append(f"images are resized to {height}x{width} (data.image_size)")
    return channels, height, width
