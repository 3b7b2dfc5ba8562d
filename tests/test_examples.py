import pytest

from export.sweeps import example_sweep
from support import read_summary


@pytest.mark.parametrize(
    ("name", "metric", "low", "high"),
    # Guessing gives an AUC of 0.5, and an RMSE of 3.5.
    [("table", "roc_auc", 0.75, 1), ("arrays", "rmse", 0, 2.5), ("images", "roc_auc", 0.75, 1)],
)
def test_the_example_runs_and_learns(tmp_path_factory, name, metric, low, high):
    assert (
        low
        < read_summary(example_sweep(name, tmp_path_factory))["exported"]["test"][metric]
        <= high
    )
