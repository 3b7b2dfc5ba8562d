"""The way in: from a data config to encoded folds."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ..config.data import DataConfig
from ..core.errors import InputError
from .dataset import Dataset, Fold, HeldOut
from .description import DataDescription
from .digest import digest_of, digest_of_test_rows
from .encode.base import Encoder
from .read import builtin
from .read.limit import check_size
from .source import TEST, VAL, Copies, Source
from .split.splits import N_AUTO_FOLDS, Split, may_rotate, split_rows

if TYPE_CHECKING:
    import pandas as pd

Given: TypeAlias = "pd.DataFrame | tuple[np.ndarray, np.ndarray] | None"

# These always have classes, and no columns to split by.
IMAGE_KINDS = ("images", *builtin.NAMES)
_ROWS_PER_PASS = 8192
_MOST_ROTATED = 1e8  # bytes for one fold; each fold holds its own copy of the rows


@dataclass(frozen=True)
class Prepared:
    """Data that is ready for training. `encoders` has one entry for each of `dataset.folds`."""

    dataset: Dataset
    held_out: HeldOut
    encoders: tuple[Encoder, ...]
    description: DataDescription


def load_data(
    config: DataConfig, given: Given = None, refit: bool = False, for_own_model: bool = False
) -> Prepared:
    """Reads, splits and encodes the data.

    Args:
        given: Stands in for `data.path`: a DataFrame for a table, or (x, y) for arrays.
        refit: Appends a fold that trains on all training and validation rows. Nothing else changes.
        for_own_model: Such a model expects one input for each number, and may expect arrays as
            they are stored.
    """
    if for_own_model and config.bins == "auto":
        config = config.model_copy(update={"bins": 0})
    if not for_own_model and config.as_stored == "auto":
        config = config.model_copy(update={"as_stored": False})
    source = _read(config, given)
    copies = _find_copies(source, config)
    split = split_rows(source, config, copies.units)
    used = np.unique(np.concatenate([rows for fold in split.folds for rows in fold]))
    n_rows = len(used) + len(split.test)
    fitter = _EncoderFitter(source, used, refit)
    # With one validation set, no exported network would ever have trained on a fifth of the rows.
    rotates = False
    most_bytes = min(_MOST_ROTATED, config.max_gb * 1e8)
    if may_rotate(source, config, split) and _count_bytes(n_rows, fitter.fit(split)) <= most_bytes:
        with suppress(InputError):  # too few groups for the folds
            with_folds = config.model_copy(update={"folds": N_AUTO_FOLDS})
            split = split_rows(source, with_folds, copies.units)
            rotates = True
    encoders = fitter.fit(split)
    n_bytes = len(encoders) * _count_bytes(n_rows, encoders)
    check_size(n_bytes, "the encoded rows of all folds", config)
    pairs = [*split.folds, (used, used[:0])] if refit else split.folds
    reading = source.reading
    is_weighted = config.class_weights and bool(reading.classes)
    dataset = Dataset(
        task=reading.task,
        x=_encode(source, used, encoders),
        y=source.y[used],
        folds=tuple(
            _make_fold(source, used, *pair, encoder)
            for pair, encoder in zip(pairs, encoders, strict=True)
        ),
        n_outputs=len(reading.classes) or 1,
        class_weights=_class_weights(source, split) if is_weighted else None,
        rotates=rotates,
    )
    held_out = HeldOut(_encode(source, split.test, encoders), source.y[split.test], split.clusters)
    return Prepared(dataset, held_out, encoders, _describe(source, split, copies, dataset, config))


def _count_bytes(n_rows: int, encoders: tuple[Encoder, ...]) -> int:
    """Returns the size of the rows as one fold encodes them."""
    return 4 * n_rows * math.prod(encoders[0].input_shape)


def _read(config: DataConfig, given: Given) -> Source:
    """Imports only the needed reader: pandas and DuckDB would triple the time that digits takes."""
    if config.named_group is not None and config.named_time is not None:
        raise InputError("data.group and data.time each decide the split; set only one")
    if given is not None and config.name != ("arrays" if isinstance(given, tuple) else "table"):
        raise InputError(
            f"data={config.name}: a DataFrame needs data=table, and a pair (x, y) needs data=arrays"
        )
    splits_by_column = config.named_group is not None or config.named_time is not None
    if config.name in IMAGE_KINDS and (config.task == "regression" or splits_by_column):
        raise InputError(
            f"data={config.name} has only images and classes; "
            "unset data.task, data.group and data.time"
        )
    if config.name == "table":
        from .read.table import read_table_source

        return read_table_source(config, given)
    if config.name == "arrays":
        from .read.arrays import read_array_source

        return read_array_source(config, given)
    if config.name == "images":
        from .read.images import read_image_source

        return read_image_source(config)
    if config.name in builtin.NAMES:
        return builtin.read_builtin(config)
    raise InputError(
        f"data.name={config.name}: there is no such kind of data; start from one in conf/data/"
    )


def _find_copies(source: Source, config: DataConfig) -> Copies:
    if config.name in builtin.NAMES:
        return Copies()
    from .split.copies import find_copies

    return find_copies(source, config)


def _find_leaks(source: Source, split: Split, copies: Copies) -> dict[str, Any]:
    """Returns the description's fields on leaks."""
    if source.rows.ndim > 2:
        return {"leaks": ()}
    from .split.leaks import find_leaks

    leaks = find_leaks(source, split.folds[0][0], copies.units)
    return {"leaks": leaks.sentences, "leaking_columns": leaks.columns}


class _EncoderFitter:
    """Fits each set of rows once: a single validation set is also the first of five folds."""

    def __init__(self, source: Source, used: np.ndarray, refit: bool) -> None:
        self._source = source
        self._used = used
        self._refit = refit
        self._fitted: dict[bytes, Encoder] = {}

    def fit(self, split: Split) -> tuple[Encoder, ...]:
        """Returns an encoder for each fold, and one for any refit, all of one shape."""
        encoders = [self._fit_rows(train) for train, _ in split.folds]
        if self._refit:
            encoders.append(self._fit_rows(self._used))
        shapes = [encoder.input_shape for encoder in encoders]
        # A refit may meet more levels than any fold, and must fit the same network.
        if self._source.rows.ndim == 2:
            shapes.append(self._fit_rows(self._used).input_shape)
        return tuple(encoder.padded(max(shapes)) for encoder in encoders)

    def _fit_rows(self, positions: np.ndarray) -> Encoder:
        key = positions.tobytes()
        if key not in self._fitted:
            self._fitted[key] = self._source.fit(self._source.take(positions))
        return self._fitted[key]


def _encode(source: Source, positions: np.ndarray, encoders: tuple[Encoder, ...]) -> np.ndarray:
    x = np.empty((len(encoders), len(positions), *encoders[0].input_shape), np.float32)
    for start in range(0, len(positions), _ROWS_PER_PASS):
        rows = source.take(positions[start : start + _ROWS_PER_PASS])
        for fold, encoder in enumerate(encoders):
            x[fold, start : start + _ROWS_PER_PASS] = encoder.encode(rows)
    return x


def _make_fold(
    source: Source, used: np.ndarray, train: np.ndarray, val: np.ndarray, encoder: Encoder
) -> Fold:
    fold = Fold(
        np.searchsorted(used, train), np.searchsorted(used, val), columns=encoder.layout.columns
    )
    if source.reading.task == "classification":
        return fold
    targets = source.y[train]
    return replace(
        fold, target_mean=float(targets.mean()), target_scale=float(targets.std()) or 1.0
    )


def _class_weights(source: Source, split: Split) -> np.ndarray:
    """Gives each class the same total weight, and the average training row a weight of 1."""
    y = source.y[np.concatenate([train for train, _ in split.folds])]
    counts = np.bincount(y, minlength=len(source.reading.classes))
    return (len(y) / np.count_nonzero(counts) / np.maximum(counts, 1)).astype(np.float32)


def _describe_split(source: Source, copies: Copies, config: DataConfig) -> str:
    column = config.named_group if config.named_time is None else config.named_time
    if column is None and source.reading.dependences:
        column = source.reading.dependences[0].column
    if source.times is not None:
        how = f"in the order of {column}"
    elif source.groups is not None:
        how = f"by groups of {column}"
    else:
        how = "stratified" if config.stratify else "at random"
        if copies.units is not None:
            how += ", copies kept together"
    if VAL in source.origin:
        how += ", validation rows as given"
    if TEST in source.origin:
        how += ", test rows as given"
    return how


def _describe(
    source: Source, split: Split, copies: Copies, dataset: Dataset, config: DataConfig
) -> DataDescription:
    n_classes = len(source.reading.classes)
    class_counts = np.bincount(dataset.y, minlength=n_classes).tolist() if n_classes else []
    return DataDescription(
        **source.reading.model_dump(exclude={"notes"}),
        notes=source.reading.notes + copies.notes,
        digest=digest_of(source, split),
        test_digest=digest_of_test_rows(source, split),
        class_counts=tuple(class_counts),
        input_shape=dataset.input_shape,
        n_train=dataset.n_train(),
        n_val=sum(len(val) for _, val in split.folds),
        n_test=len(split.test),
        n_folds=len(split.folds),
        split=_describe_split(source, copies, config),
        n_duplicates=copies.n_duplicates,
        **_find_leaks(source, split, copies),
        rotates=dataset.rotates,
    )
