"""Tells codes that are written in digits, such as postcodes and versions, from quantities."""

import re
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from .cells import PLAIN_NUMBER, REPEATS, Spelling, as_text

_DIGITS = re.compile(r"[0-9]+")
_PADDED = re.compile(r"0[0-9]+(\.[0-9]+)?")
_DOTTED = re.compile(r"[0-9]+\.([0-9]*[1-9][0-9]*)")
_MOST_VERSIONS = 50


def why_codes(counts: Mapping[str, int], *, is_declared_text: bool) -> str | None:
    """Returns what shows that a column of numbers holds codes, if anything does.

    Args:
        counts: How often each text occurs.
        is_declared_text: The column has a string type, in a table whose numbers have number types.
    """
    n_cells = sum(counts.values())
    is_repeated = n_cells >= REPEATS * len(counts)
    whole = [text for text in counts if _DIGITS.fullmatch(text)]
    is_whole = sum(counts[text] for text in whole) >= 0.9 * n_cells
    has_one_width = len(set(map(len, whole))) == 1
    padded = [text for text in counts if _PADDED.fullmatch(text)]
    is_often_padded = sum(counts[text] for text in padded) >= 0.02 * n_cells
    if padded and is_whole and has_one_width:
        return f"{padded[0]} has a leading zero"
    if is_often_padded and (is_whole or is_repeated):
        return f"{padded[0]} has a leading zero"
    if is_declared_text and len(whole) == len(counts) and (has_one_width or is_repeated):
        return "its type is text"
    if is_repeated and len(counts) <= _MOST_VERSIONS:
        return _why_versions(counts)
    return None


def _why_versions(counts: Mapping[str, int]) -> str | None:
    """Nothing that writes quantities gives both 1.9 and 1.10."""
    dotted = [match for match in map(_DOTTED.fullmatch, counts) if match]
    shortest = min((len(match[1]) for match in dotted), default=0)
    if shortest != 1:  # as with a fixed number of significant digits
        return None
    for match in dotted:
        if match[1].endswith("0") and counts[match[0]] > 1:
            return f"{match[0]} ends in a zero"
    return None


def keep_codes_apart(spelling: Spelling, values: pd.Series) -> Spelling:
    """Returns a spelling under which no two of a column's codes are one word."""
    texts = pd.Series(as_text(values).unique(), dtype="str").str.strip()
    numerals = texts[texts.str.fullmatch(PLAIN_NUMBER)].tolist()
    as_written = replace(spelling, as_written=True)
    if len(set(map(as_written.word, numerals))) > len(set(map(spelling.word, numerals))):
        return as_written
    return spelling
