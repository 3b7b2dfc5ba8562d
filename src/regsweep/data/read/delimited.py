"""Reads text files and workbooks as a grid of text cells. DuckDB finds separator and header."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from ...config.data import DataConfig
from ...core.errors import InputError
from . import workbook
from .text import copy_text
from .wide import read_wide, sniff_wide

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
_LEAST_CHUNK_ROWS = 64
_LINE_BYTES = 2_000_000  # DuckDB's default limit
_ADVICE = "mend the file, or set data.separator, data.skip_rows or data.encoding"


@dataclass(frozen=True)
class Grid:
    """A file's cells, with any header still among the rows."""

    chunks: Iterator[pd.DataFrame]
    seems_to_have_header: bool
    n_skipped: int


@contextmanager
def open_grid(
    path: Path, config: DataConfig, cells_per_chunk: int, notes: list[str]
) -> Iterator[Grid]:
    """Streams a file, and adds to `notes` what was guessed."""
    with tempfile.TemporaryDirectory() as folder:
        # DuckDB sees only this copy: one encoding, one line end, and no path to expand as a glob.
        copy = Path(folder) / "table.csv"
        if path.suffix.lower() in workbook.SUFFIXES:
            workbook.copy_sheet(path, copy, config, notes)
            separator = ","
        else:
            copy_text(path, copy, config, notes)
            separator = _SEPARATOR_NAMES.get(config.separator, config.separator)
        if not copy.stat().st_size:
            raise InputError(f"{path} is empty; point to a table with rows in it")
        with copy.open("rb") as file:
            longest_line = max(file, key=len)
        wide = sniff_wide(copy, separator, longest_line.decode(), path)
        if wide:
            n_rows = max(_LEAST_CHUNK_ROWS, cells_per_chunk // wide.n_columns)
            yield Grid(read_wide(copy, wide, n_rows, path), wide.has_header, wide.n_skipped)
            return
        line_bytes = max(_LINE_BYTES, 2 * len(longest_line))
        with duckdb.connect(config=_OFFLINE | {"temp_directory": folder}) as db:
            db.execute("SET enable_progress_bar = false")
            try:
                options, has_header = _sniff(db, copy, separator, line_bytes)
                query = db.read_csv(str(copy), header=False, auto_detect=False, **options)
                n_rows = max(_LEAST_CHUNK_ROWS, cells_per_chunk // len(options["columns"]))
                frames = _to_frames(query.to_arrow_reader(n_rows), path)
                yield Grid(frames, has_header, options["skiprows"])
            except duckdb.Error as error:
                raise _explain(path, error) from None


def _to_frames(batches: Any, path: Path) -> Iterator[pd.DataFrame]:
    try:
        yield from (batch.to_pandas() for batch in batches)
    except OSError as error:  # Arrow's stream wraps DuckDB's errors
        raise _explain(path, error) from None


def _explain(path: Path, error: Exception) -> InputError:
    line = re.search(r"Original Line: (.{0,80})", str(error))
    counts = re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", str(error))
    if not line:
        reason = "its rows do not split into equal numbers of cells"
    elif counts:
        reason = f"the row `{line[1]}` does not have the {counts[1]} cells of the others"
    else:
        reason = f"the row `{line[1]}` has a stray or unclosed quote"
    return InputError(f"{path} cannot be read as a table: {reason}; {_ADVICE}")


def _sniff(
    db: duckdb.DuckDBPyConnection, path: Path, separator: str, line_bytes: int
) -> tuple[dict[str, Any], bool]:
    # The first quote may come after the sample, and a row that starts with # is data.
    fixed: dict[str, Any] = {"quote": '"', "comment": "", "max_line_size": line_bytes}
    if separator != "auto":
        fixed["delim"] = separator

    def sniff(**extra: bool) -> dict[str, Any]:
        named = "".join(f", {name} = ${name}" for name in fixed | extra)
        result = db.sql(f"FROM sniff_csv($path{named})", params={"path": str(path)} | fixed | extra)
        return result.to_arrow_table().to_pylist()[0]

    try:
        found = sniff()
    except duckdb.InvalidInputException:
        found = None
    if found is None or len(found["Columns"]) == 1:
        # One ragged row makes every separator look wrong. Go by the majority; the read names it.
        found = sniff(ignore_errors=True)
    options = {
        "delimiter": found["Delimiter"],
        "quotechar": '"',
        "max_line_size": line_bytes,
        "escapechar": "\\" if found["Escape"] == "\\" else '"',
        "skiprows": found["SkipRows"],
        "columns": {f"c{position}": "VARCHAR" for position in range(len(found["Columns"]))},
    }
    return options, found["HasHeader"]
