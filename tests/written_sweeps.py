"""Results folders that are written by hand, so that a test knows every number."""

from collections import Counter
from functools import cache
from itertools import count

import numpy as np
import pytest
import safetensors.numpy

from regsweep.analysis.evidence import Evidence
from regsweep.analysis.rule import judge_rule
from regsweep.config import OFF
from regsweep.config.compose import load_config
from regsweep.data.description import DataDescription
from regsweep.results import folder
from regsweep.results.effects import Effect
from regsweep.results.runs import Run
from regsweep.results.scores import Choice, Difference
from regsweep.results.study import Exported, Study, Summary
from regsweep.scoring.objective import Objective
from regsweep.study.search.points import decode_point

DATA = {
    "name": "toy",
    "task": "classification",
    "classes": (0, 1, 2),
    "class_counts": (400, 400, 400),
    "digest": "d" * 64,
    "input_shape": (4,),
    "n_train": 1000,
    "n_val": 200,
    "n_test": 300,
    "n_folds": 1,
    "split": "stratified",
    "n_duplicates": 0,
    "leaks": (),
}
MIDDLING = {"reg.dropout.hidden": 0.3, "reg.max_norm": 2.0, "train.lr_multiplier": 12.0}
OVERFITTING = {"val": (0.9, 0.6, 0.5, 0.55, 0.6), "train": (0.8, 0.4, 0.2, 0.1, 0.05)}


class Sweep:
    """A healthy sweep, on which the audit has no warning. A test changes it, and then writes it."""

    def __init__(self, out, config, n_trials):
        self.out = out
        self.config = config
        self.command = "sweep"
        self.objective = Objective(name="log_loss", higher_is_better=False)
        self.data = dict(DATA)
        self.summary = {}
        self.exported_arm = "regularised"
        self.difference = {"mean": -0.1, "low": -0.15, "high": -0.05}
        self.test_by_seed = {"regularised": (0.5, 0.5), "baseline": (0.6, 0.6)}
        self.fresh = {arm: {"value": 0.5, **OVERFITTING} for arm in self.test_by_seed}
        stream = np.random.default_rng(0)
        self.trials = [self._draw_trial(number, stream) for number in range(n_trials)]

    def _draw_trial(self, number, stream):
        point = {}
        for key, dimension in self.config.space.dimensions.items():
            point[key] = stream.random() * len(getattr(dimension, "choices", [0]))
        params = decode_point(self.config.space, point)
        arm = "baseline" if number % 2 else "regularised"
        if number < 2:
            params |= MIDDLING
        if arm == "baseline":
            params |= OFF
        return {
            "name": f"t{number}",
            "kind": "trial",
            "arm": arm,
            "trial": number,
            "seed": 0,
            "members": ("m",),
            "params": params,
            "state": "complete",
            "epochs": 5,
            "kept_epoch": 3,
            "value": 0.5 + number / 1000,
            "bound": ["reg.max_norm"],
            **OVERFITTING,
        }

    def end(self, numbers, state, **changes):
        for number in numbers:
            self.trials[number] |= {
                "state": state,
                "epochs": 2,
                "value": None,
                "val": (),
                "train": (),
            } | changes

    def add_weights(self, tensors):
        (self.out / folder.MEMBERS).mkdir(parents=True)
        safetensors.numpy.save_file(
            tensors, self.out / folder.MEMBERS / "regularised.0.safetensors"
        )

    def add_predictions(self, y, predicted):
        (self.out / "study").mkdir(parents=True, exist_ok=True)
        safetensors.numpy.save_file(
            {"y": np.array(y), "exported": np.array(predicted)}, self.out / folder.TEST_PREDICTIONS
        )

    def add_effect(self, key, verdict, interval, *, strength, is_on):
        low, high = interval
        mean = (low + high) / 2
        self.summary.setdefault("effects", {})[key] = Effect(
            mean=mean,
            low=low,
            high=high,
            verdict=verdict,
            validation=mean,
            strength=strength,
            is_on=is_on,
        )

    def evidence(self):
        return Evidence(folder.read_study(self.write()))

    def write(self):
        runs = [Run(**trial) for trial in self.trials]
        rule = None
        if self.command == "sweep":
            rule = judge_rule(runs, runs[0], self.config, self.objective)
        choices = {}
        for trial in self.trials[: len(self.fresh)]:
            choices[trial["arm"]], confirmations = self._confirm(trial)
            runs += confirmations
        study = Study(
            command=self.command,
            fingerprint="f" * 16,
            config=self.config,
            code={"regsweep": "c"},
            data=DataDescription(**self.data),
            objective=self.objective,
            runs=runs,
            summary=self._sum_up(choices, rule),
        )
        folder.write_record(self.out / folder.STUDY, study, indent=None)
        return self.out

    def _sum_up(self, choices, rule):
        best = choices["regularised"]
        chosen = choices[self.exported_arm]
        difference = None
        if "baseline" in choices and self.config.confirm.seeds:
            difference = Difference(**self.difference, covers="seeds and test rows")
        summary = {
            "metric": self.objective.name,
            "higher_is_better": self.objective.higher_is_better,
            "verdict": difference and difference.verdict(self.objective),
            "difference": difference,
            "ensemble_difference": None,
            "best": best,
            "baseline": choices.get("baseline"),
            "stopped_at": None,
            "exported": Exported(
                arm=chosen.arm,
                kind="single",
                params=chosen.params,
                runs=chosen.runs[:1],
                n_networks=1,
                test=chosen.test,
            ),
            "rule": rule,
            "trials": Counter(trial["state"] for trial in self.trials),
        }
        return Summary(**summary | self.summary)

    def _confirm(self, trial):
        arm = trial["arm"]
        scores = self.test_by_seed[arm]
        fresh = trial | self.fresh[arm] | {"kind": "confirmation", "members": (arm,)}
        runs = [Run(**fresh | {"name": f"{arm}-seed-{seed}"}) for seed in range(len(scores))]
        choice = Choice(
            arm=arm,
            trial=trial["trial"],
            params=trial["params"],
            runs=[run.name for run in runs],
            search_value=trial["value"],
            validation=fresh["value"],
            test_by_seed=scores,
            test={self.objective.name: np.mean(scores)},
        )
        return choice, runs


@cache
def base_config():
    return load_config({"train.epochs": 5})


@pytest.fixture
def make_sweep(tmp_path):
    numbers = count()

    def make(n_trials=12, values=None):
        config = load_config({"train.epochs": 5} | values) if values else base_config()
        return Sweep(tmp_path / f"out{next(numbers)}", config, n_trials)

    return make


@pytest.fixture
def sweep(make_sweep):
    return make_sweep()
