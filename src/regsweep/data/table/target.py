"""Reads the target: which task it sets, its classes, and which rows have one."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...config.data import DataConfig
from ...core.errors import InputError
from ..dataset import Task
from ..description import Label, shorten
from .cells import MISSING, PLAIN_NUMBER, REPEATS, Spelling, as_text, distinct_texts
from .column import Column, parse_columns
from .kinds import ColumnDetector, spelling_of
from .strays import describe_strays, refuse_mostly_strays

_FEW_VALUES = 20
_FEW_ROWS = 5
# Beyond this, neighbouring whole numbers are one float.
_EXACT_FLOATS = 2**53


@dataclass(frozen=True)
class Target:
    """The target of all rows.

    Attributes:
        y: As in `Dataset`, for the rows that `is_present` marks.
    """

    task: Task
    classes: tuple[Label, ...]
    y: np.ndarray
    is_present: np.ndarray
    notes: tuple[str, ...]


def read_target(
    raw: pd.Series, is_main: np.ndarray, detector: ColumnDetector, kind: str | None = None
) -> Target:
    """Reads the target of all files. Only the rows of the main file decide its task and classes."""
    config = detector.config
    name = str(raw.name)
    column = detector.column(name, kind, is_quantity=config.task == "regression")
    if column.kind == "list":
        raise InputError(f"data.target={name}: it holds lists; choose one value for each row")
    if column.kind == "date" and config.task != "classification":
        raise InputError(
            f"data.target={name}: it holds dates; choose numbers or set data.task=classification"
        )
    if column.kind == "number" or (column.kind == "boolean" and config.task == "regression"):
        return _read_numbers(raw, column, is_main, config)
    if config.task == "regression":
        examples = shorten(raw[is_main].dropna().unique(), 3)
        raise InputError(
            f"data.task=regression: the target {name} holds {examples}; it should hold numbers"
        )
    spelling = replace(column.spelling, missing=spelling_of(config, MISSING).missing)
    keeps_text = column.kind == "category" and detector.is_declared_text(name)
    target = _read_classes(
        raw, replace(column, spelling=spelling), is_main, config, keeps_text=keeps_text
    )
    if name in detector.doubts and config.task == "auto":
        return replace(target, notes=(*target.notes, detector.doubts[name]))
    return target


def _read_numbers(
    raw: pd.Series, column: Column, is_main: np.ndarray, config: DataConfig
) -> Target:
    (parsed,) = parse_columns([column], raw.to_frame())
    numbers = parsed.values
    if np.isinf(numbers).any():
        raise InputError(
            f"the target {column.name} is infinite in {np.isinf(numbers).sum()} rows; "
            "mend or blank them"
        )
    has_number = ~np.isnan(numbers)
    main_numbers = numbers[has_number & is_main]
    if config.task == "classification" or (config.task == "auto" and _are_classes(main_numbers)):
        # A word among numbered classes, as in 1, 2, 3+, is a class too.
        is_exact = np.abs(numbers) < _EXACT_FLOATS
        texts = pd.Series(numbers).astype("str").where(is_exact, as_text(raw).to_numpy())
        is_too_long = bool((np.abs(numbers) > np.iinfo(np.int64).max).any())
        return _read_classes(texts, column, is_main, config, keeps_text=is_too_long)
    refuse_mostly_strays(column, parsed, "the table")
    if len(np.unique(main_numbers)) < 2:
        raise InputError(
            f"the target {column.name} has fewer than two values; choose another data.target"
        )
    notes = tuple(describe_strays(column, parsed))
    return Target("regression", (), numbers[has_number], has_number, notes)


def _are_classes(numbers: np.ndarray) -> bool:
    values, counts = np.unique(numbers, return_counts=True)
    if len(values) <= 2:
        return True
    is_few = len(values) <= _FEW_VALUES and counts.mean() >= REPEATS
    is_numbering = (
        values[0] in (0, 1)
        and np.ptp(values) == len(values) - 1
        and counts.min() >= counts.max() / 4 > 1
    )
    return bool((values == values.round()).all() and (is_few or is_numbering))


def _read_classes(
    raw: pd.Series,
    column: Column,
    is_main: np.ndarray,
    config: DataConfig,
    *,
    keeps_text: bool = False,
) -> Target:
    codes, texts = distinct_texts(raw)
    spellings = _spellings(
        texts, np.bincount(codes[is_main], minlength=len(texts)), column.spelling
    )
    labels = _labels(spellings, keeps_text)
    words = sorted(labels, key=lambda word: _sort_key(word, labels[word]))
    if len(words) < 2:
        found = f"only one class, {labels[words[0]]}" if words else "no values"
        raise InputError(
            f"the target {column.name} has {found}; choose a data.target with two or more"
        )
    numbers = {"": -1} | {word: number for number, word in enumerate(words)}
    unknown = [text for text in texts if column.spelling.word(text) not in numbers]
    if unknown:
        raise InputError(
            "data.val_path or data.test_path has classes that training lacks: "
            f"{shorten(unknown, 5)}; "
            f"spell them as in {shorten(labels.values(), 5)}, or remove those rows"
        )
    y = np.array([numbers[column.spelling.word(text)] for text in texts], np.int64)[codes]
    classes = tuple(labels[word] for word in words)
    notes = _check_classes(column.name, classes, np.bincount(y[is_main & (y >= 0)]))
    notes += [
        f"{shorten(same)} are one class (data.case_sensitive)"
        for same in spellings.values()
        if len(same) > 1
    ]
    if config.task == "auto" and column.kind == "number" and len(classes) > 2:
        notes.append(
            f"the whole numbers in {column.name} are taken for classes (data.task=regression)"
        )
    return Target("classification", classes, y[y >= 0], y >= 0, tuple(notes))


def _spellings(texts: list[str], counts: np.ndarray, spelling: Spelling) -> dict[str, list[str]]:
    """Returns the ways in which each class is written, the commonest first."""
    totals = pd.Series(counts).groupby(texts).sum().sort_values(ascending=False, kind="stable")
    spellings: dict[str, list[str]] = {}
    for text in totals.index[totals > 0]:
        word = spelling.word(text)
        if word:
            spellings.setdefault(word, []).append(text)
    return spellings


def _labels(spellings: dict[str, list[str]], keeps_text: bool) -> dict[str, Any]:
    """Returns each class's label. All have one type: booleans, whole numbers, numbers or text."""
    written = {word: same[0] for word, same in spellings.items()}
    if keeps_text:
        return written
    if all(text.lower() in ("true", "false") for text in written.values()):
        return {word: word == "yes" for word in spellings}
    for convert in (int, float):
        try:
            labels = {word: convert(word) for word in spellings}
        except ValueError:
            continue
        if all(_is_spelt(label, written[word]) for word, label in labels.items()):
            return labels
    return {word: word if text == f"{word}.0" else text for word, text in written.items()}


def _is_spelt(number: float, text: str) -> bool:
    """Says whether a number keeps all of a text's meaning: 7 does of 7.0, but not of 007."""
    exact = Spelling(missing=(), as_written=True)
    return bool(re.fullmatch(PLAIN_NUMBER, text)) and exact.word(str(number)) == exact.word(text)


def _sort_key(word: str, label: Label) -> Any:
    is_word = isinstance(label, str) and not re.fullmatch(PLAIN_NUMBER, label)
    return word if is_word else label


def _check_classes(name: str, classes: tuple[Label, ...], counts: np.ndarray) -> list[str]:
    if counts.mean() < 2:
        raise InputError(
            f"the target {name} has {len(classes):,} classes in {counts.sum():,} rows, "
            "too many to learn; bring more rows, or check data.target and data.task"
        )
    rare = [
        f"{label} ({count})"
        for label, count in zip(classes, counts, strict=True)
        if count < _FEW_ROWS
    ]
    return [f"too few rows to appear in every split: class {shorten(rare, 5)}"] if rare else []
