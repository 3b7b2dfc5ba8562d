"""Results folders that are written by hand, so that a test knows every number and trains nothing."""

import os
import shutil
from collections import Counter
from itertools import count

import numpy as np
import pytest
import safetensors.numpy
from selenium import webdriver

from regsweep.analysis.rule import judge_rule
from regsweep.config import OFF
from regsweep.config.compose import load_config
from regsweep.data.description import DataDescription
from regsweep.results import folder
from regsweep.results.runs import Run
from regsweep.results.scores import Choice, Difference
from regsweep.results.study import Exported, Study, Summary
from regsweep.scoring.objective import Objective
from regsweep.study.search.points import decode_point

DATA = {
    **{
        "name": "toy",
        "task": "classification",
        "classes": (0, 1, 2),
        "class_counts": (400, 400, 400),
    },
    **{
        "digest": "d" * 64,
        "input_shape": (4,),
        "n_train": 1000,
        "n_val": 200,
        "n_test": 300,
        "n_folds": 1,
    },
    **{"split": "stratified", "n_duplicates": 0, "leaks": ()},
}
MIDDLING = {"reg.dropout.hidden": 0.3, "reg.max_norm": 2.0, "train.lr_multiplier": 12.0}
OVERFITTING = {"val": (0.9, 0.6, 0.5, 0.55, 0.6), "train": (0.8, 0.4, 0.2, 0.1, 0.05)}


class Sweep:
    """A healthy sweep, on which the audit has no warning. A test changes what it is about, and then writes it."""

    def __init__(self, out, config, n_trials):
        self.out, self.config = out, config
        self.objective = Objective(name="log_loss", higher_is_better=False)
        self.data, self.summary, self.command = dict(DATA), {}, "sweep"
        self.difference = {
            "mean": -0.1,
            "low": -0.15,
            "high": -0.05,
            "covers": "seeds and test rows",
        }
        self.test_by_seed = {"regularised": (0.5, 0.5), "baseline": (0.6, 0.6)}
        self.fresh = {arm: {"value": 0.5, **OVERFITTING} for arm in self.test_by_seed}
        stream, self.trials = np.random.default_rng(0), []
        for number in range(n_trials):
            point = {
                key: stream.random() * len(getattr(d, "choices", [0]))
                for key, d in config.space.dimensions.items()
            }
            params = decode_point(config.space, point) | (MIDDLING if number < 2 else {})
            arm = "baseline" if number % 2 else "regularised"
            run = {
                "name": f"t{number}",
                "kind": "trial",
                "arm": arm,
                "trial": number,
                "seed": 0,
                "members": ("m",),
            }
            run |= {
                "params": params | OFF if number % 2 else params,
                "state": "complete",
                "epochs": 5,
                "kept_epoch": 3,
            }
            self.trials.append(
                run | {"value": 0.5 + number / 1000, "bound": ["reg.max_norm"], **OVERFITTING}
            )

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
            {"y": np.array(y), "best": np.array(predicted)}, self.out / folder.TEST_PREDICTIONS
        )

    def write(self):
        trials = [Run(**trial) for trial in self.trials]
        confirmed = [self._confirm(trial) for trial in self.trials[: len(self.fresh)]]
        best, baseline, *_ = [choice for choice, _ in confirmed] + [None]
        difference = (
            Difference(**self.difference) if baseline and self.config.confirm.seeds else None
        )
        summary = {
            **{"metric": self.objective.name, "higher_is_better": self.objective.higher_is_better},
            **{
                "verdict": difference and difference.verdict(self.objective),
                "difference": difference,
            },
            **{"ensemble_difference": None, "best": best, "baseline": baseline, "stopped_at": None},
            "exported": Exported(
                arm=best.arm, kind="single", params={}, runs=(), n_networks=1, test=best.test
            ),
            "rule": judge_rule(trials, trials[0], self.config, self.objective)
            if self.command == "sweep"
            else None,
            "trials": Counter(trial.state for trial in trials),
        }
        study = Study(
            **{
                "command": self.command,
                "fingerprint": "f" * 16,
                "config": self.config,
                "code": {"regsweep": "c"},
            },
            data=DataDescription(**self.data),
            objective=self.objective,
            runs=trials + [run for _, runs in confirmed for run in runs],
            summary=Summary(**summary | self.summary),
        )
        folder.write_record(self.out / folder.STUDY, study, indent=None)
        return self.out

    def _confirm(self, trial):
        arm = trial["arm"]
        own = trial | self.fresh[arm] | {"kind": "confirmation", "members": (arm,)}
        runs = [
            Run(**own | {"name": f"{arm}-seed-{seed}"})
            for seed in range(len(self.test_by_seed[arm]))
        ]
        scores = {
            "search_value": trial["value"],
            "validation": own["value"],
            "test_by_seed": self.test_by_seed[arm],
        }
        scores["test"] = {self.objective.name: np.mean(self.test_by_seed[arm])}
        names = [run.name for run in runs]
        return Choice(
            arm=arm, trial=trial["trial"], params=trial["params"], runs=names, **scores
        ), runs


@pytest.fixture(scope="session")
def base_config():
    return load_config({"train.epochs": 5})


@pytest.fixture
def make_sweep(tmp_path, base_config):
    numbers = count()

    def make(n_trials=12, values=None):
        config = load_config({"train.epochs": 5} | values) if values else base_config
        return Sweep(tmp_path / f"out{next(numbers)}", config, n_trials)

    return make


@pytest.fixture
def sweep(make_sweep):
    return make_sweep()


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = [
        "headless",
        "disable-gpu",
        "disable-quic",
        "no-first-run",
        "disable-background-networking",
    ]
    flags += ["disable-component-update", "disable-sync", "window-size=1200,900"]
    for flag in flags + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium
