"""Reports the cells of the training data that are not of their column's kind."""

import numpy as np

from ...core.errors import InputError
from ..description import shorten
from .column import Column, ParsedColumn

# So many fixed words, such as `unknown`, may fill any share of a column.
_FEW_WORDS = 3


def describe_strays(column: Column, parsed: ParsedColumn) -> list[str]:
    """Returns notes on the cells that are unreadable or infinite."""
    if column.kind == "category":
        return []
    notes = []
    if parsed.strays:
        notes.append(
            f"{column.name}: {len(parsed.strays):,} cells that are no {column.kind} count as "
            f"blank: {_examples(parsed)}"
        )
    n_infinite = np.count_nonzero(np.isinf(parsed.values))
    if n_infinite:
        notes.append(
            f"{column.name}: {n_infinite:,} infinite cells count as its most extreme values"
        )
    return notes


def refuse_mostly_strays(column: Column, parsed: ParsedColumn, where: str) -> None:
    """Refuses a column that would be little but blanks, as when it was given the wrong kind."""
    if not parsed.strays:
        return
    n_read = np.count_nonzero(~parsed.is_nan)
    strays = [text for text in parsed.strays if text not in column.known_strays]
    if len(strays) > n_read and (not n_read or len(set(strays)) > _FEW_WORDS):
        key = "data.date_format" if column.kind == "date" else "data.missing"
        raise InputError(
            f"column {column.name} of {where}: {len(parsed.strays):,} of {len(parsed.values):,} "
            f"cells are no {column.kind}, such as {_examples(parsed)}; mend them, or set {key}, "
            f"data.types.{column.name} or data.drop"
        )


def _examples(parsed: ParsedColumn) -> str:
    return shorten((text[:40] for text in dict.fromkeys(parsed.strays)), 3)
