"""Checks of the rows: whether they leak, and whether enough of them were tested on."""

import shlex
from collections.abc import Iterator

from ...config.section import show
from ..evidence import Evidence
from ..settling import ask_for_more_rows
from .finding import Finding

_FEW_TEST_ROWS = 100


def check_leaks(evidence: Evidence) -> Iterator[Finding]:
    config = evidence.study.config
    data = evidence.study.data
    override = ""
    if data.leaking_columns:
        override = shlex.quote(f"data.drop={show([*config.data.drop, *data.leaking_columns])}")
    elif data.columns:
        override = "'data.drop=[COLUMN]'"
    for leak in data.leaks:
        yield Finding(f"Possible leak: {leak}.", override)
    for dependence in data.dependences:
        if dependence.is_applied:
            yield Finding(f"Leak avoided: {dependence.text}.", is_warning=False)
        else:
            yield Finding(f"Possible leak: {dependence.text}.", dependence.override)


def check_test_rows(evidence: Evidence) -> Iterator[Finding]:
    n_test = evidence.study.data.n_test
    if 0 < n_test < _FEW_TEST_ROWS:
        yield Finding(
            f"The test set, of {n_test} rows, is too small for its scores to be more than rough.",
            ask_for_more_rows(evidence.study.config),
        )
