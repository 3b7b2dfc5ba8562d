import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regsweep.config.compose import load_config
from regsweep.config.space import Range, Space
from regsweep.study.search.arms import Arm, number_trial, sweep_arms
from regsweep.study.search.points import decode, decode_point, encode
from regsweep.study.search.sampler import propose
from regsweep.trainers.pruning import Rung
from support import default_config

LINE = Space.from_leaves({"train.momentum.low": 0, "train.momentum.high": 0.9})


@given(st.sampled_from(["reg.l2", "reg.max_norm"]), st.booleans(), st.booleans(), st.floats(0, 1))
def test_a_position_gives_a_value_in_range_that_leads_back_to_itself(key, log, or_off, position):
    dimension = Range(low=0.01, high=7, log=log, or_off=or_off)
    value = decode(key, dimension, position)
    assert (or_off and not value) or 0.01 <= value <= 7
    assert decode(key, dimension, encode(key, dimension, value)) == value


def test_off_lies_at_each_regularisers_weak_end():
    dimension = Range(low=1, high=5, or_off=True)
    assert [decode("reg.l2", dimension, x) for x in (0, 0.25, 1)] == [0, 1, 5]
    assert [decode("reg.max_norm", dimension, x) for x in (0, 0.75, 1)] == [1, 5, None]


@pytest.mark.parametrize("sampler", ["tpe", "gp"])
def test_the_sampler_learns_to_avoid_the_region_ranked_last(sampler):
    tried = np.random.default_rng(0).random(30)
    ranked = [
        {"train.momentum": x}
        for x in sorted(tried, key=lambda x: abs(x - 0.2) if x < 0.5 else np.inf)
    ]
    proposed = [
        point["train.momentum"] for point in propose(LINE, sampler, 0, range(30, 33), ranked, [])
    ]
    assert max(proposed) < 0.5


@pytest.mark.parametrize("sampler", ["tpe", "random", "grid"])
def test_asking_for_more_changes_no_earlier_trial(sampler):
    space = default_config().space
    ranked = propose(space, "random", 1, range(16), [], [])
    assert propose(space, sampler, 0, range(16, 24), ranked, [])[:3] == propose(
        space, sampler, 0, range(16, 19), ranked, []
    )


def test_the_grid_visits_every_node_once():
    space = Space.from_leaves(
        {
            "reg.l2.low": 0.01,
            "reg.l2.high": 1,
            "reg.l2.log": True,
            "reg.l2.or_off": True,
            "train.momentum": [0, 0.9],
        }
    )
    values = [
        tuple(decode_point(space, point).values())
        for point in propose(space, "grid", 0, range(8), [], [])
    ]
    assert sorted(values) == list(itertools.product([0, 0.01, 0.1, 1], [0, 0.9]))


def test_the_default_search_always_tries_both_of_the_rules_recipes():
    space = default_config().space
    first = [decode_point(space, point) for point in propose(space, "tpe", 0, range(6), [], [])]
    under_rule = [
        p
        for p in first
        if (p["train.optimizer"], p["reg.dropout.scaling"]) == ("sgd", "original")
        and p["reg.max_norm"]
    ]
    assert any(10 <= params["train.lr_multiplier"] <= 100 for params in under_rule)
    assert any(
        params["train.momentum"] >= 0.95 and params["train.lr_multiplier"] < 10
        for params in under_rule
    )


def test_the_baseline_searches_all_but_the_regularisers_and_has_them_off_even_when_fixed():
    config = load_config({"reg.weight_decay": 0.1, "space.model.hidden": [[8], [16]]})
    regularised, baseline = sweep_arms(config)
    assert set(baseline.space.dimensions) == {
        key for key in regularised.space.dimensions if not key.startswith("reg.")
    }
    reg = config.with_values(baseline.fixed).reg
    assert (reg.dropout.is_on, reg.l1, reg.l2, reg.weight_decay, reg.max_norm) == (
        False,
        0,
        0,
        0,
        None,
    )
    assert baseline.n_trials == regularised.n_trials


@given(st.lists(st.integers(1, 9), min_size=1, max_size=4))
def test_trial_numbers_run_from_zero_without_a_gap(budgets):
    arms = [Arm(str(index), LINE, {}, budget) for index, budget in enumerate(budgets)]
    assert sorted(number_trial(arms, arm, i) for arm in arms for i in range(arm.n_trials)) == list(
        range(sum(budgets))
    )


@pytest.mark.parametrize(
    ("curve", "leeway", "is_admitted"),
    [
        ([1.3, 1.3, 1.3, 1.3], 1, False),
        ([0.95, 0.95, 0.95, 0.95], 1, True),  # the best so far, however still
        ([1.4, 9.0, 2.0, 8.0], 1, False),  # blowing up is no promise
        ([9.0, 1.3, 1.3, 1.3], 1, False),  # its movement is long over
        ([1.85, 1.65, 1.45, 1.25], 1, True),  # learns slowly
        ([1.45, 1.25, 1.45, 1.25], 1, True),  # a high rate's noise
        ([1.6, 1.5, 1.4, 1.3], 1, False),  # two such steps do not close the gap
        ([1.85, 1.65, 1.45, 1.25], 0, False),
    ],
)
def test_a_trial_that_lags_goes_on_only_if_it_still_moves_enough(curve, leeway, is_admitted):
    rung = Rung(0.25, keep=0.2, leeway=leeway)
    for earlier in ([1.3, 1.2, 1.1, 1.0], [1.6, 1.5, 1.4, 1.3]):
        rung.admits(min(earlier), earlier)
    assert rung.admits(min(curve), curve) == is_admitted


def test_a_rung_admits_the_best_share_so_far():
    rung = Rung(0.25, keep=0.4, leeway=1)
    assert [rung.admits(loss, [loss] * 4) for loss in (5, 6, 4, 4.5, 7, 4.5)] == [
        True,
        False,
        True,
        True,
        False,
        False,
    ]
    assert [rung.epoch(n) for n in (1, 40)] == [1, 10]
