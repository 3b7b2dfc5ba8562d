"""Times `regsweep sweep` beside its peers: `python -m benchmarks.speed [--variants] [NAME ...]`.

Figures are microseconds of wall time per step of one network, with all cores at work.
"""

import argparse
import itertools
import multiprocessing
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median

import joblib
import numpy as np

from regsweep.core.provenance import describe_hardware, library_versions

from . import peers
from .command import time_regsweep
from .workloads import HEADLINE, L2, MAX_NORM, MOMENTUM, P_HIDDEN, P_INPUT, VARIANTS


def sweep_words(workload, folder):
    """Writes the data. Returns a search whose trials all have every regulariser, unpruned."""
    x, y = workload.make_data()
    n_train = workload.n_train
    end = n_train if workload.n_folds == 1 else len(x)
    np.savez(folder / "train.npz", x=x[:end], y=y[:end])
    np.savez(folder / "val.npz", x=x[n_train:], y=y[n_train:])
    np.savez(folder / "test.npz", x=-x[:100], y=y[:100])
    ranges = {
        "reg.dropout.input": P_INPUT,
        "reg.dropout.hidden": P_HIDDEN,
        "reg.l2": L2,
        "reg.max_norm": MAX_NORM,
    }
    ranges["train.base_lr"] = workload.lr
    (folder / "space.yaml").write_text(
        "".join(f"{k}: {{low: {0.9 * v:f}, high: {1.1 * v:f}}}\n" for k, v in ranges.items())
    )
    hidden = list(workload.hidden)
    words = [
        "data=arrays",
        "data.path=train.npz",
        "data.test_path=test.npz",
        f"data.folds={workload.n_folds}",
    ]
    if workload.n_folds == 1:
        words.append("data.val_path=val.npz")
    words += [
        "space=space.yaml",
        f"search.trials={workload.n_trials}",
        "search.baseline_trials=0",
        "search.pruner=none",
    ]
    words += [
        f"train.epochs={workload.n_epochs}",
        f"train.batch_size={workload.batch_size}",
        "confirm.seeds=0",
    ]
    words += [
        f"train.optimizer={workload.optimizer}",
        f"train.momentum={MOMENTUM}",
        f"reg.l1={workload.l1}",
    ]
    if workload.is_own:
        shutil.copy(Path(__file__).with_name("networks.py"), folder)
        return [*words, "model=networks.py:make_network", f"model.args.hidden={hidden}"]
    if workload.channels:
        words += ["model=convnet", f"model.channels={list(workload.channels)}"]
    return [
        *words,
        f"model.hidden={hidden}",
        f"model.activation={workload.activation}",
        f"reg.dropout.noise={workload.noise}",
    ]


def measure_regsweep(workload, device):
    with tempfile.TemporaryDirectory() as folder:
        timing = time_regsweep(
            [*sweep_words(workload, Path(folder)), f"device={device}"], Path(folder)
        )
    assert timing.summary["trials"] == {"complete": workload.n_trials}
    n_steps = workload.n_trials * workload.n_folds * workload.n_steps * workload.n_epochs
    return 1e6 * timing.working / n_steps, timing


class Peers:
    """Runs a peer as a process per core or as one with all cores, at any of its ensemble sizes."""

    def __init__(self, device):
        self.device = device
        self.n_cores = joblib.cpu_count()
        self.pool = multiprocessing.get_context("spawn").Pool(self.n_cores, peers.prepare_peer)

    def measure(self, name, workload, way):
        n_processes, n_stacked = way
        call = (name, workload, n_stacked, self.n_cores // n_processes, self.device)
        return 1e6 / sum(self.pool.starmap(peers.time_peer, [call] * n_processes, chunksize=1))

    def best_way(self, name, workload):
        if name != "vmap":
            sizes = (1,)
        elif self.device == "cpu":
            sizes = workload.n_stacked
        else:
            sizes = (64,)
        process_counts = {self.n_cores, 1} if self.device == "cpu" else {1}
        ways = list(itertools.product(process_counts, sizes))
        # The first call pays for start-up.
        self.measure(name, replace(workload, n_epochs=1, n_steps=4), ways[0])
        return min(ways, key=lambda way: self.measure(name, replace(workload, n_epochs=1), way))


def compare(title, workload, runner, n_repeats):
    if runner.device == "cuda":
        workload = replace(workload, n_trials=max(128, workload.n_trials))
    ways = {
        name: runner.best_way(name, workload)
        for name in (peers.PEERS if workload.n_stacked else ["loop"])
    }
    times = {name: [] for name in ("regsweep", *ways)}
    timings = []
    for _ in range(n_repeats):
        ours, timing = measure_regsweep(workload, runner.device)
        times["regsweep"].append(ours)
        timings.append(timing)
        for name, way in ways.items():
            # A stack is timed over fewer epochs, which leaves its cost per step as it is.
            shorter = replace(workload, n_epochs=max(2, workload.n_epochs // way[1]))
            times[name].append(runner.measure(name, shorter, way))
    medians = {name: median(values) for name, values in times.items()}
    ratio = min(medians[name] for name in ways) / medians["regsweep"]
    share = median(timing.driver_cpu / (timing.working * runner.n_cores) for timing in timings)
    cells = [title, workload.optimizer]
    for name in ("regsweep", *peers.PEERS):
        cells.append(f"{medians[name]:,.0f}" if name in medians else "")
    cells += [
        f"{ratio:.1f}×",
        f"{workload.goal:g}×",
        f"{median(timing.startup for timing in timings):.1f} s",
        f"{share:.0%}",
        f"{median(timing.busy for timing in timings):.0%}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"from {', '.join(HEADLINE | VARIANTS)}")
    parser.add_argument(
        "--variants", action="store_true", help="the other kinds of network, beside the loop"
    )
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--optimizers", nargs="+", default=["sgd", "adamw"])
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    arguments = parser.parse_args()
    if arguments.device == "cuda" and not peers.torch.cuda.is_available():
        print("Skipped: there is no CUDA device.")
        return
    runner = Peers(arguments.device)
    print(f"{describe_hardware()}, {runner.n_cores} cores, torch {library_versions()['torch']}\n")
    print(
        "| workload | optimiser | regsweep | stock | loop | vmap | lead | goal "
        "| start-up | driver | cores busy |"
    )
    print("|---" * 11 + "|")
    with runner.pool:
        for name in arguments.names or (VARIANTS if arguments.variants else HEADLINE):
            for optimizer in arguments.optimizers:
                compare(
                    name,
                    replace((HEADLINE | VARIANTS)[name], optimizer=optimizer),
                    runner,
                    arguments.repeats,
                )


if __name__ == "__main__":
    main()
