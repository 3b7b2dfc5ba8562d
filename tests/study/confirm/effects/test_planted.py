"""Real sweeps of data whose answer is known."""

import numpy as np
import pytest
import yaml

from inline import inline_in, read_trials
from regsweep.config.keys import lookup
from regsweep.results.folder import read_study
from simulated_studies import SEARCHED
from support import read_summary

ARRAYS = ("data=arrays", "data.path=train.npz", "data.test_path=test.npz", "data.folds=1")


def save_rows(x, y, n_train):
    np.savez("train.npz", x=x[:n_train], y=y[:n_train])
    np.savez("test.npz", x=x[n_train:], y=y[n_train:])


@pytest.fixture(scope="module")
def sparse(tmp_path_factory):
    """Two of 60 inputs matter. L2 and max-norm are searched over ranges in which they are inert."""
    home = tmp_path_factory.mktemp("sparse")
    stream = np.random.default_rng(0)
    x = stream.standard_normal((750, 60))
    with inline_in(home) as inline:
        save_rows(x, x[:, 0] - x[:, 1] + 0.3 * stream.standard_normal(750), n_train=150)
        inline.sweep(
            *ARRAYS,
            "space.reg.l1={low:1e-3,high:3e-2}",
            "space.reg.l2={low:1e-12,high:1e-11}",
            "space.reg.max_norm={low:500,high:1000,or_off:false}",
            "space.train.lr_multiplier={low:10,high:100}",
            "space.recipes=[]",
            "reg.dropout.input=0",
            "reg.dropout.hidden=0",
            "train.optimizer=adamw",
            "train.epochs=12",
            "search.trials=4",
            "confirm.seeds=4",
            "confirm.effects=true",
        )
        yield inline, home / "out", inline.printed


def test_l1_helps_where_few_inputs_matter_and_what_is_inert_gets_no_credit(sparse):
    effects = read_summary(sparse[1])["effects"]
    verdicts = {key: effect["verdict"] for key, effect in effects.items() if key in SEARCHED}
    assert verdicts == {"reg.l1": "helps", "reg.l2": "no effect", "reg.max_norm": "no effect"}
    assert effects["reg.l1"]["low"] < effects["reg.l1"]["mean"] < effects["reg.l1"]["high"] < 0


def test_every_file_and_the_terminal_mean_the_same_settings(sparse):
    _, out, printed = sparse
    summary = read_study(out).summary
    params = summary.exported.params
    best = yaml.safe_load((out / "best.yaml").read_text())
    assert {key: lookup(best, key) for key in params} == params == summary.best.params
    assert (params["reg.l2"], params["reg.max_norm"]) == (0, None)
    (chosen,) = [row for row in read_trials(out, ranked=True) if row["chosen"] == "true"]
    assert int(chosen["trial"]) == summary.best.trial

    rate = best["train"]["base_lr"] * best["train"]["lr_multiplier"]
    headline = f"Use L1 {params['reg.l1']}, with AdamW at a learning rate of {rate:.3g}"
    closing = printed[printed.index(headline) :].splitlines()
    assert sum(len(line) // 100 + 1 for line in closing) <= 24
    assert headline in (out / "report.html").read_text()


def test_the_printed_command_trains_the_exported_settings_and_the_study_replays(sparse):
    inline, out, printed = sparse
    (command,) = [line.split() for line in printed.splitlines() if "regsweep train" in line]
    words = command[command.index("train") :]
    inline.run(*words, "confirm.seeds=4", "out=again", "tracking.enabled=false")
    weights = []
    for study in (read_study(out), read_study(out.parent / "again")):
        weights.append(
            [run.weights for run in study.runs if run.name in study.summary.exported.runs]
        )
    assert weights[0] == weights[1]
    assert "MATCH" in inline.run("replay", out, "--all")


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_on_pure_noise_nothing_is_learnt_and_nothing_is_credited(inline, task):
    stream = np.random.default_rng(0)
    y = stream.choice(2, 500, p=[0.7, 0.3]) if task == "classification" else stream.normal(size=500)
    save_rows(stream.standard_normal((500, 30)), y, n_train=100)
    # The baseline is made to memorise, so the regularised arm beats it by far.
    words = ("reg.l2=1", "train.restore_best=false", "train.lr_multiplier=60", "confirm.seeds=3")
    words += ("train.optimizer=adamw", "train.epochs=12", "search.trials=1", f"data.task={task}")
    summary = read_summary(inline.sweep(*ARRAYS, *words))
    assert summary["difference"]["high"] < 0
    assert (summary["learnt"], summary["verdict"]) == (False, "unclear")
    assert "\n\nNothing was learnt" in inline.printed
    if task == "classification":
        shares = np.bincount(y[:100]) / 100
        assert summary["constant"]["log_loss"] == pytest.approx(-np.log(shares[y[100:]]).mean())
    else:
        errors = y[100:] - y[:100].mean()
        assert summary["constant"]["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
