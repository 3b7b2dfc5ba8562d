"""Trials that cannot pause are pruned by their workers, by scores alone."""

import dataclasses

import pytest

from inline import read_trials
from regsweep.config import capabilities, schema
from regsweep.study.kinds import KINDS
from regsweep.trainers.jobs import Snapshot
from regsweep.trainers.stacked import trainer

SEARCH = ["search.trials=14", "search.baseline_trials=0", "confirm.seeds=0", "train.epochs=7"]


@pytest.fixture
def unpausing(monkeypatch):
    """Has the quick built-in networks train as a LightningModule does: alone, and in one job."""
    train_cohort = trainer.train_cohort

    def train_whole(job, rows):
        (snapshot,) = job.snapshots
        assert snapshot.state is None
        while snapshot.progress.is_short_of(job.until):
            step = dataclasses.replace(job, snapshots=(snapshot,), seconds=0)
            (snapshot,) = train_cohort(step, rows)
            if job.prunes(snapshot.progress):
                pruned = snapshot.progress.model_copy(update={"status": "pruned"})
                return [Snapshot(snapshot.member, pruned, None)]
        return [snapshot]

    changed = dataclasses.replace(capabilities.BUILT_IN, pauses=False)
    monkeypatch.setattr(schema, "BUILT_IN", changed)
    monkeypatch.setitem(KINDS, changed, KINDS[capabilities.USER_MODULE])
    monkeypatch.setattr(trainer, "train_cohort", train_whole)


def test_each_trial_is_one_job_and_the_number_of_workers_changes_nothing(inline, unpausing):
    trials = read_trials(inline.sweep(*SEARCH))
    assert [job.until for job in inline.trained] == [7] * 14
    pruned = [trial for trial in trials if trial["state"] == "pruned"]
    assert pruned and {trial["epochs"] for trial in pruned} <= {"1", "3"}
    assert {trial["state"] for trial in trials[:6]} == {"complete"}  # the recipes
    inline.n_workers = 4
    assert read_trials(inline.sweep(*SEARCH, out="four")) == trials
    assert "MATCH" in inline.run("replay", "out", "--trial", pruned[0]["trial"])


def test_extending_keeps_every_pruned_trial_as_it_was(inline, unpausing):
    first = read_trials(inline.sweep(*SEARCH))
    assert read_trials(inline.sweep(*SEARCH, "search.trials=16"))[:14] == first
    trained = {job.snapshots[0].member.run for job in inline.trained}
    pruned = {f"regularised-{trial['trial']}" for trial in first if trial["state"] == "pruned"}
    assert pruned and pruned.isdisjoint(trained)
