import itertools

import numpy as np
import pytest
import torch

from regsweep.nn.keys import sample_thinned
from regsweep.nn.layers import Relu
from regsweep.nn.plan import plan_layers
from regsweep.nn.trained import predict
from support import random_dataset, setting_with
from training import fresh, noises_of, start_cohort


def linear_network(scaling):
    values = {
        "model.hidden": [3],
        "reg.dropout.input": 0.2,
        "reg.dropout.hidden": 0.4,
        "reg.dropout.scaling": scaling,
    }
    network = start_cohort(
        [fresh(values)], random_dataset((4,), task="regression"), torch.float64
    ).network
    hidden = network.root.children[1]
    hidden.children = [layer for layer in hidden.children if not isinstance(layer, Relu)]
    return network


@pytest.mark.parametrize("scaling", ["inverted", "original"])
def test_the_mean_over_all_masks_of_a_linear_network_is_the_single_pass(scaling):
    network, x = linear_network(scaling), torch.randn(1, 5, 4, dtype=torch.float64)
    first, second = noises_of(network)

    def masks(noise, width, p):
        """Finds a key for each of a layer's masks, and gives it with the mask's probability."""
        ones = torch.ones(1, 1, width, dtype=torch.float64)
        keys = {
            tuple(noise.sample(ones, torch.tensor([key])).bool().flatten().tolist()): key
            for key in range(5000)
        }
        assert len(keys) == 2**width
        return [
            (key, (1 - p) ** sum(mask) * p ** (width - sum(mask))) for mask, key in keys.items()
        ]

    mean = sum(
        chance * other_chance * network.evaluate(x, torch.tensor([[key], [other_key]]))
        for (key, chance), (other_key, other_chance) in itertools.product(
            masks(first, 4, 0.2), masks(second, 3, 0.4)
        )
    )
    torch.testing.assert_close(mean, network.evaluate(x), rtol=0, atol=1e-12)


def test_monte_carlo_prediction_nears_weight_scaling_and_treats_all_rows_alike():
    network, x = linear_network("original"), torch.randn(1, 5, 4, dtype=torch.float64)
    full, few, many = (
        predict(network, x, "regression", sample_thinned(network, [0], k)) for k in (0, 2, 2000)
    )
    assert np.abs(many - full).max() < 0.03 < np.abs(few - full).max()
    np.testing.assert_allclose(
        predict(network, x.flip(1), "regression", sample_thinned(network, [0], 2)), few[:, ::-1]
    )


@pytest.mark.parametrize(
    ("p", "widths"), [(0, [100, 10]), (0.5, [192, 20]), ([0.2, 0.6], [128, 25])]
)
def test_widening_gives_about_n_over_one_minus_p_units(p, widths):
    setting = setting_with(
        {"model.hidden": [100, 10], "reg.dropout.hidden": p, "reg.dropout.widen": True}
    )
    assert [layer.n_rows for layer in plan_layers(setting, (7,), 3)] == [*widths, 3]
