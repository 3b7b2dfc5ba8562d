"""What is settled from a look at a user's LightningModule and its data."""

from functools import cache

import pytest
import torch

import lightning_zoo
from lightning_fits import (
    TRAINER,
    ZOO,
    assert_same_weights,
    checkpoint_of,
    fit,
    fit_plainly,
    open_config,
    open_kind,
    score_test_rows,
    weights_of,
)
from regsweep import InputError
from regsweep.config.compose import load_config
from regsweep.config.keys import flatten
from regsweep.config.member import Member
from regsweep.trainers.jobs import InspectJob
from regsweep.trainers.lightning.recorded import true_settings


@cache
def with_space(space):
    return load_config({"model": f"{ZOO}:Plain", "data": f"{ZOO}:Data", "space": space})


def open_space(model, space="lightning", values=None):
    values = {"model.source": f"{ZOO}:{model}"} | (values or {})
    return open_config(with_space(space).with_values(values))


def searching(key, choices):
    return {"space": {"dimensions": {key: {"choices": choices}}}}


@pytest.fixture(scope="module")
def pretrained(tmp_path_factory):
    """The arguments of a module whose backbone has been trained, without decay, on other rows."""
    trainer = fit_plainly("WithArguments", model_args={"lr": 0.3}, max_epochs=8)
    path = tmp_path_factory.mktemp("pretrained") / "backbone.pt"
    torch.save(trainer.lightning_module.backbone.state_dict(), path)
    return {"model.args.path": str(path)}


def test_the_modules_own_dropout_rates_are_the_default_and_the_first_trial():
    kind = open_space("Plain")
    assert kind.config.reg.dropout.hidden == [0.2, 0.1]
    assert kind.as_written() == {
        "reg.dropout.hidden": [0.2, 0.1],
        "reg.l2": 0,
        "reg.max_norm": None,
        "train.lr_multiplier": 1,
    }


def test_the_default_space_leaves_out_dropout_where_no_layer_has_it():
    assert "reg.dropout.hidden" not in open_space("NoDropout").config.space.dimensions
    assert "reg.dropout.hidden" in open_space("Frozen").config.space.dimensions


def test_a_searched_argument_that_sets_the_dropout_rate_takes_its_place():
    dimensions = with_space("lightning").space.dimensions
    space = {"dimensions": dimensions | {"model.args.dropout": {"choices": [0.1, 0.4]}}}
    kind = open_space("WithArguments", values={"space": space})
    assert "reg.dropout.hidden" not in kind.config.space.dimensions
    assert fit(kind, {"model.args.dropout": 0.4, "train.epochs": 1}).progress.used["dropout"] == 0.4


def test_no_default_setting_cuts_pretrained_weights(pretrained):
    kind = open_space("Pretrained", values=pretrained)
    start = torch.load(pretrained["model.args.path"])["0.weight"]
    assert start.norm(dim=1).max() > 2
    space = kind.config.space.dimensions
    strongest = {"reg.max_norm": space["reg.max_norm"].low, "reg.l2": space["reg.l2"].high}
    trained = fit(kind, strongest | {"train.lr_multiplier": 1e-3, "train.epochs": 1})
    torch.testing.assert_close(weights_of(trained)["backbone.0.weight"], start)
    assert kind.config.reg.decay_to == "start"
    assert open_space("Plain").config.reg.decay_to == "zero"


def test_fine_tuning_finds_the_backbone_and_searches_real_rates(pretrained):
    kind = open_space("Pretrained", "finetune", pretrained)
    assert kind.config.train.backbone == ["backbone"]
    multiplier = kind.config.space.dimensions["train.lr_multiplier"]
    assert [2e-5 * end for end in multiplier.ends] == pytest.approx([1e-4, 1e-2])
    assert open_config(kind.config).config == kind.config
    with pytest.raises(InputError, match="no pretrained layers were found"):
        open_space("Plain", "finetune")


def test_rates_go_through_the_modules_own_arguments_and_into_its_checkpoint():
    kind = open_kind("WithArguments")
    assert kind.config.lightning.arguments == {"lr": "lr", "dropout": "dropout"}
    values = {"train.lr_multiplier": 3, "reg.dropout.hidden": 0.25}
    trained = fit(kind, values)
    arguments = {"width": 16, "lr": 0.03, "dropout": 0.25}
    assert_same_weights(trained, fit_plainly("WithArguments", model_args=arguments))
    assert checkpoint_of(trained)["hyper_parameters"] == arguments
    assert "optimizer_states" not in checkpoint_of(trained)
    tree = true_settings(kind.config, values, trained.progress.used)
    assert not {"optimizer", "base_lr", "momentum", "schedule", "batch_size"} & tree["train"].keys()
    assert tree["lightning"]["used"] == {
        "optimizer": "Adam",
        "lr": 0.03,
        "peak_lr": 0.03,
        "weight_decay": 0,
        "scheduler": "CosineAnnealingLR",
        "batch_size": 16,
        "dropout": 0.25,
    }


def test_a_module_without_saved_hyperparameters_loads_from_its_checkpoint(tmp_path):
    (tmp_path / "model.ckpt").write_bytes(fit(open_kind("Plain"), {"model.args.width": 5}).state)
    module = lightning_zoo.Plain.load_from_checkpoint(tmp_path / "model.ckpt")
    assert module.head[1].in_features == 5


def test_targets_are_built_at_any_depth_and_a_nested_rate_is_found():
    arguments = {
        "optimizer": {"_target_": "torch.optim.AdamW", "_partial_": True, "lr": 0.02},
        "layers": [{"_target_": "torch.nn.Linear", "_args_": [8, 16]}],
    }
    kind = open_kind("Injected", values={"model.args": arguments})
    assert kind.config.lightning.arguments["lr"] == "optimizer.lr"
    assert fit(kind, {"train.lr_multiplier": 2}).progress.used["peak_lr"] == 0.04


def test_a_projects_callbacks_act_and_those_that_only_save_are_left_out(tmp_path):
    package = "pytorch_lightning.callbacks"
    callbacks = {
        "average": {"_target_": f"{package}.EMAWeightAveraging", "decay": 0.8},
        "save": {"_target_": f"{package}.ModelCheckpoint", "dirpath": str(tmp_path)},
    }
    trained = fit(open_kind("Plain", values={"lightning.callbacks": callbacks}))
    assert_same_weights(trained, fit_plainly("MovingAverage"))
    assert not list(tmp_path.iterdir())


def test_a_direction_comes_from_the_torchmetrics_object_or_is_asked_for():
    assert not open_kind("Scored", values={"metric": "val_mismatch"}).objective.higher_is_better
    with pytest.raises(InputError, match=r"Set lightning\.direction"):
        open_kind("Scored", values={"metric": "val_answer_match"})


@pytest.mark.parametrize(
    ("model", "data", "key"),
    [("Plain", "Relabelled", "last_label"), ("TakesDict", "LoadersInDict", "seed")],
)
def test_a_change_to_any_row_changes_the_digest(model, data, key):
    first, same, other = (
        open_kind(model, data, {f"data.args.{key}": value}).description for value in (0, 0, 1)
    )
    assert first.digest == same.digest != other.digest
    assert first.test_digest == other.test_digest


@pytest.mark.parametrize(("key", "choices"), [("noise", [0.0, 1.0]), ("batch_size", [7, 16])])
def test_a_data_argument_that_spares_the_scored_rows_can_be_searched(key, choices):
    kind = open_kind("Plain", "Augmented", searching(f"data.args.{key}", choices))
    first, second = (fit(kind, {f"data.args.{key}": value}) for value in choices)
    assert first.progress.weights != second.progress.weights


@pytest.mark.parametrize(("key", "rows"), [("val_noise", "validation"), ("test_seed", "test")])
def test_a_data_argument_that_changes_the_scored_rows_is_refused(key, rows):
    with pytest.raises(InputError, match=f"{key}: this argument changes the {rows} rows"):
        open_kind("Plain", "Augmented", searching(f"data.args.{key}", [0, 2]))


def test_a_loader_without_batches_is_named():
    with pytest.raises(InputError, match="train_dataloader gives no batches: it has 20 rows"):
        open_kind("Plain", "Short")


def test_the_score_of_one_of_two_validation_loaders_is_found_in_the_test():
    kind = open_kind("Plain", "TwoValidations", {"metric": "val_loss/dataloader_idx_1"})
    member = Member(run="test", setting=kind.config.setting, seed=0, fold=0)
    TRAINER.run(InspectJob(member, kind.objective, {}), kind.data)
    alone = open_kind("Plain")
    found = score_test_rows(kind, fit(kind, {"train.epochs": 1}))
    expected = score_test_rows(alone, fit(alone, {"train.epochs": 1}))
    assert found == {"val_loss/dataloader_idx_1": expected["val_loss"]}


def test_max_steps_decides_the_epochs_unless_they_are_given():
    kind = open_space("Plain", values={"lightning.trainer.max_steps": 100})
    assert kind.config.train.epochs == 34


def test_a_split_that_would_change_with_the_seed_is_refused():
    with pytest.raises(InputError, match="draws other validation rows for each seed"):
        open_kind("SplitsAsItIsBuilt", data=None)


def test_best_yaml_keeps_the_split_although_it_has_another_width():
    kind = open_kind("Plain", "RandomSplit")
    values = {"model.args.width": 5}
    again = open_config(load_config(flatten(true_settings(kind.config, values, {}))))
    assert again.description.digest == kind.description.digest
    assert fit(again).progress.weights == fit(kind, values).progress.weights
