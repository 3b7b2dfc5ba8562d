import shutil
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from regsweep.analysis.answer import answer_for
from regsweep.config.keys import flatten
from regsweep.config.section import show
from regsweep.results import folder
from regsweep.results.runs import rank_key
from regsweep.tracking import backlog
from regsweep.tracking.description import as_markdown
from regsweep.tracking.tracker import Tracker


def cut_short(run, epochs, state="running"):
    curves = {"val": run.val[:epochs], "train": run.train[:epochs]}
    return run.model_copy(update={"state": state, "epochs": epochs, **curves})


def count_written(tracked):
    return sum("epochs" in run.data.metrics for run in tracked.children.values())


@pytest.fixture
def swept(project, tiny_sweep):
    """The project with the database that the real sweep wrote while it ran."""
    shutil.copy(tiny_sweep.parent / "mlflow.db", ".")
    shutil.copytree(tiny_sweep.parent / "mlruns", "mlruns")
    return project


def test_a_sweep_leaves_a_parent_and_a_child_for_each_run(swept, tiny_sweep):
    tracked = swept.assert_mirrored()
    study = swept.study
    summary = study.summary
    assert (tiny_sweep.parent / "stderr.txt").read_text() == ""
    parent = tracked.parent
    assert as_markdown(answer_for(study).headline) in parent.data.tags["mlflow.note.content"]
    assert parent.data.metrics["best_test_accuracy"] == summary.best.test["accuracy"]
    assert parent.data.metrics["difference_low"] == summary.difference.low
    assert parent.data.params["model.hidden"] == "[24]"
    assert "reg.l2" not in parent.data.params and "space.reg.l2" in parent.data.params
    assert [one.dataset.name for one in parent.inputs.dataset_inputs] == ["digits"]

    winner = summary.recommended
    run = next(run for run in study.runs if run.name == winner.runs[1])
    child = tracked.children[run.name]
    assert child.info.run_name == f"{winner.arm} trial {winner.trial} {run.kind} 1"
    assert child.info.end_time > child.info.start_time
    expected = {
        "kind": run.kind,
        "arm": winner.arm,
        "chosen": "winner",
        "data_hash": study.data.digest,
    }
    assert expected.items() <= child.data.tags.items()
    assert f"torch {swept.provenance.versions['torch']}" in child.data.tags["versions"]
    assert (child.data.params["seed"], child.data.params["train.epochs"]) == (str(run.seed), "5")
    assert child.data.metrics["param/train.lr_multiplier"] == run.params["train.lr_multiplier"]
    assert child.data.metrics["test_log_loss"] == winner.test_by_seed[1]


def test_the_parent_the_model_and_the_winners_runs_all_mean_best_yaml(swept):
    tracked = swept.tracked()
    best = flatten(yaml.safe_load((swept.out / folder.BEST).read_text()))
    rate = best["train.base_lr"] * best["train.lr_multiplier"]
    (model,) = swept.client.search_logged_models([tracked.parent.info.experiment_id])
    runs = tracked.children.values()
    winners = [run.data.params for run in runs if run.data.tags.get("chosen") == "winner"]
    assert len(winners) >= 2
    for params in (model.params, *winners):
        assert float(params["train.lr"]) == pytest.approx(rate)
        for key in (key for key in best if key.startswith(("reg.", "train."))):
            assert params[key] == show(best[key])
        assert "model.maxout_pieces" not in params
    parent = tracked.parent.data
    assert parent.metrics["winner_lr"] == pytest.approx(rate)
    # Each optimiser has its own base rate, and the optimiser is searched.
    assert not {"train.base_lr", "train.lr", "lightning.direction"} & parent.params.keys()
    assert model.name == tracked.parent.info.run_name
    scores = {metric.key.removeprefix("test_"): metric.value for metric in model.metrics}
    assert scores == swept.study.summary.exported.test


def test_sorting_on_rank_gives_regsweeps_own_ranking(swept):
    experiment_id = swept.tracked().parent.info.experiment_id
    found = swept.client.search_runs(
        [experiment_id], "tags.kind = 'trial'", order_by=["metrics.rank"]
    )
    trials = [run for run in swept.study.runs if run.kind == "trial"]
    trials.sort(key=lambda run: rank_key(run, swept.study.objective))
    assert [run.data.tags["regsweep.run"] for run in found] == [run.name for run in trials]


def test_repeating_a_finished_study_writes_nothing_even_without_run_json(swept):
    swept.assert_mirrored()
    before = Path("mlflow.db").read_bytes()

    def repeat(provenance):
        with closing(Tracker(swept.config, swept.study, provenance, swept.said.append)) as tracker:
            tracker.finish(swept.out)

    repeat(swept.provenance)
    assert Path("mlflow.db").read_bytes() == before
    (swept.out / folder.PROVENANCE).unlink()
    repeat(swept.provenance.model_copy(update={"id": "another", "git_commit": "another"}))
    assert "mlflow.source.git.commit" not in swept.assert_mirrored().parent.data.tags
    assert swept.said == []


@pytest.mark.parametrize("was_closed", [True, False])
def test_an_interrupted_study_resumes_into_the_same_runs(
    project, wait_for, monkeypatch, was_closed
):
    monkeypatch.setenv("MLFLOW_RUN_ID", "somebody-elses")
    monkeypatch.setattr(backlog, "_SHORTEST_WAIT", 0)
    project.provenance = project.provenance.model_copy(
        update={"git_commit": "abc123", "git_dirty": True}
    )
    ended, open_run = [run for run in project.study.runs if run.state == "complete"][:2]
    project.keep_runs([ended, open_run, project.trials[-1]])
    client = project.client
    with closing(project.start_tracker()) as tracker:
        for run in (
            ended,
            cut_short(open_run, 3),
            cut_short(open_run, 1).model_copy(update={"name": "dropped-9"}),
        ):
            tracker.update(run)
        wait_for(lambda: count_written(project.tracked(client)) == 3)
    first = project.tracked()
    assert first.parent.info.status == "KILLED"
    assert first.children[open_run.name].info.status == "KILLED"
    if not was_closed:
        for run in [first.parent, *first.children.values()]:
            client.update_run(run.info.run_id, "RUNNING")  # as SIGKILL leaves them

    with closing(project.start_tracker()) as tracker:
        for run in (cut_short(ended, 1), cut_short(open_run, 4)):
            tracker.update(run)
        wait_for(
            lambda: project.tracked(client).children[open_run.name].data.metrics["epochs"] == 4
        )
        assert project.tracked(client).parent.info.status == "RUNNING"
        for run in (ended, ended, open_run):
            tracker.update(run)
        tracker.finish(project.out)
    second = project.assert_mirrored()
    assert second.parent.info.run_id == first.parent.info.run_id
    for name in (ended.name, open_run.name):
        tags = second.children[name].data.tags
        assert second.children[name].info.run_id == first.children[name].info.run_id
        assert (tags["mlflow.source.git.commit"], tags["git_dirty"]) == ("abc123", "true")
    assert project.said == []


def test_an_extension_renumbers_replaces_and_drops_runs(swept):
    first = swept.tracked()
    renumbered, pruned, diverged = [run for run in swept.study.runs if run.state == "complete"][:3]
    swept.study = swept.study.model_copy(
        update={"config": swept.study.config.with_values({"search.trials": 60})}
    )
    swept.keep_runs(
        [
            renumbered.model_copy(update={"trial": 77}),
            cut_short(pruned, 2, "pruned"),
            diverged.model_copy(update={"state": "diverged", "value": None}),
        ]
    )
    with closing(swept.start_tracker()) as tracker:
        tracker.finish(swept.out)
    second = swept.assert_mirrored()
    child = second.children[renumbered.name]
    assert child.info.run_id == first.children[renumbered.name].info.run_id
    assert child.info.run_name == f"{renumbered.arm} trial 77"
    assert "chosen" not in child.data.tags
    assert second.children[diverged.name].data.metrics["rank"] == 3
    assert second.parent.info.run_id == first.parent.info.run_id
    assert second.parent.data.tags["search.trials"] == "60"


def test_a_run_that_was_deleted_during_the_training_is_there_at_the_end(project, wait_for):
    trial = project.study.runs[0]
    project.keep_runs([trial])
    client = project.client
    with closing(project.start_tracker()) as tracker:
        tracker.update(trial)
        wait_for(lambda: count_written(project.tracked(client)) == 1)
        client.delete_run(project.tracked(client).children[trial.name].info.run_id)
        tracker.finish(project.out)
    project.assert_mirrored()


def test_a_damaged_database_is_reported_and_left_alone(project):
    Path("mlflow.db").write_text("not a database" * 100)
    with closing(project.start_tracker()) as tracker:
        tracker.finish(project.out)
    assert "not a database" in project.said[-1] and "regsweep sync out" in project.said[-1]
    assert Path("mlflow.db").read_text() == "not a database" * 100


def test_with_tracking_off_nothing_is_written(project):
    Path("mlflow.db").unlink()
    project.settings["tracking.enabled"] = False
    with closing(project.start_tracker()) as tracker:
        tracker.update(project.study.runs[0])
        tracker.finish(project.out)
    assert (list(Path().iterdir()), project.said) == ([project.out], [])
