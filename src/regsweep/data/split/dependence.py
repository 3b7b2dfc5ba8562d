"""Looks for rows that a random split would leak through: those of one subject, or of a series.

Both are found in one way. Rows are paired, within a subject or with their neighbours in time, and
the pairs' *likeness* is 1 − (how much their targets differ) / (how much random pairs' do).
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...config.data import DataConfig
from ..description import Dependence
from ..table.useless import has_id_name
from .copies import hash_columns
from .moments import Moments, find_moments

_SUBJECT_WORDS = (
    "patient|subject|subj|participant|person|user|customer|client|speaker|student|author|writer|"
    "animal|donor|household|session|device|pid"
)
_SUBJECT_NAME = re.compile(
    rf"(?i)^({_SUBJECT_WORDS})[\W_]*(id|no|nr|num|number|nbr|name|code|key)?$"
)
# Later rows will have these same values, so a model does right to learn them.
_LASTING_NAME = re.compile(
    r"(?i)(^|[\W_])(product|sku|brand|store|shop|branch|department|region|country|state|county|city"
    r"|district|zip|postcode|category|type)[\W_]*(id|no|name|code)?$"
)
# The likeness at which the target nearly follows from a column, at which it mostly does, and at
# which a column that looks like a subject's code, or a date in any order, is worth a warning.
_NEARLY, _MOSTLY, _LARGELY = 0.97, 0.9, 0.5
# Rows that come in time order need less to be a series.
_SERIAL = 0.3
_MIN_PAIRS = 20
_MIN_LEVELS = 10
_MIN_MOMENTS = 20
_MOST_PANELS = 12
# Beyond this, only a column's name makes its whole numbers a candidate for a subject's code.
MOST_SEARCHED_CELLS = 5_000_000
MOST_SEARCHED_COLUMNS = 200


@dataclass(frozen=True)
class Evidence:
    """The main table's rows that have a target.

    Attributes:
        inputs: The kind and the parsed cells of each input.
        bystanders: The same, of columns that are left out.
    """

    inputs: dict[str, tuple[str, Any]]
    bystanders: dict[str, tuple[str, Any]]
    y: np.ndarray
    is_regression: bool

    @cached_property
    def rows(self) -> np.ndarray:
        """The rows that are no copy of an earlier one. Copies agree, whatever the column."""
        hashes = hash_columns((values for _, values in self.inputs.values()), len(self.y))
        return np.flatnonzero(~pd.DataFrame({"x": hashes, "y": self.y}).duplicated())

    @cached_property
    def shuffled(self) -> np.ndarray:
        return np.random.default_rng(0).permutation(self.rows)

    @cached_property
    def _ranks(self) -> np.ndarray:
        return pd.Series(self.y).rank().to_numpy()

    def difference(self, order: np.ndarray, levels: np.ndarray) -> tuple[float, int]:
        """Returns how much the targets of neighbours in one level differ, and the pairs' count."""
        is_pair = (np.diff(levels[order]) == 0) & (levels[order[1:]] >= 0)
        if not is_pair.any():
            return 0.0, 0
        if self.is_regression:  # in ranks, so that a few large targets do not decide
            differences = np.square(np.diff(self._ranks[order]))
        else:
            differences = np.diff(self.y[order]) != 0
        return float(differences[is_pair].mean()), int(is_pair.sum())

    def likeness(self, paired: tuple[float, int], by_chance: float) -> float:
        """Returns 0 where the pairs are too few to tell."""
        difference, n_pairs = paired
        n_telling = n_pairs if self.is_regression else 2 * n_pairs * by_chance
        if not by_chance or min(n_pairs, n_telling) < _MIN_PAIRS:
            return 0.0
        likeness = 1 - difference / by_chance
        return likeness if likeness > 4 / np.sqrt(n_telling) else 0.0


def find_dependence(
    evidence: Evidence, config: DataConfig, settled: Collection[str]
) -> Dependence | None:
    """Returns the finding to act on, or else the one to warn of, if there is any.

    Args:
        settled: Columns whose use the user has decided, which are therefore only warned of.
    """
    has_own_rows = bool(config.val_path or config.test_path)
    candidates = list(_subject_candidates(evidence))
    subjects = (_examine_subject(evidence, *candidate, config) for candidate in candidates)
    panels = [levels for _, levels, _ in candidates[:_MOST_PANELS]]
    moments = find_moments(evidence.inputs | evidence.bystanders)
    series = (_examine_series(evidence, each, panels) for each in moments)
    findings = [finding for finding in (*subjects, *series) if finding]
    for finding in findings:
        is_free = getattr(config, finding.key) == "auto" and finding.column not in settled
        if finding.is_certain and is_free and not has_own_rows:
            return finding.describe(is_applied=True)
    return findings[0].describe(is_applied=False) if findings else None


@dataclass(frozen=True)
class _Finding:
    column: str
    key: Any
    is_certain: bool
    observation: str

    def describe(self, *, is_applied: bool) -> Dependence:
        setting = f"data.{self.key}={self.column}"
        if is_applied and self.key == "group":
            advice = (
                f"so they are split by it, and it is no input, as with {setting}; "
                "set data.group=null if you will predict for these same values"
            )
        elif is_applied:
            advice = (
                f"so the latest are kept for testing, as with {setting}; "
                "set data.time=null if you will not predict later rows"
            )
        elif self.key == "group":
            advice = (
                f"so a random split may only test memory; set {setting} if it says whose row it "
                "is, or use data.drop if it is not known when predicting"
            )
        else:
            advice = f"so a random split is too easy; set {setting} if you will predict later rows"
        text = f"{self.observation}, {advice}"
        return Dependence(column=self.column, key=self.key, is_applied=is_applied, text=text)


def _subject_candidates(evidence: Evidence) -> Iterator[tuple[str, np.ndarray, Any]]:
    """Yields a column's name, its level in each row (-1 if blank) and its cells, by promise."""
    columns = evidence.inputs | evidence.bystanders
    is_small = len(columns) * len(evidence.y) <= MOST_SEARCHED_CELLS
    is_narrow = len(columns) <= MOST_SEARCHED_COLUMNS
    for name in sorted(columns, key=lambda name: (not _SUBJECT_NAME.match(name), name.casefold())):
        kind, values = columns[name]
        is_named = is_named_subject(name)
        if kind == "category" and (is_named or is_narrow or len(values.categories) >= _MIN_LEVELS):
            yield name, np.where(values == "", -1, values.codes), values
        is_searched = is_named or (is_small and is_narrow)
        if (
            kind == "number"
            and is_searched
            and np.array_equal(values, values.round(), equal_nan=True)
        ):
            yield name, pd.factorize(values, sort=True)[0], values


def is_named_subject(name: str) -> bool:
    return bool(_SUBJECT_NAME.match(name)) or has_id_name(name)


def _examine_subject(
    evidence: Evidence, name: str, levels: np.ndarray, values: Any, config: DataConfig
) -> _Finding | None:
    order = evidence.shuffled[np.argsort(levels[evidence.shuffled], kind="stable")]
    paired = evidence.difference(order, levels)
    # Among the filled rows alone: a column that is filled for only one class is a plain leak.
    is_filled = np.where(levels >= 0, 0, -1)
    by_chance, _ = evidence.difference(evidence.shuffled[levels[evidence.shuffled] >= 0], is_filled)
    likeness = evidence.likeness(paired, by_chance)
    if likeness < _LARGELY or paired[1] < 0.02 * len(order):
        return None
    sizes = np.bincount(levels[levels >= 0])
    n_levels = np.count_nonzero(sizes)
    n_classes = 2 if evidence.is_regression else int(evidence.y.max()) + 1
    is_named = is_named_subject(name)
    if not is_named and isinstance(values, np.ndarray):
        # In a quantity, unlike a code, neighbouring values have like targets too.
        firsts = order[np.unique(levels[order], return_index=True)[1]]
        if (
            n_levels < 2 * _MIN_LEVELS
            or evidence.difference(firsts, is_filled)[0] < 0.6 * by_chance
        ):
            return None
    is_suspect = is_named or (n_levels > n_classes and _look_like_codes(values))
    if not is_suspect and (likeness < _MOSTLY or n_levels < max(5, 2 * n_classes + 1)):
        return None
    n_folds = 0 if config.folds == "auto" else config.folds
    can_split = (
        n_levels >= max(_MIN_LEVELS, 3 * n_classes, 2 * n_folds)
        and sizes.max() <= len(levels) / 4
        and bool(evidence.inputs.keys() - {name})
    )
    is_person = bool(_SUBJECT_NAME.match(name))
    # Any fine category, such as a car's model, may explain most of a price.
    is_plain = likeness >= _NEARLY and (is_suspect or not evidence.is_regression)
    is_plain = is_plain and not _LASTING_NAME.search(name)
    is_certain = can_split and (is_plain or (is_person and likeness >= _MOSTLY))
    how = "nearly the same target" if likeness >= _MOSTLY else "like targets"
    observation = f"rows with the same {name} ({n_levels:,} values) have {how}"
    return _Finding(name, "group", bool(is_certain), observation)


def _look_like_codes(values: Any) -> bool:
    """Says whether levels are a serial number with one prefix, such as P001, P002."""
    if isinstance(values, np.ndarray):
        return False
    levels = [level for level in values.categories[:1000] if level]
    prefixes = {re.sub(r"\d+$", "", level) for level in levels}
    return len(prefixes) == 1 and prefixes != {""} and all(level[-1].isdigit() for level in levels)


def _examine_series(
    evidence: Evidence, moments: Moments, panels: list[np.ndarray]
) -> _Finding | None:
    """Takes the rows as one series, and then as a series for each level of another column."""
    name, column_times, times, is_date = moments
    rows = evidence.rows[np.isfinite(times[evidence.rows])]
    n_moments = len(np.unique(times[rows]))
    if n_moments < (_MIN_LEVELS if is_date else _MIN_MOMENTS):
        return None
    finding = None
    for levels in (np.zeros(len(times), np.int64), *panels):
        is_in_order = _is_in_order(rows[np.argsort(levels[rows], kind="stable")], times, levels)
        if not is_in_order and not is_date:
            continue
        # Rows of one moment stay in the file's order only if that is an order in time.
        start = rows if is_in_order else evidence.shuffled[np.isfinite(times[evidence.shuffled])]
        paired = evidence.difference(start[np.lexsort((times[start], levels[start]))], levels)
        at_random = evidence.shuffled[np.argsort(levels[evidence.shuffled], kind="stable")]
        likeness = evidence.likeness(paired, evidence.difference(at_random, levels)[0])
        if is_in_order and likeness >= _SERIAL:
            is_fine = len(np.unique(column_times[rows])) >= _MIN_MOMENTS
            is_certain = is_fine and _can_split_in_time(evidence, column_times)
            observation = f"the rows are in the order of {name}, and neighbours have like targets"
            return _Finding(name, "time", is_certain, observation)
        if likeness >= _LARGELY:
            observation = f"rows that are close in {name} have like targets"
            finding = _Finding(name, "time", False, observation)
    return finding


def _is_in_order(rows: np.ndarray, times: np.ndarray, levels: np.ndarray) -> bool:
    steps = np.diff(times[rows])[np.diff(levels[rows]) == 0]
    rises = steps[steps != 0] > 0
    return len(rises) >= _MIN_LEVELS - 1 and not 0.05 < rises.mean() < 0.95


def _can_split_in_time(evidence: Evidence, times: np.ndarray) -> bool:
    """Every row needs a time, every class a place in training, and each later part two classes."""
    if not np.isfinite(times).all():
        return False
    if evidence.is_regression:
        return True
    y = evidence.y[np.argsort(times, kind="stable")]
    train, val, test = np.split(y, [int(0.64 * len(y)), int(0.8 * len(y))])
    return len(np.unique(train)) == y.max() + 1 and min(np.ptp(val), np.ptp(test)) > 0
