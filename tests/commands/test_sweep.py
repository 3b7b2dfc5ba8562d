import csv
import dataclasses
import json

import numpy as np
import optuna
import pytest
import yaml
from optuna.storages.journal import JournalFileBackend, JournalStorage

from inline import read_trials
from regsweep.data.load import load_data
from regsweep.results.folder import read_study
from support import read_summary, result_bytes


def test_a_sweep_writes_the_documented_files_and_says_what_it_found(tiny_sweep):
    summary, trials = read_summary(tiny_sweep), read_trials(tiny_sweep)
    assert list(trials[0])[:5] == ["trial", "arm", "state", "epochs", "value"]
    assert [row["trial"] for row in trials] == [str(number) for number in range(12)]
    assert summary["best"]["test"]["accuracy"] > 0.8
    difference = summary["best"]["test"]["log_loss"] - summary["baseline"]["test"]["log_loss"]
    assert summary["difference"]["low"] < summary["difference"]["mean"] == pytest.approx(difference)
    assert str(tiny_sweep.parent) not in "".join(
        path.read_text() for path in (tiny_sweep / "best.yaml", tiny_sweep / "study/study.json")
    )
    printed = (tiny_sweep.parent / "stdout.txt").read_text()
    assert all(
        words in printed
        for words in ("\nUse ", "95% interval", "out/best.yaml", "report.html", "MLflow")
    )
    assert "\x1b" not in printed
    assert (tiny_sweep.parent / "stderr.txt").read_text() == ""


def test_trials_and_their_confirmations_train_with_the_regularisers_that_are_listed(inline):
    out = inline.sweep("search.trials=3", "reg.weight_decay=0.1")
    rows = {row["trial"]: row for row in read_trials(out)}
    trained = {
        snapshot.member.run: snapshot.member.setting.reg
        for job in inline.trained
        for snapshot in job.snapshots
    }
    keys = ("reg.dropout.input", "reg.dropout.hidden", "reg.l1", "reg.l2", "reg.max_norm")
    for run in read_study(out).runs:
        reg = trained[run.name]
        used = [reg.dropout.input, reg.dropout.hidden, reg.l1, reg.l2, reg.max_norm or 0]
        assert used == [float(rows[str(run.trial)][key] or 0) for key in keys]
        assert (any(used), reg.weight_decay) == (
            (True, 0.1) if run.arm == "regularised" else (False, 0)
        )


def test_scrambled_test_labels_change_no_trial_and_no_winner(inline, monkeypatch):
    honest = inline.sweep("confirm.finalists=2")

    def scrambled(*arguments, **keywords):
        prepared = load_data(*arguments, **keywords)
        y = np.random.default_rng(0).permutation(prepared.held_out.y)
        return dataclasses.replace(prepared, held_out=dataclasses.replace(prepared.held_out, y=y))

    monkeypatch.setattr("regsweep.study.kinds.networks.load_data", scrambled)
    other = inline.sweep("confirm.finalists=2", out="scrambled")
    assert result_bytes(other) | {"summary.json": ""} == result_bytes(honest) | {"summary.json": ""}
    assert read_summary(other)["exported"]["runs"] == read_summary(honest)["exported"]["runs"]
    assert read_summary(other)["best"]["test"]["accuracy"] < 0.2


def test_pruning_works_in_the_first_round_and_can_be_off(inline):
    trials = read_trials(
        inline.sweep(
            "search.trials=8", "search.round_size=8", "space.recipes=[]", "train.epochs=10"
        )
    )
    pruned = {row["epochs"] for row in trials if row["state"] == "pruned"}
    assert pruned and pruned <= {"2", "4"}
    assert {
        (row["state"], row["epochs"]) for row in read_trials(inline.sweep("search.pruner=none"))
    } == {("complete", "5")}


def test_best_yaml_retrains_the_winner_to_the_bit(inline):
    out = inline.sweep(
        "space.model.hidden=[[8],[24]]", "space.reg.dropout.hidden.0={low:0.1,high:0.5}"
    )
    inline.run("train", out / "best.yaml", "out=again", "tracking.enabled=false")
    study, (again,) = read_study(out), read_study(out.parent / "again").runs
    winner = next(run for run in study.runs if run.trial == study.summary.recommended.trial)
    assert (again.value, again.weights) == (winner.value, winner.weights)
    assert winner.value == min(winner.val)
    assert yaml.safe_load((out / "best.yaml").read_text())["train"]["epochs"] == 5


@pytest.mark.parametrize("word", ["confirm.seeds=0", "search.baseline_trials=0"])
def test_without_confirmation_or_a_baseline_there_is_no_verdict(inline, word):
    summary = read_summary(inline.sweep(word))
    assert (summary["verdict"], summary["difference"]) == (None, None)
    assert "No verdict" in inline.printed


def test_far_too_much_regularisation_is_called_worse(inline):
    summary = read_summary(inline.sweep("reg.l2=1", "confirm.seeds=4"))
    assert (summary["verdict"], summary["exported"]["arm"]) == ("worse", "baseline")


def test_a_winner_without_regularisers_gives_them_no_credit(inline):
    off = (
        "reg.dropout.input=0",
        "reg.dropout.hidden=0",
        "reg.l1=0",
        "reg.l2=0",
        "reg.max_norm=null",
    )
    assert not read_summary(inline.sweep(*off, "search.trials=1"))["is_regularised"]
    assert "Use no regulariser" in inline.printed
    assert read_summary(inline.sweep(*off, "reg.max_norm=3", "search.trials=1"))["is_regularised"]


def test_the_rules_space_keeps_to_its_band_and_leaves_the_baseline_free(inline):
    out = inline.sweep("space=dropout_rule")
    for row in read_trials(out, "regularised"):
        assert 10 <= float(row["train.lr_multiplier"]) <= 100
        assert 3 <= float(row["reg.max_norm"]) <= 4
        assert min(float(row["reg.l2"]), float(row["reg.dropout.hidden"])) > 0
        assert (row["train.optimizer"], row["reg.dropout.scaling"]) == ("sgd", "original")
    assert min(float(row["train.lr_multiplier"]) for row in read_trials(out, "baseline")) < 10
    rates = [
        float(
            min(
                (r for r in read_trials(out, arm) if r["state"] == "complete"),
                key=lambda r: float(r["value"]),
            )["train.lr_multiplier"]
        )
        for arm in ("regularised", "baseline")
    ]
    assert "learning-rate rule" in inline.printed
    assert read_summary(out)["rule"]["measured_multiplier"] == pytest.approx(rates[0] / rates[1])


def test_a_diverged_trial_costs_one_trial_and_cannot_win(inline):
    out = inline.sweep(
        "space.train.base_lr=[0.001,1e30]", "reg.max_norm=null", "search.sampler=grid"
    )
    trials = read_trials(out)
    assert {row["state"] == "diverged" for row in trials} == {True, False}
    assert all(
        (row["state"] == "diverged") == (row["train.base_lr"] == "1e+30") == (row["value"] == "")
        for row in trials
    )
    assert read_summary(out)["best"]["params"]["train.base_lr"] == 0.001


def fail_on(name):
    def check(job):
        if any(name in snapshot.member.run for snapshot in job.snapshots):
            raise RuntimeError("out of cheese")

    return check


def test_a_crashed_trial_leaves_its_cohort_untouched(inline):
    words = ("search.sampler=random", "search.pruner=none", "train.optimizer=sgd")
    sound = read_trials(inline.sweep(*words, out="sound"))
    inline.before_job = fail_on("regularised-1")
    trials = read_trials(inline.sweep(*words))
    assert trials[2]["state"] == "failed"
    assert trials[:2] + trials[3:] == sound[:2] + sound[3:]


def test_if_all_trials_fail_it_exits_with_the_cause(inline):
    inline.sweep("train.base_lr=1e30", "reg.max_norm=null", expect=1)
    assert "diverged; lower train.base_lr" in inline.printed
    inline.before_job = fail_on("regularised")
    assert not (inline.sweep(expect=1) / "summary.json").exists()
    assert "out of cheese" in inline.printed


def test_folds_are_members_of_one_cohort_and_a_trial_is_their_mean(inline):
    out = inline.sweep(
        "data.folds=3", "search.trials=1", "model=convnet", "model.channels=[4]", "train.epochs=2"
    )
    assert {0, 1, 2} == {snapshot.member.fold for snapshot in inline.trained[0].snapshots}
    trial = read_study(out).runs[0]
    curves = [
        json.loads((out / f"study/members/{key}.json").read_text())["val"] for key in trial.members
    ]
    assert trial.value == pytest.approx(np.mean([min(curve) for curve in curves]))


def test_optuna_opens_the_study_with_the_same_scores(tiny_sweep, tmp_path):
    from optuna_dashboard import wsgi
    from werkzeug.test import Client

    journal = tmp_path / "optuna.log"
    journal.write_bytes((tiny_sweep / "optuna.log").read_bytes())
    storage = JournalStorage(JournalFileBackend(str(journal)))
    with (tiny_sweep / "trials.csv").open() as file:
        values = [
            float(row["value"]) for row in csv.DictReader(file) if row["arm"] == "regularised"
        ]
    assert [
        trial.value for trial in optuna.load_study(study_name="regularised", storage=storage).trials
    ] == values
    assert len(Client(wsgi(storage)).get("/api/studies/0").json["trials"]) == 6
