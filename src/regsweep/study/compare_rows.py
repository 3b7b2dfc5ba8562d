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
    config, objective = session.study.config, session.study.objective
    outcomes[0].require_best()
    arms, over, by_name = (
        config.compare.chosen_arms,
        config.compare.over,
        {own.arm.name: own for own in outcomes},
    )
    level = 1 - 0.05 / (max(1, len(arms) - 1) * max(1, len(config.compare.values)))
    scorer = unseal_test_rows(session, context)
    tests = [_test(arm, by_name[arm.of or arm.name], scorer) for arm in arms]
    rows: list[Row] = []
    for arm, tested in zip(arms, tests, strict=True):
        changes = {"at": lookup(config.model_dump(mode="json"), over) if over else None}
        if rows and tested and tests[0]:
            difference = scorer.difference(tested.terms, tests[0].terms, level)
            changes |= {"difference": difference, "verdict": difference.verdict(objective)}
        rows.append(
            _make_row(arm, by_name[arm.of or arm.name], tested, scorer, context).model_copy(
                update=changes
            )
        )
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
    return (
        Tested(tested.ensemble.scores, tested.ensemble.terms)
        if arm.ensemble and tested.ensemble
        else tested
    )


def _make_row(
    arm: ArmConfig, tuned: Tuned, tested: Tested | None, scorer: HeldOutScorer, context: RunContext
) -> Row:
    row = Row(arm=arm.name, of=arm.of, n_trials=0 if arm.of else len(tuned.trials))
    if tuned.best is None or tested is None:
        return row
    choice, interval = describe_choice(tuned.best, tested), scorer.difference(tested.terms, 0.0)
    ensemble = (
        {"ensemble": tested.ensemble.scores[context.scheduler.objective.name]}
        if tested.ensemble
        else {}
    )
    probes = {} if arm.of else probe_runs(tuned.best.runs, context)
    return row.model_copy(
        update={
            "best": choice,
            "n": len(tested.terms),
            "mean": interval.mean,
            "spread": float(np.std(choice.test_by_seed, ddof=1)) if len(tested.terms) > 1 else None,
            "low": interval.low,
            "high": interval.high,
            "probes": ensemble | {name: mean for name, (mean, _, _) in probes.items()},
            "probe_intervals": {name: (low, high) for name, (_, low, high) in probes.items()},
            "tuned": {}
            if arm.of
            else {key: choice.params[key] for key in tuned.arm.space.dimensions},
        }
    )
