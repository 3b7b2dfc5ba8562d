"""Divides rows into test rows and folds.

Every kind of split is an order of the rows, cut into stretches. A *unit* is a set of rows that no
cut may divide: a group, a moment in time, or the copies of one row.
"""

from dataclasses import dataclass

import numpy as np

from ...config.data import DataConfig
from ...core.errors import InputError, TooFewRowsError
from ..source import MAIN, TEST, VAL, Source

N_AUTO_FOLDS = 5
_FEW_ROWS = 6_000
_VAL_FRACTION = 0.2
_N_TARGET_BINS = 10


@dataclass(frozen=True)
class Split:
    """Sorted positions in a Source.

    Attributes:
        folds: The training and the validation rows of each fold.
        clusters: As in `HeldOut`.
    """

    folds: tuple[tuple[np.ndarray, np.ndarray], ...]
    test: np.ndarray
    clusters: np.ndarray


def auto_folds(n_rows: int, *, is_images: bool) -> int:
    """Returns the folds for so many non-test rows. One small validation set is too noisy."""
    return N_AUTO_FOLDS if n_rows < _FEW_ROWS and not is_images else 1


def may_rotate(source: Source, config: DataConfig, split: Split) -> bool:
    """Says whether a table has a single validation set that could as well be another."""
    is_unasked = config.folds == "auto" and config.val_fraction == "auto"
    is_free = config.rotate and is_unasked and config.train_size is None
    has_fixed_rows = source.times is not None or VAL in source.origin
    return is_free and len(split.folds) == 1 and source.rows.ndim == 2 and not has_fixed_rows


def split_rows(source: Source, config: DataConfig, copies: np.ndarray | None) -> Split:
    """Splits a source. In `copies`, the rows to be kept together share a number."""
    by_time = source.times is not None
    candidates = (source.times, source.groups, copies, np.arange(len(source.y)))
    units = next(numbers for numbers in candidates if numbers is not None)
    shuffler = _Shuffler(source, config)
    rest, val, test = (np.flatnonzero(source.origin == origin) for origin in (MAIN, VAL, TEST))
    if not len(test):
        test, rest = _cut(shuffler.order(rest, units, stream=0), units, [config.test_fraction])
    order = shuffler.order(np.sort(rest), units, stream=1)
    n_folds = _count_folds(
        config, len(order), is_images=source.rows.ndim > 2, by_time=by_time, has_val=len(val) > 0
    )
    if len(val):
        folds = [(order, val)]
    elif n_folds == 1:
        fraction = _VAL_FRACTION if config.val_fraction == "auto" else config.val_fraction
        val, train = _cut(order, units, [fraction])
        folds = [(train, val)]
    else:
        folds = _k_folds(order, units, n_folds, by_time)
    folds = [(shuffler.limit(train, config.train_size), np.sort(val)) for train, val in folds]
    test = np.sort(test)
    return Split(tuple(folds), test, _clusters(units[test], by_time))


def _count_folds(
    config: DataConfig, n_rows: int, *, is_images: bool, by_time: bool, has_val: bool
) -> int:
    if config.folds == "auto":
        if by_time or has_val or config.val_fraction != "auto":
            return 1
        return auto_folds(n_rows, is_images=is_images)
    if has_val and config.folds > 1:
        raise InputError(
            f"data.folds={config.folds}: data.val_path already gives the validation rows; "
            "set only one"
        )
    return config.folds


def _k_folds(
    order: np.ndarray, units: np.ndarray, k: int, by_time: bool
) -> list[tuple[np.ndarray, np.ndarray]]:
    # In time, the earliest block has no past to train on, so it validates nothing.
    n_blocks = k + 1 if by_time else k
    blocks = _cut(order, units, [i / n_blocks for i in range(1, n_blocks)])
    folds = []
    for i in range(k):
        train = blocks[i + 1 :] if by_time else blocks[i + 1 :] + blocks[:i]
        folds.append((np.concatenate(train), blocks[i]))
    return folds


def _cut(order: np.ndarray, units: np.ndarray, fractions: list[float]) -> list[np.ndarray]:
    """Cuts at the units' borders that are nearest to these fractions, leaving no stretch empty."""
    borders = np.flatnonzero(units[order][1:] != units[order][:-1]) + 1
    if len(borders) < len(fractions):
        raise InputError(
            f"too few rows to split: {len(order)} rows in {len(borders) + 1} independent sets "
            f"cannot make {len(fractions) + 1} parts; bring more rows, lower data.folds, "
            "or check data.group and data.time"
        )
    chosen = [-1]
    for index, fraction in enumerate(fractions):
        nearest = int(np.abs(borders - fraction * len(order)).argmin())
        chosen.append(min(max(nearest, chosen[-1] + 1), len(borders) - len(fractions) + index))
    return np.split(order, borders[chosen[1:]])


def _clusters(units: np.ndarray, by_time: bool) -> np.ndarray:
    numbers = np.unique(units, return_inverse=True)[1].astype(np.int64)
    if not by_time:
        return numbers
    # Neighbours in time are alike. With √n blocks of √n moments, both grow with the data.
    n_moments = int(numbers.max()) + 1
    return numbers * int(np.ceil(np.sqrt(n_moments))) // n_moments


@dataclass(frozen=True)
class _Shuffler:
    source: Source
    config: DataConfig

    def order(self, rows: np.ndarray, units: np.ndarray, stream: int) -> np.ndarray:
        """Orders whole units latest first, or else at random with each stratum spread evenly."""
        if self.source.times is not None:
            return rows[np.argsort(-self.source.times[rows], kind="stable")]
        _, first, unit_of, sizes = np.unique(
            units[rows], return_index=True, return_inverse=True, return_counts=True
        )
        # Draws belong to rows, not to the units' numbers, so that renaming a group moves nothing.
        draws = np.random.default_rng([self.config.split_seed, stream]).random(len(rows))[first]
        strata = self._strata(rows)[first]
        shuffled = np.lexsort((draws, strata))
        totals = np.bincount(strata, weights=sizes)
        middles = np.empty(len(sizes))
        middles[shuffled] = np.cumsum(sizes[shuffled]) - sizes[shuffled] / 2
        places = (middles - (np.cumsum(totals) - totals)[strata]) / totals[strata]
        return rows[np.lexsort((draws[unit_of], places[unit_of]))]

    def limit(self, train: np.ndarray, size: int | None) -> np.ndarray:
        """Returns so many training rows, sorted. A smaller size gives a subset of a larger one."""
        train = np.sort(train)
        if size is None:
            return train
        if size > len(train):
            raise TooFewRowsError(
                f"data.train_size={size}: there are only {len(train)} training rows; "
                "lower it or set null"
            )
        return np.sort(self.order(train, np.arange(len(self.source.y)), stream=2)[:size])

    def _strata(self, rows: np.ndarray) -> np.ndarray:
        y = self.source.y[rows]
        if not self.config.stratify:
            return np.zeros(len(rows), np.int64)
        if self.source.reading.task == "classification":
            return y
        n_bins = max(1, min(_N_TARGET_BINS, len(rows) // 20))
        return np.searchsorted(np.quantile(y, np.arange(1, n_bins) / n_bins), y)
