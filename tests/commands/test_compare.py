import json

import numpy as np
import pytest
import safetensors.numpy
from scipy.special import log_softmax

from inline import read_trials
from regsweep.data.load import load_data
from regsweep.results.folder import open_members, read_study
from support import default_config, read_summary

REGULARISERS = ("reg.dropout.hidden", "reg.l1", "reg.l2", "reg.max_norm")


def test_each_default_arm_has_its_own_regularisers_on_and_an_equal_budget(inline):
    out = inline.sweep("search.trials=2", "train.epochs=2", command="compare")
    on = {
        row["arm"]: {key for key in REGULARISERS if row[key] not in ("", "0.0")}
        | ({"stop"} if row["train.restore_best"] == "true" else set())
        for row in read_trials(out)
    }
    assert on == {
        "none": set(),
        "early stopping": {"stop"},
        "L2": {"reg.l2"},
        "L1": {"reg.l1"},
        "max-norm": {"reg.max_norm"},
        "dropout": {"reg.dropout.hidden"},
        "dropout + L2": {"reg.dropout.hidden", "reg.l2"},
        "dropout + max-norm": {"reg.dropout.hidden", "reg.max_norm"},
    }
    comparison = read_summary(out)
    reference, *others = comparison["rows"]
    assert comparison["level"] == pytest.approx(1 - 0.05 / 7)
    for row in others:
        assert (row["n_trials"], row["n"]) == (2, 2)
        assert row["spread"] == pytest.approx(np.std(row["best"]["test_by_seed"], ddof=1))
        assert row["difference"]["mean"] == pytest.approx(row["mean"] - reference["mean"])
    assert all((out / f"comparison.{kind}").stat().st_size for kind in ("csv", "md", "tex", "svg"))
    assert "MATCH" in inline.run("replay", out, "--all")


def test_own_arms_repeat_over_a_key_and_a_repeat_trains_nothing(inline):
    arms = "compare.arms=[{name:plain},{name:sparse,set:{reg.l1:0.01}}]"
    words = (arms, "compare.over=data.train_size", "compare.values=[50,400]", "search.trials=1")
    rows = read_summary(inline.sweep(*words, command="compare"))["rows"]
    assert [(row["arm"], row["at"]) for row in rows] == [
        ("plain", 50),
        ("sparse", 50),
        ("plain", 400),
        ("sparse", 400),
    ]
    assert rows[2]["mean"] < rows[0]["mean"]
    assert rows[2]["probes"]["zero_weights"] == 0 < rows[3]["probes"]["zero_weights"]
    assert rows[3]["across"]["mean"] == pytest.approx(rows[3]["mean"] - rows[1]["mean"])
    out = inline.sweep(*words, command="compare")
    assert inline.trained == []
    assert inline.run("replay", out).count("MATCH") == 2
    (out / "summary.json").unlink()  # as DVC does to force a stage
    assert read_summary(inline.sweep(*words, command="compare"))["rows"] == rows


def test_one_arm_over_values_gives_their_differences_and_retrains_the_best(inline):
    over = ("compare.over=reg.l2", "compare.values=[1.0,0.0001,3.0]", "search.trials=1")
    out = inline.sweep("compare.arms=[{name:L2,uses:[reg.l2]}]", *over, command="compare")
    first, weak, _ = read_summary(out)["rows"]
    assert weak["across"]["mean"] == pytest.approx(weak["mean"] - first["mean"])
    assert (first["across"], weak["verdict_across"]) == (None, "better")
    assert read_summary(out)["level_across"] == pytest.approx(0.975)
    assert "Best on the validation rows: “reg.l2=0.0001”." in inline.printed

    assert f"regsweep train --config {out}/best.yaml" in inline.printed
    inline.run("train", "--config", out / "best.yaml", "out=again", "tracking.enabled=false")
    assert (
        read_summary(out.parent / "again")["best"]["search_value"] == weak["best"]["search_value"]
    )


def test_values_with_other_test_rows_get_no_differences(inline):
    over = ("compare.over=data.split_seed", "compare.values=[0,1]", "search.trials=1")
    out = inline.sweep("compare.arms=[{name:plain}]", *over, "train.epochs=1", command="compare")
    assert [row["across"] for row in read_summary(out)["rows"]] == [None, None]
    assert "no difference is given" in inline.printed


def test_a_max_norm_that_never_binds_gets_no_credit(inline):
    arms = [
        "{name:slow,set:{train.lr_multiplier:0.01}}",
        "{name:idle,set:{reg.max_norm:1000,train.lr_multiplier:10}}",
        "{name:fast,set:{train.lr_multiplier:10}}",
    ]
    words = (f"compare.arms=[{','.join(arms)}]", "search.trials=1", "confirm.seeds=3")
    _, idle, fast = read_summary(inline.sweep(*words, command="compare"))["rows"]
    assert (idle["idle"], idle["verdict"], fast["verdict"]) == (["reg.max_norm"], None, "better")
    assert "Best on the validation rows: “fast”." in inline.printed


def test_an_arm_whose_regulariser_could_never_be_on_is_refused(inline):
    inline.sweep("compare.arms=[{name:decay,uses:[reg.weight_decay]}]", command="compare", expect=2)
    assert (
        "arm decay uses reg.weight_decay, which is neither in the space nor set" in inline.printed
    )


def test_arms_that_train_nothing_predict_with_anothers_networks(inline):
    arms = [
        "{name:dropout,uses:[reg.dropout]}",
        "{name:same,of:dropout}",
        "{name:one,of:dropout,set:{reg.dropout.mc_samples:1}}",
        "{name:many,of:dropout,set:{reg.dropout.mc_samples:200}}",
        "{name:unscaled,of:dropout,set:{reg.dropout.hidden:0}}",
        "{name:together,of:dropout,ensemble:true}",
    ]
    fixed = (
        "reg.dropout.input=0",
        "reg.dropout.hidden=0.5",
        "reg.dropout.scaling=original",
        "search.trials=1",
    )
    out = inline.sweep(
        f"compare.arms=[{','.join(arms)}]", *fixed, "metric=log_loss", command="compare"
    )
    dropout, same, one, many, unscaled, together = read_summary(out)["rows"]
    assert {trial["arm"] for trial in read_trials(out)} == {"dropout"}
    assert (same["difference"]["low"], same["difference"]["high"]) == (0, 0)
    assert same["verdict"] == "same"
    assert one["mean"] > many["mean"]
    assert (together["n"], together["mean"]) == (1, pytest.approx(dropout["probes"]["ensemble"]))
    assert together["mean"] < dropout["mean"]  # Jensen's inequality

    test = load_data(default_config().data).held_out
    for row, scale in ((dropout, 0.5), (unscaled, 1)):
        losses = []
        for w in stored_weights(out, dropout):
            hidden = np.maximum(
                test.x[0].reshape(len(test.y), -1) @ w["0.weight"].T + w["0.bias"], 0
            )
            logits = scale * hidden @ w["1.weight"].T + w["1.bias"]
            losses.append(-log_softmax(logits, axis=1)[np.arange(len(test.y)), test.y].mean())
        assert row["best"]["test_by_seed"] == pytest.approx(losses, rel=1e-4)
    assert "MATCH" in inline.run("replay", out)


@pytest.mark.parametrize(
    ("arms", "message"),
    [
        ("{name:b,of:a},{name:a}", "must be an earlier arm that trains"),
        ("{name:a},{name:b,of:a,set:{reg.l2:0.1}}", "trains nothing"),
        ("{name:a,ensemble:true}", "name the arm whose networks it joins"),
        (
            "{name:a,set:{reg.dropout.widen:true}},{name:b,of:a,set:{reg.dropout.hidden:0.5}}",
            "decides the widths",
        ),
    ],
)
def test_an_arm_that_could_not_predict_is_refused_before_any_training(inline, arms, message):
    inline.sweep(f"compare.arms=[{arms}]", command="compare", expect=2)
    assert message in inline.printed
    assert inline.trained == []


def test_a_refit_trains_each_seed_on_all_rows_and_probes_look_inside(inline):
    words = (
        "compare.arms=[{name:plain}]",
        "compare.refit=true",
        "confirm.finalists=3",
        "search.sampler=grid",
    )
    out = inline.sweep(
        *words, "train.optimizer=sgd", "train.momentum=0.9", "search.pruner=none", command="compare"
    )
    (row,), study = read_summary(out)["rows"], read_study(out)
    trials, refits = (
        [run for run in study.runs if run.kind == kind] for kind in ("trial", "refit")
    )
    assert row["best"]["validation"] == min(trial.value for trial in trials)
    assert (len(trials), len({run.seed for run in refits}), len(study.runs)) == (3, 2, 5)
    assert {
        s.member.fold for job in inline.trained for s in job.snapshots if "seed" in s.member.run
    } == {1}
    assert row["tuned"] == {"train.lr_multiplier": refits[0].params["train.lr_multiplier"]}
    assert json.loads((out / "metrics.json").read_text())["plain"]["log_loss"] == pytest.approx(
        row["mean"], rel=1e-5
    )
    assert "train.lr_multiplier" in (out / "tuning.svg").read_text()
    assert "data:image/png" in (out / "features.svg").read_text()

    dataset = load_data(default_config().data, refit=True).dataset
    x = dataset.x[1, dataset.folds[0].val].reshape(-1, 64)
    silent = [np.mean(x @ w["0.weight"].T + w["0.bias"] <= 0) for w in stored_weights(out, row)]
    assert row["probes"]["zero_activations"] == pytest.approx(np.mean(silent), abs=1e-3)
    assert row["probe_intervals"]["zero_activations"][0] < min(silent)
    assert "MATCH" in inline.run("replay", out, "--all")


def test_other_keys_move_along_and_sizes_beyond_the_data_are_left_out(inline):
    over = (
        "compare.over=data.train_size",
        "compare.values=[50,100,9000]",
        "compare.along.train.epochs=[3,2,1]",
    )
    out = inline.sweep("compare.arms=[{name:plain}]", *over, "search.trials=1", command="compare")
    assert [row["at"] for row in read_summary(out)["rows"]] == [50, 100]
    assert [read_study(part).runs[0].epochs for part in sorted((out / "parts").iterdir())] == [3, 2]
    assert "Left out" in inline.printed


def stored_weights(out, row):
    store = open_members(out)
    keys = [run.members[0] for run in read_study(out).runs if run.name in row["best"]["runs"]]
    return [safetensors.numpy.load_file(store.state_path(key, store.progress(key))) for key in keys]
