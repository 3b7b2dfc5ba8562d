"""Finds rows that repeat. A copy on both sides of a split would reward a network for memorising."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ...config.data import DataConfig
from ..encode.base import Encodable
from ..source import MAIN, Copies, Source
from ..table.rows import as_numbers, each_column

# If chance alone would give this share of the rows a twin, repeats are separate observations.
_NATURAL_SHARE = 0.05


def find_copies(source: Source, config: DataConfig) -> Copies:
    """Compares the inputs only, since rows that differ in an ID look the same to a network."""
    units, distinct = pd.factorize(_hash_rows(source.rows))
    if len(distinct) == len(units):
        return Copies()
    is_main = source.origin == MAIN
    n_duplicates = int(
        pd.DataFrame({"x": units[is_main], "y": source.y[is_main]}).duplicated().sum()
    )
    if config.copies_together == "auto" and _are_natural(source.take(np.flatnonzero(is_main))):
        note = "repeats are natural with so few columns, and split freely (data.copies_together)"
        return Copies(None, n_duplicates, (note,))
    n_shared = np.isin(units[~is_main], units[is_main]).sum()
    notes = []
    if n_shared:
        notes.append(
            f"{n_shared:,} rows of the validation or test file repeat the inputs of a row in "
            "data.path"
        )
    return Copies(units if config.copies_together else None, n_duplicates, tuple(notes))


def hash_columns(columns: Iterable[Any], n_rows: int) -> np.ndarray:
    """Returns a number for each row of these parsed columns. Equal rows get equal numbers."""
    hashes = np.zeros(n_rows, np.uint64)
    for values in columns:
        for part in as_numbers(values).reshape(n_rows, -1).T:  # a column of lists has several
            hashes = pd.util.hash_array(hashes) ^ pd.util.hash_array(part)
    return hashes


def _hash_rows(rows: Encodable) -> np.ndarray:
    if not isinstance(rows, np.ndarray):
        return hash_columns(each_column(rows), len(rows))
    return np.frombuffer(
        b"".join(hashlib.blake2b(row.tobytes(), digest_size=8).digest() for row in rows), np.uint64
    )


def _are_natural(rows: Encodable) -> bool:
    """Works out how many twins a row would have if the columns were independent."""
    n_twins = float(len(rows))
    for values in each_column(
        rows.reshape(len(rows), -1) if isinstance(rows, np.ndarray) else rows
    ):
        codes, _ = pd.factorize(as_numbers(values), use_na_sentinel=False)
        shares = np.bincount(codes) / len(rows)
        n_twins *= np.square(shares).sum()
        if n_twins < _NATURAL_SHARE:
            return False
    return True
