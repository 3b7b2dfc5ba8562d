import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from regsweep.core.errors import InputError
from regsweep.results import folder
from regsweep.results.comparison import Comparison, Row
from regsweep.tracking.fetch import fetch_study
from regsweep.tracking.storage import model_storage
from regsweep.tracking.sync import sync_folder


@pytest.fixture
def project(project):
    project.keep_runs(project.trials[-2:])
    return project


def sync(project):
    sync_folder(project.out, project.config, project.said.append)
    return project.assert_mirrored()


def contents(root):
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def logged_model(project, parent):
    (model,) = project.client.search_logged_models([parent.info.experiment_id])
    outputs = project.client.get_run(parent.info.run_id).outputs.model_outputs
    assert [output.model_id for output in outputs] == [model.model_id]
    assert "MLmodel" in model_storage(project.client, model.model_id).names()
    return model


def test_a_run_id_gives_back_the_folder_without_the_users_own_files(project, tmp_path):
    expected = {
        name: content
        for name, content in contents(project.out).items()
        if name.parts[0] != folder.MODEL
    }
    for name in ("private.csv", "comparison.csv", "earlier/1/summary.json"):
        (project.out / name).parent.mkdir(parents=True, exist_ok=True)
        (project.out / name).write_text("keep this at home")
    tracked = sync(project)
    run = project.study.runs[0]
    assert not any(b"keep this at home" in content for content in contents(Path("mlruns")).values())
    for name, tracked_run, trial in (
        ("a", tracked.parent, None),
        ("b", tracked.children[run.name], run.trial),
    ):
        fetched = fetch_study(tracked_run.info.run_id, project.config.tracking, tmp_path / name)
        assert fetched == (tmp_path / name, trial)
        assert contents(tmp_path / name) == expected


def test_a_comparison_logs_its_tables_and_not_what_an_earlier_sweep_left(project):
    best = project.study.summary.best
    row = Row(
        arm="l2 <b>",
        n_trials=1,
        best=best.model_copy(update={"trial": project.study.runs[0].trial}),
    )
    comparison = Comparison(
        metric="log_loss", higher_is_better=False, reference="", over=None, level=0.95, rows=[row]
    )
    project.change_study(command="compare", summary=None, comparison=comparison)
    (project.out / "comparison.md").write_text("a table")
    sync_folder(project.out, project.config, project.said.append)
    tracked = project.tracked()
    names = {file.path for file in project.client.list_artifacts(tracked.parent.info.run_id)}
    assert "comparison.md" in names and folder.MODEL not in names
    assert project.client.search_logged_models([tracked.parent.info.experiment_id]) == []
    assert "<b>" not in tracked.parent.data.tags["mlflow.note.content"]
    assert tracked.children[project.study.runs[0].name].data.tags["chosen"] == "best of its arm"


def test_a_trial_that_two_choices_come_from_leaves_each_its_own_runs(project):
    ours, theirs = project.study.runs
    summary = project.study.summary
    best = {"trial": theirs.trial, "runs": (ours.name,), "params": ours.params}
    baseline = {"trial": theirs.trial, "runs": (theirs.name,), "params": theirs.params}
    changes = {
        "best": summary.best.model_copy(update=best),
        "baseline": summary.baseline.model_copy(update=baseline),
        "exported": summary.exported.model_copy(update={"arm": "regularised"}),
    }
    project.change_study(summary=summary.model_copy(update=changes))
    children = sync(project).children
    roles = [children[run.name].data.tags["chosen"] for run in (ours, theirs)]
    assert roles == ["winner", "baseline"]


def test_a_run_id_that_leads_nowhere_is_refused_by_name(project, tmp_path):
    foreign = project.client.create_run("0").info.run_id
    for run_id, message in (
        ("0" * 32, "has no run"),
        (foreign, "not one of regsweep's"),
        ("runs/typo", "neither"),
    ):
        with pytest.raises(InputError, match=message):
            fetch_study(run_id, project.config.tracking, tmp_path / "fetched")


def test_a_model_is_registered_once_and_a_changed_one_as_a_new_version(project):
    project.settings["export.register_as"] = "ann's model"
    sync(project)
    (project.out / folder.MODEL / "__pycache__").mkdir()
    (project.out / folder.MODEL / "__pycache__" / "loaded.pyc").touch()
    model = logged_model(project, sync(project).parent)
    (project.out / folder.MODEL / "added.txt").touch()
    sync(project)
    new, old = sorted(
        project.client.search_model_versions(), key=lambda version: -int(version.version)
    )
    assert old.name == "ann's model"
    assert old.source == model.artifact_location
    assert new.source != old.source
    assert [line for line in project.said if line.startswith("Registered")] == [
        f"Registered the model as ann's model, version {number}." for number in (1, 2)
    ]


@pytest.mark.parametrize("lost", ["experiment", "parent", "artifacts", "database"])
def test_sync_brings_back_what_was_deleted(project, empty_database, lost):
    parent = sync(project).parent.info
    if lost == "experiment":
        project.client.delete_experiment(parent.experiment_id)
    elif lost == "parent":
        project.client.delete_run(parent.run_id)
    elif lost == "artifacts":
        shutil.rmtree("mlruns")
    else:
        Path("mlflow.db").unlink()
        shutil.copy(empty_database, ".")  # what any next run makes in its place
    tracked = sync(project)
    assert project.client.get_run(tracked.parent.info.run_id).outputs.model_outputs
    if lost != "parent":
        logged_model(project, tracked.parent)


def test_a_run_that_arrived_twice_is_kept_once(project, monkeypatch):
    monkeypatch.setattr("regsweep.tracking.mirror._PAGE", 2)
    name = project.study.runs[0].name
    child = sync(project).children[name]
    project.client.create_run(child.info.experiment_id, tags=child.data.tags)
    assert sync(project).children[name].info.run_id == child.info.run_id


def test_artifacts_follow_a_project_that_is_moved(project, tmp_path, monkeypatch):
    project.settings["export.register_as"] = "moved"
    before = sync(project).parent
    old = Path.cwd()
    new = tmp_path / "elsewhere"
    monkeypatch.chdir(old.rename(new))
    model = logged_model(project, project.assert_mirrored().parent)
    assert model.artifact_location.startswith(new.as_uri())
    assert project.client.get_model_version_download_uri("moved", "1").startswith(new.as_uri())
    assert sync(project).parent.info.run_id == before.info.run_id
    assert len(project.client.search_model_versions()) == 1 and not old.exists()


def test_under_dvc_the_history_goes_to_the_real_project(project, tmp_path, monkeypatch):
    root = Path.cwd()
    copy = shutil.copytree(project.out, tmp_path / "temporary" / "out").parent
    with monkeypatch.context() as stage:
        stage.setenv("DVC_ROOT", str(root))
        stage.chdir(copy)
        sync(project)
    assert [path.name for path in copy.iterdir()] == ["out"]
    shutil.rmtree(copy)
    project.assert_mirrored()


def test_processes_that_start_together_quietly_share_one_new_database_and_experiment(project):
    Path("mlflow.db").unlink()
    Path("mlflow.db.draft-of-a-killed-process").write_text("half")
    script = """
import os, sys
from regsweep.config.compose import load_config
from regsweep.tracking import address, connection, environment, fetch, sync, tracker, ui
assert "mlflow" not in sys.modules and "MLFLOW_DISABLE_TELEMETRY" not in os.environ
store = address.locate(load_config({}).tracking)
assert environment.import_mlflow().environment_variables.MLFLOW_DISABLE_TELEMETRY.get()
print(flush=True), input()
print(connection.open_experiment(connection.connect(store), store, "shared"))
"""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    pipes = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "text": True,
    }
    processes = [
        subprocess.Popen([sys.executable, "-c", script], env=clean, **pipes) for _ in range(2)
    ]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    assert [process.communicate() for process in processes] == [("1\n", "")] * 2
    assert not list(Path().glob("*draft*"))
