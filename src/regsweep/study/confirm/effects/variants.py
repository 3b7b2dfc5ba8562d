"""Trains variants of a finalist's settings, each of them once."""

import hashlib
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ....results.runs import REGULARISED, Run
from ...search.live import RunContext, train_to_end
from ..finalists import Finalist, on_fresh_seed
from .switches import Params


class OutOfTimeError(Exception):
    """The time limit leaves no room for some runs."""


class Variants:
    """The settings near one finalist's that have been trained.

    A variant is *screened* on the search's seed, to pick a rate or a strength cheaply, and
    *confirmed* on the finalists' fresh seeds. So no pick is made on the seeds that judge it.
    """

    def __init__(self, origin: Finalist, context: RunContext) -> None:
        self._trial = origin.trial
        self._context = context
        self._runs: dict[str, Run] = {}
        self.origin = replace(origin, runs=origin.runs[: context.config.confirm.seeds])
        self._n_stretches = 0

    @property
    def runs(self) -> list[Run]:
        return list(self._runs.values())

    def screen(self, settings: Sequence[Params]) -> list[Run]:
        """Returns a run for each setting, on the seed and rows of the search."""
        planned = [self._stand_for(params) for params in settings]
        runs = self._train(planned)
        self._discard_weights(runs)
        return runs

    def confirm(self, settings: Sequence[Params]) -> list[Finalist]:
        """Returns a finalist for each setting, on the fresh seeds."""
        self._train([run for params in settings for run in self._plan_seeds(params)])
        return [self._recall(params) for params in settings]

    def loss(self, run: Run) -> float:
        return math.inf if run.value is None else self._context.scheduler.objective.loss(run.value)

    def keep_weights_of(self, finalists: Iterable[Finalist]) -> None:
        """Frees the disk of all other variants. One that is needed after all is trained again."""
        kept = {run.name for finalist in finalists for run in finalist.runs}
        self._discard_weights(run for run in self.runs if run.name not in kept)

    def _plan_seeds(self, params: Params) -> list[Run]:
        if params == self.origin.params:
            return []
        variant = self._stand_for(params)
        n_seeds = len(self.origin.runs)
        return [on_fresh_seed(variant, index, self._context) for index in range(n_seeds)]

    def _recall(self, params: Params) -> Finalist:
        runs = [self._runs[run.name] for run in self._plan_seeds(params)]
        return Finalist(self._trial, runs, self._stand_for(params)) if runs else self.origin

    def _stand_for(self, params: Params) -> Run:
        trial = self._trial
        return Run(
            name=f"{trial.name}-variant-{_digest(params)}",
            kind="variant",
            arm=REGULARISED,
            trial=trial.trial,
            params=params,
            seed=trial.seed,
            fold=trial.fold,
        )

    def _train(self, planned: Sequence[Run]) -> list[Run]:
        context = self._context
        new = list({run.name: run for run in planned if run.name not in self._runs}.values())
        if new:
            self._n_stretches += 1
            n_epochs = sum(
                run.params.get("train.epochs", context.config.train.epochs) for run in new
            )
            stretch = f"effects {self._n_stretches} of {self.origin.template.name}"
            if not context.budget.allows(stretch, n_epochs):
                raise OutOfTimeError
            (trained,) = context.scheduler.run([train_to_end(new, context)])
            self._runs |= {run.name: run for run in trained}
        return [self._runs[run.name] for run in planned]

    def _discard_weights(self, runs: Iterable[Run]) -> None:
        for run in runs:
            for key in run.members:
                self._context.scheduler.store.discard_state(key)


def _digest(params: Params) -> str:
    return hashlib.sha256(json.dumps(params, sort_keys=True).encode()).hexdigest()[:8]
