"""The way from a setting to the built-in networks' noise, which the plain PyTorch reference only borrows."""

import numpy as np
import pytest
import torch

from regsweep.nn.layers import Dropout
from regsweep.nn.network import draw_keys
from regsweep.nn.trained import TrainedNetwork
from regsweep.scoring.metrics import METRICS
from regsweep.study.kinds.networks import built_in_needs
from support import random_dataset
from training import fresh, start_module, train

DROPPING = {"reg.dropout.input": 0.2, "reg.dropout.hidden": 0.4, "reg.l1": 0.01}


def test_each_layer_drops_at_its_own_rate_with_a_new_mask_at_each_step():
    values = {"reg.dropout.input": 0.1, "reg.dropout.hidden": [0.3, 0.6]}
    network = start_module([fresh(values)], random_dataset()).network
    ones, keys = torch.ones(1, 200, 200), draw_keys(network, np.random.default_rng(0), 5)
    noises = [
        layer.noise.sample(ones, torch.tensor([1]))
        for layer in network.layers
        if isinstance(layer, Dropout)
    ]
    assert [(noise == 0).float().mean() for noise in noises] == pytest.approx(
        [0.1, 0.3, 0.6], abs=0.01
    )
    assert len(np.unique(keys)) == 5 * 3


def test_only_widening_widens():
    network = start_module([fresh({"reg.dropout.hidden": 0.5})], random_dataset()).network
    assert [shape.n_rows for shape in network.shapes] == [9, 5, 3]


@pytest.mark.parametrize(
    "change",
    [
        {"reg.dropout.noise": "gaussian"},
        {"reg.dropout.mask": "batch"},
        {"reg.dropout.scaling": "original"},
        {"reg.dropout.widen": True},
        {"reg.dropout.mc_samples": 2},
        {"reg.l1_form": "plain"},
        {"reg.penalise_biases": True},
        {"train.label_smoothing": 0.1},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_setting_takes_effect_and_is_never_lost_to_a_neighbours(change):
    dataset, members = random_dataset(), [fresh(DROPPING), fresh(DROPPING | change)]
    alone = [train([member], dataset)[0] for member in members]
    assert alone[0].progress.val != alone[1].progress.val
    if built_in_needs(members[0].member, dataset) == built_in_needs(members[1].member, dataset):
        assert train(members, dataset) == alone


def test_monte_carlo_prediction_averages_the_networks_that_were_validated():
    dataset = random_dataset()
    (trained,), rows = (
        train([fresh(DROPPING | {"reg.dropout.mc_samples": 3})], dataset),
        dataset.folds[0].val,
    )
    network = TrainedNetwork(
        trained.member, trained.state, dataset.input_shape, dataset.task, dataset.n_outputs
    )
    score = METRICS["log_loss"].score(dataset.y[rows], network.predict(dataset.x[0, rows]))
    assert score == pytest.approx(min(trained.progress.val), rel=1e-6)
