import pytest

from simulated_studies import SimulatedStudy, config_with

L1 = {"reg.l1": 1e-4}


@pytest.fixture(scope="module")
def config():
    return config_with({"confirm.effects": False})


def gaining(gain):
    return lambda params: 1 - gain * bool(params["reg.l1"])


@pytest.mark.parametrize("higher_is_better", [False, True])
@pytest.mark.parametrize(("gain", "arm"), [(-0.1, "baseline"), (0.1, "regularised")])
def test_arms_are_known_by_name_and_the_best_on_validation_is_exported(
    monkeypatch, config, gain, arm, higher_is_better
):
    study = SimulatedStudy(monkeypatch, config, gaining(gain), higher_is_better=higher_is_better)
    decision = study.choose(baseline=[{}], regularised=[L1])
    assert decision.arm == decision.exported[0].arm == arm


@pytest.mark.parametrize(
    ("gain", "noise", "arm"),
    [(0.2, 0.01, "regularised"), (0.003, 0, "current"), (0.02, 0.2, "current")],
    ids=["clear", "too small to matter", "within the noise"],
)
def test_a_module_is_left_as_it_is_unless_clearly_beaten(monkeypatch, config, gain, noise, arm):
    study = SimulatedStudy(monkeypatch, config, gaining(gain), noise=noise)
    decision = study.choose(regularised=[L1], current=[{}])
    assert (decision.arm, decision.exported[0].arm, decision.leader) == (arm, arm, "regularised")


@pytest.mark.parametrize(
    ("gain", "noise", "refused", "n_seeds"),
    [(0.1, 0.05, "", 15), (0.1, 0.05, "extra seeds", 5), (0.5, 0.01, "", 5), (0.002, 0, "", 5)],
    ids=["would settle it", "no time", "settled", "nothing to settle"],
)
def test_more_seeds_are_trained_only_where_they_would_settle_it(
    monkeypatch, config, gain, noise, refused, n_seeds
):
    config = config.with_values({"confirm.extra_seeds": 10})
    study = SimulatedStudy(monkeypatch, config, gaining(gain), noise=noise)
    study.refused = {refused}
    decision = study.choose(regularised=[L1], baseline=[{}])
    (seeds,) = {tuple(run.seed for run in best.runs) for best in decision.finalists.values()}
    assert len(set(seeds)) == n_seeds
    assert len(decision.exported) == 5


def test_a_finalist_that_diverges_on_an_extra_seed_gives_way(monkeypatch, config):
    study = SimulatedStudy(monkeypatch, config, gaining(0.1), noise=0.05)
    trials = {"regularised": [L1, {"reg.l1": 2e-4}], "baseline": [{}]}
    first = study.choose(**trials).finalists["regularised"]
    study.diverges = lambda run: run.name == first.runs[5].name
    second = study.choose(**trials).finalists["regularised"]
    assert second.trial != first.trial
    assert second.is_qualified and len(second.runs) == len(first.runs)
