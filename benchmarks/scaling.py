"""How costs grow with trials and rows, and a LightningModule beside Optuna by hand.

Run it as `python -m benchmarks.scaling`.
"""

import argparse
import multiprocessing
import shutil
import sys
import tempfile
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from .command import time_regsweep

LIGHTNING_EXAMPLE = Path(__file__).resolve().parents[1] / "examples/own_lightning/lit.py"


def trials(folder):
    """The trials are as cheap as can be, so that what grows is the search and its bookkeeping."""
    for n_trials in (200, 2000):
        words = [
            f"search.trials={n_trials}",
            "search.baseline_trials=0",
            "confirm.seeds=0",
            "train.epochs=3",
        ]
        scratch = folder / str(n_trials)
        scratch.mkdir()
        timing = time_regsweep([*words, "model.hidden=[16]"], scratch)
        milliseconds = 1000 * timing.working / n_trials
        print(f"{n_trials} trials: {milliseconds:.0f} ms each, {timing.driver_megabytes:.0f} MB")


def rows(folder):
    for n_rows in (100_000, 1_000_000):
        stream = np.random.default_rng(0)
        table = pd.DataFrame(stream.standard_normal((n_rows, 44)).round(4)).add_prefix("x")
        for index, n_levels in enumerate((3, 5, 10, 20, 5000)):
            table[f"c{index}"] = pd.Categorical.from_codes(
                stream.integers(n_levels, size=n_rows), [f"v{i}" for i in range(n_levels)]
            )
        table["y"] = table["x0"] * table["x1"] + stream.standard_normal(n_rows) > 0
        scratch = folder / str(n_rows)
        scratch.mkdir()
        table.to_csv(scratch / "rows.csv", index=False)
        words = [
            "data=table",
            "data.path=rows.csv",
            "data.target=y",
            "data.bins=0",
            "train.epochs=6",
            "train.batch_size=512",
        ]
        timing = time_regsweep(words, scratch, command="train")
        print(
            f"{n_rows:,} rows: {timing.startup:.1f} s to start,",
            f"{timing.working:.1f} s to train one network,",
            f"{timing.driver_megabytes:,.0f} MB",
        )


def by_hand(folder, n_trials, n_epochs):
    """One process's share of the search, unpruned, as Optuna's and Lightning's manuals have it."""
    import optuna
    import pytorch_lightning as pl
    import torch
    from pytorch_lightning.loggers import MLFlowLogger

    from .peers import tracking_folder

    sys.path.insert(0, str(folder))
    import lit

    def objective(trial):
        module = lit.Classifier(trial.suggest_categorical("width", [32, 64]))
        module.layers[2].p = trial.suggest_float("p", 0.05, 0.6)
        trainer = pl.Trainer(
            max_epochs=n_epochs,
            logger=MLFlowLogger(
                "stock", tracking_uri=f"sqlite:///{tracking_folder().name}/mlflow.db"
            ),
            callbacks=[
                pl.callbacks.ModelCheckpoint(
                    folder / "checkpoints", f"{id(trial)}", monitor="val_loss"
                )
            ],
            enable_progress_bar=False,
            enable_model_summary=False,
            num_sanity_val_steps=0,
        )
        trainer.fit(module, lit.Blobs(batch_size=8))
        return float(trainer.checkpoint_callback.best_model_score)

    torch.set_num_threads(1)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    start = time.perf_counter()
    optuna.create_study().optimize(objective, n_trials)
    return time.perf_counter() - start


def lightning(folder, n_trials=32, n_epochs=20):
    from .peers import prepare_peer

    shutil.copy(LIGHTNING_EXAMPLE, folder)
    (folder / "space.yaml").write_text(
        "model.args.width: [32, 64]\nreg.dropout.hidden: {low: 0.05, high: 0.6}"
    )
    words = [
        "model=lit.py:Classifier",
        "data=lit.py:Blobs",
        "train.batch_size=8",
        "space=space.yaml",
        "confirm.seeds=0",
    ]
    words += [
        f"search.trials={n_trials}",
        f"train.epochs={n_epochs}",
        "search.baseline_trials=0",
        "search.pruner=none",
    ]
    ours = time_regsweep(words, folder).working
    n_cores = joblib.cpu_count()
    with multiprocessing.get_context("spawn").Pool(n_cores, prepare_peer) as pool:
        theirs = max(
            pool.starmap(by_hand, [(folder, n_trials // n_cores, n_epochs)] * n_cores, chunksize=1)
        )
    print(
        f"{n_trials} trials of a LightningModule: "
        f"regsweep {ours:.1f} s, Optuna by hand {theirs:.1f} s"
    )


def main():
    parts = {part.__name__: part for part in (trials, rows, lightning)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"from {', '.join(parts)}")
    for name in parser.parse_args().names or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
