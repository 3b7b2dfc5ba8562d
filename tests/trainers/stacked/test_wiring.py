"""The way from a setting to the built-in networks' noise, which the plain reference borrows."""

import numpy as np
import pytest
import torch

from regsweep.nn.keys import draw_training_keys
from regsweep.scoring.metrics import METRICS
from support import random_dataset
from training import fresh, noises_of, predict_validation_rows, start_cohort, train


def test_each_layer_drops_at_its_own_rate_with_a_new_mask_at_each_step():
    start = fresh({"reg.dropout.input": 0.1, "reg.dropout.hidden": [0.3, 0.6]})
    network = start_cohort([start], random_dataset()).network
    ones = torch.ones(1, 200, 200)
    samples = [noise.sample(ones, torch.tensor([1])) for noise in noises_of(network)]
    shares = [(sample == 0).float().mean() for sample in samples]
    assert shares == pytest.approx([0.1, 0.3, 0.6], abs=0.01)
    assert len(np.unique(draw_training_keys(network, start.member, 0, n_steps=5))) == 5 * 3


def test_only_widening_widens():
    network = start_cohort([fresh({"reg.dropout.hidden": 0.5})], random_dataset()).network
    assert [shape.n_rows for shape in network.shapes] == [9, 5, 3]


def test_monte_carlo_prediction_averages_the_networks_that_were_validated():
    dataset = random_dataset()
    values = {"reg.dropout.input": 0.2, "reg.dropout.hidden": 0.4, "reg.dropout.mc_samples": 3}
    (trained,) = train([fresh(values)], dataset)
    y = dataset.y[dataset.folds[0].val]
    score = METRICS["log_loss"].score(y, predict_validation_rows(trained, dataset))
    assert score == pytest.approx(min(trained.progress.val), rel=1e-6)
