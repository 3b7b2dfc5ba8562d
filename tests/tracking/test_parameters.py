from regsweep.config.compose import load_config
from regsweep.tracking.parameters import network_settings
from support import ROOT

LIT = ROOT / "examples/own_lightning/lit.py"


def test_a_built_in_network_shows_the_rate_of_the_optimiser_that_it_drew():
    config = load_config()
    settings = network_settings(config, {"train.optimizer": "adamw", "train.lr_multiplier": 3}, {})
    adamw = config.with_values({"train.optimizer": "adamw"}).train
    assert settings["train.base_lr"] == adamw.base_lr != config.train.base_lr
    assert settings["train.lr"] == round(3 * adamw.base_lr, 9)


def test_a_users_module_shows_none_of_the_built_in_layers():
    config = load_config({"model": f"{ROOT}/examples/own_module/net.py:Net"})
    settings = network_settings(config, {"model.args.width": 16}, {})
    shown = {key for key in settings if key.startswith("model.")}
    assert shown == {"model.name", "model.source", "model.args.width"}


def test_a_lightning_module_shows_its_own_optimiser_and_nothing_that_missed_it():
    config = load_config({"model": f"{LIT}:Classifier", "data": f"{LIT}:Blobs"})
    used = {"optimizer": "Adam", "lr": 0.002}
    settings = network_settings(config, {"train.lr_multiplier": 2}, used)
    assert (settings["lightning.used.optimizer"], settings["train.lr"]) == ("Adam", 0.002)
    missed = {"optimizer", "base_lr", "momentum", "schedule", "warmup", "batch_size"}
    assert not {f"train.{name}" for name in missed} & settings.keys()
    assert "train.lr" not in network_settings(config, {}, {})
