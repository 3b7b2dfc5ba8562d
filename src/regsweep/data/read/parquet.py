"""Streams a Parquet file, with the types that its writer declared."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...config.data import DataConfig
from ...core.errors import InputError
from ..description import Reading
from ..table.cells import tidy
from ..table.names import name_columns
from .limit import MAX_COLUMNS, check_expansion, check_size, check_width, too_wide

SUFFIXES = (".parquet", ".pq")
# The schema has an entry for each column, and a few more for each list.
_MAX_SCHEMA_ENTRIES = MAX_COLUMNS + 10_000


def read_parquet(
    path: Path, config: DataConfig, known: Reading | None, cells_per_chunk: int
) -> Iterator[pd.DataFrame]:
    """Yields the rows in order. In the training table, categories have pandas' type for them."""
    try:
        with path.open("rb") as file:
            parquet, schema = _open(file, path, config)
            names = _name_columns(schema, known)
            categories = [] if known else _find_categories(schema)
            n_bytes = 0
            for batch in parquet.iter_batches(max(64, cells_per_chunk // max(1, len(names)))):
                n_new_bytes = sum(map(_count_text_bytes, batch.columns))
                n_bytes += n_new_bytes
                check_expansion(path.stat().st_size, n_bytes, str(path), config)
                check_size(n_new_bytes if known else n_bytes, f"the text in {path}", config)
                frame = _to_frame(batch, schema).set_axis(names, axis=1)
                for position in categories:
                    frame[names[position]] = frame[names[position]].astype("category")
                yield frame
    except (pa.ArrowException, OSError) as error:
        if "Exceeded size limit" in str(error):
            raise too_wide(f"{path} has too many columns or row groups") from None
        raise InputError(
            f"{path} is empty or not Parquet ({tidy(error)}); write it again"
        ) from None


def _open(file: IO[bytes], path: Path, config: DataConfig) -> tuple[pq.ParquetFile, pa.Schema]:
    """Checks what the footer claims. Text stays in its dictionaries until it has been measured."""
    footer = pq.ParquetFile(file, thrift_container_size_limit=_MAX_SCHEMA_ENTRIES)
    metadata = footer.metadata
    check_width(metadata.num_columns, str(path))
    n_values = n_bytes = 0
    text_columns = set()
    delta_columns = set()  # Arrow cannot read these into a dictionary
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for position in range(group.num_columns):
            column = group.column(position)
            n_values += column.num_values
            n_bytes += column.total_uncompressed_size
            if column.physical_type == "BYTE_ARRAY":
                text_columns.add(column.path_in_schema)
                if any(encoding.startswith("DELTA") for encoding in column.encodings):
                    delta_columns.add(column.path_in_schema)
    check_expansion(path.stat().st_size, max(n_values, n_bytes), str(path), config)
    as_dictionaries = sorted(text_columns - delta_columns)
    parquet = pq.ParquetFile(file, metadata=metadata, read_dictionary=as_dictionaries)
    return parquet, footer.schema_arrow


def _count_text_bytes(array: pa.Array) -> int:
    """Returns the size of a column's text, once each cell has its own copy."""
    if pa.types.is_struct(array.type):
        return sum(map(_count_text_bytes, array.flatten()))
    if pa.types.is_nested(array.type):
        return _count_text_bytes(array.values)
    if not pa.types.is_dictionary(array.type):
        return 0
    with suppress(pa.ArrowNotImplementedError):  # a dictionary of numbers
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    return 0


def _to_frame(batch: pa.RecordBatch, schema: pa.Schema) -> pd.DataFrame:
    arrays = [
        array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
        for array in batch.columns
    ]
    return pa.RecordBatch.from_arrays(arrays, schema.names).to_pandas(ignore_metadata=True)


def _find_categories(schema: pa.Schema) -> list[int]:
    """Parquet has no categories of numbers, so pandas notes them in the file's metadata."""
    described = (schema.pandas_metadata or {}).get("columns", [])
    noted = {
        entry.get("field_name") for entry in described if entry["pandas_type"] == "categorical"
    }
    return [
        position
        for position, field in enumerate(schema)
        if field.name in noted or pa.types.is_dictionary(field.type)
    ]


def _name_columns(schema: pa.Schema, known: Reading | None) -> list[str]:
    """Two levels of names are stored as the text of a tuple."""
    names = name_columns(schema.names)
    has_levels = len((schema.pandas_metadata or {}).get("column_indexes", [])) > 1
    if not has_levels or (known and known.columns.keys() <= set(names)):
        return names
    return name_columns(map(_as_tuple, schema.names))


def _as_tuple(name: str) -> object:
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(name)
    return name
