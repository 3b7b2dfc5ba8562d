"""Reads a table's file as chunks of raw cells under their column names."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import pandas as pd

from ...config.data import DataConfig
from ...core.errors import InputError
from ..description import Reading
from ..table.cells import fold, tidy
from ..table.names import name_columns
from . import parquet
from .delimited import open_grid
from .limit import check_size

# Read as delimited text, these would be refused for a wrong reason, or misread.
_UNREAD = (
    ".json",
    ".jsonl",
    ".feather",
    ".arrow",
    ".npy",
    ".npz",
    ".pkl",
    ".h5",
    ".zip",
    ".bz2",
    ".xz",
    ".7z",
)
_CELLS_PER_CHUNK = 2_000_000
_HEADER_ROWS = 30


def read_table(
    path: Path, config: DataConfig, known: Reading | None, notes: list[str]
) -> pd.DataFrame:
    """Reads a whole file, or refuses it as soon as it shows to be too large."""
    check_size(path.stat().st_size, str(path), config)
    chunks = []
    n_cells = 0
    for chunk in read_chunks(path, config, known, notes):
        n_cells += chunk.size
        check_size(8 * n_cells, f"the first {n_cells:,} cells of {path}", config)
        chunks.append(chunk)
    if not n_cells:
        raise InputError(f"{path} has no rows of data; point to a table with rows in it")
    table = pd.concat(chunks, ignore_index=True)
    if len(chunks) > 1:  # chunks with different levels lose the type
        for name, dtype in chunks[0].dtypes.items():
            if isinstance(dtype, pd.CategoricalDtype):
                table[name] = table[name].astype("category")
    return table


def read_chunks(
    path: Path, config: DataConfig, known: Reading | None, notes: list[str]
) -> Iterator[pd.DataFrame]:
    """Yields a file's rows in order.

    Args:
        known: The training table, if this is a later file. Its names find this file's header, or
            stand in for one.
        notes: Receives what was guessed.
    """
    suffix = path.suffix.lower()
    if suffix in parquet.SUFFIXES:
        return parquet.read_parquet(path, config, known, _CELLS_PER_CHUNK)
    if suffix in _UNREAD:
        advice = "give it as CSV (plain or .gz), Parquet or xlsx"
        if suffix == ".npz":
            advice = "use data=arrays"
        raise InputError(f"{path}: regsweep reads no table from a {suffix} file; {advice}")
    return _read_grid(path, config, known, notes)


def _read_grid(
    path: Path, config: DataConfig, known: Reading | None, notes: list[str]
) -> Iterator[pd.DataFrame]:
    with open_grid(path, config, _CELLS_PER_CHUNK, notes) as grid:
        first = next(grid.chunks, None)
        if first is None:
            return
        if grid.n_skipped:
            notes.append(f"skipped {grid.n_skipped} lines above the table (data.skip_rows)")
        head = first.head(_HEADER_ROWS).to_numpy(object, na_value="").tolist()
        row = _find_header(head, config, known, grid.seems_to_have_header, notes)
        if row is None and grid.n_skipped and _expected_names(config, known, first.shape[1]):
            # What was skipped may have been the header, or rows that are owed a prediction.
            raise InputError(
                f"the first {grid.n_skipped} lines of {path} do not have the {first.shape[1]} "
                "cells of the others; mend them, or set data.skip_rows"
            )
        if row is None:
            names = _stand_in_names(first.shape[1], known, path)
        else:
            names = name_columns(head[row])
            first = first.iloc[row + 1 :]
        for chunk in chain([first], grid.chunks):
            if len(chunk):
                yield chunk.set_axis(names, axis=1).reset_index(drop=True)


def _find_header(
    head: list[list[str]],
    config: DataConfig,
    known: Reading | None,
    sniffed: bool,
    notes: list[str],
) -> int | None:
    """Returns the row that holds the expected names. Without such names, DuckDB's guess decides."""
    if config.header is False and known is None:
        return None
    filled = [sum(map(bool, map(str.strip, row))) for row in head]
    # A title fills few cells.
    candidates = [row for row, n_filled in enumerate(filled) if n_filled > max(filled) / 2]
    expected = {fold(name) for name in _expected_names(config, known, len(head[0]))}
    named = (
        row for row in candidates if len(expected & set(map(fold, head[row]))) > len(expected) / 2
    )
    row = next(named, None)
    if row is None:
        if known and known.file_columns == tuple(_stand_in_names(len(known.file_columns))):
            return None
        # As pandas saves an array.
        is_numbered = list(map(tidy, head[0])) == list(map(str, range(len(head[0]))))
        if not (sniffed or is_numbered or config.header is True) or not candidates:
            return None
        row = candidates[0]
        if config.header == "auto":
            start = tidy(head[row][0])
            notes.append(
                f"took the row that starts with `{start}` for the column names (data.header)"
            )
    if row:
        notes.append(f"skipped {row} rows above the header (data.skip_rows)")
    return row


def _expected_names(config: DataConfig, known: Reading | None, n_columns: int) -> Sequence[str]:
    if known:
        return list(known.columns)
    target = str(config.target)
    return [] if target.removeprefix("-").isdecimal() and int(target) < n_columns else [target]


def _stand_in_names(
    n_columns: int, known: Reading | None = None, path: Path | None = None
) -> list[str]:
    if known is None:
        return name_columns([""] * n_columns)
    without_target = [name for name in known.file_columns if name != known.target]
    for names in (list(known.file_columns), without_target):
        if len(names) == n_columns:
            return names
    raise InputError(
        f"{path} has {n_columns} columns and no header that names the inputs; add one, or give "
        f"the {len(known.file_columns)} columns of the training table in order, "
        "with or without the target"
    )
