"""Tests a comparison's tuned arms, and makes the rows of its table."""

from itertools import permutations

import numpy as np

from ..analysis.settings import regularisers_on
from ..config import Config
from ..config.catalogue import LIMITS
from ..config.compare import ArmConfig
from ..config.keys import lookup
from ..results.comparison import Comparison, Row, judge_row
from ..results.study import Study
from .compare_values import write_terms
from .confirm.finalists import Finalist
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
            verdict = judge_row(difference, objective)
            is_misnamed = row.idle and verdict == "better"
            changes |= {"difference": difference, "verdict": None if is_misnamed else verdict}
        rows.append(row.model_copy(update=changes))
    rows = _hold_against_parts(rows, tests, scorer, context)
    if over:
        write_terms(session.workspace.staging, tests, scorer.rows)
    comparison = Comparison(
        metric=objective.name,
        higher_is_better=objective.higher_is_better,
        reference=arms[0].name,
        over=over,
        level=level,
        rows=rows,
        stopped_at=session.workspace.ledger.stopped_at,
    )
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
        chosen = {
            key: choice.params[key] for key in tuned.arm.space.dimensions if key in choice.params
        }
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
            "idle": _find_idle(tuned.best, context.config),
        }
    )


def _find_idle(finalist: Finalist, config: Config) -> tuple[str, ...]:
    on = regularisers_on(config.with_values(finalist.params))
    bound = {key for run in finalist.runs for key in run.bound}
    return tuple(key for key in LIMITS if key in on and key not in bound)


def _hold_against_parts(
    rows: list[Row], tests: list[Tested | None], scorer: HeldOutScorer, context: RunContext
) -> list[Row]:
    """Notes where an arm that joins regularisers does not clearly beat one with only some."""
    objective = context.scheduler.objective
    trained = {}
    for row, tested in zip(rows, tests, strict=True):
        if row.best and tested and not row.of:
            on = set(regularisers_on(context.config.with_values(row.best.params)))
            trained[row.arm] = on, tested.terms
    matched_by: dict[str, str] = {}
    for (arm, (on, terms)), (part, (part_on, part_terms)) in permutations(trained.items(), 2):
        is_part = part_on and part_on < on
        if is_part and scorer.difference(terms, part_terms).verdict(objective) != "better":
            matched_by.setdefault(arm, part)
    return [row.model_copy(update={"no_better_than": matched_by.get(row.arm)}) for row in rows]
