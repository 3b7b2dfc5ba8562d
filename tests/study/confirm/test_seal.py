"""Whatever the test rows hold, they change the test scores and nothing else."""

from dataclasses import asdict

import numpy as np
import pytest

from regsweep.data.load import load_data
from regsweep.results.folder import read_study
from support import default_config, read_summary, result_bytes


@pytest.mark.parametrize("shape", [(3,), (1, 4, 4)])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_no_fold_and_no_refit_holds_a_trace_of_the_test_rows(task, shape, tmp_path):
    stream = np.random.default_rng(0)
    x, y = stream.normal(size=(80, *shape)), stream.choice(2, 80, p=[0.7, 0.3])
    np.savez(tmp_path / "train.npz", x=x[:60], y=y[:60])
    values = {"name": "arrays", "task": task, "folds": 2, "class_weights": task == "classification"}
    values |= {"path": str(tmp_path / "train.npz"), "test_path": str(tmp_path / "test.npz")}

    def load_with(x, y):
        np.savez(tmp_path / "test.npz", x=x, y=y)
        return load_data(default_config().data.model_copy(update=values), refit=True)

    first, second = load_with(x[60:], y[60:]), load_with(5 + 3 * x[60:], 1 - y[60:])
    assert not np.array_equal(first.held_out.x, second.held_out.x)
    assert first.encoders == second.encoders
    np.testing.assert_equal(asdict(first.dataset), asdict(second.dataset))


def test_rotating_folds_leave_out_the_same_test_rows():
    x = np.random.default_rng(0).normal(size=(8000, 2))
    config = default_config().data.model_copy(update={"name": "arrays", "task": "regression"})
    data = load_data(config, (x, np.arange(8000) + 0.5), refit=True)
    assert data.dataset.rotates
    for fold in data.dataset.folds:
        met = data.dataset.y[np.concatenate([fold.train, fold.val])]
        assert np.array_equal(np.sort([*met, *data.held_out.y]), np.arange(8000) + 0.5)


def run_on_opposite_tests(inline, *words, **command):
    """Returns two results: where low test predictions are best, and where high ones are."""
    x = np.random.default_rng(0).normal(size=(80, 3))
    np.savez("train.npz", x=x[:60], y=x[:60].sum(axis=1))
    words += (
        "data=arrays",
        "data.path=train.npz",
        "data.test_path=test.npz",
        "data.folds=1",
        "metric=mae",
    )
    outs = []
    for target in (-1000.5, 1000.5):
        np.savez("test.npz", x=x[60:], y=np.full(20, target))
        outs.append(
            inline.sweep(
                *words, "search.trials=2", "confirm.finalists=2", out=f"out{target}", **command
            )
        )
    return outs


@pytest.mark.parametrize("kind", ["single", "refit"])
def test_reversing_the_order_of_all_test_scores_changes_no_choice(inline, kind):
    outs = run_on_opposite_tests(inline, f"export.kind={kind}")
    low, high = map(read_summary, outs)
    assert low["difference"]["mean"] == pytest.approx(-high["difference"]["mean"])
    assert low["exported"] | {"test": None} == high["exported"] | {"test": None}
    assert result_bytes(outs[0]) | {"summary.json": ""} == result_bytes(outs[1]) | {
        "summary.json": ""
    }


@pytest.mark.parametrize("refit", ["false", "true"])
def test_nor_does_it_in_a_comparison(inline, refit):
    words = ("compare.arms=[{name:L2,uses:[reg.l2]}]", f"compare.refit={refit}")
    low, high = map(read_study, run_on_opposite_tests(inline, *words, command="compare"))
    assert low.comparison.rows[0].best.trial == high.comparison.rows[0].best.trial
    assert low.runs == high.runs
