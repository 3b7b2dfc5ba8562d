"""A finished study, arranged for the report and the audit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..config import Config
from ..config.catalogue import LIMITS, REGULARISERS, is_off
from ..config.declarations import Regulariser
from ..config.keys import lookup
from ..config.section import show
from ..core.errors import InputError
from ..results import folder
from ..results.runs import Run, stack_curves
from ..results.scores import Choice
from ..results.study import Provenance, Study, Summary
from ..scoring.metrics import METRICS
from ..scoring.objective import Objective
from .wording import metric_label


@dataclass(frozen=True)
class Limit:
    """A regulariser that is a limit, and is on."""

    key: str
    regulariser: Regulariser
    value: float


@dataclass(frozen=True)
class Side:
    """The winner or the baseline, with the runs that stand for it."""

    name: str
    choice: Choice
    runs: list[Run]
    config: Config

    @property
    def n_networks(self) -> int:
        return sum(len(run.members) for run in self.runs)

    @property
    def limits(self) -> list[Limit]:
        tree = self.config.setting.model_dump()
        values = {key: lookup(tree, key) for key in LIMITS}
        return [Limit(key, REGULARISERS[key], value) for key, value in values.items() if value]

    @cached_property
    def val(self) -> np.ndarray:
        """(runs, epochs)."""
        return stack_curves([run.val for run in self.runs])

    @cached_property
    def train(self) -> np.ndarray:
        """(runs, epochs). A user's own training loop may record none."""
        return stack_curves([run.train for run in self.runs])


@dataclass(frozen=True)
class Evidence:
    out: Path
    study: Study
    summary: Summary
    provenance: Provenance | None
    winner: Side
    baseline: Side | None

    @classmethod
    def gather(cls, out: Path, study: Study) -> "Evidence":
        summary = study.summary
        if summary is None:
            raise InputError(f"{out} holds no finished sweep: {folder.STUDY} has no summary")

        def side(name: str, choice: Choice) -> Side:
            runs = [run for run in study.runs if run.name in choice.runs]
            return Side(name, choice, runs, study.config.with_values(choice.params))

        winner = side("network" if study.command == "train" else "winner", summary.best)
        baseline = side("baseline", summary.baseline) if summary.baseline else None
        return cls(out, study, summary, folder.read_provenance(out), winner, baseline)

    @property
    def objective(self) -> Objective:
        return self.study.objective

    @property
    def metric(self) -> str:
        """The objective's name in prose."""
        return metric_label(self.objective.name)

    @property
    def sides(self) -> list[Side]:
        return [self.winner, self.baseline] if self.baseline else [self.winner]

    @cached_property
    def trials(self) -> list[Run]:
        return [run for run in self.study.runs if run.kind == "trial"]

    def trials_of(self, side: Side) -> list[Run]:
        """Returns all the trials of a side's arm."""
        return [trial for trial in self.trials if trial.arm == side.choice.arm]

    def best_of(self, scores: np.ndarray) -> float:
        return float(scores.max() if self.objective.higher_is_better else scores.min())

    def error_of(self, score: float) -> float | None:
        """Returns how far a score is from perfect, or None if the perfect score is unknown."""
        error = 1 - score if self.objective.higher_is_better else score
        return error if self.objective.name in METRICS and error >= 0 else None


def final_scores(trials: Sequence[Run]) -> dict[str, float]:
    """Returns the scores of the trials that ran to the end, by name."""
    complete = [trial for trial in trials if trial.state == "complete"]
    return {trial.name: trial.value for trial in complete if trial.value is not None}


def spell(key: str, value: Any) -> str:
    return "off" if is_off(key, value) else show(value)
