"""Checks of the rows: whether they leak, and whether enough of them were tested on."""

from collections.abc import Iterator

import numpy as np

from ...config import Config
from ...scoring.intervals import paired_interval
from ..evidence import Evidence
from .finding import Finding

_FEW_TEST_ROWS = 100
_MOST_TEST_FRACTION = 0.4


def check_leaks(evidence: Evidence) -> Iterator[Finding]:
    data = evidence.study.data
    override = "'data.drop=[COLUMN]'" if data.columns else ""
    for leak in data.leaks:
        yield Finding(f"Possible leak: {leak}.", override)


def check_test_rows(evidence: Evidence) -> Iterator[Finding]:
    summary = evidence.summary
    n_test = evidence.study.data.n_test
    more_rows = _ask_for_more_rows(evidence.study.config)
    if summary.verdict == "unclear" and summary.difference and summary.baseline:
        margin = (summary.difference.high - summary.difference.low) / 2
        gaps = np.subtract(summary.best.test_by_seed, summary.baseline.test_by_seed)
        unseen = f"to tell a difference below {margin:.2g}"
        mean, _, high = paired_interval(gaps[:, None])
        if (high - mean) ** 2 > margin**2 / 2:  # the seeds alone account for most of the margin
            more_seeds = f"confirm.seeds={3 * len(gaps)}"
            yield Finding(f"{len(gaps)} seeds are too few {unseen}.", more_seeds)
        elif margin:
            yield Finding(f"The test set, of {n_test:,} rows, is too small {unseen}.", more_rows)
    elif 0 < n_test < _FEW_TEST_ROWS:
        yield Finding(
            f"The test set, of {n_test} rows, is too small for its scores to be more than rough.",
            more_rows,
        )


def _ask_for_more_rows(config: Config) -> str:
    data = config.data
    if not config.capabilities.splits_data:
        return ""
    has_fixed_test_rows = data.test_path or data.name in ("mnist", "fashion_mnist")
    if has_fixed_test_rows or data.test_fraction >= _MOST_TEST_FRACTION:
        return "data.test_path=MORE_ROWS"
    return f"data.test_fraction={min(_MOST_TEST_FRACTION, 2 * data.test_fraction):g}"
