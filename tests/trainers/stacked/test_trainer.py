import gc
import weakref

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from regsweep.scoring.metrics import METRICS
from regsweep.trainers.stacked import fitting
from support import random_dataset
from training import fresh, predict_validation_rows, start_cohort, train, weights_of

NOISY = {
    "reg.dropout.input": 0.2,
    "reg.dropout.hidden": 0.3,
    "reg.l1": 1e-3,
    "reg.l2": 1e-3,
    "reg.max_norm": 0.6,
}
OVERFITS = {
    "model.hidden": [64],
    "train.epochs": 30,
    "train.lr_multiplier": 30,
    "train.schedule": "constant",
}


def assert_alone_equals_in_cohort(values, dataset):
    neighbours = [
        fresh(values | {"reg.dropout.scaling": "original", "train.lr_multiplier": 3}, seed)
        for seed in (1, 2)
    ]
    for extra in (NOISY, {}):
        member = fresh(values | extra, fold=dataset.n_folds - 1)
        (alone,) = train([member], dataset)
        assert alone.progress.status == "finished"
        assert (
            train([neighbours[0], member, fresh(values | NOISY, 3), neighbours[1]], dataset)[1]
            == alone
        )


@settings(max_examples=15)
@given(
    hidden=st.lists(st.integers(1, 40), max_size=2),
    activation=st.sampled_from(["relu", "maxout", "sigmoid", "tanh", "gelu", "silu"]),
    optimizer=st.sampled_from(["sgd", "adamw"]),
    noise=st.sampled_from(["bernoulli", "gaussian"]),
    batch_size=st.integers(1, 60),
    task=st.sampled_from(["classification", "regression"]),
    n_features=st.integers(1, 20),
    n_outputs=st.integers(2, 19),
)
def test_a_members_bits_do_not_depend_on_its_cohort(
    hidden, activation, optimizer, noise, batch_size, task, n_features, n_outputs
):
    values = {"model.hidden": hidden, "model.activation": activation, "train.optimizer": optimizer}
    values |= {
        "reg.dropout.noise": noise,
        "train.batch_size": batch_size,
        "train.epochs": 2,
        "train.base_lr": 1e-3,
    }
    assert_alone_equals_in_cohort(
        values, random_dataset((n_features,), n_outputs, n_folds=3, task=task)
    )


@pytest.mark.parametrize(
    ("values", "input_shape"),
    [
        ({"model.hidden": [256], "train.batch_size": 37}, (300,)),
        (
            {"model.name": "convnet", "model.channels": [3, 5], "reg.dropout.mc_samples": 3},
            (2, 7, 6),
        ),
    ],
)
def test_nor_do_they_in_large_or_convolutional_networks(values, input_shape):
    assert_alone_equals_in_cohort(values, random_dataset(input_shape))


@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
def test_pausing_after_every_epoch_changes_nothing(optimizer):
    dataset, start = random_dataset(), [fresh(NOISY | {"train.optimizer": optimizer})]
    paused = start
    for epoch in (1, 2, 3):
        paused = train(paused, dataset, seconds=0)
        assert paused[0].progress.epochs == epoch
    assert paused == train(start, dataset)


def test_a_diverging_member_leaves_its_cohort_untouched():
    dataset = random_dataset(task="regression")
    wild, calm = train([fresh({"train.lr_multiplier": 1e5}), fresh(NOISY)], dataset)
    assert (wild.progress.status, wild.state) == ("diverged", None)
    assert [calm] == train([fresh(NOISY)], dataset)


def score_of_kept_weights(snapshot, dataset):
    y = dataset.y[dataset.folds[0].val]
    return METRICS["log_loss"].score(y, predict_validation_rows(snapshot, dataset))


def test_early_stopping_returns_the_best_epochs_weights():
    dataset = random_dataset()
    dataset.y[::3] = 0  # noise to overfit
    stopped, limited, last = train(
        [
            fresh(OVERFITS | extra)
            for extra in ({"train.patience": 4}, {}, {"train.restore_best": False})
        ],
        dataset,
    )
    assert stopped.progress.epochs == np.argmin(stopped.progress.val) + 1 + 4 < 30
    assert limited.progress.epochs == 30
    assert min(last.progress.val) < last.progress.val[-1] - 0.1
    for snapshot, expected in ((stopped, min), (limited, min), (last, lambda curve: curve[-1])):
        assert score_of_kept_weights(snapshot, dataset) == pytest.approx(
            expected(snapshot.progress.val), rel=1e-5
        )


def test_l1_makes_weights_exactly_sparse_only_in_its_default_form():
    members = [
        fresh({"reg.l1": 0.05, "train.lr_multiplier": 10, "reg.l1_form": form})
        for form in ("proximal", "plain")
    ]
    proximal, plain = (
        (weights_of(member)["0.weight"] == 0).float().mean()
        for member in train(members, random_dataset())
    )
    assert proximal > 0.2
    assert plain == 0


@pytest.mark.parametrize(
    "values",
    [
        {"model.activation": "maxout", "reg.dropout.noise": "gaussian", "train.optimizer": "adamw"},
        {"model.name": "convnet", "model.channels": [4, 4], "model.activation": "sigmoid"},
    ],
)
def test_off_the_cpu_an_epoch_reads_nothing_back_and_mixes_in_no_cpu_tensor(values):
    # The meta device holds no values, so it raises on either.
    dataset = random_dataset((1, 6, 6))
    members = [fresh(NOISY | values, seed) for seed in range(2)]
    members.append(fresh(NOISY | values | {"train.label_smoothing": 0.1}))
    module = start_cohort(members, dataset, device="meta")
    module.train_epoch(0)
    assert all(tensor.is_meta for tensor in module.network.tensors().values())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize(
    "values", [{}, {"train.optimizer": "adamw"}, {"model.name": "convnet", "model.channels": [4]}]
)
def test_a_gpu_trains_as_a_cpu_does(values):
    dataset, members = random_dataset((1, 6, 6)), [fresh(NOISY | values, seed) for seed in range(3)]
    torch.backends.cudnn.allow_tf32 = False
    for on_gpu, on_cpu in zip(
        train(members, dataset, device="cuda"), train(members, dataset), strict=True
    ):
        torch.testing.assert_close(weights_of(on_gpu), weights_of(on_cpu), rtol=0, atol=1e-4)


def test_a_finished_cohort_is_freed_without_a_collection(monkeypatch):
    weights = []

    class Watched(fitting.CohortTraining):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            weights.append(weakref.ref(self.network.parameters[0].value))

    monkeypatch.setattr(fitting, "CohortTraining", Watched)
    members = [fresh(NOISY | {"train.label_smoothing": 0.1}, seed) for seed in range(2)]
    gc.disable()
    try:
        train(members, random_dataset())
        assert [found() for found in weights] == [None]
    finally:
        gc.enable()


def test_strong_decay_to_the_start_holds_the_first_weights_across_pauses():
    dataset = random_dataset()
    start = [fresh({"reg.l1": 10, "reg.decay_to": "start"})]
    first = start_cohort(start, dataset).network.weights_of(0)
    (trained,) = train(train(start, dataset, until=1), dataset)
    assert torch.equal(weights_of(trained)["0.weight"], first["0.weight"])
    assert not torch.equal(weights_of(trained)["0.bias"], first["0.bias"])
