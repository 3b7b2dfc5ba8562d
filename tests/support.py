"""What many tests share: running the command line, and small configs and datasets."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
from filelock import FileLock

from regsweep.config.compose import load_config
from regsweep.data.dataset import Dataset, Fold

ROOT = Path(__file__).resolve().parents[1]
REGSWEEP = [sys.executable, "-m", "regsweep"]
# A sweep of digits that goes through every phase in a moment.
TINY = [
    "search.trials=6",
    "search.round_size=2",
    "train.epochs=5",
    "model.hidden=[24]",
    "confirm.seeds=2",
    "confirm.finalists=1",
    "confirm.effects=false",
    "confirm.extra_seeds=0",
]
UNTRACKED = "tracking.enabled=false"


def regsweep(*words, cwd, expect=0, env=None):
    """Runs the command line, and returns the finished process."""
    done = subprocess.run(
        [*REGSWEEP, *map(str, words)], cwd=cwd, env=env, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == expect, done.stdout + done.stderr
    return done


def made_once(tmp_path_factory, name, fill):
    """Returns a folder that `fill` has filled, once for all the processes of this test run."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with FileLock(f"{folder}.lock"):
        if not (is_whole := folder.with_suffix(".done")).exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            is_whole.touch()
    return folder


def write_lightning(*edits):
    text = (ROOT / "examples/own_lightning/lit.py").read_text()
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    Path("lit.py").write_text(text)


def read_summary(out):
    return json.loads((out / "summary.json").read_text())


def result_bytes(out):
    """Returns the files that equal runs must write byte for byte, the weights among them."""
    paths = [
        out / "summary.json",
        out / "trials.csv",
        out / "best.yaml",
        *out.glob("study/members/*.safetensors"),
    ]
    return {path.name: path.read_bytes() for path in paths}


@cache
def default_config():
    return load_config()


def setting_with(values):
    return default_config().with_values(values).setting


def random_dataset(input_shape=(7,), n_outputs=3, n_rows=50, n_folds=1, task="classification"):
    stream = np.random.default_rng(0)
    x = stream.standard_normal((1, n_rows, *input_shape), dtype=np.float32).repeat(n_folds, axis=0)
    scores = x[0].reshape(n_rows, -1) @ stream.standard_normal((x[0, 0].size, n_outputs))
    rows, n_parts = np.arange(n_rows), max(n_folds, 4)
    folds = tuple(
        Fold(rows[rows % n_parts != fold], rows[rows % n_parts == fold]) for fold in range(n_folds)
    )
    if task == "regression":
        return Dataset(task, x, scores[:, 0], folds, 1)
    return Dataset(task, x, scores.argmax(axis=1), folds, n_outputs)
