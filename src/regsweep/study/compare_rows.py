"""Tests a comparison's tuned arms, and makes the rows of its table."""

import numpy as np

from ..config.compare import ArmConfig
from ..config.keys import lookup
from ..results import folder
from ..results.comparison import Comparison, Row
from ..results.study import Study
from .confirm.held_out import Tested
from .confirm.probes import probe_runs
from .confirm.testing import HeldOutScorer
from .search.live import RunContext
from .session import Session
from .summarise import describe_choice
from .tuning import Tuned, all_runs, unseal_test_rows


def conclude(session: Session, context: RunContext, outcomes: list[Tuned]) -> Study:
    config = session.study.config
    objective = session.study.objective
    arms = config.compare.chosen_arms
    over = config.compare.over
    by_name = {tuned.arm.name: tuned for tuned in outcomes}
    by_name[arms[0].name].require_best()
    level = 1 - 0.05 / (max(1, len(arms) - 1) * max(1, len(config.compare.values)))
    value = lookup(config.model_dump(mode="json"), over) if over else None

    scorer = unseal_test_rows(session, context)
    tests = [_test(arm, by_name[arm.of or arm.name], scorer) for arm in arms]
    reference = tests[0]
    rows: list[Row] = []
    for arm, tested in zip(arms, tests, strict=True):
        row = _make_row(arm, by_name[arm.of or arm.name], tested, scorer, context)
        changes = {"at": value}
        if tested and reference and tested is not reference:
            difference = scorer.difference(tested.terms, reference.terms, level)
            changes |= {"difference": difference, "verdict": difference.verdict(objective)}
        rows.append(row.model_copy(update=changes))
    comparison = Comparison(
        metric=objective.name,
        higher_is_better=objective.higher_is_better,
        reference=arms[0].name,
        over=over,
        level=level,
        rows=rows,
        stopped_at=session.workspace.ledger.stopped_at,
    )
    folder.write_record(session.workspace.staging / folder.SUMMARY, comparison)
    return session.study.model_copy(update={"runs": all_runs(outcomes), "comparison": comparison})


def _test(arm: ArmConfig, tuned: Tuned, scorer: HeldOutScorer) -> Tested | None:
    if tuned.best is None:
        return None
    tested = scorer.test(tuned.best.runs, changes=arm.set if arm.of else None)
    if arm.ensemble and tested.ensemble:
        return Tested(tested.ensemble.scores, tested.ensemble.terms)
    return tested


def _make_row(
    arm: ArmConfig, tuned: Tuned, tested: Tested | None, scorer: HeldOutScorer, context: RunContext
) -> Row:
    row = Row(arm=arm.name, of=arm.of, n_trials=0 if arm.of else len(tuned.trials))
    if tuned.best is None or tested is None:
        return row
    choice = describe_choice(tuned.best, tested)
    interval = scorer.difference(tested.terms, 0.0)
    probes = {}
    probe_intervals = {}
    chosen = {}
    if tested.ensemble:
        probes["ensemble"] = tested.ensemble.scores[context.scheduler.objective.name]
    if not arm.of:
        chosen = {key: choice.params[key] for key in tuned.arm.space.dimensions}
        for name, (mean, low, high) in probe_runs(tuned.best.runs, context).items():
            probes[name] = mean
            probe_intervals[name] = (low, high)
    return row.model_copy(
        update={
            "best": choice,
            "n": len(tested.terms),
            "mean": interval.mean,
            "spread": float(np.std(choice.test_by_seed, ddof=1)) if len(tested.terms) > 1 else None,
            "low": interval.low,
            "high": interval.high,
            "probes": probes,
            "probe_intervals": probe_intervals,
            "tuned": chosen,
        }
    )
