"""On a larger table, the fresh seeds take turns at the validation folds."""

import numpy as np
import pandas as pd
import pytest

from regsweep.config.compose import load_config
from regsweep.data.load import load_data
from regsweep.results.folder import read_study
from support import read_summary


@pytest.fixture(scope="module")
def table():
    x = np.random.default_rng(0).standard_normal((8000, 3))
    return pd.DataFrame(
        {"a": x[:, 0], "b": x[:, 1], "y": x[:, 0] * x[:, 1] + x[:, 2], "site": np.arange(8000) % 4}
    )


def load(table, **values):
    values = {"data": "table", "data.target": "y"} | {
        f"data.{key}": value for key, value in values.items()
    }
    return load_data(load_config(values).data, table).dataset


def test_trials_keep_the_single_validation_set_and_every_row_is_trained_on(table):
    rotating, single = load(table), load(table, rotate=False)
    assert (rotating.n_folds, rotating.n_folds_per_run, single.n_folds) == (5, 1, 1)
    assert np.array_equal(rotating.folds[0].val, single.folds[0].val)
    assert (
        np.bincount(np.concatenate([fold.train for fold in rotating.folds])).tolist() == [4] * 6400
    )


@pytest.mark.parametrize(
    "values",
    [
        {"folds": 1},
        {"folds": 5},
        {"val_fraction": 0.1},
        {"time": "a"},
        {"group": "site"},
        {"max_gb": 0.005},
    ],
)
def test_nothing_rotates_against_the_users_choice_or_beyond_what_the_data_allows(table, values):
    dataset = load(table, **values)
    assert (dataset.rotates, dataset.n_folds) == (False, values.get("folds", 1))


def test_both_arms_confirm_on_the_same_folds_and_the_model_joins_them(table, inline):
    table[:7600].to_csv("rows.csv", index=False)
    table[7600:].to_csv("test.csv", index=False)
    data = (
        "data=table",
        "data.path=rows.csv",
        "data.test_path=test.csv",
        "data.target=y",
        "data.bins=0",
    )
    out = inline.sweep(*data, "search.trials=1", "confirm.seeds=3", "train.epochs=1")
    folds = [(run.kind, run.fold, len(run.members)) for run in read_study(out).runs]
    assert folds == [("trial", 0, 1)] * 2 + [("confirmation", fold, 1) for fold in (0, 1, 2)] * 2
    inline.run("predict", out, "test.csv", "-o", "predicted.csv")
    errors = pd.read_csv("predicted.csv").prediction.to_numpy() - table.y[7600:]
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(
        read_summary(out)["exported"]["test"]["rmse"], rel=1e-5
    )
    assert "MATCH" in inline.run("replay", out, "--all")
