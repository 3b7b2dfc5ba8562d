"""Looks for a subject in arrays: among the columns of `x`, and among a file's further arrays."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...config.data import DataConfig
from ...core.errors import InputError
from ..description import Dependence
from ..split.dependence import (
    MOST_SEARCHED_CELLS,
    MOST_SEARCHED_COLUMNS,
    Evidence,
    find_dependence,
    is_named_subject,
)
from ..table.target import Target
from .npz import list_arrays, read_npz

_COLUMN = re.compile(r"column([0-9]{1,6})")


def column_of(x: np.ndarray, name: str) -> np.ndarray | None:
    """Returns the column that a name such as `column3` stands for, if x has it."""
    match = _COLUMN.fullmatch(name)
    return x[:, int(match[1])] if match and x.ndim == 2 and int(match[1]) < x.shape[1] else None


def is_column_name(name: str) -> bool:
    return _COLUMN.fullmatch(name) is not None


def find_subject(
    x: np.ndarray, target: Target, path: Path | None, config: DataConfig
) -> tuple[Dependence, ...]:
    """Returns a warning, if any is due. Takes all the rows of the only file, or of the given x."""
    x = x[target.is_present] if not target.is_present.all() else x
    further = _read_named_arrays(path, target, config) if path else {}
    is_searched = x.ndim == 2 and x.shape[1] <= MOST_SEARCHED_COLUMNS
    is_searched = is_searched and x.size <= MOST_SEARCHED_CELLS
    if not is_searched and not further:
        return ()
    flat = x.reshape(len(x), -1)
    # Of wider rows, a spread of columns is enough to tell copies from other rows.
    places = range(0, flat.shape[1], -(-flat.shape[1] // MOST_SEARCHED_COLUMNS))
    kind = "number" if is_searched else "pixel"
    inputs = {f"column{place}": (kind, flat[:, place].astype(np.float64)) for place in places}
    evidence = Evidence(inputs, further, target.y, is_regression=target.task == "regression")
    found = find_dependence(evidence, config, settled=inputs.keys() | further.keys())
    return (found,) if found else ()


def _read_named_arrays(path: Path, target: Target, config: DataConfig) -> dict[str, Any]:
    columns = {}
    for name in list_arrays(path):
        if is_named_subject(name.removesuffix("s")) or name in ("group", "groups"):
            with suppress(InputError):  # the study does not need this array
                (array,) = read_npz(path, [name], config)
                if array.shape == target.is_present.shape:
                    levels = pd.Categorical(array[target.is_present].astype(str))
                    columns[name] = ("category", levels)
    return columns
