import errno
import json
import os
import shutil
from pathlib import Path

import pytest

from inline import read_trials
from regsweep.cli.main import _Stopped
from regsweep.results.folder import read_provenance, read_study
from regsweep.results.workspace import make_root, open_workspace
from support import result_bytes


def n_epochs_asked(jobs):
    return sum(job.until - snapshot.progress.epochs for job in jobs for snapshot in job.snapshots)


def test_the_number_of_workers_changes_the_cohorts_but_no_byte(inline):
    alone = result_bytes(inline.sweep(out="one"))
    cohorts = [len(job.snapshots) for job in inline.trained]
    inline.n_workers = 5
    assert result_bytes(inline.sweep("workers=5", out="five")) == alone
    assert [len(job.snapshots) for job in inline.trained] != cohorts


def test_an_interrupted_sweep_goes_on_to_the_same_bytes(inline):
    whole = result_bytes(inline.sweep(out="whole"))
    n_epochs = n_epochs_asked(inline.trained)
    n_jobs = len(inline.trained)

    def interrupt(job):
        if len(inline.trained) > n_jobs // 3 and job.snapshots[0].state:
            raise _Stopped(2)

    inline.before_job = interrupt
    assert not list(inline.sweep(expect=130).iterdir())
    inline.before_job = lambda job: None
    for pattern in ("*.json", "*.safetensors"):  # as a power cut leaves them
        min(Path(".regsweep").glob(f"*/members/{pattern}")).write_bytes(bytes(100))
    assert result_bytes(inline.sweep()) == whole
    assert 0 < n_epochs_asked(inline.trained) < n_epochs
    assert not list(Path(".regsweep").glob("*/members"))


def test_repeating_trains_nothing_and_a_larger_budget_extends(inline):
    first = inline.sweep("search.trials=5")
    files = result_bytes(first)
    trials = read_trials(first)
    inline.sweep("search.trials=5", "workers=3")
    assert inline.trained == []
    assert result_bytes(first) == files
    assert read_provenance(first).n_test_scorings == 1

    extended = inline.sweep("search.trials=9")
    names = {snapshot.member.run for job in inline.trained for snapshot in job.snapshots}
    assert "regularised-8" in names
    assert names.isdisjoint(f"regularised-{index}" for index in range(5))
    assert read_trials(extended)[:10] == trials
    assert result_bytes(extended / "earlier/1") == files
    assert read_provenance(extended).n_test_scorings == 2
    assert result_bytes(extended) == result_bytes(inline.sweep("search.trials=9", out="fresh"))


@pytest.mark.parametrize(
    "change", ["data.split_seed=1", "train.batch_size=32", "space.reg.l2.high=0.1"]
)
def test_changed_settings_start_afresh_and_lose_nothing(inline, change):
    Path("out").mkdir()
    for name in ("notes.txt", "metrics.json"):
        Path("out", name).write_text(name)
    out = inline.sweep("search.trials=2")
    files = result_bytes(out)
    inline.sweep("search.trials=2", change)
    assert f"cannot be continued: {change.partition('=')[0]}" in inline.printed.replace(
        "the data or its split has changed; ", ""
    )
    assert result_bytes(out) == result_bytes(inline.sweep("search.trials=2", change, out="fresh"))
    assert result_bytes(out / "earlier/1") == files
    for name in ("notes.txt", "metrics.json"):
        assert (out / name).read_text() == name


def test_a_second_sweep_of_one_study_is_refused(inline):
    with open_workspace(read_study(inline.sweep("search.trials=1")).fingerprint, make_root()):
        inline.sweep("search.trials=2", out="other", expect=1)
    assert "already running" in inline.printed
    assert inline.trained == []


def test_a_full_disk_is_named_and_the_study_resumes(inline, monkeypatch):
    whole = result_bytes(inline.sweep(out="whole"))
    real = os.replace
    n_writes = iter(range(10**6))

    def fill_up(*paths):
        if next(n_writes) > 30:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(*paths)

    monkeypatch.setattr(os, "replace", fill_up)
    inline.sweep(expect=1)
    assert "the disk is full" in inline.printed
    monkeypatch.setattr(os, "replace", real)
    assert result_bytes(inline.sweep()) == whole


def test_a_full_disk_in_a_worker_fails_no_trial(inline):
    def fill_up(job):
        raise OSError(errno.ENOSPC, "No space left on device")

    inline.before_job = fill_up
    inline.sweep(expect=1)
    assert "disk is full" in inline.printed
    assert len(inline.trained) <= 2


def test_an_earlier_study_is_set_aside_whole(inline):
    out = inline.sweep("search.trials=1")
    files = result_bytes(out)
    inline.sweep("search.trials=1", "compare.only=[none]", command="compare")
    assert result_bytes(out / "earlier/1") == files
    assert not (out / "model").exists()


def test_a_study_from_a_later_release_is_refused_by_name(inline, tiny_sweep):
    path = shutil.copytree(tiny_sweep, Path("out")) / "study/study.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    assert "has format 99" in inline.run("report", "out", expect=2)
