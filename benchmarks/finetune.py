"""Fine-tuning on a few hundred rows: `python -m benchmarks.finetune text|images FOLDER`.

It needs transformers or timm, which download the pretrained weights. `finetune_modules` says what
FOLDER holds. Three ways choose a network on the validation rows, all on one core and one seed:
the usual recipe, `regsweep sweep space=finetune`, and Optuna for as many CPU seconds as the whole
regsweep command took. Optuna starts from the recipe, prunes by the median, finishes the trial
in which its time ends, and may also give the head a rate of its own.
"""

import argparse
import inspect
import json
import logging
import sys
import tempfile
import time
import warnings
from contextlib import suppress
from pathlib import Path

import optuna
import psutil
import pytorch_lightning as pl
import torch

from . import finetune_modules

_TASKS = {"text": ("TextClassifier", "Banking77"), "images": ("ImageClassifier", "Cifar10")}
_RECIPE_EPOCHS = 12


def run_regsweep(task, folder, n_trials, seed, scratch):
    model, data = (f"{finetune_modules.__file__}:{name}" for name in _TASKS[task])
    words = [
        *(f"model={model}", f"data={data}", f"data.args.folder={folder.resolve()}"),
        *("space=finetune", f"search.trials={n_trials}", f"seed={seed}"),
        *("search.baseline_trials=0", "confirm.seeds=0", "tracking.enabled=false", "workers=1"),
        *("device=cpu", "out=out"),
    ]
    seconds = _run_timed([sys.executable, "-m", "regsweep", "sweep", *words], scratch)
    summary = json.loads((scratch / "out" / "summary.json").read_text())
    best = summary["best"]
    scores = best["validation"], best["test"]["val_loss"], best["test"]["test_accuracy"]
    return seconds, scores, best["params"]


def _run_timed(command, folder):
    """Returns the CPU seconds of a command and its workers, which nobody waits for."""
    process = psutil.Popen(command, cwd=folder)
    seconds = {}
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            for member in (process, *process.children(recursive=True)):
                times = member.cpu_times()
                seconds[member.pid] = times.user + times.system
        time.sleep(0.2)
    if process.returncode:
        raise SystemExit(process.returncode)
    return sum(seconds.values())


class _KeepingBest(pl.Callback):
    def __init__(self, trial):
        self._trial = trial
        self.loss = float("inf")
        self.weights = None

    def on_train_epoch_end(self, trainer, module):
        loss = float(trainer.callback_metrics["val_loss"])
        if loss < self.loss:
            self.loss = loss
            self.weights = {name: value.clone() for name, value in module.state_dict().items()}
        if self._trial:
            self._trial.report(loss, trainer.current_epoch)
            if self._trial.should_prune():
                raise optuna.TrialPruned


class Script:
    """Plain Lightning, which keeps the network with the best validation loss of all its fits."""

    def __init__(self, task, folder, seed):
        self._model, data = (getattr(finetune_modules, name) for name in _TASKS[task])
        self._data = data(folder)
        self._seed = seed
        self._best = None

    def fit(self, epochs, trial=None, **arguments):
        pl.seed_everything(self._seed, workers=True, verbose=False)
        module = self._model(**arguments)
        keeping = _KeepingBest(trial)
        _trainer(max_epochs=epochs, callbacks=[keeping]).fit(module, datamodule=self._data)
        if self._best is None or keeping.loss < self._best[0]:
            module.load_state_dict(keeping.weights)
            self._best = keeping.loss, module
        return keeping.loss

    def score(self):
        loss, module = self._best
        (scores,) = _trainer().test(module, datamodule=self._data, verbose=False)
        return loss, scores["test_loss"], scores["test_accuracy"]


def _trainer(**arguments):
    quiet = ("logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary")
    options = dict.fromkeys(quiet, False) | arguments
    return pl.Trainer(accelerator="cpu", **options)


def run_recipe(script):
    started = time.process_time()
    loss = script.fit(_RECIPE_EPOCHS)
    return time.process_time() - started, script.score(), loss


def run_optuna(script, recipe, seconds, seed):
    """The recipe, which `script` has fitted already, is the first trial."""
    space = {
        "lr": optuna.distributions.FloatDistribution(1e-5, 3e-3, log=True),
        "head_lr_factor": optuna.distributions.FloatDistribution(1, 100, log=True),
        "weight_decay": optuna.distributions.FloatDistribution(1e-3, 1, log=True),
        "dropout": optuna.distributions.FloatDistribution(0, 0.3),
        "epochs": optuna.distributions.IntDistribution(3, _RECIPE_EPOCHS, log=True),
    }
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(n_startup_trials=4, seed=seed),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=3, n_warmup_steps=1),
    )
    recipe_seconds, params, loss = recipe
    study.add_trial(optuna.trial.create_trial(params=params, distributions=space, value=loss))
    started = time.process_time() - recipe_seconds
    while time.process_time() - started < seconds:
        trial = study.ask(space)
        try:
            study.tell(trial, script.fit(trial=trial, **trial.params))
        except optuna.TrialPruned:
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
    chosen = study.best_params | {"trials": len(study.trials)}
    return time.process_time() - started, script.score(), chosen


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=_TASKS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trials", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    logging.getLogger("pytorch_lightning").setLevel(logging.ERROR)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        ours = run_regsweep(
            options.task, options.folder, options.trials, options.seed, Path(scratch)
        )
    script = Script(options.task, options.folder, options.seed)
    seconds, scores, loss = run_recipe(script)
    parameters = inspect.signature(getattr(finetune_modules, _TASKS[options.task][0])).parameters
    params = {name: given.default for name, given in parameters.items()} | {
        "epochs": _RECIPE_EPOCHS
    }
    results = {
        "usual recipe": (seconds, scores, params),
        "regsweep": ours,
        "Optuna": run_optuna(script, (seconds, params, loss), ours[0], options.seed),
    }
    print("| | CPU seconds | validation loss | test loss | test accuracy | settings |")
    print("|---|---|---|---|---|---|")
    for name, (seconds, (validation, loss, accuracy), params) in results.items():
        settings = ", ".join(f"{key}={value:.3g}" for key, value in params.items())
        cells = f"{seconds:.0f} | {validation:.3f} | {loss:.3f} | {accuracy:.1%} | {settings}"
        print(f"| {name} | {cells} |")


if __name__ == "__main__":
    main()
