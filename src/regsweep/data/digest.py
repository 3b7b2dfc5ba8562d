"""Identifies data by its content."""

import hashlib
import json
from collections.abc import Iterator

import numpy as np

from .source import Source
from .split.splits import Split


def digest_of(source: Source, split: Split) -> str:
    """Returns the SHA-256 of the parsed cells, labels and splits, however the file was saved."""
    digest = hashlib.sha256()
    for part in _parts(source, split):
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype.str}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(json.dumps(part).encode())
    return digest.hexdigest()


def _parts(source: Source, split: Split) -> Iterator[object]:
    reading = source.reading
    kinds = sorted((name.casefold(), kind) for name, kind in reading.columns.items())
    yield [reading.task, reading.classes, (reading.target or "").casefold(), kinds]
    yield from (source.y, split.test, split.clusters)
    for train, val in split.folds:
        yield from (train, val)
    if isinstance(source.rows, np.ndarray):
        yield source.rows
        return
    for _, column in source.rows.items():
        if column.dtype == "category":
            yield from (column.cat.categories.tolist(), column.cat.codes.to_numpy())
        else:
            yield column.to_numpy()
