import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from regsweep.core import files
from regsweep.results.folder import read_study
from regsweep.study import disk
from regsweep.study.confirm import testing
from support import read_summary, result_bytes

WORDS = ("search.trials=3", "confirm.finalists=3", "train.epochs=2", "export.kind=single")


def list_weights(folder):
    return list(Path(folder).glob("**/members/*.safetensors"))


def test_large_weights_are_dropped_early_and_the_chosen_ones_kept_once(inline, monkeypatch):
    small = inline.sweep(*WORDS, out="small")
    n_jobs = len(inline.trained)
    for module in (files, disk):
        monkeypatch.setattr(module, "LARGE_BYTES", 1000)
    held = []
    inline.before_job = lambda job: held.append(
        {path.name[:20] for path in list_weights(".regsweep")}
    )
    out = inline.sweep(*WORDS)
    assert len(inline.trained) == n_jobs
    study = read_study(out)
    trials = {key for run in study.runs if run.kind == "trial" for key in run.members}
    assert held[-1].isdisjoint(trials)
    assert result_bytes(out).items() < result_bytes(small).items()
    exported = out / "model/data/weights/0.safetensors"
    assert sum(path.samefile(exported) for path in list_weights(out)) == 1
    assert len(list_weights(out)) <= 3  # the exported one, and one of each arm for the report

    inline.sweep(*WORDS, "export.kind=ensemble")
    assert exported.samefile(out / "earlier/1/model/data/weights/0.safetensors")


def test_runs_that_find_no_room_are_trained_again_for_the_same_answer(inline, monkeypatch):
    words = ("search.trials=2", "train.epochs=2", "confirm.effects=true", "export.kind=single")
    small = inline.sweep(*words, out="small")
    for module in (files, disk, testing):
        monkeypatch.setattr(module, "LARGE_BYTES", 1000)
    monkeypatch.setattr(disk, "_ROOM_BYTES", 0)
    held = []
    inline.before_job = lambda job: held.append(len(list_weights(".regsweep")))
    out = inline.sweep(*words)
    assert read_summary(out) == read_summary(small)
    assert sum(run.kind == "variant" for run in read_study(out).runs) > 8
    assert max(held) <= 7  # two seeds of each arm, the exported run, and two about to go


@pytest.mark.parametrize("words", [["--dry-run"], []])
def test_a_study_that_cannot_fit_is_refused_before_it_trains(inline, monkeypatch, words):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    inline.sweep(*words, expect=2)
    assert "for weights, and the disk of" in inline.printed
    assert inline.trained == []
