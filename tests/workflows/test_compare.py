import numpy as np
import pytest

from inline import read_trials
from support import read_summary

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
    assert [(row["arm"], row["at"]) for row in rows] == [("plain", 50), ("sparse", 50), ("plain", 400), ("sparse", 400)]
    assert rows[2]["mean"] < rows[0]["mean"]
    assert rows[2]["probes"]["zero_weights"] == 0 < rows[3]["probes"]["zero_weights"]
    out = inline.sweep(*words, command="compare")
    assert inline.trained == []
    assert inline.run("replay", out).count("MATCH") == 2
    (out / "summary.json").unlink()  # as DVC does to force a stage
    assert read_summary(inline.sweep(*words, command="compare"))["rows"] == rows
    assert inline.trained


def test_an_arm_whose_regulariser_could_never_be_on_is_refused(inline):
    inline.sweep("compare.arms=[{name:decay,uses:[reg.weight_decay]}]", command="compare", expect=2)
    assert "arm decay uses reg.weight_decay, which is neither in the space nor set" in inline.printed
