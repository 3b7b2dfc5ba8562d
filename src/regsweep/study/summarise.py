"""Unseals the test rows once everything has been chosen, and sums up how it does on them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..analysis.rule import judge_rule
from ..config import Config
from ..config.baseline import without_regularisers
from ..config.keys import lookup
from ..results.runs import BASELINE, REGULARISED, Run
from ..results.scores import Choice
from ..results.study import Exported, Summary
from .choosing import choose
from .confirm.finalists import Finalist
from .confirm.held_out import Tested
from .search.live import RunContext
from .session import Session
from .tuning import Tuned, unseal_test_rows


@dataclass(frozen=True)
class Outcome:
    summary: Summary
    runs: list[Run]
    predictions: dict[str, np.ndarray]


def summarise(session: Session, context: RunContext, outcomes: list[Tuned]) -> Outcome:
    config = context.config
    objective = session.study.objective
    decision = choose(outcomes, context)

    scorer = unseal_test_rows(session, context)
    tests = {arm: scorer.test(finalist.runs) for arm, finalist in decision.finalists.items()}
    choices = {arm: describe_choice(decision.finalists[arm], tests[arm]) for arm in tests}
    if config.export.kind == "ensemble":
        exported_test = tests[decision.arm]
    else:
        exported_test = scorer.test(decision.exported, n_folds=1)
    best = tests[REGULARISED]
    baseline = tests.get(BASELINE)
    difference = None
    ensemble_difference = None
    if baseline and config.confirm.seeds:
        difference = scorer.difference(best.terms, baseline.terms)
        if best.ensemble and baseline.ensemble:
            ensemble_difference = scorer.difference(best.ensemble.terms, baseline.ensemble.terms)

    trials = [run for run in decision.runs if run.kind == "trial"]
    winner = decision.finalists[REGULARISED].trial
    rule = None
    if session.study.command == "sweep" and config.capabilities.chooses_optimiser:
        rule = judge_rule(trials, winner, config, objective)
    summary = Summary(
        metric=objective.name,
        higher_is_better=objective.higher_is_better,
        verdict=difference.verdict(objective) if difference else None,
        difference=difference,
        ensemble_difference=ensemble_difference,
        best=choices[REGULARISED],
        baseline=choices.get(BASELINE),
        exported=_describe_exported(decision.exported, exported_test, config),
        is_regularised=_is_regularised(winner, config),
        rule=rule,
        trials=dict(sorted(Counter(trial.state for trial in trials).items())),
        stopped_at=session.workspace.ledger.stopped_at,
    )
    return Outcome(summary, decision.runs, _gather_predictions(scorer.rows.y, best, exported_test))


def _describe_exported(runs: list[Run], tested: Tested, config: Config) -> Exported:
    return Exported(
        arm=runs[0].arm,
        kind=config.export.kind,
        params=runs[0].params,
        runs=tuple(run.name for run in runs),
        n_networks=sum(len(run.members) for run in runs) if config.export.kind == "ensemble" else 1,
        test=(tested.ensemble or tested).scores,
    )


def _gather_predictions(
    y: np.ndarray | None, best: Tested, exported: Tested
) -> dict[str, np.ndarray]:
    if y is None or best.ensemble is None or exported.ensemble is None:
        return {}
    return {
        "y": y,
        "best": best.ensemble.predicted,
        "exported": exported.ensemble.predicted,
    }


def _is_regularised(trial: Run, config: Config) -> bool:
    tree = config.with_values(trial.params).model_dump()
    return any(
        np.any(lookup(tree, key) != np.array(off))
        for key, off in without_regularisers(config.space)[1].items()
    )


def describe_choice(finalist: Finalist, tested: Tested) -> Choice:
    trial = finalist.trial
    assert trial.value is not None
    return Choice(
        arm=trial.arm,
        trial=trial.trial,
        params=trial.params,
        search_value=trial.value,
        validation=finalist.validation,
        runs=tuple(run.name for run in finalist.runs),
        test=tested.scores,
        test_by_seed=tuple(tested.terms.mean(axis=1).tolist()),
    )
