import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from regsweep.analysis.wording import metric_label
from regsweep.core.errors import InputError
from regsweep.scoring.metrics import METRICS, check_metric


def draw(seed, n_rows, n_classes):
    stream = np.random.default_rng(seed)
    y = np.concatenate(
        [
            np.arange(n_classes),
            stream.choice(n_classes, n_rows, p=stream.dirichlet([5] * n_classes)),
        ]
    )
    votes = (
        stream.integers(1, 4, (len(y), n_classes)) + np.eye(n_classes)[y]
    )  # whole numbers, so that there are ties
    return y, votes / votes.sum(axis=1, keepdims=True)


@given(st.integers(0, 99), st.integers(1, 60), st.integers(2, 5))
def test_scores_equal_scikit_learns(seed, n_rows, n_classes):
    y, p = draw(seed, n_rows, n_classes)
    expected = {
        "log_loss": reference.log_loss(y, p),
        "accuracy": reference.accuracy_score(y, p.argmax(axis=1)),
        "balanced_accuracy": reference.balanced_accuracy_score(y, p.argmax(axis=1)),
        "roc_auc": reference.roc_auc_score(y, p[:, 1] if n_classes == 2 else p, multi_class="ovr"),
        "rmse": reference.root_mean_squared_error(y, p[:, 0]),
        "mae": reference.mean_absolute_error(y, p[:, 0]),
    }
    scores = {
        name: m.score(y, p if m.task == "classification" else p[:, 0])
        for name, m in METRICS.items()
    }
    assert scores == pytest.approx(expected)


@pytest.mark.parametrize("name", METRICS)
def test_the_spread_of_the_row_terms_is_that_of_the_bootstrapped_score(name):
    metric, (y, p), stream = METRICS[name], draw(0, 600, 3), np.random.default_rng(1)
    p = p if metric.task == "classification" else p[:, 0]
    resampled = [
        metric.score(y[rows], p[rows]) for rows in stream.integers(len(y), size=(500, len(y)))
    ]
    assert metric.row_terms(y, p).std() / np.sqrt(len(y)) == pytest.approx(
        np.std(resampled), rel=0.1
    )


@pytest.mark.parametrize(
    ("name", "message"), [("auc", "choose from auto, log_loss"), ("mae", "task is classification")]
)
def test_a_metric_that_is_unknown_or_for_another_task_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        check_metric(name, "classification")


def test_a_modules_metric_loses_its_word_for_validation_in_prose():
    assert [*map(metric_label, ["val_loss", "acc/valid", "value", "log_loss"])] == [
        "loss",
        "acc",
        "value",
        "log_loss",
    ]
