"""The audit: reasons to doubt a sweep's result, each with the override that acts on it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

from ..config.catalogue import LIMITS, REGULARISERS
from ..config.keys import lookup
from ..config.section import show
from ..config.space import Range
from ..results import folder
from ..scoring.intervals import paired_interval
from .edges import find_edges
from .evidence import Evidence, Side
from .fit import judge_fit
from .wording import format_score, one_line

_MANY_DIVERGED = 0.15
_FEW_TEST_ROWS = 100
# The share by which a score must still improve over the last fifth of the epochs.
_STILL_IMPROVING = 0.02
# The share of its error by which the search's best score may flatter before that is worth acting on.
_FLATTERS = 0.1


@dataclass(frozen=True)
class Finding:
    """One that is not a warning only informs."""

    text: str
    override: str = ""
    is_warning: bool = True


Check = Callable[[Evidence], Iterator[Finding]]


def audit_lines(out: Path) -> list[str]:
    """Returns the findings on a sweep's results folder, a line each, for the terminal."""
    study = folder.read_study(out)
    findings = [] if study.command == "compare" else audit(Evidence.gather(out, study))[0]
    return [
        one_line(f"Audit: {item.text}" + f" Try {item.override}" * bool(item.override))
        for item in findings
    ]


def audit(evidence: Evidence) -> tuple[list[Finding], list[str]]:
    """Returns the findings, warnings first, and the names of the checks that found nothing."""
    results = {name: list(check(evidence)) for name, check in _CHECKS.items()}
    findings = [finding for found in results.values() for finding in found]
    findings.sort(key=lambda finding: not finding.is_warning)
    blind = _blind_checks(evidence)
    return findings, [
        name for name, found in results.items() if not found and _CHECKS[name] not in blind
    ]


def _blind_checks(evidence: Evidence) -> list[Check]:
    """Returns the checks that had nothing to look at, and so must not be said to have passed."""
    blind: list[Check] = [] if evidence.study.data.columns else [_check_leaks]
    blind += [_check_fit] if judge_fit(evidence).kind == "unknown" else []
    blind += [] if _limits_in_force(evidence) else [_check_limits]
    if evidence.study.command == "train":
        blind += [
            _check_procedure,
            _check_failures,
            _check_edges,
            _check_divergences,
            _check_optimism,
        ]
    return blind


def _check_leaks(evidence: Evidence) -> Iterator[Finding]:
    for leak in evidence.study.data.leaks:
        yield Finding(
            f"Possible leak: {leak}.", "'data.drop=[COLUMN]'" if evidence.study.data.columns else ""
        )


def _check_fit(evidence: Evidence) -> Iterator[Finding]:
    fit = judge_fit(evidence)
    if fit.kind == "underfits" and fit.train is not None:
        config = fit.side.config
        override = f"train.epochs={2 * config.train.epochs}"
        if config.capabilities.builds_layers:
            wider = show([2 * width for width in config.model.hidden] or [128])
            override = f"'model.hidden={wider}' {override}"  # quoted, since a shell would take the list for a pattern
        scores = f"training {format_score(fit.train)}, validation {format_score(fit.val)}"
        yield Finding(
            f"The {fit.side.name} underfits ({scores}), which no regulariser cures.", override
        )


def _check_edges(evidence: Evidence) -> Iterator[Finding]:
    for edge in find_edges(evidence):
        text = (
            f"The {edge.owner}'s {edge.key}={edge.value:g} is at the {edge.end} end of its range."
        )
        yield Finding(text, edge.override)


def _check_last_epoch(evidence: Evidence) -> Iterator[Finding]:
    if sides := [side for side in evidence.sides if _is_still_improving(evidence, side)]:
        who = " and the ".join(side.name for side in sides) + (
            " were" if len(sides) > 1 else " was"
        )
        n_epochs = max(side.config.train.epochs for side in sides)
        yield Finding(
            f"The {who} still improving at the last epoch.", f"train.epochs={2 * n_epochs}"
        )


def _is_still_improving(evidence: Evidence, side: Side) -> bool:
    n_epochs = side.val.shape[1]
    if n_epochs < side.config.train.epochs:
        return False
    if n_epochs == 1:
        return True
    curve = side.val.mean(axis=0)
    earlier, last = (
        evidence.best_of(curve[: -max(1, n_epochs // 5)]),
        evidence.best_of(curve[-max(1, n_epochs // 20) :]),
    )
    gain = evidence.objective.loss(earlier) - evidence.objective.loss(last)
    return gain > _STILL_IMPROVING * (evidence.error_of(earlier) or abs(earlier))


def _limits_in_force(evidence: Evidence) -> dict[str, float]:
    tree = evidence.winner.config.setting.model_dump()
    return {key: lookup(tree, key) for key in LIMITS if lookup(tree, key) is not None}


def _check_limits(evidence: Evidence) -> Iterator[Finding]:
    winner = evidence.winner
    for key, limit in _limits_in_force(evidence).items():
        if not any(key in run.bound for run in winner.runs):
            name = REGULARISERS[key].name
            text = f"The {winner.name}'s {name} of {limit:g} never bound, so it did nothing."
            yield Finding(text, f"{key}=null")


def _check_divergences(evidence: Evidence) -> Iterator[Finding]:
    trials, key = evidence.trials, "train.lr_multiplier"
    diverged = [trial for trial in trials if trial.state == "diverged"]
    if len(diverged) < max(2, _MANY_DIVERGED * len(trials)):
        return
    config = evidence.study.config
    typical = median(trial.params.get(key, config.train.lr_multiplier) for trial in diverged)
    override = f"{key}={typical / 3:.2g}"
    if isinstance(dimension := config.space.dimensions.get(key), Range):
        high = float(f"{typical / 2:.2g}")
        override = f"space.{key}.high={high:g}" + f" space.{key}.low={high / 10:g}" * (
            high <= dimension.low
        )
    yield Finding(
        f"{len(diverged):,} of {len(trials):,} trials diverged, which wastes the budget.", override
    )


def _check_failures(evidence: Evidence) -> Iterator[Finding]:
    if failed := [trial for trial in evidence.trials if trial.state == "failed"]:
        ((error, _),) = Counter(trial.error for trial in failed).most_common(1)
        example = next(trial for trial in failed if trial.error == error)
        cause = " ".join((error or "no reason was given").split())[:160].rstrip(".")
        text = (
            f"{len(failed):,} of {len(evidence.trials):,} trials failed, most often with: {cause}."
        )
        yield Finding(text, f"regsweep replay OUT --trial {example.trial}")


def _check_test_rows(evidence: Evidence) -> Iterator[Finding]:
    summary, data, n_test = evidence.summary, evidence.study.config.data, evidence.study.data.n_test
    can_grow = (
        not data.test_path
        and data.name not in ("mnist", "fashion_mnist")
        and data.test_fraction < 0.4
    )
    more_rows = (
        f"data.test_fraction={min(0.4, 2 * data.test_fraction):g}"
        if can_grow
        else "data.test_path=MORE_ROWS"
    )
    more_rows = more_rows if evidence.study.config.capabilities.splits_data else ""
    if summary.verdict == "unclear" and summary.difference and summary.baseline:
        margin = (summary.difference.high - summary.difference.low) / 2
        gaps = [
            a - b
            for a, b in zip(summary.best.test_by_seed, summary.baseline.test_by_seed, strict=True)
        ]
        unseen = f"to tell a difference below {margin:.2g}"
        mean, _, high = paired_interval(np.array(gaps)[:, None])
        if (high - mean) ** 2 > margin**2 / 2:  # the seeds alone account for most of the margin
            yield Finding(
                f"{len(gaps)} seeds are too few {unseen}.", f"confirm.seeds={3 * len(gaps)}"
            )
        elif margin:
            yield Finding(f"The test set, of {n_test:,} rows, is too small {unseen}.", more_rows)
    elif 0 < n_test < _FEW_TEST_ROWS:
        yield Finding(
            f"The test set, of {n_test} rows, is too small for its scores to be more than rough.",
            more_rows,
        )


def _check_optimism(evidence: Evidence) -> Iterator[Finding]:
    study, best, loss = evidence.study, evidence.summary.best, evidence.objective.loss
    trials = evidence.trials_of(evidence.winner)
    if len(trials) < 2:
        return
    top = min(
        (trial.value for trial in trials if trial.state == "complete" and trial.value is not None),
        key=loss,
    )
    on_its_rows = [
        run.value or 0 for run in evidence.winner.runs if run.fold == trials[0].fold
    ]  # folds may rotate
    later = (
        {"fresh seeds'": float(np.mean(on_its_rows)) if study.data.rotates else best.validation}
        if study.config.confirm.seeds
        else {}
    )
    later |= (
        {"test rows'": best.test[evidence.objective.name]}
        if evidence.objective.name in best.test
        else {}
    )
    if not later:
        return
    verbs = ["overstated" if loss(score) > loss(top) else "understated" for score in later.values()]
    gaps = [
        f"the {name} ({format_score(score)}) by {abs(score - top):.2g}"
        for name, score in later.items()
    ]
    gaps = [
        gap if index and verbs[0] == verbs[1] else f"{verbs[index]} {gap}"
        for index, gap in enumerate(gaps)
    ]
    is_warning = max(map(loss, later.values())) - loss(top) > _FLATTERS * (
        evidence.error_of(top) or abs(top)
    )
    can_fold = (
        len(trials[0].members) < 5
        and not study.config.data.val_path
        and study.config.capabilities.splits_data
    )
    override = (
        "data.folds=5" if can_fold else f"confirm.finalists={2 * study.config.confirm.finalists}"
    )
    text = f"The search's best score, {format_score(top)}, {' and '.join(gaps)}."
    yield Finding(text, override if is_warning else "", is_warning)


def _check_procedure(evidence: Evidence) -> Iterator[Finding]:
    config, summary, provenance = evidence.study.config, evidence.summary, evidence.provenance
    if evidence.study.command == "train":
        return
    if not config.search.baseline_trials:
        yield Finding(
            "Without a baseline there is no verdict.",
            f"search.baseline_trials={config.search.trials}",
        )
    elif summary.baseline is None:
        yield Finding(
            "No baseline trial came through.",
            f"search.baseline_trials={2 * config.search.baseline_trials}",
        )
    if not config.confirm.seeds:
        yield Finding(
            "Nothing was confirmed on fresh seeds, so the winner may be luck.", "confirm.seeds=5"
        )
    if summary.stopped_at:
        yield Finding(
            f"The timeout ended the search after {len(evidence.trials):,} trials.",
            "search.timeout=null",
        )
    if provenance and provenance.n_test_scorings > 1:
        text = f"The test rows were scored {provenance.n_test_scorings} times; stopping on a good look flatters."
        yield Finding(
            text,
            f"data.split_seed={config.data.split_seed + 1}"
            if config.capabilities.splits_data
            else "",
        )


_CHECKS: dict[str, Check] = {
    "leaking columns": _check_leaks,
    "underfitting": _check_fit,
    "a search cut short or left unconfirmed": _check_procedure,
    "failed trials": _check_failures,
    "too few test rows or seeds": _check_test_rows,
    "still improving at the last epoch": _check_last_epoch,
    "a setting at the edge of its range": _check_edges,
    "many divergences": _check_divergences,
    f"a {' or '.join(REGULARISERS[key].name for key in LIMITS)} that never bound": _check_limits,
    "an optimistic search": _check_optimism,
}
