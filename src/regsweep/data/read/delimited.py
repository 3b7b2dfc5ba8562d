"""Reads text files and workbooks as a grid of text cells. DuckDB finds the separator, the quoting and the header."""

import csv
import gzip
import re
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from ...config.data import DataConfig
from ...core.errors import InputError
from ..description import shorten
from ..table.cells import find_name

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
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
    with (
        tempfile.TemporaryDirectory() as folder,
        duckdb.connect(config=_OFFLINE | {"temp_directory": folder}) as db,
    ):
        # DuckDB sees only this copy, so it meets one encoding, one line end, and no user's path to expand as a glob.
        copy = Path(folder) / "table.csv"
        if path.suffix.lower() in _WORKBOOKS:
            _copy_sheet(path, copy, config, notes)
            separator = ","
        else:
            _copy_text(path, copy, config, notes)
            separator = _SEPARATOR_NAMES.get(config.separator, config.separator)
        if not copy.stat().st_size:
            raise InputError(f"{path} is empty; point to a table with rows in it")
        db.execute("SET enable_progress_bar = false")
        try:
            options, has_header = _sniff(db, copy, separator)
            if options["skiprows"]:
                notes.append(
                    f"skipped {options['skiprows']} lines above the table (data.skip_rows)"
                )
            query = db.read_csv(str(copy), header=False, auto_detect=False, **options)
            batches = query.to_arrow_reader(max(64, cells_per_chunk // len(options["columns"])))
            yield Grid(_to_frames(batches, path), has_header, options["skiprows"])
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
    cause = (
        f"does not have the {counts[1]} cells of the others"
        if counts
        else "has a stray or unclosed quote"
    )
    reason = (
        f"the row `{line[1]}` {cause}"
        if line
        else "its rows do not split into equal numbers of cells"
    )
    return InputError(f"{path} cannot be read as a table: {reason}; {_ADVICE}")


def _sniff(
    db: duckdb.DuckDBPyConnection, path: Path, separator: str
) -> tuple[dict[str, Any], bool]:
    # The first quote may come after the sample, and a row that starts with # is data.
    fixed: dict[str, Any] = {"quote": '"', "comment": ""} | (
        {} if separator == "auto" else {"delim": separator}
    )

    def sniff(**extra: bool) -> dict[str, Any]:
        named = "".join(f", {name} = ${name}" for name in fixed | extra)
        result = db.sql(f"FROM sniff_csv($path{named})", params={"path": str(path)} | fixed | extra)
        return result.to_arrow_table().to_pylist()[0]

    try:
        found = sniff()
    except duckdb.InvalidInputException:
        found = None
    if found is None or len(found["Columns"]) == 1:
        # One ragged row makes every separator look wrong. Go by the majority, and the read will name that row.
        found = sniff(ignore_errors=True)
    options = {
        "delimiter": found["Delimiter"],
        "quotechar": '"',
        "escapechar": "\\" if found["Escape"] == "\\" else '"',
        "skiprows": found["SkipRows"],
        "columns": {f"c{position}": "VARCHAR" for position in range(len(found["Columns"]))},
    }
    return options, found["HasHeader"]


def _copy_text(path: Path, copy: Path, config: DataConfig, notes: list[str]) -> None:
    encoding = "utf-8" if config.encoding == "auto" else config.encoding
    try:
        try:
            _transcode(path, copy, encoding, config)
        except UnicodeDecodeError as error:
            if config.encoding != "auto":
                raise
            from charset_normalizer import from_bytes

            # Asked first, the library takes some valid UTF-8 for Windows-1252, so it gets only what is not UTF-8.
            # A few accents cannot tell one single-byte code page from another, so only the commonest may be guessed.
            guess = from_bytes(error.object, cp_isolation=["utf_16", "cp1252"]).best()
            encoding = guess.encoding if guess else encoding
            _transcode(path, copy, encoding, config)
            notes.append(f"read as {encoding} text (data.encoding)")
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding} text; set data.encoding, as in cp1252 or cp1251"
        ) from None
    except LookupError:
        raise InputError(
            f"data.encoding={encoding}: there is no such encoding; try utf-8, utf-16 or cp1252"
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def _transcode(path: Path, copy: Path, encoding: str, config: DataConfig) -> None:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with (
        opener(path, "rt", encoding=encoding) as source,
        copy.open("w", encoding="utf-8", newline="") as target,
    ):
        lines = (line.removeprefix("\ufeff") for line in islice(source, _n_skipped(config), None))
        target.writelines(line for line in lines if line.lstrip(" \n"))


def _copy_sheet(path: Path, copy: Path, config: DataConfig, notes: list[str]) -> None:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = (
            book.sheet_names
            if config.sheet is None
            else [_find_sheet(config.sheet, book.sheet_names)]
        )
        sheet = max(
            (book.get_sheet_by_name(name, load_merged_cells=False) for name in names),
            key=lambda sheet: sheet.height * sheet.width,
        )
    except (CalamineError, OSError) as error:
        raise InputError(
            f"{path} is empty or not a workbook ({error}); save it again, or as CSV"
        ) from None
    if len(names) > 1:
        notes.append(f"read {sheet.name}, the largest of {len(names)} sheets (data.sheet)")
    rows = sheet.to_python(skip_empty_area=config.skip_rows == "auto")[_n_skipped(config) :]
    with copy.open("w", encoding="utf-8", newline="") as target:
        csv.writer(target, lineterminator="\n").writerows(map(_spell, row) for row in rows)


def _spell(cell: object) -> object:
    if not isinstance(cell, float):
        return cell.replace("\r", " ") if isinstance(cell, str) else cell
    # The exponent stops 1.234 from being taken for thousands beside a column of text with decimal commas.
    return int(cell) if cell.is_integer() else re.sub(r"^-?\d+\.\d{3}$", r"\g<0>e0", repr(cell))


def _find_sheet(sheet: int | str, names: list[str]) -> str:
    position = find_name(sheet, names)
    if position is None and str(sheet).isdecimal() and int(sheet) < len(names):
        position = int(sheet)
    if position is None:
        raise InputError(
            f"data.sheet={sheet}: there is no such sheet; choose from {shorten(names)}"
        )
    return names[position]


def _n_skipped(config: DataConfig) -> int:
    return 0 if config.skip_rows == "auto" else config.skip_rows
