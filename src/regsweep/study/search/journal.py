"""Writes a finished study as an Optuna journal, with its real values, for optuna-dashboard."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState, create_trial

from ...config.section import show
from ...results.runs import Run
from ...scoring.objective import Objective
from .sampler import quiet_optuna

_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED}


def write_journal(path: Path, runs: Sequence[Run], objective: Objective) -> None:
    """Writes an Optuna study for each arm."""
    trials = [run for run in runs if run.kind == "trial"]
    with quiet_optuna():
        storage = JournalStorage(
            JournalFileBackend(str(path), lock_obj=JournalFileOpenLock(str(path)))
        )
        for arm in dict.fromkeys(trial.arm for trial in trials):
            direction = (
                StudyDirection.MAXIMIZE if objective.higher_is_better else StudyDirection.MINIMIZE
            )
            study = optuna.create_study(storage=storage, study_name=arm, direction=direction)
            study.add_trials(to_optuna([trial for trial in trials if trial.arm == arm]))


def to_optuna(trials: Sequence[Run]) -> list[FrozenTrial]:
    """Returns one arm's trials, with the parameters that vary between them."""
    keys = dict.fromkeys(key for trial in trials for key in trial.params)
    columns = {key: _as_column([trial.params.get(key) for trial in trials]) for key in keys}
    columns = {key: column for key, column in columns.items() if not column[1].single()}
    return [
        create_trial(
            state=_STATES.get(trial.state, TrialState.FAIL),
            value=trial.value,
            params={
                key: values[row] for key, (values, _) in columns.items() if key in trial.params
            },
            distributions={
                key: found for key, (_, found) in columns.items() if key in trial.params
            },
            intermediate_values=dict(enumerate(trial.val, start=1)),
            user_attrs={"trial": trial.trial, "state": trial.state},
        )
        for row, trial in enumerate(trials)
    ]


def _as_column(values: list[Any]) -> tuple[list[Any], BaseDistribution]:
    if all(value is None or type(value) in (int, float) for value in values):
        numbers = [float(value or 0) for value in values]  # a max-norm that is off shows as 0
        low, high = min(numbers), max(numbers)
        return numbers, FloatDistribution(low, high, log=low > 0 and high > 20 * low)
    texts = [show(value) for value in values]
    return texts, CategoricalDistribution(sorted(set(texts)))
