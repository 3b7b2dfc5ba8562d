"""Reads NumPy arrays: rows of features, or images."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...config.data import DataConfig
from ...core.errors import InputError
from ..description import Dependence, Reading
from ..encode.base import Encoder
from ..encode.pixels import PixelEncoder, channels_first
from ..encode.plain import PlainEncoder
from ..encode.table import TableEncoder
from ..source import MAIN, Source, origins
from ..table.kinds import ColumnDetector
from ..table.target import read_target
from .array_subjects import column_of, find_subject, is_column_name
from .files import KEYS, find_all
from .limit import check_size, check_width
from .npz import read_npz


def read_array_source(config: DataConfig, given: tuple[np.ndarray, np.ndarray] | None) -> Source:
    """Reads `x` and `y` from .npz files, or takes the given pair.

    `data.group` or `data.time` names a further array, or a column of `x` as in `column3`.
    """
    paths = find_all(config, needs_main=given is None)
    files = _read_files(paths, given, config)
    as_stored = config.as_stored
    if as_stored == "auto":
        as_stored = _is_meant_as_stored(files[MAIN][0])
    for origin, arrays in files.items():
        where = f"data.{KEYS[origin]}" if origin in paths else "(x, y)"
        files[origin] = _check(arrays, where, as_stored)
        x = files[origin][0]
        check_size(4 * x.size, f"the rows of {where}, encoded,", config)
        if x.ndim == 2 and not as_stored:
            check_width(x.shape[1], f"x of {where}")
    _check_shapes_agree(files)
    origin_of = origins({origin: len(arrays[0]) for origin, arrays in files.items()})
    y = pd.concat([pd.Series(arrays[1], name="y") for arrays in files.values()], ignore_index=True)
    detector = ColumnDetector(pd.DataFrame({"y": files[MAIN][1]}), config, is_typed=True)
    target = read_target(y, origin_of == MAIN, detector)
    kept = slice(None) if target.is_present.all() else target.is_present
    x = _join(files, 0)[kept]
    origin_of = origin_of[kept]
    notes = list(target.notes)
    if as_stored:
        notes.append("x goes to the model as stored; data.as_stored=false scales it")
    is_split_at_random = len(files) == 1 and not _names_to_split_by(config)
    dependences: tuple[Dependence, ...] = ()
    if is_split_at_random:
        dependences = find_subject(files[MAIN][0], target, paths.get(MAIN), config)
    reading = Reading(
        name=paths[MAIN].stem if given is None else "arrays",
        task=target.task,
        classes=target.classes,
        n_dropped=len(y) - len(target.y),
        notes=tuple(notes),
        dependences=dependences,
    )
    groups = times = None
    if config.named_group is not None:
        groups = np.unique(_join(files, 2), return_inverse=True)[1][kept]
    if config.named_time is not None:
        times = _read_times(_join(files, 2)[kept], origin_of == MAIN, config)
    fit = _choose_encoder(x, as_stored, config)
    return Source(reading, x, target.y, origin_of, fit, groups, times)


def _read_files(
    paths: dict[int, Path], given: tuple[np.ndarray, np.ndarray] | None, config: DataConfig
) -> dict[int, list[np.ndarray]]:
    """Returns x, y and any array to split by, for each origin."""
    names = _names_to_split_by(config)
    extras = [name for name in names if not is_column_name(name)]
    files = {}
    if given is not None:
        if extras:
            raise InputError(
                "data.group and data.time need named data; "
                "pass a DataFrame, or an .npz file as data.path, or name a column of x as column3"
            )
        files[MAIN] = [np.asarray(array) for array in given]
    for origin, path in paths.items():
        files[origin] = read_npz(path, ["x", "y", *extras], config)
    for name in filter(is_column_name, names):
        for arrays in files.values():
            column = column_of(arrays[0], name)
            if column is None:
                raise InputError(f"x of shape {arrays[0].shape} has no {name} to split by")
            arrays.append(column)
    return files


def _names_to_split_by(config: DataConfig) -> list[str]:
    return [str(name) for name in (config.named_group, config.named_time) if name is not None]


def _join(files: dict[int, list[np.ndarray]], position: int) -> np.ndarray:
    return np.concatenate([arrays[position] for arrays in files.values()])


def _check_shapes_agree(files: dict[int, list[np.ndarray]]) -> None:
    shape = files[MAIN][0].shape[1:]
    for origin, (x, *_) in files.items():
        if x.shape[1:] != shape:
            raise InputError(
                f"data.{KEYS[origin]}: its rows have shape {x.shape[1:]}; they should have {shape}"
            )


def _choose_encoder(x: np.ndarray, as_stored: bool, config: DataConfig) -> Callable[[Any], Encoder]:
    if as_stored:
        return PlainEncoder.fit
    if x.ndim > 2:
        return PixelEncoder.fit
    return partial(TableEncoder.fit, None, bins=0 if config.bins == "auto" else config.bins)


def _read_times(values: np.ndarray, is_main: np.ndarray, config: DataConfig) -> np.ndarray:
    raw = pd.Series(
        values / np.timedelta64(1, "s") if values.dtype.kind == "m" else values,
        name=str(config.time),
    )
    return ColumnDetector(raw[is_main].to_frame(), config).read_times(raw)


def _is_meant_as_stored(x: np.ndarray) -> bool:
    """Finds token numbers and sequences, which scaling or an added channel axis would spoil."""
    return x.dtype != np.uint8 and (x.ndim == 3 or (x.ndim == 2 and x.dtype.kind in "iu"))


def _check(arrays: list[np.ndarray], where: str, as_stored: bool) -> list[np.ndarray]:
    x, *columns = arrays
    if x.dtype.kind not in "biuf" or not 1 <= x.ndim <= 4 or not x.size:
        raise InputError(
            f"{where}: x is {x.dtype} of shape {x.shape}; it should be numbers of shape "
            "(rows, features), (rows, height, width) or (rows, channels, height, width)"
        )
    for column in columns:
        if column.shape not in ((len(x),), (len(x), 1)):
            raise InputError(
                f"{where}: x has {len(x)} rows, "
                f"so y should have shape ({len(x)},), not {column.shape}"
            )
    takes_blanks = x.ndim <= 2 and not as_stored
    if not takes_blanks and x.dtype.kind == "f" and not math.isfinite(x.sum(dtype=np.float64)):
        raise InputError(
            f"{where}: the values in x hold NaN or infinity; replace them, as with np.nan_to_num"
        )
    if x.ndim == 1:
        x = x[:, None]
    elif not as_stored:
        x = channels_first(x)
    return [x, *(_decode(column).ravel() for column in columns)]


def _decode(column: np.ndarray) -> np.ndarray:
    return np.char.decode(column, "utf-8", "replace") if column.dtype.kind == "S" else column
