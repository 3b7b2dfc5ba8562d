"""Each feasible pair of choices goes through sweep, report, predict and replay.

REGSWEEP_CASES_SEED=N gives other cases, on other data.
"""

import itertools
import os
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn import datasets, metrics

from inline import read_trials
from pairwise import cover_pairs, feasible_cases, pairs_in
from regsweep.analysis.wording import format_score
from regsweep.data.read.builtin import read_builtin
from regsweep.data.split.splits import split_rows
from regsweep.executors.local import LocalExecutor
from regsweep.results.folder import read_provenance, read_study
from support import ROOT, default_config, read_summary

SEED = int(os.environ.get("REGSWEEP_CASES_SEED", 0))
OWN_MODULE = ROOT / "examples/own_module/net.py"
MODELS = {
    "mlp": ["model=mlp", "model.hidden=[16]"],
    "convnet": ["model=convnet", "model.channels=[4]", "model.hidden=[16]"],
    "own": [f"model={OWN_MODULE}:Net", "model.args.width=16"],
}
METRICS = {
    "classification": ["log_loss", "accuracy", "balanced_accuracy", "roc_auc"],
    "regression": ["rmse", "mae"],
}
FACTORS = {
    "data": ["digits", "table", "arrays", "images"],
    "task": list(METRICS),
    "model": list(MODELS),
    "optimiser": ["sgd", "adamw"],
    "sampler": ["tpe", "gp", "random", "grid"],
    "folds": [1, 2],
    "metric": [*METRICS["classification"], *METRICS["regression"]],
    "workers": [1, 3],
}
# TPE and the GP draw at random until they are told six results, and hear of each a round late:
# the ninth is theirs.
BUDGET = [
    "search.trials=9",
    "search.round_size=2",
    "search.baseline_trials=2",
    "search.rungs=[0.5]",
]
BUDGET += ["train.epochs=4", "train.batch_size=16"]
N_ROWS, N_TEST = 130, 40


def is_feasible(case):
    has_target = case["task"] == "classification" or case["data"] in ("table", "arrays")
    has_pixels = case["model"] != "convnet" or case["data"] != "table"
    return has_target and has_pixels and case["metric"] in METRICS[case["task"]]


CASES = cover_pairs(feasible_cases(FACTORS, is_feasible), SEED)


@pytest.fixture(scope="module")
def pool():
    """Three real workers. They serve every case, since starting them costs more than a case."""
    with closing(LocalExecutor(3, "cpu", [OWN_MODULE.parent])) as executor:
        yield Mock(wraps=executor, n_workers=3, device="cpu", close=lambda: None)


def draw_rows(task):
    """Returns 6×6 pictures that are brighter the higher their target is, and the targets."""
    stream = np.random.default_rng(SEED)
    level = (
        stream.choice(3, N_ROWS, p=[0.45, 0.3, 0.25])
        if task == "classification"
        else stream.uniform(0, 2, N_ROWS)
    )
    pixels = stream.normal(70 + 55 * level + stream.normal(0, 15, N_ROWS), 20, (6, 6, N_ROWS)).T
    y = np.array(["low", "mid", "high"])[level] if task == "classification" else 1000 + 50 * level
    return pixels.clip(0, 255).astype(np.uint8), y


def write_table(name, pixels, y):
    table = pd.DataFrame(pixels[:, 0, :3] / 7, columns=["a", "b", "c"])
    table["shade"] = np.where(pixels[:, 1, 0] > 125, "light", "dark")
    table.loc[::9, "a"] = np.nan
    table.assign(y=y).to_csv(f"{name}.csv", index=False)
    return f"{name}.csv"


def write_arrays(name, pixels, y):
    np.savez(f"{name}.npz", x=pixels[:, None] / np.float32(255), y=y)
    return f"{name}.npz"


def write_images(name, pixels, y):
    for number, (image, label) in enumerate(zip(pixels, y, strict=True)):
        Path(name, label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(Path(name, label, f"{number}.png"))
    return name


def write_data(kind, task):
    """Returns the data's settings, the file of raw test rows, and their targets in order."""
    if kind == "digits":
        digits, config = datasets.load_digits(), default_config().data
        test = split_rows(read_builtin(config), config, None).test
        np.savez("test.npz", x=digits.images[test].astype(np.uint8))
        return ["data=digits", "data.train_size=160"], "test.npz", digits.target[test]
    write = {"table": write_table, "arrays": write_arrays, "images": write_images}[kind]
    pixels, y = draw_rows(task)
    if (kind, task) == ("table", "classification"):
        y = np.where(y == "low", "no", "yes")  # two classes take their own way through the metrics
    train, test = (
        write("train", pixels[N_TEST:], y[N_TEST:]),
        write("test", pixels[:N_TEST], y[:N_TEST]),
    )
    words = [
        f"data={kind}",
        f"data.path={train}",
        f"data.test_path={test}",
        *(["data.target=y"] if kind == "table" else []),
    ]
    return words, test, np.sort(y[:N_TEST]) if kind == "images" else y[:N_TEST]


def score_with_sklearn(task, y, table):
    predicted = table["prediction"]
    if task == "regression":
        return {
            "rmse": metrics.root_mean_squared_error(y, predicted),
            "mae": metrics.mean_absolute_error(y, predicted),
        }
    probabilities = table[[f"probability_{label}" for label in np.unique(y)]]
    return {
        "log_loss": metrics.log_loss(y, probabilities),
        "accuracy": metrics.accuracy_score(y, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted),
        "roc_auc": metrics.roc_auc_score(pd.get_dummies(y), probabilities),
    }


def assert_ran_as_asked(out, case):
    study, summary = read_study(out), read_summary(out)
    assert (study.data.task, study.data.n_folds, summary["metric"]) == (
        case["task"],
        case["folds"],
        case["metric"],
    )
    assert {study.config.with_values(run.params).train.optimizer for run in study.runs} == {
        case["optimiser"]
    }
    assert (read_provenance(out).n_workers, summary["exported"]["n_networks"]) == (
        case["workers"],
        2 * case["folds"],
    )
    assert "failed" not in summary["trials"]

    best_of = min if case["metric"] in ("log_loss", "rmse", "mae") else max
    values = [
        float(row["value"]) for row in read_trials(out, "regularised") if row["state"] == "complete"
    ]
    choices = summary["best"], summary["baseline"]
    assert summary["best"]["search_value"] == best_of(values)
    assert (
        summary["exported"]["arm"]
        == best_of(choices, key=lambda choice: choice["validation"])["arm"]
    )
    regularised, baseline = (choice["test"][case["metric"]] for choice in choices)
    assert summary["difference"]["mean"] == pytest.approx(regularised - baseline, abs=1e-9)


def test_the_cases_hold_every_feasible_pair():
    levels = [(factor, value) for factor, values in FACTORS.items() for value in values]
    every = {(a, b) for a, b in itertools.combinations(levels, 2) if a[0] != b[0]}
    only_classes = [("data", "digits"), ("data", "images"), ("task", "classification")]
    only_numbers = [("task", "regression"), ("metric", "rmse"), ("metric", "mae")]
    infeasible = {
        *itertools.product(only_classes, only_numbers),
        *((("task", "regression"), ("metric", metric)) for metric in METRICS["classification"]),
        (("data", "table"), ("model", "convnet")),
    }
    assert set().union(*map(pairs_in, CASES)) == every - infeasible


@pytest.mark.parametrize("case", CASES, ids=lambda case: "-".join(map(str, case.values())))
def test_a_combination_is_swept_reported_predicted_and_replayed(case, inline, pool):
    data, test_file, y = write_data(case["data"], case["task"])
    keys = {"optimiser": "train.optimizer", "sampler": "search.sampler", "folds": "data.folds"}
    words = [
        f"{keys.get(factor, factor)}={case[factor]}" for factor in (*keys, "metric", "workers")
    ]
    executors = (inline, pool) if case["workers"] == 1 else (pool, inline)

    inline.executor = executors[0]
    out = inline.sweep(*data, *MODELS[case["model"]], *BUDGET, *words, f"seed={SEED}")
    assert_ran_as_asked(out, case)
    summary, page = read_summary(out), (out / "report.html").read_text()

    (out / "report.html").unlink()
    inline.run("report", out)
    assert (out / "report.html").read_text() == page
    assert format_score(summary["best"]["test"][case["metric"]]) in page

    inline.run("predict", out, test_file, "-o", "predicted.csv")
    scores = score_with_sklearn(case["task"], y, pd.read_csv("predicted.csv"))
    assert summary["exported"]["test"] == pytest.approx(scores, rel=1e-5)
    assert (
        scores["roc_auc"] > 0.7
        if case["task"] == "classification"
        else scores["rmse"] < 0.8 * y.std()
    )

    inline.executor = executors[1]  # the other number of workers must give the same bits
    assert f"MATCH: the scores and weights of {9 + 2 + 4} runs" in inline.run(
        "replay", out, "--all"
    )
