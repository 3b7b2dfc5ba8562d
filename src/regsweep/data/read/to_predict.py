"""Reads rows to predict, through the same readers as training."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ...config.data import DataConfig
from ...core.errors import InputError
from ..description import DataDescription
from ..table.cells import fold, is_text
from .files import find
from .image_folders import list_images
from .npz import read_npz
from .table_file import read_chunks

_IMAGES_PER_CHUNK = 512
_VALUES_PER_CHUNK = 2_000_000


def read_rows(
    path: str | Path, config: DataConfig, description: DataDescription
) -> Iterator[pd.DataFrame | np.ndarray]:
    """Yields raw rows in order and in chunks, ready for `Encoder.transform`.

    Text files and Parquet are streamed; a workbook or an .npz file is read whole. A folder of
    images gives frames with a `path` column.
    """
    path = find(path, is_folder=Path(path).expanduser().is_dir())
    if description.columns:
        if path.is_dir() or path.suffix.lower() == ".npz":
            raise InputError(
                f"{path}: this model was trained on a table; "
                "give it a CSV, TSV, Parquet or xlsx file"
            )
        for chunk in read_chunks(path, config, description, []):
            yield _mark_blanks(chunk, description)
    elif path.is_dir() and len(description.input_shape) == 3:
        images = [str(image) for image in list_images(path)]
        if not images:
            raise InputError(f"{path} holds no images; give a folder of PNG or JPEG files")
        for start in range(0, len(images), _IMAGES_PER_CHUNK):
            yield pd.DataFrame({"path": images[start : start + _IMAGES_PER_CHUNK]})
    else:
        x = np.atleast_1d(read_npz(path, ["x"], config)[0])
        if x.ndim == 1:
            x = x[:, None]
        step = max(1, _VALUES_PER_CHUNK // max(1, x[:1].size))
        for start in range(0, len(x), step):
            yield x[start : start + step]


def _mark_blanks(chunk: pd.DataFrame, description: DataDescription) -> pd.DataFrame:
    """Spells a category's blanks as "", so that none is taken for an NA that pandas has blanked."""
    categories = {fold(name) for name, kind in description.columns.items() if kind == "category"}
    has_blanks = chunk.isna().any().tolist()
    for name, dtype, is_partly_blank in zip(chunk.columns, chunk.dtypes, has_blanks, strict=True):
        if is_partly_blank and is_text(dtype) and fold(name) in categories:
            chunk[name] = chunk[name].fillna("")
    return chunk
