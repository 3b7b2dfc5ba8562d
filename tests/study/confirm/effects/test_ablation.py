"""Each test plants an answer in the formula that scores the settings."""

import math

import pytest

from regsweep.analysis.settings import regularisers_on
from simulated_studies import RATE, SEARCHED, SimulatedStudy, config_with

ALL_ON = dict(zip(SEARCHED, (0.2, 0.3, 1e-4, 1e-3, 2.0), strict=True))


@pytest.fixture(scope="module")
def config():
    return config_with()


def recommended(decision, config):
    return regularisers_on(config.with_values(decision.exported[0].params))


def verdicts(effects):
    return {key: effect.verdict for key, effect in effects.items()}


@pytest.mark.parametrize("higher_is_better", [False, True])
def test_only_what_helps_is_kept_and_credited(monkeypatch, config, higher_is_better):
    def loss(params):
        return 1 - 0.2 * bool(params["reg.l1"]) + 0.1 * bool(params["reg.l2"])

    study = SimulatedStudy(monkeypatch, config, loss, higher_is_better=higher_is_better)
    decision = study.choose(regularised=[ALL_ON], baseline=[{}])
    effects, stand_ins = study.effects(decision)
    assert recommended(decision, config) == {"reg.l1": 1e-4}
    assert verdicts(effects) == dict.fromkeys(SEARCHED, "no effect") | {
        "reg.l1": "helps",
        "reg.l2": "hurts",
    }
    assert effects["reg.l1"].mean == pytest.approx(0.2 if higher_is_better else -0.2)
    assert [key for key, effect in effects.items() if effect.is_on] == ["reg.l1"]
    assert stand_ins == []
    assert set(study.trained.values()) == {1}
    assert {run.name for run in decision.runs} == set(study.trained)


def test_a_regulariser_gets_no_credit_for_the_rate_that_suits_it(monkeypatch, config):
    def loss(params):
        best_rate = 10 if params["reg.dropout.hidden"] else 3
        return 1 + abs(math.log(params[RATE] / best_rate))

    study = SimulatedStudy(monkeypatch, config, loss)
    decision = study.choose(regularised=[{"reg.dropout.hidden": 0.3}])
    assert recommended(decision, config) == {}
    assert decision.exported[0].params[RATE] == 3
    assert study.effects(decision)[0]["reg.dropout.hidden"].verdict != "helps"


def test_a_setting_that_diverges_without_its_limit_gets_a_lower_rate(monkeypatch, config):
    def loss(params):
        if params["reg.max_norm"]:
            return 1.0
        return None if params[RATE] > 2 else 1.3

    study = SimulatedStudy(monkeypatch, config, loss)
    effects, _ = study.effects(study.choose(regularised=[{"reg.max_norm": 2.0}]))
    assert effects["reg.max_norm"].mean == pytest.approx(-0.3)


def test_what_cannot_train_either_way_is_said_to_be_unmeasured(monkeypatch, config):
    def loss(params):
        return None if params["reg.l2"] or not params["reg.max_norm"] else 1.0

    study = SimulatedStudy(monkeypatch, config, loss)
    decision = study.choose(regularised=[{"reg.max_norm": 2.0}])
    assert recommended(decision, config) == {"reg.max_norm": 2.0}
    assert decision.ablation.unmeasured == {
        "reg.l2": "training diverged or failed with it",
        "reg.max_norm": "training diverged or failed without it",
    }


@pytest.mark.parametrize("searched", [{"reg.l2": 1e-3}, {"reg.l1": 1e-7}])
def test_one_that_the_search_missed_is_found_at_its_strength_and_taken_up(
    monkeypatch, config, searched
):
    def loss(params):
        return 1 - 0.3 * (params["reg.l1"] > 1e-4) + 0.1 * bool(params["reg.l2"])

    study = SimulatedStudy(monkeypatch, config, loss)
    decision = study.choose(regularised=[searched], baseline=[{}])
    assert decision.arm == decision.exported[0].arm == "regularised"
    assert recommended(decision, config) == {"reg.l1": pytest.approx(4e-4, rel=0.01)}
    assert study.effects(decision)[0]["reg.l1"].verdict == "helps"


@pytest.mark.parametrize(
    "trials",
    [[{"reg.l1": 1e-4, "reg.l2": 1e-3}], [{"reg.l1": 1e-4}, {"reg.l2": 1e-3}]],
    ids=["together", "apart"],
)
def test_of_two_that_stand_in_for_each_other_one_is_kept(monkeypatch, config, trials):
    def loss(params):
        return 0.7 if params["reg.l1"] or params["reg.l2"] else 1.0

    study = SimulatedStudy(monkeypatch, config, loss)
    decision = study.choose(regularised=trials, baseline=[{}])
    (kept,) = recommended(decision, config)
    effects, (stand_in,) = study.effects(decision)
    assert {stand_in.key, kept} == {"reg.l1", "reg.l2"}
    assert (stand_in.replaces, stand_in.effect.mean) == (kept, pytest.approx(-0.3))
    assert (effects[kept].verdict, effects[stand_in.key].verdict) == ("helps", "no effect")


def test_losses_that_are_each_too_small_to_keep_do_not_add_up(monkeypatch, config):
    def loss(params):
        return 1 - 0.0006 * sum(bool(params[key]) for key in SEARCHED)

    decision = SimulatedStudy(monkeypatch, config, loss).choose(regularised=[ALL_ON])
    assert len(recommended(decision, config)) == 4


def test_what_the_user_fixed_stays_unless_it_does_nothing(monkeypatch):
    fixed = {"reg.l2": 0.5, "reg.max_norm": 1000.0}
    config = config_with(fixed)
    study = SimulatedStudy(monkeypatch, config, lambda params: 1 + params["reg.l2"])
    study.binds = lambda params: False
    decision = study.choose(regularised=[fixed])
    assert recommended(decision, config) == {"reg.l2": 0.5}
    assert study.effects(decision)[0]["reg.l2"].verdict == "hurts"


def test_rates_by_layer_are_one_regulariser(monkeypatch):
    layers = {f"space.reg.dropout.hidden.{index}": [0.2, 0.4] for index in (0, 1)}
    config = config_with(layers)
    rates = {"reg.dropout.hidden.0": 0.2, "reg.dropout.hidden.1": 0.4}
    study = SimulatedStudy(
        monkeypatch, config, lambda params: 1 - params.get("reg.dropout.hidden.1", 0)
    )
    effect = study.effects(study.choose(regularised=[rates]))[0]["reg.dropout.hidden"]
    assert (effect.strength, effect.mean) == ([0.2, 0.4], pytest.approx(-0.4))


@pytest.mark.parametrize("refused", range(1, 6))
def test_whenever_time_runs_out_every_regulariser_is_accounted_for(monkeypatch, config, refused):
    study = SimulatedStudy(monkeypatch, config, lambda params: 1 - 0.2 * bool(params["reg.l1"]))
    study.refused = {refused}
    decision = study.choose(regularised=[ALL_ON], baseline=[{}])
    effects, _ = study.effects(decision)
    assert sorted([*effects, *decision.ablation.unmeasured]) == sorted(SEARCHED)
    assert "reg.l1" in recommended(decision, config)
    for key, effect in effects.items():
        assert effect.is_on == (key in recommended(decision, config))


def test_a_noisy_effect_gets_the_seeds_that_show_it(monkeypatch):
    def count_found(extra_seeds):
        config = config_with(
            dict.fromkeys(SEARCHED[:2], 0.0) | {"confirm.extra_seeds": extra_seeds}
        )
        n_found = 0
        for seed in range(12):
            study = SimulatedStudy(
                monkeypatch,
                config,
                lambda params: 1 - 0.06 * bool(params["reg.l1"]),
                noise=0.02,
                seed=seed,
            )
            effects, _ = study.effects(study.choose(regularised=[{"reg.l1": 1e-4}]))
            n_found += effects["reg.l1"].verdict == "helps"
        return n_found

    assert count_found(extra_seeds=10) > count_found(extra_seeds=0)


def test_in_a_close_race_the_effects_are_those_of_whatever_ends_in_the_lead(monkeypatch, config):
    n_overtaken = 0
    for seed in range(25):
        study = SimulatedStudy(monkeypatch, config, lambda params: 1, noise=0.02, seed=seed)
        study.binds = lambda params: False
        decision = study.choose(regularised=[ALL_ON], baseline=[{RATE: 11.0}])
        assert decision.ablation.centre.params == decision.exported[0].params
        assert "reg.max_norm" not in recommended(decision, config)
        assert len({len(finalist.runs) for finalist in decision.finalists.values()}) == 1
        n_overtaken += len({run.trial for run in decision.runs if run.kind == "variant"}) > 1
    assert n_overtaken


def count_false_claims(monkeypatch, config, n_studies):
    """L1 takes 0.3 off a loss of 1, and the other four only stir the noise."""
    n_false = 0
    n_found = 0
    for seed in range(n_studies):
        study = SimulatedStudy(
            monkeypatch,
            config,
            lambda params: 1 - 0.3 * bool(params["reg.l1"]),
            noise=0.02,
            seed=seed,
        )
        trials = [ALL_ON | {RATE: 10.0 + index} for index in range(3)]
        effects, stand_ins = study.effects(study.choose(regularised=trials, baseline=[{}]))
        n_found += effects.pop("reg.l1").verdict == "helps"
        claims = {effect.verdict for effect in effects.values()} & {"helps", "hurts"}
        n_false += bool(claims or stand_ins)
    return n_false, n_found


def test_few_studies_make_any_false_claim(monkeypatch, config):
    n_false, n_found = count_false_claims(monkeypatch, config, n_studies=100)
    assert n_false <= 5
    assert n_found >= 95
