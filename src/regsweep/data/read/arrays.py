"""Reads NumPy arrays: rows of features, or images."""

import math
import zipfile
import zlib
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ...config.data import DataConfig
from ...core.errors import InputError
from ..description import Reading, shorten
from ..encode.pixels import PixelEncoder, channels_first
from ..encode.plain import PlainEncoder
from ..encode.table import TableEncoder
from ..source import MAIN, Source, origins
from ..table.kinds import Judge
from ..table.target import read_target
from .files import KEYS, find_all
from .limit import check_size


def read_array_source(config: DataConfig, given: tuple[np.ndarray, np.ndarray] | None) -> Source:
    """Reads `x` and `y` from .npz files, or takes the given pair. `data.group` and `data.time` name further arrays."""
    paths = find_all(config, needs_main=given is None)
    extras = [str(name) for name in (config.group, config.time) if name is not None]
    if extras and given is not None:
        raise InputError(
            "data.group and data.time need named data; pass a DataFrame, or an .npz file as data.path"
        )
    files = {} if given is None else {MAIN: [np.asarray(array) for array in given]}
    files |= {origin: read_npz(path, ["x", "y", *extras], config) for origin, path in paths.items()}
    as_stored = (
        _is_meant_as_stored(files[MAIN][0]) if config.as_stored == "auto" else config.as_stored
    )
    files = {
        origin: _check(arrays, f"data.{KEYS[origin]}" if origin in paths else "(x, y)", as_stored)
        for origin, arrays in files.items()
    }
    for origin, (x, *_) in files.items():
        if x.shape[1:] != (shape := files[MAIN][0].shape[1:]):
            raise InputError(
                f"data.{KEYS[origin]}: its rows have shape {x.shape[1:]}; they should have {shape}"
            )
    origin_of = origins({origin: len(arrays[0]) for origin, arrays in files.items()})
    y = pd.concat([pd.Series(arrays[1], name="y") for arrays in files.values()], ignore_index=True)
    target = read_target(
        y, Judge(pd.DataFrame({"y": files[MAIN][1]}), config).column("y"), origin_of == MAIN, config
    )
    x, *extra = (
        np.concatenate([arrays[i] for arrays in files.values()])
        for i in (0, *range(2, 2 + len(extras)))
    )
    kept = slice(None) if target.is_present.all() else target.is_present
    name = paths[MAIN].stem if given is None else "arrays"
    n_dropped = len(y) - len(target.y)
    notes = (
        target.notes
        + ("x goes to the model as stored; data.as_stored=false scales it",) * as_stored
    )
    reading = Reading(
        name=name, task=target.task, classes=target.classes, n_dropped=n_dropped, notes=notes
    )
    fit_features = partial(TableEncoder.fit, None, bins=0 if config.bins == "auto" else config.bins)
    fit = PlainEncoder.fit if as_stored else fit_features if x.ndim == 2 else PixelEncoder.fit
    groups = None if config.group is None else np.unique(extra[0], return_inverse=True)[1][kept]
    times = (
        None
        if config.time is None
        else _read_times(extra[0][kept], origin_of[kept] == MAIN, config)
    )
    return Source(reading, x[kept], target.y, origin_of[kept], fit, groups, times)


def _read_times(values: np.ndarray, is_main: np.ndarray, config: DataConfig) -> np.ndarray:
    raw = pd.Series(
        values / np.timedelta64(1, "s") if values.dtype.kind == "m" else values,
        name=str(config.time),
    )
    return Judge(raw[is_main].to_frame(), config).read_times(raw)


def _is_meant_as_stored(x: np.ndarray) -> bool:
    """Token numbers and sequences, which scaling or an added channel axis would spoil for a user's own model."""
    return x.dtype != np.uint8 and (x.ndim == 3 or (x.ndim == 2 and x.dtype.kind in "iu"))


def read_npz(path: Path, names: list[str], config: DataConfig) -> list[np.ndarray]:
    """Returns the named arrays of an .npz file. It never unpickles."""
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = {
                member.filename.removesuffix(".npy"): member.file_size
                for member in archive.infolist()
            }
        if absent := [name for name in names if name not in sizes]:
            raise InputError(
                f"{path} has no array {absent[0]}, only {shorten(sizes)}; save it as np.savez(path, x=x, y=y)"
            )
        check_size(sum(sizes[name] for name in names), str(path), config)
        with np.load(path, allow_pickle=False) as arrays:
            return [arrays[name] for name in names]
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError) as error:
        reason = (
            "it holds Python objects, which are never unpickled"
            if "pickle" in str(error)
            else error
        )
        raise InputError(
            f"{path} cannot be read as .npz: {reason}; save numbers or text with np.savez"
        ) from None


def _check(arrays: list[np.ndarray], where: str, as_stored: bool) -> list[np.ndarray]:
    x, *columns = arrays
    if x.dtype.kind not in "biuf" or not 1 <= x.ndim <= 4 or not x.size:
        raise InputError(
            f"{where}: x is {x.dtype} of shape {x.shape}; it should be numbers of shape (rows, features), "
            "(rows, height, width) or (rows, channels, height, width)"
        )
    for column in columns:
        if column.shape not in ((len(x),), (len(x), 1)):
            raise InputError(
                f"{where}: x has {len(x)} rows, so y should have shape ({len(x)},), not {column.shape}"
            )
    if (
        (x.ndim > 2 or as_stored)
        and x.dtype.kind == "f"
        and not math.isfinite(x.sum(dtype=np.float64))
    ):
        raise InputError(
            f"{where}: the values in x hold NaN or infinity; replace them, as with np.nan_to_num"
        )
    columns = [np.char.decode(c, "utf-8", "replace") if c.dtype.kind == "S" else c for c in columns]
    return [
        x[:, None] if x.ndim == 1 else x if as_stored else channels_first(x),
        *(column.ravel() for column in columns),
    ]
