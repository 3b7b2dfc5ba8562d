"""The way back: the user's own script reaches the sweep's weights and score."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import lightning.pytorch
import pytest
import pytorch_lightning
import torch
import yaml

import lightning_zoo
import regsweep
from lightning_fits import (
    N_EPOCHS,
    SEED,
    assert_same_weights,
    fit,
    fit_plainly,
    open_kind,
    validate,
)
from regsweep.analysis.way_back import describe_way_back
from regsweep.results.folder import read_study
from regsweep.trainers.lightning.recorded import true_settings
from support import ROOT, UNTRACKED, write_lightning

VALUES = {
    "reg.dropout.hidden": 0.3,
    "reg.l2": 0.01,
    "reg.weight_decay": 0.5,
    "reg.max_norm": 0.6,
    "train.lr_multiplier": 4,
    "train.layer_lr": {"head": 2},
}


def write_best(path, kind, values):
    trained = fit(kind, values)
    path.write_text(yaml.safe_dump(true_settings(kind.config, values, trained.progress.used)))
    return trained


@pytest.mark.parametrize("model", ["OneCycle", "Averaged", "MovingAverage", "UnfrozenByCallback"])
def test_the_callback_ends_on_the_sweeps_weights_and_score(tmp_path, model):
    kind = open_kind(model, values={"train.restore_best": True})
    trained = write_best(tmp_path / "best.yaml", kind, VALUES)
    callback = regsweep.ApplySettings(tmp_path / "best.yaml")
    trainer = fit_plainly(model, callbacks=[callback])
    assert_same_weights(trained, trainer)
    if model != "MovingAverage":  # which validates its own average, whatever the module holds
        assert validate(trainer)["val_loss"] == min(trained.progress.val)


@pytest.mark.parametrize("lr", [0.01, 0.04])
def test_the_rate_is_right_whether_or_not_the_user_has_passed_it(tmp_path, lr):
    trained = write_best(tmp_path / "best.yaml", open_kind("WithArguments"), VALUES)
    callback = regsweep.ApplySettings(tmp_path / "best.yaml")
    trainer = fit_plainly("WithArguments", model_args={"lr": lr}, callbacks=[callback])
    assert_same_weights(trained, trainer, tolerance=1e-6)


def test_a_plain_loop_reaches_the_sweeps_weights(tmp_path):
    trained = write_best(tmp_path / "best.yaml", open_kind("Plain"), VALUES)
    torch.manual_seed(SEED)
    data = lightning_zoo.Data()
    module = lightning_zoo.Plain()
    data.setup("fit")
    optimiser = module.configure_optimizers()
    regsweep.apply_settings(module, optimiser, tmp_path / "best.yaml")
    for _ in range(N_EPOCHS):
        for batch in data.train_dataloader():
            optimiser.zero_grad()
            module.loss(batch).backward()
            optimiser.step()
        list(data.val_dataloader())  # starting a loader draws a number
    assert_same_weights(trained, type("Trainer", (), {"lightning_module": module}))


def test_a_file_that_is_no_best_yaml_is_named(tmp_path):
    (tmp_path / "other.yaml").write_text("seed: 1")
    with pytest.raises(regsweep.InputError, match=r"other\.yaml is not a sweep's best\.yaml"):
        regsweep.ApplySettings(tmp_path / "other.yaml")


@pytest.mark.parametrize("package", [pytorch_lightning, lightning.pytorch])
def test_the_printed_script_reaches_the_score_of_a_sweep(inline, package):
    write_lightning(("import pytorch_lightning", f"import {package.__name__}"))
    words = ("model=lit.py:Classifier", "data=lit.py:Blobs", "reg.l2=0.01", "confirm.seeds=0")
    out = inline.sweep(*words, "train.lr_multiplier=3", "train.epochs=3", command="train")
    study = read_study(out)
    run = study.runs[-1]
    _, *lines = describe_way_back(study.config, run.params, run.used, str(out / "best.yaml"))
    names = {"regsweep": regsweep} | vars(package) | vars(__import__("lit"))
    exec("\n".join(line.strip() for line in lines), names)
    assert validate(names["trainer"])["val_loss"] == run.value


@pytest.mark.system
def test_the_printed_overrides_take_a_projects_own_command_to_the_sweeps_score(inline):
    shutil.copytree(ROOT / "examples/hydra_project", ".", dirs_exist_ok=True)
    words = (
        "reg.max_norm=0.7",
        "reg.dropout.hidden=0.3",
        "train.lr_multiplier=2",
        "train.epochs=3",
    )
    printed = inline.run("train", "project=configs/train.yaml", *words, UNTRACKED, "out=out")
    study = read_study(Path("out"))
    (run,) = study.runs
    _, line = describe_way_back(study.config, run.params, run.used, "out/best.yaml")
    assert "optimizer.lr=0.02 " in line, printed
    subprocess.run([sys.executable, "train.py", *shlex.split(line)], check=True)
    (saved,) = Path().glob("**/checkpoints/*.ckpt")
    exported, found = (
        torch.load(path, weights_only=False)["state_dict"]
        for path in ("out/model/model.ckpt", saved)
    )
    torch.testing.assert_close(found, exported, rtol=0, atol=0)
    inline.run("train", "--config", "out/best.yaml", UNTRACKED, "out=again")
    assert read_study(Path("again")).runs[0].weights == run.weights
