import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from inline import read_trials
from regsweep.results.folder import read_study


def edit_json(path, change):
    tree = json.loads(path.read_text())
    change(tree)
    path.write_text(json.dumps(tree))


@pytest.fixture
def copy(inline, tiny_sweep):
    return shutil.copytree(tiny_sweep, Path("copy"))


def test_the_winner_any_trial_and_the_whole_sweep_replay(inline, copy):
    study = read_study(copy)
    # The winner and its two seeds, and as many again if other settings are exported.
    n_chosen = 3 if study.summary.exported.runs == study.summary.best.runs else 6
    for scope, n_runs in (([], n_chosen), (["--trial", 2], 1), (["--all"], len(study.runs))):
        assert f"MATCH: the scores and weights of {n_runs} runs" in inline.run(
            "replay", copy, *scope
        )
        assert inline.trained
    assert "no such trial" in inline.run("replay", copy, "--trial", 99, expect=2)


def test_a_pruned_trial_replays_as_far_as_it_came(inline):
    out = inline.sweep(
        "search.trials=10", "search.leeway=0", "search.baseline_trials=0", "confirm.seeds=0"
    )
    pruned = next(row for row in read_trials(out) if row["state"] == "pruned")
    assert "MATCH: the scores and weights of 1 runs" in inline.run(
        "replay", out, "--trial", pruned["trial"]
    )
    assert [job.until for job in inline.trained] == [int(pruned["epochs"])]


def test_an_mlflow_run_id_replays(inline, tiny_sweep):
    from regsweep.tracking.environment import import_mlflow

    uri = f"sqlite:///{tiny_sweep.parent}/mlflow.db"
    client = import_mlflow().MlflowClient(uri)
    runs = client.search_runs([client.get_experiment_by_name("regsweep").experiment_id])
    (parent,) = (run for run in runs if "mlflow.parentRunId" not in run.data.tags)
    assert "MATCH" in inline.run("replay", parent.info.run_id, f"tracking.uri={uri}")


def test_another_config_is_named(inline, copy):
    assert "config: train.warmup was 0.05, and is 0.3" in inline.run(
        "replay", copy, "train.warmup=0.3", expect=1
    )
    (copy / "best.yaml").write_text(
        (copy / "best.yaml").read_text().replace("epochs: 5", "epochs: 6")
    )
    assert "config: best.yaml" in inline.run("replay", copy, expect=1)


def test_changed_weights_are_caught(inline, copy):
    path = min(copy.glob("study/members/*.safetensors"))
    path.write_bytes(path.read_bytes()[:-4] + b"\0\0\0\1")
    assert "the stored weights" in inline.run("replay", copy, expect=1)


def test_a_mismatch_names_the_code_versions_and_hardware_that_differ(inline, copy):
    def from_elsewhere(study):
        study["code"]["regsweep"] = "0"
        study["runs"][0]["weights"] = ["0"]

    edit_json(copy / "study/study.json", from_elsewhere)

    def on_another_machine(run):
        run["versions"]["torch"] = "1.0"
        run["hardware"]["cpu"] = "Z80"

    edit_json(copy / "run.json", on_another_machine)
    printed = inline.run("replay", copy, "--trial", 0, expect=1)
    for words in (
        "its weights differ",
        "code: the source",
        "library versions: torch was 1.0",
        "hardware: cpu was Z80",
    ):
        assert words in printed


def test_changed_data_is_named_and_data_outside_the_folder_is_found(inline, tmp_path_factory):
    path = tmp_path_factory.mktemp("elsewhere") / "rows.npz"
    x = np.random.default_rng(0).random((80, 3))
    np.savez(path, x=x, y=x[:, 0] > 0.5)
    out = inline.sweep("data=arrays", f"data.path={path}", "search.trials=1", "data.folds=1")
    assert "elsewhere" not in (out / "best.yaml").read_text()
    Path("rows.npz").write_text("another file of that name")
    inline.run("train", "--config", out / "best.yaml", "tracking.enabled=false")
    inline.run("replay", out)
    x[0, 1] += 1
    np.savez(path, x=x, y=x[:, 0] > 0.5)
    assert "data: its digest was" in inline.run("replay", out, expect=1)


def test_keys_that_an_earlier_format_lacks_are_no_mismatch(inline):
    out = inline.sweep("search.trials=2", "search.baseline_trials=0")
    study = json.loads((out / "study/study.json").read_text())
    for key in ("constant", "learnt"):
        del study["summary"][key]
    (out / "study/study.json").write_text(json.dumps(study | {"format": 2}))
    (out / "summary.json").write_text(json.dumps(study["summary"]))
    (out / "study/contents.json").unlink()
    assert "MATCH: the scores" in inline.run("replay", out, "--all")
