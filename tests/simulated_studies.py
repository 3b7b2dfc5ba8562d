"""The real choosing and testing of a sweep, on scores that come from a formula."""

import zlib
from collections import Counter
from types import SimpleNamespace

import numpy as np

from regsweep.config import OFF
from regsweep.config.compose import load_config
from regsweep.results.runs import Run
from regsweep.scoring.objective import Objective
from regsweep.study import choosing
from regsweep.study.confirm import extra_seeds, finalists
from regsweep.study.confirm.effects import variants
from regsweep.study.confirm.effects.verdicts import score_effects
from regsweep.study.confirm.held_out import Tested
from regsweep.study.confirm.testing import paired_difference
from regsweep.study.search.arms import Arm
from regsweep.study.tuning import Tuned

RATE = "train.lr_multiplier"
SEARCHED = ("reg.dropout.input", "reg.dropout.hidden", "reg.l1", "reg.l2", "reg.max_norm")
N_ROWS = 200


def config_with(values=None):
    """The five regularisers above are searched, whatever else the default space has."""
    others = {key: off for key, off in OFF.items() if key not in SEARCHED}
    return load_config(others | (values or {}))


def finish(task):
    try:
        next(task)
    except StopIteration as end:
        return end.value
    raise AssertionError("a simulated task has nothing to wait for")


class SimulatedStudy:
    """Stands in for the workers and for the test rows.

    Args:
        loss: The true loss of some params, or None if they diverge.
        noise: The spread of a network's loss between seeds. Each setting also has its luck with
            each row, with heavy tails, as a log loss has.
    """

    def __init__(self, monkeypatch, config, loss, *, noise=0.0, seed=0, higher_is_better=False):
        self.config = config
        self.loss = loss
        self.noise = noise
        self.seed = seed
        self.objective = Objective(name="score", higher_is_better=higher_is_better)
        self.refused = set()
        self.n_stretches = 0
        self.trained = Counter()
        self.diverges = lambda run: False
        self.binds = lambda params: True
        for module in (variants, finalists, extra_seeds, choosing):
            monkeypatch.setattr(module, "train_to_end", self._train)
        scheduler = SimpleNamespace(
            objective=self.objective, run=lambda tasks: [finish(task) for task in tasks]
        )
        self.context = SimpleNamespace(
            config=config, scheduler=scheduler, budget=self, fold_at=lambda turn: None
        )

    def allows(self, name, n_epochs):
        self.n_stretches += 1
        return self.n_stretches not in self.refused and name.split(" from ")[0] not in self.refused

    def choose(self, **settings_by_arm):
        """Takes each arm's trials as params. A regulariser that they leave out is off."""
        outcomes = []
        for arm, settings in settings_by_arm.items():
            first = 100 * len(outcomes)
            planned = [
                Run(
                    name=f"{arm}-{index}",
                    kind="trial",
                    arm=arm,
                    trial=first + index,
                    params={key: OFF[key] for key in SEARCHED} | {RATE: 10.0} | params,
                    seed=0,
                )
                for index, params in enumerate(settings)
            ]
            trials = finish(self._train(planned))
            best, confirmations = finish(finalists.confirm(trials, self.context))
            tuned_arm = Arm(arm, self.config.space, {}, len(trials))
            outcomes.append(Tuned(tuned_arm, trials, confirmations, best))
        return choosing.choose(outcomes, self.context)

    def effects(self, decision):
        return score_effects(decision.ablation, self, self.objective, has_learnt=True)

    def test(self, runs):
        return Tested({}, np.stack([self._score_rows(run, "test") for run in runs]))

    def difference(self, terms, reference, level):
        return paired_difference(terms, reference, None, level)

    def _train(self, runs, context=None, priority=0):
        yield from ()
        return [self._end(run) for run in runs]

    def _end(self, run):
        self.trained[run.name] += 1
        if self.loss(run.params) is None or self.diverges(run):
            return run.model_copy(update={"state": "diverged"})
        is_bound = run.params.get("reg.max_norm") and self.binds(run.params)
        return run.model_copy(
            update={
                "state": "complete",
                "value": float(self._score_rows(run, "validation").mean()),
                "bound": ("reg.max_norm",) if is_bound else (),
            }
        )

    def _score_rows(self, run, rows):
        losses = np.full(N_ROWS, float(self.loss(run.params)))
        if self.noise:
            idle = {} if self.binds(run.params) else {"reg.max_norm": None}
            setting = sorted((run.params | idle).items())
            of_seed = self._stream(setting, run.seed).standard_normal()
            of_rows = self._stream(setting, rows).standard_t(3, N_ROWS)
            of_both = self._stream(setting, run.seed, rows).standard_t(3, N_ROWS)
            losses += self.noise * (of_seed + 3 * of_rows + 3 * of_both)
        return -losses if self.objective.higher_is_better else losses

    def _stream(self, *names):
        return np.random.default_rng([self.seed, zlib.crc32(repr(names).encode())])
