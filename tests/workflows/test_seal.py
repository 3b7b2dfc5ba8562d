"""Whatever the test rows hold, they change the test scores and nothing else."""

from dataclasses import asdict

import numpy as np
import pytest

from regsweep.data.load import load_data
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


@pytest.mark.parametrize("kind", ["single", "refit"])
def test_reversing_the_order_of_all_test_scores_changes_no_choice(inline, kind):
    x = np.random.default_rng(0).normal(size=(80, 3))
    np.savez("train.npz", x=x[:60], y=x[:60].sum(axis=1))
    words = ["data=arrays", "data.path=train.npz", "data.test_path=test.npz", "data.folds=1", "metric=mae"]
    words += ["search.trials=2", "confirm.finalists=2", f"export.kind={kind}"]
    outs = []
    for target in (-1000.5, 1000.5):  # the lowest predictions are best for the one, and the highest for the other
        np.savez("test.npz", x=x[60:], y=np.full(20, target))
        outs.append(inline.sweep(*words, out=f"out{target}"))
    low, high = map(read_summary, outs)
    assert low["difference"]["mean"] == pytest.approx(-high["difference"]["mean"])
    assert low["exported"] | {"test": None} == high["exported"] | {"test": None}
    assert result_bytes(outs[0]) | {"summary.json": ""} == result_bytes(outs[1]) | {"summary.json": ""}
