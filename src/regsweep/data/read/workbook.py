"""Copies one sheet of a workbook as CSV."""

import csv
import re
from pathlib import Path

from ...config.data import DataConfig
from ...core.errors import InputError
from ..description import shorten
from ..table.cells import find_name

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def copy_sheet(path: Path, copy: Path, config: DataConfig, notes: list[str]) -> None:
    """Writes the sheet that `data.sheet` names, or else the largest."""
    from python_calamine import CalamineError, CalamineWorkbook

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
