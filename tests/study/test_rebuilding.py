import shutil
from pathlib import Path

import pytest

from regsweep.core.files import list_files
from regsweep.results.folder import read_provenance, read_study
from regsweep.results.publishing import publish
from regsweep.tracking.tracker import Tracker
from support import ROOT

SMALL = ("search.trials=2", "train.epochs=2")


def read_results(out):
    """Returns all the files but those that hold times."""
    names = [name for name in list_files(out) if not name.startswith("earlier/")]
    timed = ("run.json", "optuna.log", "report.html")
    return {name: name in timed or (out / name).read_bytes() for name in names}


def damage(path):
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2] + bytes(20))


def test_whatever_is_missing_or_damaged_is_rebuilt_without_training(inline):
    out = inline.sweep(*SMALL)
    whole = read_results(out)
    report = (out / "report.html").read_bytes()
    inline.sweep(*SMALL)
    assert "Rebuilt" not in inline.printed

    files = ["best.yaml", "optuna.log", "report.html", "summary.json", "trials.csv"]
    for name in [*files, "model/data/weights/0.safetensors"]:
        damage(out / name)
    inline.sweep(*SMALL)
    assert f"Rebuilt from the study's record: model, {', '.join(files)}." in inline.printed
    assert (inline.trained, read_results(out)) == ([], whole)
    assert (out / "report.html").read_bytes() == report
    assert (out / "earlier/1/best.yaml").read_bytes().endswith(bytes(20))

    shutil.rmtree(out / "model")
    for name in [*files, "run.json"]:
        (out / name).unlink()
    inline.sweep(*SMALL)
    assert (inline.trained, read_results(out)) == ([], whole)
    assert read_provenance(out).n_test_scorings == 1


def test_only_what_the_record_has_lost_is_trained_again(inline):
    out = inline.sweep(*SMALL)
    whole = read_results(out)
    weights = min(out.glob("study/members/*.safetensors"))
    damage(weights)
    inline.sweep(*SMALL)
    assert f"{weights} is damaged" in inline.printed
    trained = {snapshot.member.key for job in inline.trained for snapshot in job.snapshots}
    assert trained == {weights.name.partition(".")[0]}
    assert read_results(out) == whole

    damage(out / "study/study.json")
    (out / "study/test.safetensors").unlink()
    inline.sweep(*SMALL)
    assert (inline.trained, read_results(out)) == ([], whole)
    assert read_provenance(out).n_test_scorings == 1


def test_a_comparisons_tables_are_rebuilt_with_those_of_its_parts(inline):
    words = (*SMALL, "compare.only=[none]", "compare.over=train.batch_size", "compare.values=[256]")
    out = inline.sweep(*words, command="compare")
    tables = sorted(out.glob("**/comparison.csv"))
    contents = [path.read_bytes() for path in tables]
    assert len(tables) == 2
    for path in [*tables, out / "summary.json"]:
        path.unlink()
    inline.sweep(*words, command="compare")
    assert inline.trained == []
    assert [path.read_bytes() for path in tables] == contents
    assert not list(out.glob("**/earlier"))


@pytest.mark.parametrize("command", ["sweep", "compare"])
def test_a_users_folder_in_the_way_is_refused_before_any_training(inline, command):
    name = {"sweep": "model", "compare": "study"}[command]
    Path(name).mkdir()
    Path(name, "net.py").write_text("mine")
    inline.sweep(*SMALL, out=".", command=command, expect=2)
    assert f"{name}/net.py is not one of its files" in inline.printed
    assert (inline.trained, list_files(Path(name))) == ([], ["net.py"])


def test_a_sweep_whose_folder_is_taken_while_it_uploads_reports_its_own_study(inline, monkeypatch):
    other = ROOT / "tests/formats/1-compare"

    def let_another_finish(tracker, out, deadline):
        shutil.copytree(other, "staged")
        publish(Path("staged"), out)

    monkeypatch.setattr(Tracker, "finish", let_another_finish)
    out = inline.sweep(*SMALL)
    assert "Another sweep has taken out; this one is now in out/earlier/1." in inline.printed
    assert "Files: out/earlier/1/" in inline.printed
    assert [read_study(path).command for path in (out, out / "earlier/1")] == ["compare", "sweep"]
