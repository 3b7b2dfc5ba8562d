"""Each regulariser against a step worked by hand, in the compiled loop and on tensors."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from regsweep.config.catalogue import REGULARISERS
from regsweep.nn.optimisers import RULES
from regsweep.regularisers.update import (
    add_penalties,
    constrain_,
    has_penalties,
    rates_by_kind,
)
from regsweep.trainers.stacked.optimiser import schedule, tabulate_rates
from support import setting_with

PLAIN = {"train.base_lr": 0.1, "train.momentum": 0, "train.schedule": "constant", "train.warmup": 0}
BIAS, UNITS = 0, 2


@pytest.fixture(params=["compiled", "tensors"])
def step(request):
    def take(w, gradient, values, n_steps=1, kind=UNITS, start=None):
        setting = setting_with(PLAIN | values)
        w, gradient = (torch.tensor([rows], dtype=torch.float64) for rows in (w, gradient))
        rule = RULES[setting.train.optimizer]
        slots = w.new_zeros(rule.n_slots, *w.shape)
        bound = torch.tensor([False])
        for rates in torch.from_numpy(tabulate_rates(setting, np.arange(n_steps), n_steps)[kind]):
            anchor = w[:0] if start is None else torch.tensor([start]).double()
            arguments = (w, gradient, slots, rates[None], bound, anchor)
            if request.param == "compiled":
                rule.update_arrays_(*(tensor.numpy() for tensor in arguments))
            else:
                rule.update_tensors_(*arguments)
        take.bound = bool(bound)
        return w[0].numpy()

    return take


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, [0.95, -2.1, 0.0, 0.01]),
        ({"reg.l2": 0.5}, [0.9, -2.0, 0.0, 0.0095]),
        ({"reg.weight_decay": 0.5}, [0.9, -2.0, 0.0, 0.0095]),
        ({"reg.l1": 0.3, "reg.l1_form": "plain"}, [0.92, -2.07, 0.0, -0.02]),
        ({"reg.l1": 0.3}, [0.92, -2.07, 0.0, 0.0]),
        # Adam's first step is the rate times the gradient's sign.
        # L2 joins that gradient, and decay does not.
        ({"train.optimizer": "adamw", "reg.l2": 1.0}, [0.9, -1.9, 0.0, -0.09]),
        ({"train.optimizer": "adamw", "reg.weight_decay": 1.0}, [0.8, -1.9, 0.0, 0.009]),
    ],
)
def test_one_step_matches_the_hand_worked_one(step, values, expected):
    result = step([[1.0, -2.0, 0.0, 0.01]], [[0.5, 1.0, 0.0, 0.0]], values)[0]
    assert result == pytest.approx(expected, abs=1e-6)
    assert [value == 0 for value in result] == [value == 0 for value in expected]


def test_l2_and_decay_part_ways_under_momentum(step):
    assert step(
        [[1.0]], [[0.0]], {"train.momentum": 0.9, "reg.l2": 1.0}, n_steps=2
    ) == pytest.approx(0.72)
    assert step(
        [[1.0]], [[0.0]], {"train.momentum": 0.9, "reg.weight_decay": 1.0}, n_steps=2
    ) == pytest.approx(0.81)


@pytest.mark.parametrize("optimizer", RULES)
def test_proximal_l1_holds_a_weight_at_zero_until_the_gradient_exceeds_lambda(step, optimizer):
    values = {"train.optimizer": optimizer, "train.momentum": 0.9, "reg.l1": 0.5}
    held, moved = step([[0.0, 0.0]], [[0.45, 0.55]], values, n_steps=100)[0]
    assert held == 0
    assert moved < 0


def test_max_norm_scales_back_only_the_units_above_the_limit(step):
    w, still = [[3.0, 4.0, 0.0], [0.3, 0.4, 0.0]], [[0.0] * 3] * 2
    np.testing.assert_allclose(step(w, still, {"reg.max_norm": 2}), [[1.2, 1.6, 0], [0.3, 0.4, 0]])
    assert step.bound
    np.testing.assert_array_equal(step(w, still, {"reg.max_norm": 6}), w)
    assert not step.bound


def test_biases_are_exempt_unless_asked_for_and_never_limited(step):
    values = {"reg.l2": 1.0, "reg.l1": 1.0, "reg.weight_decay": 1.0, "reg.max_norm": 1}
    assert step([[5.0]], [[0.0]], values, kind=BIAS) == 5
    assert step(
        [[5.0]], [[0.0]], values | {"reg.penalise_biases": True}, kind=BIAS
    ) == pytest.approx(3.9)


@given(st.integers(1, 70), st.integers(1, 200), st.floats(0.1, 5))
def test_no_unit_exceeds_the_limit_and_none_turns(n_units, fan_in, limit):
    w = np.random.default_rng(0).standard_normal((1, n_units, fan_in))
    before, rates = (
        w.copy(),
        tabulate_rates(setting_with(PLAIN | {"reg.max_norm": limit}), np.arange(1), 1)[UNITS],
    )
    RULES["sgd"].update_arrays_(
        w, np.zeros_like(w), np.zeros((1, *w.shape)), rates, np.zeros(1, bool), w[:0]
    )
    np.testing.assert_allclose(
        w, before * np.minimum(1, limit / np.linalg.norm(before, axis=2, keepdims=True))
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("linear", [0.5, 1, 1, 2 / 3, 1 / 3]),
        ("cosine", [0.5, 1, 1, 0.75, 0.25]),
        ("constant", [0.5, 1, 1, 1, 1]),
    ],
)
def test_the_rate_warms_up_and_then_decays(name, expected):
    values = {
        "train.base_lr": 0.25,
        "train.lr_multiplier": 4,
        "train.schedule": name,
        "train.warmup": 0.4,
    }
    assert schedule(setting_with(values).train, np.arange(5), 5) == pytest.approx(expected)


@pytest.mark.parametrize(
    "key", [key for key, found in REGULARISERS.items() if found.acts_on in ("gradient", "weights")]
)
def test_every_declared_regulariser_acts_in_the_cohort_and_around_a_users_optimiser(step, key):
    w, still = [[3.0, -4.0]], [[0.0, 0.0]]
    assert step(w, still, {key: 0.5}).tolist() != w
    tensor, rates = (
        torch.tensor([w]),
        rates_by_kind(setting_with({key: 0.5}).reg, 0.0, 0.1, 0)[UNITS],
    )
    if has_penalties(rates):
        tensor -= rates.lr * add_penalties(0, tensor, rates)
    constrain_(tensor, rates, torch.tensor([False]))
    np.testing.assert_allclose(tensor[0], step(w, still, {key: 0.5}), rtol=1e-6)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, [3.0, -4.0]),
        ({"reg.l2": 1}, [2.8, -3.995]),
        ({"reg.weight_decay": 1}, [2.8, -3.995]),
        ({"reg.l1": 1}, [2.9, -3.95]),
        ({"reg.max_norm": 2.5}, [1.5, -2.0]),
    ],
)
def test_penalties_and_decay_pull_to_the_start_but_max_norm_does_not(step, values, expected):
    w, start = [[3.0, -4.0]], [[1.0, -3.95]]
    assert step(w, [[0.0, 0.0]], values, start=start)[0] == pytest.approx(expected)
    rates = rates_by_kind(setting_with(values).reg, 0.0, 0.1, 0)[UNITS]
    tensor, anchor = torch.tensor([w]), torch.tensor([start])
    tensor -= rates.lr * add_penalties(0, tensor - anchor, rates)
    constrain_(tensor, rates, torch.tensor([False]), anchor)
    assert tensor[0, 0].tolist() == pytest.approx(expected)
