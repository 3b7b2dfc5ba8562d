"""A trial is the fit that a plain script would run."""

import pytest
import torch
from pytorch_lightning.callbacks import ModelCheckpoint

from lightning_fits import (
    N_EPOCHS,
    SEED,
    assert_same_weights,
    fit,
    fit_plainly,
    open_kind,
    score_test_rows,
    validate,
    weights_of,
)
from regsweep.trainers.pruning import Rung

MODULES = """
    Plain WithArguments NoDropout FunctionalDropout Lazy BuiltInSetup Frozen UnfrozenByCallback
    UnfrozenByHand Checkpointed Averaged AveragedWithBatchNorm MovingAverage StopsEarly OneCycle
    OnPlateau WarmsUpByHand TwoOptimisers WithStateOfItsOwn
"""
DATA = "RandomSplit SplitsOnlyForFit SeedsItself from_datasets Stream Augmented"
CASES = [
    *((model, "Data", {}) for model in MODULES.split()),
    *(("Plain", data, {}) for data in DATA.split()),
    ("OwnLoaders", None, {}),
    ("TakesDict", "LoadersInDict", {}),
    ("Plain", "ReadsTrainer", {"reload_dataloaders_every_n_epochs": 1}),
    ("Plain", "EndlessStream", {"limit_train_batches": 3}),
    ("Plain", "EndlessStream", {"max_steps": 7, "val_check_interval": 5}),
    ("Plain", "Data", {"val_check_interval": 2}),
    ("Plain", "Data", {"val_check_interval": 5, "check_val_every_n_epoch": None}),
    ("Plain", "Data", {"check_val_every_n_epoch": 3}),
    ("Plain", "Data", {"max_steps": 8}),
    ("Plain", "Data", {"accumulate_grad_batches": 2, "gradient_clip_val": 0.1}),
    ("Plain", "Data", {"precision": "bf16-mixed"}),
    ("StopsEarly", "Data", {"min_epochs": 4}),
    pytest.param("Plain", "Spawned", {}, marks=pytest.mark.system),
]


@pytest.mark.parametrize(("model", "data", "arguments"), CASES, ids=str)
def test_as_written_it_trains_and_tests_as_in_a_plain_script(model, data, arguments):
    kind = open_kind(model, data, {"lightning.trainer": arguments})
    trained = fit(kind, kind.as_written())
    plain = fit_plainly(model, data, **arguments)
    assert_same_weights(trained, plain)
    assert trained.progress.status == "finished"
    if model == "BuiltInSetup":
        return  # a plain script's test would draw the head anew
    module = plain.lightning_module
    loaders = plain.datamodule or module
    expected = {
        name: float(sum(module.eval().loss(batch) * len(batch[1]) for batch in loader).detach())
        / len(loader.dataset)
        for name, loader in (("val", loaders.val_dataloader()), ("test", loaders.test_dataloader()))
    }
    found = {"val": trained.progress.val[-1], "test": score_test_rows(kind, trained)["val_loss"]}
    assert found == pytest.approx(expected, rel=0.01 if "precision" in arguments else 1e-5)


def test_another_seed_is_that_of_a_plain_script_too():
    assert_same_weights(fit(open_kind("Plain"), seed=11), fit_plainly("Plain", seed=11))


@pytest.mark.parametrize(
    ("model", "arguments"),
    [("Plain", {}), ("MovingAverage", {}), ("Plain", {"val_check_interval": 1})],
)
def test_the_kept_weights_are_those_that_lightning_finds_best(tmp_path, model, arguments):
    saving = ModelCheckpoint(
        tmp_path, monitor="val_loss", mode="max", save_on_train_epoch_end=False
    )
    fit_plainly(model, callbacks=[saving], enable_checkpointing=True, **arguments)
    # The highest loss is an early one, and so differs from the last.
    values = {"train.restore_best": True, "lightning.direction": "max"}
    trained = fit(open_kind(model, values=values | {"lightning.trainer": arguments}))
    assert max(trained.progress.val) == saving.best_model_score != trained.progress.val[-1]
    expected = torch.load(saving.best_model_path)["state_dict"]
    torch.testing.assert_close(weights_of(trained), expected, rtol=0, atol=0)


def test_the_average_of_swa_competes_with_the_epochs_before_it():
    plain = fit_plainly("Averaged")
    last_live = float(plain.callback_metrics["val_loss"])
    average = validate(plain)["val_loss"]
    for direction, best in (("min", min), ("max", max)):
        values = {"train.restore_best": True, "lightning.direction": direction}
        trained = fit(open_kind("Averaged", values=values))
        assert trained.progress.epochs == N_EPOCHS
        assert trained.progress.val[-1] == best(last_live, average)


@pytest.mark.parametrize("data", ["RandomSplit", "from_datasets", "SeedsItself"])
def test_a_random_split_is_the_same_for_every_seed_and_width(data):
    kind = open_kind("Plain", data)
    still = {"train.lr_multiplier": 1e-30, "train.epochs": 1}
    expected_rows = fit_plainly("Plain", data, max_epochs=1).val_dataloaders.dataset
    scores = set()
    for seed, width in ((SEED, 4), (SEED + 1, 16), (SEED + 2, 16)):
        trained = fit(kind, still | {"model.args.width": width}, seed)
        module = fit_plainly("Plain", data, {"width": width}, max_epochs=0).lightning_module
        module.load_state_dict(weights_of(trained))
        expected = module.eval().loss(expected_rows[:]).item()
        assert trained.progress.val[0] == pytest.approx(expected, rel=1e-5)
        scores.add(expected)
    assert len(scores) == 3


def test_a_job_that_ends_early_has_followed_the_whole_runs_schedule():
    kind = open_kind("OneCycle")
    early = fit(kind, until=2)
    assert (early.progress.status, early.state) == ("running", None)
    assert early.progress.val == fit(kind).progress.val[:2]


def test_pruning_ends_the_fit_at_the_epoch_whose_score_falls_short():
    rung = Rung(fraction=0.5, keep=0.5, leeway=0)
    rung.record(0.0, [0.0, 0.0])
    kind = open_kind("Plain")
    pruned = fit(kind, bars=(rung,))
    assert (pruned.progress.status, pruned.state) == ("pruned", None)
    assert pruned.progress.val == fit(kind).progress.val[:2]
