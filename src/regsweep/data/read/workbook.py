"""Copies one sheet of a workbook as CSV."""

import csv
import re
import zipfile
import zlib
from pathlib import Path

from ...config.data import DataConfig
from ...core.errors import InputError
from ..description import shorten
from ..table.cells import find_name
from .limit import check_expansion, check_size

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Calamine holds every cell between a sheet's corners, filled or not.
_BYTES_PER_CELL = 32
_ADDRESS = re.compile(rb"""\br\s*=\s*["']([A-Za-z]{1,7})([0-9]{1,12})["'][^<>/]*>""")
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si[\s>/]")
_SHARED_USE = re.compile(rb"""\bt\s*=\s*["']s["'][^<>]*>\s*<(?:\w+:)?v>([0-9]{1,12})<""")


def copy_sheet(path: Path, copy: Path, config: DataConfig, notes: list[str]) -> None:
    """Writes the sheet that `data.sheet` names, or else the largest."""
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(path):
        _check_archive(path, config)

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = book.sheet_names
        if config.sheet is not None:
            names = [_find_sheet(config.sheet, names)]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    except (CalamineError, OSError) as error:
        raise InputError(
            f"{path} is empty or not a workbook ({error}); save it again, or as CSV"
        ) from None
    if len(names) > 1:
        notes.append(f"read {sheet.name}, the largest of {len(names)} sheets (data.sheet)")
    rows = sheet.to_python(skip_empty_area=config.skip_rows == "auto")[config.n_skipped_rows :]
    with copy.open("w", encoding="utf-8", newline="") as target:
        csv.writer(target, lineterminator="\n").writerows(map(_spell, row) for row in rows)


def _check_archive(path: Path, config: DataConfig) -> None:
    """Refuses a workbook that would outgrow the limit. Out of memory, calamine ends the process."""
    try:
        with zipfile.ZipFile(path) as archive:
            n_bytes = sum(member.file_size for member in archive.infolist())
            check_expansion(path.stat().st_size, n_bytes, str(path), config)
            check_size(n_bytes, f"{path}, unpacked,", config)
            # Reading stops at the size that a member claims, and fails if there was more.
            names = archive.namelist()
            shared = b"".join(_unpack(archive, name) for name in names if _is_shared(name))
            lengths = list(map(len, _SHARED_TEXT.split(shared)[1:]))
            for name in names:
                content = _unpack(archive, name)
                if "worksheets/" in name and name.endswith(".xml"):
                    _check_sheet(content, lengths, path, config)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise InputError(f"{path} is damaged ({error}); save it again, or as CSV") from None


def _is_shared(name: str) -> bool:
    return name.lower().endswith("sharedstrings.xml")


def _unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)


def _check_sheet(xml: bytes, text_lengths: list[int], path: Path, config: DataConfig) -> None:
    letters = set()
    n_rows = 0
    for address in _ADDRESS.finditer(xml):
        letters.add(address[1])
        n_rows = max(n_rows, int(address[2]))
    n_columns = max(map(_column_number, letters), default=0)
    what = f"a sheet of {path}, with {n_rows:,} rows and {n_columns:,} columns up to its last cell,"
    check_size(_BYTES_PER_CELL * n_rows * n_columns, what, config)
    uses = (int(use[1]) for use in _SHARED_USE.finditer(xml))
    n_bytes = sum(text_lengths[use] for use in uses if use < len(text_lengths))
    check_expansion(path.stat().st_size, n_bytes, str(path), config)
    check_size(n_bytes, f"the text in {path}", config)


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("A") + 1
    return number


def _spell(cell: object) -> object:
    if isinstance(cell, str):
        return cell.replace("\r", " ")
    if not isinstance(cell, float):
        return cell
    if cell.is_integer():
        return int(cell)
    # The exponent stops 1.234 from being taken for thousands beside text with decimal commas.
    return re.sub(r"^-?\d+\.\d{3}$", r"\g<0>e0", repr(cell))


def _find_sheet(sheet: int | str, names: list[str]) -> str:
    position = find_name(sheet, names)
    if position is None and str(sheet).isdecimal() and int(sheet) < len(names):
        position = int(sheet)
    if position is None:
        raise InputError(
            f"data.sheet={sheet}: there is no such sheet; choose from {shorten(names)}"
        )
    return names[position]
