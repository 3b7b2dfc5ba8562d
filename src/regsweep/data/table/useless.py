"""Finds the columns that cannot help a model."""

import re

import numpy as np
import pandas as pd

from .column import Column, ParsedColumn

AN_ID = "an ID"
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)$|^(index|unnamed: 0|__index_level_0__)$)|[a-z](ID|Id)$"
)


def has_id_name(name: str) -> bool:
    return _ID_NAME.search(name) is not None


def why_useless(column: Column, parsed: ParsedColumn) -> str | None:
    """Returns why a column cannot help a model, if it cannot."""
    values = parsed.values
    if column.kind == "category":
        return _why_useless_words(values)
    filled = values[~parsed.is_nan]
    if not len(filled):
        return "empty"
    if len(filled) == len(values) and (filled == filled[0]).all():
        return "constant"
    if column.kind != "number" or not (filled == filled.round()).all() or np.isinf(filled).any():
        return None
    n_distinct = len(np.unique(filled))
    counts_rows = n_distinct >= max(20, 0.9 * len(filled)) and np.ptp(filled) < 1.1 * n_distinct
    if counts_rows or (has_id_name(column.name) and n_distinct > 0.9 * len(filled)):
        return AN_ID
    return None


def _why_useless_words(words: pd.Categorical) -> str | None:
    has_blanks = words.categories[0] == ""  # it sorts first
    filled = words.codes[words.codes > 0] if has_blanks else words.codes
    n_distinct = len(words.categories) - has_blanks
    if not n_distinct:
        return "empty"
    if n_distinct == 1 and not has_blanks:
        return "constant"
    distinct_share = n_distinct / len(filled)
    if distinct_share > 0.5 and np.mean(words.categories[filled[:200]].str.count(" ")) >= 3:
        return "free text"
    return AN_ID if distinct_share > 0.9 and len(filled) > 1 else None
