"""Identifies data by its content."""

import hashlib
import json
from collections.abc import Iterable, Iterator

import numpy as np

from .encode.base import Encodable
from .source import Source
from .split.splits import Split


def digest_of(source: Source, split: Split) -> str:
    """Returns the SHA-256 of the parsed cells, labels and splits, however the file was saved."""
    reading = source.reading
    kinds = sorted((name.casefold(), kind) for name, kind in reading.columns.items())
    meaning = [reading.task, reading.classes, (reading.target or "").casefold(), kinds]
    folds = [rows for fold in split.folds for rows in fold]
    return _hash([meaning, source.y, split.test, split.clusters, *folds], _cells(source.rows))


def digest_of_test_rows(source: Source, split: Split) -> str:
    """Returns the SHA-256 of the test rows, however the other rows are divided."""
    return _hash([source.reading.classes, source.y[split.test]], _cells(source.take(split.test)))


def _hash(*sections: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for section in sections:
        for part in section:
            if isinstance(part, np.ndarray):
                digest.update(f"{part.dtype.str}{part.shape}".encode())
                digest.update(np.ascontiguousarray(part).data)
            else:
                digest.update(json.dumps(part).encode())
    return digest.hexdigest()


def _cells(rows: Encodable) -> Iterator[object]:
    if isinstance(rows, np.ndarray):
        yield rows
        return
    for values in rows.columns:
        if isinstance(values, np.ndarray):
            yield values
        else:
            yield from (values.categories.tolist(), values.codes)
