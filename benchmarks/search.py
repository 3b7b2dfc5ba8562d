"""Time to a good answer: `python -m benchmarks.search FOLDER`.

The peer runs 64 trials on all cores. regsweep is then timed until a finished trial has a
validation score as good as the peer's best. Start-up is left out on both sides, and neither
trains a baseline.
"""

import argparse
import math
import multiprocessing
import tempfile
import time
from pathlib import Path
from statistics import median

import joblib

from regsweep.config.auto import fit_to_data
from regsweep.config.compose import load_config
from regsweep.config.overrides import parse_words
from regsweep.data.load import load_data
from regsweep.tracking.environment import import_mlflow

from . import peers, tuned_loop
from .command import time_regsweep
from .problems import NAMES, problem_words

_N_TRIALS = 64

START_AND_END_SECONDS = 15  # the time limit covers these too, and the comparison does not


def run_peer(pool, words, seed, scratch):
    config = load_config(parse_words(words))
    n_cores = joblib.cpu_count()
    dataset = load_data(config.data).dataset
    config = fit_to_data(
        config, dataset.task, dataset.n_train(), dataset.input_shape, dataset.n_folds
    )
    calls = [
        (scratch / "peer.log", config, dataset, _N_TRIALS, seed * n_cores + core)
        for core in range(n_cores)
    ]
    start = time.perf_counter()
    best = min(pool.starmap(tuned_loop.search, calls, chunksize=1))
    return best, time.perf_counter() - start


def time_to_reach(target, words, seed, scratch, most_seconds):
    """Returns the seconds until a trial reached the target, by MLflow's times, and the best."""
    budget = [
        "search.trials=1000",
        f"search.timeout={most_seconds + START_AND_END_SECONDS:.1f}",
        "search.baseline_trials=0",
        "confirm.seeds=0",
    ]
    timing = time_regsweep([*words, *budget, f"seed={seed}"], scratch)
    client = import_mlflow().MlflowClient(f"sqlite:///{scratch}/mlflow.db")
    runs = client.search_runs(
        [client.get_experiment_by_name("regsweep").experiment_id], "tags.state = 'complete'"
    )
    ends = [run.info.end_time / 1000 for run in runs if run.data.metrics["score"] <= target]
    seconds = min(ends, default=math.inf) - timing.training_began
    if seconds > most_seconds:
        seconds = math.inf
    return seconds, timing.summary["best"]["search_value"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds mnist/ and tables/")
    parser.add_argument(
        "names", nargs="*", default=["spambase", "mnist"], help=f"from {', '.join(NAMES)}"
    )
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument(
        "--patience", type=float, default=0.5, help="give up after this share of the peer's time"
    )
    arguments = parser.parse_args()
    with multiprocessing.get_context("spawn").Pool(joblib.cpu_count(), peers.prepare_peer) as pool:
        pool.map(time.sleep, [1] * joblib.cpu_count(), chunksize=1)  # until all have started
        for name in arguments.names:
            shares = []
            for seed in range(arguments.seeds):
                with tempfile.TemporaryDirectory() as folder:
                    words = problem_words(name, arguments.folder, Path(folder))
                    target, seconds = run_peer(pool, words, seed, Path(folder))
                    ours, best = time_to_reach(
                        target, words, seed, Path(folder), arguments.patience * seconds
                    )
                shares.append(ours / seconds)
                print(
                    f"{name} {seed}: peer {target:.5g} in {seconds:.1f} s; "
                    f"regsweep {ours:.1f} s, best {best:.5g}",
                    flush=True,
                )
            print(
                f"{name}: the median share of the peer's time is {median(shares):.2f} (goal: 0.25)",
                flush=True,
            )


if __name__ == "__main__":
    main()
