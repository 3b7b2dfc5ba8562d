import errno
import os
import shutil
from pathlib import Path

import pytest

from regsweep.core.errors import InputError, RegsweepError
from regsweep.core.files import LARGE_BYTES, list_files
from regsweep.report.page import write_report
from regsweep.results import folder
from regsweep.results.ownership import belongs_to_results, refuse_foreign
from regsweep.results.publishing import locate_study, publish
from regsweep.results.workspace import list_other_workspaces, make_root, open_workspace
from support import ROOT

FORMATS = ROOT / "tests/formats"


@pytest.fixture
def staged(tmp_path):
    path = shutil.copytree(FORMATS / "2", tmp_path / "staged")
    (path / "predictions.csv").unlink()
    return path


def test_a_workspace_remembers_its_ledger_and_is_held_by_one_process(tmp_path):
    root = make_root(tmp_path / "root")
    with open_workspace("abc", root) as first:
        first.begin(extended=None)
        first.note(stopped_at={"baseline": 3})
        with pytest.raises(RegsweepError, match="already running"), open_workspace("abc", root):
            pass
        with open_workspace("def", root) as other:
            assert list(list_other_workspaces(other)) == []
    assert [path for path, _ in list_other_workspaces(other)] == [first.path]
    with open_workspace("abc", root) as second:
        assert second.is_resumed
        assert second.ledger == first.ledger


def test_an_earlier_study_moves_whole_and_the_users_files_stay(tmp_path, staged):
    out = shutil.copytree(FORMATS / "1", tmp_path / "out")
    (out / "metrics.json").write_text("mine")
    earlier_study = folder.read_study(out)
    before = set(list_files(out))
    assert publish(staged, out) == out / "earlier/1"
    assert set(list_files(out / "earlier/1")) == before - {"metrics.json", "predictions.csv"}
    assert (out / "metrics.json").read_text() == "mine"
    assert locate_study(out, earlier_study) == out / "earlier/1"
    assert belongs_to_results(out / "earlier/1/model/new.csv")
    assert not belongs_to_results(out / "metrics.json")


@pytest.mark.parametrize(
    "name",
    [
        "model/net.py",
        "model/model.ckpt",
        "model/MLmodel",
        "study/study.json",
        "study/code/net.py",
        "summary.json",
        "run.json",
        "best.yaml",
        "report.html/index.html",
        "model",
    ],
)
def test_a_users_file_under_one_of_our_names_is_never_moved(tmp_path, staged, name):
    out = tmp_path / "out"
    (out / name).parent.mkdir(parents=True)
    (out / name).write_text('{"mine": true}')
    for missing in ("run.json", "report.html"):
        (staged / missing).touch()
    with pytest.raises(InputError, match="is not one of its files"):
        publish(staged, out)
    assert list_files(out) == [name]


def test_a_users_file_inside_an_earlier_model_is_never_moved(tmp_path, staged):
    out = shutil.copytree(FORMATS / "1", tmp_path / "out")
    (out / "model/.DS_Store").touch()
    refuse_foreign(out, folder.SWEEP_NAMES)
    (out / "model/serve.py").touch()
    with pytest.raises(InputError, match=r"model/serve\.py is not one of its files"):
        publish(staged, out)


def test_a_report_that_dvc_left_behind_is_known_without_any_record(tmp_path, staged):
    out = tmp_path / "out"
    out.mkdir()
    shutil.copy(write_report(staged), out)
    assert list_files(publish(staged, out)) == ["report.html"]


def test_weights_are_stored_once_on_another_disk_too(tmp_path, staged, monkeypatch):
    weights = staged / "model/data/weights/9.safetensors"
    weights.write_bytes(bytes(LARGE_BYTES + 1))
    (staged / "study/terms.safetensors").hardlink_to(weights)

    def within_one_disk(real):
        def call(source, target):
            if Path(source).is_relative_to(staged):
                raise OSError(errno.EXDEV, "Invalid cross-device link")
            real(source, target)

        return call

    monkeypatch.setattr(os, "rename", within_one_disk(os.rename))
    monkeypatch.setattr(os, "link", within_one_disk(os.link))
    out = tmp_path / "out"
    publish(staged, out)
    assert (out / "model/data/weights/9.safetensors").samefile(out / "study/terms.safetensors")
