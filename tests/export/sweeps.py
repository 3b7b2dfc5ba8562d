"""Finished sweeps that several tests share. Each runs once; read them only."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from inline import inline_in
from support import ROOT, UNTRACKED, made_once, regsweep

BUDGET = [
    "search.trials=2",
    "train.epochs=12",
    "confirm.seeds=2",
    "confirm.finalists=1",
    "train.lr_multiplier=10",
    "train.optimizer=adamw",
    "workers=1",
    "out=out",
    UNTRACKED,
]
# Each example is tested on the rows that it was given, so that the tests know the raw test rows.
EXTRAS = {
    "table": ["model.hidden=[16]", "data.test_path=churn.csv"],
    "arrays": ["model.hidden=[32]", "data.test_path=signal.npz"],
    "images": [
        "model.hidden=[16]",
        "model.channels=[4]",
        "data.test_path=bars",
        "data.folds=2",
        "export.kind=single",
    ],
}
NET = """
from torch import nn

class Net(nn.Module):
    def __init__(self, n_inputs, n_outputs):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(n_inputs, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, n_outputs)
        )

    def forward(self, x):
        import yaml
        from gain import GAIN

        return GAIN * self.layers(x)
"""


def example_sweep(name, tmp_path_factory):
    """Runs the commands in an example's docstring on a small budget. Returns the results folder."""

    def fill(folder):
        script = ROOT / "examples" / name / "make_data.py"
        subprocess.run([sys.executable, script], cwd=folder, check=True)
        command = next(
            line for line in script.read_text().splitlines() if line.startswith("regsweep ")
        )
        with inline_in(folder) as inline:
            inline.run(*command.split()[1:], *BUDGET, *EXTRAS[name])

    return made_once(tmp_path_factory, f"example-{name}", fill) / "out"


def own_sweep(tmp_path_factory):
    """A refit of a user's module with Monte Carlo dropout, whose files are then gone."""
    folder = tmp_path_factory.mktemp("own")
    stream = np.random.default_rng(0)
    table = pd.DataFrame({"rooms": stream.normal(4, 1, 90), "town": stream.choice(["a", "b"], 90)})
    table["price"] = 1000 + 50 * table["rooms"] + stream.normal(0, 30, 90)
    table.to_csv(folder / "homes.csv", index=False)
    (folder / "nets").mkdir()
    (folder / "nets/net.py").write_text(NET)
    (folder / "nets/gain.py").write_text("GAIN = 1\n")
    data = [
        "data=table",
        "data.path=homes.csv",
        "data.test_path=homes.csv",
        "data.target=price",
        "data.folds=2",
    ]
    dropout = ["reg.dropout.hidden=0.2", "reg.dropout.mc_samples=3", "search.baseline_trials=0"]
    regsweep(
        "sweep", "model=nets/net.py:Net", "export.kind=refit", *data, *dropout, *BUDGET, cwd=folder
    )
    (folder / "nets").rename(folder / "gone")
    return folder / "out"


def bare_environment(folder):
    """Returns an environment without regsweep and the libraries that only a sweep needs."""
    absent = [
        "regsweep",
        "hydra",
        "omegaconf",
        "optuna",
        "pytorch_lightning",
        "lightning",
        "duckdb",
    ]
    (folder / "sitecustomize.py").write_text(
        f"import sys; sys.modules.update(dict.fromkeys({absent}))"
    )
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return os.environ | {"PYTHONPATH": str(folder), "PATH": path, "NUMBA_CACHE_DIR": str(folder)}


def read_tree(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }
