"""An optimiser is known by its name."""

import pytest
import torch

from regsweep.config.optimisers import OPTIMISERS
from regsweep.nn.optimisers import RULES, UpdateRule
from support import random_dataset
from training import fresh, start_cohort, train, weights_of

ONE_STEP = {"train.optimizer": "adamw", "train.batch_size": 50, "train.epochs": 1}


def test_every_declared_optimiser_has_a_rule():
    assert RULES.keys() == OPTIMISERS.keys()


def test_an_optimiser_without_a_rule_trains_as_no_other(monkeypatch):
    monkeypatch.delitem(RULES, "adamw")
    with pytest.raises(KeyError, match="adamw"):
        train([fresh(ONE_STEP)], random_dataset())


def test_a_rule_sees_whole_matrices_needs_no_loop_and_gets_max_norm(monkeypatch):
    def step(w, gradient, first, second, rates):
        length = torch.linalg.matrix_norm(gradient, keepdim=True)
        return w - rates.lr * gradient / length, first, second

    monkeypatch.setitem(RULES, "adamw", UpdateRule(n_slots=2, step=step))
    dataset = random_dataset()
    members = [fresh(ONE_STEP | {"train.base_lr": 0.5}), fresh(ONE_STEP | {"reg.max_norm": 0.1})]
    start = start_cohort(members, dataset).network.weights_of(0)["0.weight"]
    free, limited = (weights_of(member)["0.weight"] for member in train(members, dataset))
    assert (free - start).norm() == pytest.approx(0.5)
    assert limited.norm(dim=1).tolist() == pytest.approx([0.1] * 9)
