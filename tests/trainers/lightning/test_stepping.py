"""Each setting acts on a user's own training, whatever that does to its optimiser."""

import copy

import pytest
import torch
from torch import nn

from lightning_fits import assert_same_weights, fit, fit_plainly, open_kind, weights_of
from regsweep import InputError
from regsweep.trainers.lightning.regularising import regularise_
from regsweep.trainers.lightning.treatment import Treatment
from support import setting_with


def regularise(module, optimiser, values):
    setting = setting_with(values)
    treatment = Treatment.of(setting.reg, setting.train.model_dump(), sets_dropout=True)
    regularise_(module, [optimiser], treatment)


def two_layers():
    torch.manual_seed(0)
    layers = nn.Linear(3, 4), nn.Dropout(0.9), nn.Linear(4, 2), nn.Dropout(0.9)
    return nn.Sequential(*layers).eval()


def take_steps(module, optimiser, n_steps=3):
    for _ in range(n_steps):
        optimiser.zero_grad()
        module(torch.ones(1, 3)).square().sum().backward()
        optimiser.step()


@pytest.mark.parametrize("model", ["WarmsUpByHand", "WarmsUpInItsStep"])
def test_the_multiplier_scales_a_rate_that_the_module_sets_by_hand(model):
    trained = fit(open_kind(model), {"train.lr_multiplier": 4})
    assert_same_weights(trained, fit_plainly(model, model_args={"peak": 0.04}))
    assert trained.progress.used["peak_lr"] == 0.04


@pytest.mark.parametrize("model", ["UnfrozenByCallback", "UnfrozenByHand", "Lazy", "TwoOptimisers"])
def test_max_norm_reaches_a_layer_that_joins_the_training_late(model):
    trained = fit(open_kind(model), {"reg.max_norm": 0.2})
    assert weights_of(trained)["backbone.0.weight"].norm(dim=1).max() == pytest.approx(0.2, 0.01)
    assert trained.progress.bound == ("reg.max_norm",)


@pytest.mark.parametrize("noise", ["bernoulli", "gaussian"])
def test_gradient_checkpointing_changes_no_weight(noise):
    values = {"reg.dropout.hidden": 0.5, "reg.dropout.noise": noise}
    plain, checkpointed = (fit(open_kind(model), values) for model in ("Plain", "Checkpointed"))
    assert plain.progress.weights == checkpointed.progress.weights


def test_a_penalty_keeps_its_strength_under_a_loss_scaler_and_a_fused_optimiser():
    plugin = {
        "_target_": "pytorch_lightning.plugins.MixedPrecision",
        "precision": "16-mixed",
        "device": "cpu",
    }
    kind = open_kind("Fused")
    full = weights_of(fit(kind, {"reg.l2": 1}))["backbone.0.weight"]
    half = fit(kind, {"reg.l2": 1, "lightning.trainer.plugins": [plugin]})
    assert not torch.equal(weights_of(half)["backbone.0.weight"], full)
    torch.testing.assert_close(weights_of(half)["backbone.0.weight"], full, rtol=0, atol=0.002)


def test_a_step_that_the_loss_scaler_skips_decays_nothing():
    module = two_layers()
    before = copy.deepcopy(module.state_dict())
    optimiser = torch.optim.SGD(module.parameters(), 0.1, fused=True)
    regularise(module, optimiser, {"reg.weight_decay": 1})
    scaler = torch.amp.GradScaler("cpu")
    scaler.scale(module(torch.ones(1, 3)).sum() * torch.inf).backward()
    scaler.step(optimiser)
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)


def test_rates_by_name_equal_parameter_groups():
    module, expected = two_layers(), two_layers()
    optimiser = torch.optim.AdamW(module.parameters(), 0.01)
    rates = {"train.backbone": ["0"], "train.backbone_lr": 0.25, "train.layer_lr": {"2.bias": 8}}
    regularise(module, optimiser, rates | {"train.lr_multiplier": 2})
    take_steps(module, optimiser)
    groups = [
        {"params": expected[0].parameters(), "lr": 0.005},
        {"params": expected[2].weight, "lr": 0.02},
        {"params": expected[2].bias, "lr": 0.16},
    ]
    take_steps(expected, torch.optim.AdamW(groups))
    torch.testing.assert_close(module.state_dict(), expected.state_dict(), rtol=0, atol=0)
    assert [(group["lr"], len(group["params"])) for group in optimiser.param_groups] == [(0.01, 4)]


def test_an_optimiser_that_calls_its_parents_step_is_regularised_once():
    class Derived(torch.optim.SGD):
        def step(self, closure=None):
            return super().step(closure)

    modules = two_layers(), two_layers()
    for module, kind in zip(modules, (torch.optim.SGD, Derived), strict=True):
        optimiser = kind(module.parameters(), 0.1)
        regularise(module, optimiser, {"reg.l2": 1, "train.lr_multiplier": 2})
        take_steps(module, optimiser)
    torch.testing.assert_close(*(module.state_dict() for module in modules), rtol=0, atol=0)


@pytest.mark.parametrize("key", ["reg.l2", "reg.weight_decay"])
def test_decay_towards_the_start_shrinks_only_what_training_has_added(key):
    layer = nn.Linear(1, 1, bias=False)
    nn.init.constant_(layer.weight, 5)
    optimiser = torch.optim.SGD(layer.parameters(), 0.1)
    regularise(layer, optimiser, {key: 2, "reg.decay_to": "start"})
    layer.weight.grad = torch.zeros(1, 1)
    optimiser.step()
    assert layer.weight.item() == 5
    layer.weight.data += 1
    optimiser.step()
    assert layer.weight.item() == pytest.approx(5.8)


@pytest.mark.parametrize("names", [{"reg.exclude": ["0", "1"]}, {"reg.include": ["[23]"]}])
def test_a_layer_that_is_left_out_stays_as_written(names):
    module = two_layers()
    optimiser = torch.optim.SGD(module.parameters(), 0.0)
    regularise(module, optimiser, names | {"reg.max_norm": 0.01, "reg.dropout.hidden": 0.5})
    take_steps(module, optimiser)
    assert torch.equal(module[0].weight, two_layers()[0].weight)
    assert module[2].weight.norm(dim=1).tolist() == pytest.approx([0.01, 0.01])
    assert (module[1].p, module[3].p) == (0.9, 0.5)


def test_a_dropout_layer_takes_a_rate_by_name():
    module = two_layers()
    values = {"reg.dropout.hidden": 0.5, "reg.dropout.layers": {"3": 0.25}}
    regularise(module, torch.optim.SGD(module.parameters()), values)
    assert (module[1].p, module[3].p) == (0.5, 0.25)


@pytest.mark.parametrize(
    "values",
    [{"reg.exclude": ["encoder"]}, {"train.layer_lr": {"1": 2}}, {"reg.dropout.layers": {"0": 0}}],
)
def test_a_name_that_reaches_no_layer_is_refused(values):
    module = two_layers()
    with pytest.raises(InputError, match="names no layer"):
        regularise(module, torch.optim.SGD(module.parameters()), values)


def test_max_norm_binds_under_weight_norm_and_in_channels_last_layout():
    normed = nn.utils.parametrizations.weight_norm(nn.Conv2d(2, 2, 2))
    module = nn.Sequential(nn.Conv2d(2, 2, 2), normed).to(memory_format=torch.channels_last)
    optimiser = torch.optim.SGD(module.parameters(), 0.01)
    regularise(module, optimiser, {"reg.max_norm": 0.05})
    module(torch.ones(1, 2, 3, 3)).sum().backward()
    optimiser.step()
    norms = torch.cat([layer.weight.flatten(1).norm(dim=1) for layer in module])
    assert norms.tolist() == pytest.approx([0.05] * 4)
