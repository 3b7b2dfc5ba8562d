"""Handles many columns at a time. One by one, pandas would take minutes over a table of genes."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import pandas as pd

from .cells import is_text
from .rows import CELLS_PER_BATCH

# Longer columns are worth a call each.
MOST_STACKED_ROWS = 5_000


def stack_columns(
    table: pd.DataFrame, keys: Sequence[Hashable] | None = None
) -> Iterator[tuple[list[int], pd.Series]]:
    """Yields the positions of some columns of one type and one key, and their cells end to end."""
    groups: dict[tuple[Any, Hashable], list[int]] = {}
    for position, dtype in enumerate(table.dtypes):
        key = None if keys is None else keys[position]
        groups.setdefault((dtype, key), []).append(position)
    for (dtype, _), positions in groups.items():
        step = 1
        if len(table) <= MOST_STACKED_ROWS and (is_text(dtype) or dtype.kind in "biuf"):
            step = CELLS_PER_BATCH // max(1, len(table))
        for start in range(0, len(positions), step):
            batch = positions[start : start + step]
            if len(batch) == 1:
                yield batch, table.iloc[:, batch[0]]
            else:
                yield batch, pd.Series(table.iloc[:, batch].to_numpy().ravel("F"), dtype=dtype)
