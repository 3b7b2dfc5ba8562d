"""The audit: reasons to doubt a sweep's result, each with the override that acts on it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ...config.catalogue import LIMITS, REGULARISERS
from ..evidence import Evidence
from ..fit import judge_fit
from . import rows, search, training
from .finding import Finding

__all__ = ["Finding", "audit"]


@dataclass(frozen=True)
class _Check:
    """One that had nothing to look at, as `could_look` tells, is not said to have passed."""

    name: str
    run: Callable[[Evidence], Iterator[Finding]]
    could_look: Callable[[Evidence], bool] = lambda evidence: True


def _has_searched(evidence: Evidence) -> bool:
    return evidence.study.command != "train"


def _has_columns(evidence: Evidence) -> bool:
    return bool(evidence.study.data.columns)


def _has_counted_rows(evidence: Evidence) -> bool:
    return evidence.study.data.n_test > 0


def _has_training_scores(evidence: Evidence) -> bool:
    return judge_fit(evidence, evidence.baseline or evidence.recommended).kind != "unknown"


def _has_limits(evidence: Evidence) -> bool:
    return bool(evidence.recommended.limits)


_LIMIT_NAMES = " or ".join(REGULARISERS[key].name for key in LIMITS)
_CHECKS = (
    _Check("leaks", rows.check_leaks, _has_columns),
    _Check("underfitting", training.check_fit, _has_training_scores),
    _Check("a search cut short or left unconfirmed", search.check_procedure, _has_searched),
    _Check("failed trials", search.check_failures, _has_searched),
    _Check("very few test rows", rows.check_test_rows, _has_counted_rows),
    _Check("still improving at the last epoch", training.check_last_epoch),
    _Check("a setting at the edge of its range", search.check_edges, _has_searched),
    _Check("many divergences", search.check_divergences, _has_searched),
    _Check(f"a {_LIMIT_NAMES} that never bound", training.check_limits, _has_limits),
    _Check("an optimistic search", search.check_optimism, _has_searched),
)


def audit(evidence: Evidence) -> tuple[list[Finding], list[str]]:
    """Returns the findings, warnings first, and the names of the checks that found nothing."""
    findings: list[Finding] = []
    passed = []
    for check in _CHECKS:
        found = list(check.run(evidence))
        findings += found
        if not found and check.could_look(evidence):
            passed.append(check.name)
    findings.sort(key=lambda finding: not finding.is_warning)
    return findings, passed
