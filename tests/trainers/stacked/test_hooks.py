"""A regulariser that changes the batch, or averages the weights, needs only its hook."""

import dataclasses

import numpy as np
import pytest
import torch

from regsweep.config.catalogue import REGULARISERS
from regsweep.core.layout import ColumnSpan
from regsweep.regularisers.hooks import BatchChange, WeightAverage
from regsweep.regularisers.registry import HOOKS
from regsweep.scoring.metrics import METRICS
from support import random_dataset
from training import fresh, predict_validation_rows, start_cohort, train, weights_of

KEY = "train.label_smoothing"  # the hooks below borrow its strength


class Blend(BatchChange):
    """Blends each row, and its target, with the next one."""

    def draw(self, position, stream, n_steps):
        return self.setup.strengths[position] * stream.random((n_steps, 1, 1), np.float32)

    def apply(self, batch, draws):
        x, targets = (rows.lerp(rows.roll(1, dims=1), draws) for rows in batch[:2])
        return batch._replace(x=x, targets=targets)


class Average(WeightAverage):
    def update_(self, live):
        for name, tensor in self.tensors.items():
            tensor.add_((live[name] - tensor) / 4)


def test_each_regulariser_that_needs_a_hook_has_one():
    needing = [key for key, found in REGULARISERS.items() if found.acts_on in ("batch", "average")]
    assert sorted(HOOKS) == sorted(needing)


@pytest.mark.parametrize("hook", [Blend, Average])
def test_a_hook_acts_on_its_member_alone_whatever_the_cohort_and_the_pauses(hook, monkeypatch):
    dataset = random_dataset()
    members = [fresh({}), fresh({KEY: 0.5})]
    (plain,) = train(members[:1], dataset)
    monkeypatch.setitem(HOOKS, KEY, hook)
    (hooked,) = train(members[1:], dataset)
    assert hooked.progress.val != plain.progress.val
    paused = [train([member], dataset, until=1)[0] for member in members]
    assert train(paused, dataset) == [plain, hooked]
    y = dataset.y[dataset.folds[0].val]
    score = METRICS["log_loss"].score(y, predict_validation_rows(hooked, dataset))
    assert score == pytest.approx(min(hooked.progress.val), rel=1e-6)


def test_the_average_is_kept_while_the_live_weights_train_on(monkeypatch):
    monkeypatch.setitem(HOOKS, KEY, Average)
    dataset = random_dataset()
    one_step = {"train.batch_size": 50, "train.epochs": 2, "train.restore_best": False}
    members = [fresh(one_step), fresh(one_step | {KEY: 0.5})]
    start = start_cohort(members, dataset).network.weights_of(0)["0.weight"]
    after_one = weights_of(train(members, dataset, until=1)[0])["now/0.weight"]
    after_two, kept = (weights_of(member)["0.weight"] for member in train(members, dataset))
    torch.testing.assert_close(kept, start.lerp(after_one, 0.25).lerp(after_two, 0.25))


def test_a_hook_learns_where_each_members_fold_has_its_columns(monkeypatch):
    seen = []

    class Looking(Blend):
        def __init__(self, setup):
            super().__init__(setup)
            seen.extend(layout.columns[0].stop for layout in setup.layouts)

    monkeypatch.setitem(HOOKS, KEY, Looking)
    dataset = random_dataset(n_folds=2)
    folds = [
        dataclasses.replace(fold, columns=(ColumnSpan("colour", "category", 0, stop),))
        for fold, stop in zip(dataset.folds, (3, 5), strict=True)
    ]
    dataset = dataclasses.replace(dataset, folds=folds)
    start_cohort([fresh({KEY: 0.5}, fold=1), fresh({}, fold=0)], dataset)
    assert seen == [5, 3]
