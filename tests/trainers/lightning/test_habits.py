"""What people's LightningModules commonly do."""

from pathlib import Path

import pytest
import torch

from regsweep.config.cohort import Cohort
from regsweep.config.member import Member
from regsweep.core.layout import InputLayout
from regsweep.nn.architectures import UserNetwork
from regsweep.nn.network import Blueprint
from regsweep.results.folder import read_study
from regsweep.trainers.lightning.logged import find_logged, is_higher_better, name_on_test
from support import ROOT, UNTRACKED, default_config, write_lightning

ONE_RUN = ("train", "model=lit.py:Classifier", "data=lit.py:Blobs", "train.epochs=2", UNTRACKED)
FORWARD = "    def forward"


@pytest.mark.parametrize(
    ("logged", "found"),
    [
        (["train/loss", "val/loss"], "val/loss"),
        (["Loss/Validation"], "Loss/Validation"),
        (["val/loss", "val_loss"], "val_loss"),
        (["val/loss", "valid_loss"], None),
        (["loss", "val_loss_kl"], None),
    ],
)
def test_a_score_is_found_under_its_only_other_spelling(logged, found):
    assert find_logged("val_loss", logged) == found


@pytest.mark.parametrize(
    ("name", "is_higher"),
    [
        ("val/top5_acc", True),
        ("valAcc1", True),
        ("val_F1", True),
        ("val_rmse", False),
        ("val_answer_match", None),
        ("val_cancer_recall", True),
        ("val_dice_loss", None),
        ("val_neg_mse", None),
        ("val_terrain_score", None),
    ],
)
def test_a_direction_is_read_from_whole_words_only(name, is_higher):
    assert is_higher_better(name) is is_higher


def test_only_a_whole_word_becomes_test():
    names = ["retrieval/val_acc", "eval_loss", "Loss/Validation", "valAcc"]
    expected = ["retrieval/test_acc", "test_loss", "Loss/test", "testAcc"]
    assert list(map(name_on_test, names)) == expected


def test_slashed_names_prints_warnings_and_a_seed_at_import_change_nothing_and_show_once(inline):
    write_lightning()
    inline.run(*ONE_RUN, "out=plain")
    write_lightning(
        ('"val_loss"', '"val/loss"'),
        ('"test_loss"', '"test/loss"'),
        (
            "        x = torch.randn",
            "        print('loading'), warnings.warn('beware')\n        x = torch.randn",
        ),
        ("class Classifier", "import warnings\ntorch.manual_seed(1)\nclass Classifier"),
    )
    printed = inline.run(*ONE_RUN, "out=habits")
    assert (printed.count("loading\n"), printed.count("UserWarning: beware\n")) == (1, 1)
    plain, habits = (read_study(Path(out)) for out in ("plain", "habits"))
    assert habits.data.digest == plain.data.digest
    assert (habits.runs[0].weights, habits.summary.best.test) == (
        plain.runs[0].weights,
        plain.summary.best.test,
    )


def test_a_seed_at_import_does_not_decide_a_plain_modules_first_weights(inline):
    Path("seeded.py").write_text(
        (ROOT / "examples/own_module/net.py").read_text() + "\n__import__('torch').manual_seed(1)\n"
    )
    config = default_config().with_values({"model.name": "own", "model.source": "seeded.py:Net"})
    inline._start(config)
    member = Member(run="first", setting=config.setting, seed=0, fold=0)
    blueprint = Blueprint(Cohort([member]), [InputLayout((1, 8, 8))], 10, torch.zeros(1))
    first, second = (UserNetwork(blueprint).tensors() for _ in range(2))
    assert all(torch.equal(first[name], second[name]) for name in first)


def test_what_the_module_does_at_an_epochs_end_is_scored_and_kept(inline):
    hook = (
        "    def on_train_epoch_end(self):\n"
        "        self.layers[0].bias.data.fill_(self.current_epoch)\n"
        "        self.log('val_error', 5.0 - self.current_epoch)\n\n"
    )
    write_lightning((FORWARD, hook + FORWARD))
    inline.run(*ONE_RUN, "metric=val_error", "lightning.test_metric=test_loss", "out=out")
    assert read_study(Path("out")).runs[0].val == (5, 4)
    assert set(torch.load("out/model/model.ckpt")["state_dict"]["layers.0.bias"].tolist()) == {1}


def test_a_file_that_is_also_a_script_is_told_to_guard_it(inline):
    write_lightning(("class Blobs", "raise SystemExit(2)\nclass Blobs"))
    assert 'put its script under `if __name__ == "__main__":`' in inline.run(*ONE_RUN, expect=2)


def test_a_test_step_without_the_score_is_refused_before_any_training(inline):
    write_lightning(('"test_loss"', '"test_acc"'))
    assert "test_step logs test_acc, not test_loss" in inline.run(*ONE_RUN, expect=2)
    assert inline.trained == []


def test_a_checkpoint_callback_does_not_hide_that_a_searched_argument_is_ignored(inline):
    callback = (
        "    def configure_callbacks(self):\n        return pl.callbacks.ModelCheckpoint()\n\n"
    )
    write_lightning(
        ("width=64", "width=64, p=0.1"),
        (FORWARD, callback + FORWARD),
    )
    printed = inline.run(
        "sweep", *ONE_RUN[1:], "space.model.args.p=[0.1,0.5]", "--dry-run", expect=2
    )
    assert "model.args.p is searched, but changes nothing" in printed


def test_dropout_works_under_mixed_precision(inline):
    write_lightning()
    inline.run(*ONE_RUN, "reg.dropout.hidden=0.5", "out=full")
    inline.run(
        *ONE_RUN, "reg.dropout.hidden=0.5", "lightning.trainer.precision=bf16-mixed", "out=half"
    )
    full, half = (read_study(Path(out)).runs[0].val for out in ("full", "half"))
    assert half != full and half == pytest.approx(full, rel=0.02)


def test_a_bug_is_reported_at_the_users_own_line(inline):
    write_lightning(("Linear(20,", "Linear(21,"))
    assert "(lit.py, line " in inline.run(*ONE_RUN, expect=1)
