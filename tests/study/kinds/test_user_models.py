import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from inline import read_trials
from regsweep.results.folder import read_study
from support import ROOT, read_summary, result_bytes, write_lightning

HEADER = "import torch\nfrom torch import nn\nfrom torch.nn import functional as F\n"
FEW = ("search.trials=2", "train.epochs=3")
LIGHTNING = ("model=lit.py:Classifier", "data=lit.py:Blobs", *FEW)


def write_net(forward, layers="self.drop = nn.Dropout()", arguments=""):
    Path("net.py").write_text(
        f"{HEADER}class Net(nn.Module):\n"
        f"    def __init__(self, n_inputs, n_outputs{arguments}):\n"
        "        super().__init__()\n"
        "        self.a, self.b = nn.Linear(n_inputs, 16), nn.Linear(16, n_outputs)\n"
        f"        {layers}\n"
        "    def forward(self, x):\n"
        "        h = self.a(x.flatten(1)).relu()\n"
        f"        return {forward}\n"
    )
    return "model=net.py:Net"


def pause_after_every_epoch(job):
    object.__setattr__(job, "seconds", 0)


def test_the_example_module_is_swept_resumed_exactly_and_replayed(inline):
    shutil.copy(ROOT / "examples/own_module/net.py", ".")
    words = ("model=net.py:Net", "space.model.args.width=[16,32]", *FEW)
    out = inline.sweep(*words)
    assert read_summary(out)["best"]["test"]["accuracy"] > 0.7
    inline.before_job = pause_after_every_epoch
    assert result_bytes(inline.sweep(*words, out="paused")) == result_bytes(out)
    Path("net.py").write_text(Path("net.py").read_text().replace("nn.ReLU", "nn.Tanh"))
    assert "code: your model or data files have changed" in inline.run("replay", out, expect=1)
    Path("net.py").unlink()
    assert "MATCH" in inline.run("replay", out)


def test_an_edit_to_an_imported_file_starts_another_study(inline):
    write_net("self.b(self.drop(h * helper.SCALE))")
    Path("nets").mkdir()
    Path("nets/net.py").write_text("from nets import helper\n" + Path("net.py").read_text())
    model = "model=nets/net.py:Net"
    fingerprints = set()
    for scale in (1, 2):
        Path("nets/helper.py").write_text(f"SCALE = {scale}")
        fingerprints.add(
            read_study(inline.sweep(model, "search.trials=1", "train.epochs=1")).fingerprint
        )
    assert len(fingerprints) == 2


def test_tied_weights_and_pythons_generator_resume_exactly_and_a_later_edit_is_not_exported(inline):
    layers = "self.drop, self.again, self.p = nn.Dropout(), self.a, p"
    noise = "__import__('random').random() * self.training"
    forward = f"self.b(F.dropout(self.drop(h), self.p, self.training) + {noise})"
    words = (
        write_net(forward, layers, ", p=0"),
        "space.model.args.p={low:0.1,high:0.5,baseline:0}",
        *FEW,
    )
    out, code = inline.sweep(*words), Path("net.py").read_text()
    assert {row["model.args.p"] for row in read_trials(out, "baseline")} == {"0"}
    inline.before_job = lambda job: (
        pause_after_every_epoch(job),
        Path("net.py").write_text(f"{code}# edited"),
    )
    assert result_bytes(inline.sweep(*words, out="paused")) == result_bytes(out)
    assert Path("paused/study/code/net.py").read_text() == code


def test_embeddings_and_attention_learn_from_token_numbers(inline):
    x = np.random.default_rng(0).integers(12, size=(400, 5))
    np.savez("tokens.npz", x=x, y=(x == 3).any(axis=1))
    Path("net.py").write_text(
        f"{HEADER}class Net(nn.Module):\n"
        "    def __init__(self):\n"
        "        super().__init__()\n"
        "        self.tokens, self.head = nn.Embedding(12, 8), nn.Linear(8, 2)\n"
        "        self.block = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)\n"
        "    def forward(self, x):\n"
        "        return self.head(self.block(self.tokens(x)).mean(1))\n"
    )
    words = ("model=net.py:Net", "data=arrays", "data.path=tokens.npz", "data.folds=1")
    listed = inline.run("sweep", *words, "--dry-run")
    assert inline.trained == []
    for line in (
        "tokens: reg.dropout.input",
        "tokens.weight: penalties\n",
        "block.self_attn.in_proj_weight: penalties, max-norm",
        "block.self_attn (MultiheadAttention): reg.dropout.hidden",
        "Expected time",
    ):
        assert line in listed
    assert "norm1" not in listed
    assert (
        read_summary(inline.sweep(*words, "search.trials=2", "train.epochs=30"))["best"]["test"][
            "accuracy"
        ]
        > 0.9
    )


@pytest.mark.parametrize(
    ("forward", "words", "message"),
    [
        ("self.b(h)", [], "reg.dropout.hidden has no effect"),
        (
            "self.b(self.drop(h))",
            ["space.model.args.unused=[1,2]"],
            "model.args.unused is searched, but changes nothing",
        ),
        ("self.b(F.dropout(self.drop(h), 0.3))", [], "so it is on in evaluation"),
        ("self.b(F.dropout(self.drop(h), 0.3, False))", [], "so it is off in training"),
        ("self.b(self.drop.eval()(h))", [], "Net.drop: this dropout is off in training"),
        (
            "self.b(F.dropout(self.drop(h), 0.3, self.training))",
            [],
            "would stay on in the baseline",
        ),
        (
            "self.b(F.scaled_dot_product_attention(h, h, self.drop(h), dropout_p=0.5))",
            [],
            "on in evaluation",
        ),
        (
            "self.b(F.dropout(self.drop(h), self.p, self.training))",
            ["model.args.p=0.5"],
            "stay on in the baseline",
        ),
        ("self.b(h)", ["reg.dropout.hidden=0.5"], "no dropout layer of the model is used"),
        (
            "self.b(self.drop(h))",
            ["model.hidden=[8]"],
            "model.hidden is set, but has no effect on your own model",
        ),
        ("h", [], "it should return a logit for each of the 10 classes"),
        ("self.b(self.drop(h)).softmax(-1)", [], "returns probabilities"),
        ("self.b(self.drop(h)).sigmoid()", [], "leave out its last sigmoid"),
        ("self.b(x)", [], "fails on a batch of shape (2, 1, 8, 8)"),
        ("self.b(self.drop(h))", ["model.args.depth=2"], "unexpected keyword argument 'depth'"),
    ],
)
def test_a_miswired_module_is_refused_by_name_before_any_training(inline, forward, words, message):
    inline.sweep(
        write_net(forward, "self.drop, self.p = nn.Dropout(), p", ", unused=0, p=0"),
        *words,
        expect=2,
    )
    assert message in inline.printed
    assert inline.trained == []


def test_max_norm_binds_a_normalised_layer_or_is_refused(inline):
    words = ("train", "train.epochs=1", "reg.max_norm=0.05", "tracking.enabled=false", "out=out")
    normed = "[nn.utils.parametrizations.{}(layer) for layer in (self.a, self.b)]".format
    inline.run(*words, write_net("self.b(h)", normed("weight_norm")))
    assert read_study(Path("out")).runs[0].bound == ("reg.max_norm",)
    printed = inline.run(*words, write_net("self.b(h)", normed("spectral_norm")), expect=2)
    assert "reg.max_norm has no effect" in printed


def test_a_modules_arguments_may_describe_objects(inline):
    model = write_net("self.b(self.last(h))", "self.last = last(0.5)", ", last")
    target = "model.args.last={_target_:torch.nn.LeakyReLU,_partial_:true}"
    assert "Layers" in inline.run("sweep", model, target, "reg.dropout.hidden=0", "--dry-run")


def test_a_lightning_module_is_swept_replayed_and_exported_as_its_checkpoint(inline):
    write_lightning()
    words = (*LIGHTNING, "space.model.args.width=[8,16]", "space.train.batch_size=[32,64]")
    out = inline.sweep(*words)
    summary = read_summary(out)
    assert summary["difference"]["covers"] == "seeds and test rows"
    exported = next(
        run for run in read_study(out).runs if run.name == summary["exported"]["runs"][0]
    )
    assert torch.load(out / "model/model.ckpt")["epoch"] + 1 == exported.kept_epoch
    assert "MATCH" in inline.run("replay", out)


def test_the_other_lightning_keeps_its_callbacks_and_needs_no_test_step(inline):
    callback = "    def configure_callbacks(self):\n"
    callback += "        return pl.callbacks.EarlyStopping('val_loss', 9.0, 2)\n\n"
    write_lightning(
        ("import pytorch_lightning", "import lightning.pytorch"),
        ("def test_step", "def unused"),
        ("    def forward", f"{callback}    def forward"),
    )
    out = inline.sweep(*LIGHTNING, "train.epochs=8", "lightning.trainer.gradient_clip_val=0.01")
    assert {
        (row["state"], row["epochs"]) for row in read_trials(out) if row["state"] != "pruned"
    } == {("complete", "3")}
    assert read_summary(out)["difference"]["covers"] == "seeds"
    inline.run("train", out / "best.yaml", "out=again", "tracking.enabled=false")
    runs = read_study(out).runs
    trial = next(run.trial for run in runs if run.name in read_summary(out)["exported"]["runs"])
    chosen = next(run for run in runs if (run.kind, run.trial) == ("trial", trial))
    assert read_study(Path("again")).runs[0].weights == chosen.weights
    assert read_summary(out)["best"]["test"]["val_loss"] != read_summary(out)["best"]["validation"]


def test_the_regularisers_reach_a_lightning_modules_weights(inline):
    write_lightning()

    def trained(*words):
        inline.run(
            "train",
            *LIGHTNING,
            "tracking.enabled=false",
            "train.restore_best=false",
            "out=out",
            *words,
        )
        return torch.load("out/model/model.ckpt")["state_dict"]["layers.0.weight"]

    plain = trained()
    assert trained("reg.max_norm=0.2").norm(dim=1).max() == pytest.approx(0.2)
    assert (trained("reg.l1=1") == 0).float().mean() > 0.1
    assert (
        max(trained("reg.l2=1").norm(), trained("reg.weight_decay=10").norm()) < 0.7 * plain.norm()
    )
    assert trained("train.lr_multiplier=30").norm() > 2 * plain.norm()


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("metric=val_acc", "the module logs val_loss"),
        ("train.momentum=0.5", "train.momentum is set, but has no effect"),
        ("space=default", "has no effect on your own LightningModule"),
        ("data=digits", "is a LightningModule, which brings its own data"),
    ],
)
def test_what_a_lightning_module_cannot_heed_is_refused(inline, word, message):
    write_lightning()
    words = list(LIGHTNING)
    if word == "data=digits":
        words.remove("data=lit.py:Blobs")
    inline.sweep(*words, word, expect=2)
    assert message in inline.printed
