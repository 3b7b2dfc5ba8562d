"""What the default pruner saves and what it loses: `python -m benchmarks.pruning FOLDER`.

Every trial is trained to the end, and the pruner is then run over the recorded curves.
"""

import argparse
import itertools
from pathlib import Path
from statistics import stdev

from regsweep.results.folder import read_study
from regsweep.study.search.points import recipe_points
from regsweep.trainers.pruning import Rung

from .command import time_regsweep
from .problems import NAMES, problem_words


def prune(study):
    """Returns the trials that the pruner lets finish, all trials, and the share of epochs saved."""
    search = study.config.search
    n_epochs = study.config.train.epochs
    rungs = [Rung(fraction, search.keep, search.leeway) for fraction in search.rungs]
    trials = [run for run in study.runs if run.kind == "trial"]
    survivors = []
    n_trained = 0
    for trial in trials:
        is_recipe = trial.trial < len(recipe_points(study.config.space))
        for rung in rungs:
            epoch = rung.epoch(n_epochs)
            if len(trial.val) < epoch:  # it diverged
                n_trained += len(trial.val)
                break
            curve = trial.val[:epoch]
            is_admitted = rung.admits(min(map(study.objective.loss, curve)), curve)
            if not is_admitted and not is_recipe:
                n_trained += epoch
                break
        else:
            survivors.append(trial)
            n_trained += len(trial.val)
    return survivors, trials, 1 - n_trained / sum(len(trial.val) for trial in trials)


def measure(study):
    """Returns the share of epochs saved, the true best, the regret, and the seeds' deviation."""
    survivors, trials, saving = prune(study)

    def best_loss(runs):
        return min(study.objective.loss(run.value) for run in runs if run.state == "complete")

    pick = best_loss(survivors)
    best = best_loss(trials)
    noise = stdev(run.value for run in study.runs if run.name in study.summary.best.runs)
    return saving, best, pick - best, noise


def search_unpruned(name, seed, folder, scratch):
    scratch.mkdir(parents=True, exist_ok=True)
    if not (scratch / "out/summary.json").exists():
        words = [
            "search.pruner=none",
            "search.baseline_trials=0",
            "confirm.finalists=1",
            "tracking.enabled=false",
        ]
        time_regsweep([*problem_words(name, folder, scratch), *words, f"seed={seed}"], scratch)
    return read_study(scratch / "out")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds mnist/ and tables/")
    parser.add_argument(
        "names", nargs="*", default=["digits", "spambase", "bike"], help=f"from {', '.join(NAMES)}"
    )
    parser.add_argument(
        "--keep", type=Path, default=Path("runs/pruning"), help="where the studies are kept"
    )
    parser.add_argument(
        "--seeds", type=int, nargs="+", default=[1, 2], help="the pruner was tuned on seed 0"
    )
    arguments = parser.parse_args()
    print("| data | seed | epochs saved | true best | regret | deviation between seeds |")
    print("|---" * 6 + "|")
    for name, seed in itertools.product(arguments.names, arguments.seeds):
        study = search_unpruned(
            name, seed, arguments.folder, (arguments.keep / f"{name}-{seed}").resolve()
        )
        saving, best, regret, noise = measure(study)
        print(
            f"| {name} | {seed} | {saving:.0%} | {best:.5g} | {regret:.2g} | {noise:.2g} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
