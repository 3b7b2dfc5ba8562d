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
from ..results.runs import BASELINE, REGULARISED, Run, stack_curves
from ..results.scores import Choice
from ..results.study import FORMAT, Provenance, Study, Summary
from ..scoring.metrics import METRICS
from ..scoring.objective import Objective
from .settings import regularisers_on
from .wording import metric_label


@dataclass(frozen=True)
class Limit:
    """A regulariser that is a limit, and is on."""

    key: str
    regulariser: Regulariser
    value: float


@dataclass(frozen=True, eq=False)
class Side:
    """An arm's choice, with the runs that stand for it.

    Attributes:
        name: What a sentence calls it, after "the".
        title: What a table or a chart calls it.
    """

    name: str
    title: str
    choice: Choice
    runs: list[Run]
    config: Config

    @cached_property
    def regularisers(self) -> dict[str, Any]:
        """The strength of each that is on, by its key."""
        return regularisers_on(self.config)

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
    """A sweep's records.

    Attributes:
        home: Its results folder, as commands should name it.
        stored_format: That of the folder's files, which are not migrated.
    """

    study: Study
    provenance: Provenance | None = None
    home: Path = Path("OUT")
    stored_format: int = FORMAT

    @property
    def summary(self) -> Summary:
        if self.study.summary is None:
            raise InputError(f"{self.home} holds no finished sweep: {folder.STUDY} has no summary")
        return self.study.summary

    @cached_property
    def regularised(self) -> Side:
        if self.study.command == "train":
            return self._side(self.summary.best, "network", "network")
        return self._side(self.summary.best, "regularised network", REGULARISED)

    @cached_property
    def baseline(self) -> Side | None:
        choice = self.summary.baseline
        return self._side(choice, BASELINE, BASELINE) if choice else None

    @cached_property
    def current(self) -> Side | None:
        choice = self.summary.current
        return self._side(choice, "module as written", "as written") if choice else None

    @property
    def sides(self) -> list[Side]:
        """The recommended one comes first."""
        sides = [side for side in (self.regularised, self.baseline, self.current) if side]
        return sorted(sides, key=lambda side: side.choice is not self.summary.recommended)

    @property
    def recommended(self) -> Side:
        return self.sides[0]

    @property
    def leader(self) -> Side:
        """The best of the sides that were searched, on the validation rows."""
        if self.recommended is not self.current:
            return self.recommended
        return min(self.sides[1:], key=lambda side: self.objective.loss(side.choice.validation))

    def _side(self, choice: Choice, name: str, title: str) -> Side:
        if choice is self.summary.recommended and self.study.command != "train":
            title += " (recommended)"
        runs = [run for run in self.study.runs if run.name in choice.runs]
        return Side(name, title, choice, runs, self.study.config.with_values(choice.params))

    @property
    def objective(self) -> Objective:
        return self.study.objective

    @property
    def metric(self) -> str:
        """The objective's name in prose."""
        return metric_label(self.objective.name)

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
