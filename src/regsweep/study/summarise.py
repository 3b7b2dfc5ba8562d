"""From tuned arms to the summary: what is exported, and then how everything does on the test rows."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..analysis.rule import judge_rule
from ..config import Config
from ..config.baseline import without_regularisers
from ..config.keys import lookup
from ..core.errors import RegsweepError
from ..results.runs import Run
from ..results.scores import Choice
from ..results.study import Exported, Summary
from .confirm.finalists import Finalist, refit_params
from .confirm.held_out import Tested
from .search.live import RunContext, train_to_end
from .session import Session
from .tuning import Tuned, all_runs, unseal_test_rows


@dataclass(frozen=True)
class Outcome:
    summary: Summary
    runs: list[Run]
    predictions: dict[str, np.ndarray]


def summarise(session: Session, context: RunContext, outcomes: list[Tuned]) -> Outcome:
    """Compares the first arm with the second, if there is one and any of its trials came through."""
    config, objective = context.config, session.study.objective
    winner, baseline = outcomes[0].require_best(), outcomes[1].best if len(outcomes) > 1 else None
    finalists = [winner, baseline] if baseline else [winner]
    chosen = min(finalists, key=lambda finalist: objective.loss(finalist.validation))
    kind = config.export.kind
    exported_runs = {"ensemble": chosen.runs, "single": chosen.runs[:1]}.get(kind) or _refit(
        chosen, context
    )

    scorer = unseal_test_rows(session, context)
    tests = [scorer.test(finalist.runs) for finalist in finalists]
    exported_test = (
        tests[finalists.index(chosen)]
        if kind == "ensemble"
        else scorer.test(exported_runs, n_folds=1)
    )
    difference = ensemble_difference = None
    if baseline and config.confirm.seeds:
        difference = scorer.difference(tests[0].terms, tests[1].terms)
        if tests[0].ensemble and tests[1].ensemble:
            ensemble_difference = scorer.difference(
                tests[0].ensemble.terms, tests[1].ensemble.terms
            )

    runs = all_runs(outcomes) + (exported_runs if kind == "refit" else [])
    trials = [run for run in runs if run.kind == "trial"]
    summary = Summary(
        metric=objective.name,
        higher_is_better=objective.higher_is_better,
        verdict=difference.verdict(objective) if difference else None,
        difference=difference,
        ensemble_difference=ensemble_difference,
        best=describe_choice(winner, tests[0]),
        baseline=describe_choice(baseline, tests[1]) if baseline else None,
        exported=_describe_exported(exported_runs, exported_test, config),
        is_regularised=_is_regularised(winner.trial, config),
        rule=judge_rule(trials, winner.trial, config, objective)
        if session.study.command == "sweep" and config.capabilities.chooses_optimiser
        else None,
        trials=dict(sorted(Counter(trial.state for trial in trials).items())),
        stopped_at=session.workspace.ledger.stopped_at,
    )
    return Outcome(summary, runs, _gather_predictions(scorer.rows.y, tests[0], exported_test))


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


def _refit(finalist: Finalist, context: RunContext) -> list[Run]:
    """Trains one network on training and validation rows, for as many epochs as the finalist's runs kept."""
    trial = finalist.trial
    epochs = round(sum(run.kept_epoch for run in finalist.runs) / len(finalist.runs))
    params = refit_params(trial.params, epochs)
    run = Run(
        name=f"{trial.name}-refit",
        kind="refit",
        arm=trial.arm,
        trial=trial.trial,
        params=params,
        seed=trial.seed,
    )
    (runs,) = context.scheduler.run([train_to_end([run], context)])
    if runs[0].state != "complete":
        raise RegsweepError(
            f"the refit did not finish ({runs[0].error}); export.kind=ensemble needs none"
        )
    return runs
