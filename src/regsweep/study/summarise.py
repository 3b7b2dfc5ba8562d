"""Unseals the test rows once everything has been chosen, and sums up how it does on them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..analysis.rule import judge_rule
from ..config import Config
from ..results.runs import BASELINE, CURRENT, REGULARISED, Run
from ..results.scores import Choice, Current, Difference, Verdict
from ..results.study import Exported, Rule, Summary
from ..scoring.objective import Objective
from .choosing import Decision, choose
from .confirm.effects.switches import find_switches
from .confirm.effects.verdicts import score_effects
from .confirm.finalists import Finalist
from .confirm.held_out import Tested
from .confirm.testing import HeldOutScorer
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
    finalists = decision.finalists

    scorer = unseal_test_rows(session, context)
    scorer.keep_weights_of(decision.exported)
    tests = {arm: scorer.test(finalist.runs) for arm, finalist in finalists.items()}
    n_folds = None if config.export.kind == "ensemble" else 1
    exported = scorer.test(decision.exported, n_folds)
    constant = scorer.rows.hold_against_constant(exported)
    has_learnt = constant is None or constant.is_beaten
    difference, ensemble_difference = _hold_against_baseline(tests, scorer, config)
    best = finalists[REGULARISED]
    is_regularised = any(switch.is_on(best.params) for switch in find_switches(config))
    trials = [run for run in decision.runs if run.kind == "trial"]
    summary = Summary(
        metric=objective.name,
        higher_is_better=objective.higher_is_better,
        verdict=_judge(difference, objective, may_be_better=has_learnt and is_regularised),
        difference=difference,
        ensemble_difference=ensemble_difference,
        best=describe_choice(best, tests[REGULARISED]),
        baseline=_describe_baseline(decision, tests),
        exported=_describe_exported(decision.exported, exported, config),
        is_regularised=is_regularised,
        rule=_judge_rule(session, trials, best),
        trials=dict(sorted(Counter(trial.state for trial in trials).items())),
        stopped_at=session.workspace.ledger.stopped_at,
        constant=constant.scores if constant else None,
        learnt=constant.is_beaten if constant else None,
        current=_describe_current(decision, tests, scorer, context),
    )
    if decision.ablation:
        ablation = decision.ablation
        effects, stand_ins = score_effects(ablation, scorer, objective, has_learnt=has_learnt)
        summary = summary.model_copy(
            update={"effects": effects, "stand_ins": stand_ins, "unmeasured": ablation.unmeasured}
        )
    predictions = _gather_predictions(scorer.rows.y, tests[REGULARISED], exported)
    return Outcome(summary, decision.runs, predictions)


def _hold_against_baseline(
    tests: Mapping[str, Tested], scorer: HeldOutScorer, config: Config
) -> tuple[Difference | None, Difference | None]:
    """Returns the difference between the single networks, and that between the ensembles."""
    if BASELINE not in tests or not config.confirm.seeds:
        return None, None
    best = tests[REGULARISED]
    baseline = tests[BASELINE]
    difference = scorer.difference(best.terms, baseline.terms)
    if best.ensemble is None or baseline.ensemble is None:
        return difference, None
    return difference, scorer.difference(best.ensemble.terms, baseline.ensemble.terms)


def _judge(
    difference: Difference | None, objective: Objective, *, may_be_better: bool
) -> Verdict | None:
    if difference is None:
        return None
    verdict = difference.verdict(objective)
    return "unclear" if verdict == "better" and not may_be_better else verdict


def _judge_rule(session: Session, trials: list[Run], best: Finalist) -> Rule | None:
    study = session.study
    if study.command != "sweep" or not study.config.capabilities.chooses_optimiser:
        return None
    return judge_rule(trials, best.template, study.config, study.objective)


def _describe_baseline(decision: Decision, tests: Mapping[str, Tested]) -> Choice | None:
    if BASELINE not in tests:
        return None
    return describe_choice(decision.finalists[BASELINE], tests[BASELINE])


def _describe_current(
    decision: Decision, tests: Mapping[str, Tested], scorer: HeldOutScorer, context: RunContext
) -> Current | None:
    if CURRENT not in tests:
        return None
    choice = describe_choice(decision.finalists[CURRENT], tests[CURRENT])
    if not context.config.confirm.seeds:
        return Current(**dict(choice), difference=None, verdict=None)
    difference = scorer.difference(tests[decision.leader].terms, tests[CURRENT].terms)
    verdict = difference.verdict(context.scheduler.objective)
    return Current(**dict(choice), difference=difference, verdict=verdict)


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
    return {"y": y, "best": best.ensemble.predicted, "exported": exported.ensemble.predicted}


def describe_choice(finalist: Finalist, tested: Tested) -> Choice:
    trial = finalist.trial
    assert trial.value is not None
    return Choice(
        arm=finalist.template.arm,
        trial=trial.trial,
        params=finalist.params,
        search_value=trial.value,
        validation=finalist.validation,
        runs=tuple(run.name for run in finalist.runs),
        test=tested.scores,
        test_by_seed=tuple(tested.terms.mean(axis=1).tolist()),
    )
