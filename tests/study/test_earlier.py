"""When earlier work is reused, and what is said when it is not."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from regsweep import load_model
from regsweep.cli.main import _Stopped
from regsweep.core import provenance
from regsweep.core.contents import read_contents
from regsweep.results import identity
from regsweep.results.folder import read_provenance
from support import ROOT, TINY, UNTRACKED, write_lightning

SMALL = ("search.trials=1", "search.baseline_trials=0", "train.epochs=2", "confirm.seeds=0")
NET = """
import importlib, json, os
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, n_inputs, n_outputs, extra=None):
        super().__init__()
        settings = json.loads((Path(__file__).parents[1] / "conf/net.json").read_text())
        assert "api_key" in Path("conf/hub.yaml").read_text()
        blocks = importlib.import_module("blo" + "cks")
        self.gain = settings["gain"] * float(os.environ.get("NET_GAIN", 1))
        self.shift = float(safetensors.numpy.load_file(extra["files"][0])["shift"][0])
        self.layers = nn.Sequential(blocks.make(n_inputs), nn.Dropout(), nn.Linear(8, n_outputs))
        with open("log.txt", "a+") as log:
            log.write("built")

    def forward(self, x):
        return self.gain * self.layers(x.flatten(1) + self.shift)
"""
BLOCKS = "from torch import nn\ndef make(n):\n    return nn.Linear(n, 8, bias={})\n"


def interrupt_after(inline, n_jobs):
    def interrupt(job):
        if len(inline.trained) > n_jobs:
            inline.before_job = lambda job: None
            raise _Stopped(2)

    inline.before_job = interrupt


def save_shift(path, shift):
    safetensors.numpy.save_file({"shift": np.array([shift])}, path)


@pytest.fixture
def model(inline, tmp_path_factory):
    """The words for a module that depends on much that no import statement shows."""
    for folder in ("nets", "conf"):
        Path(folder).mkdir()
    Path("nets/net.py").write_text(NET)
    Path("blocks.py").write_text(BLOCKS.format(True))
    Path("conf/net.json").write_text('{"gain": 1}')
    Path("conf/hub.yaml").write_text("api_key: made-up-for-this-test")
    shift = tmp_path_factory.mktemp("outside") / "shift.safetensors"
    save_shift(shift, 0.5)
    return "model=nets/net.py:Net", f"model.args.extra={{files:[{shift}]}}", *SMALL


def test_any_change_to_what_the_code_reads_is_noticed(inline, model, monkeypatch):
    out = inline.sweep(*model)
    Path("nets/net.py").write_text(Path("nets/net.py").read_text() + "# a comment\n")
    Path("unread.txt").touch()
    inline.sweep(*model)
    assert "already holds this study" in inline.printed

    shift = re.search(r"\[(.*)\]", model[1])[1]
    changes = {
        "blocks.py, which": lambda: Path("blocks.py").write_text(BLOCKS.format(False)),
        "conf/net.json, which": lambda: Path("conf/net.json").write_text('{"gain": 2}'),
        f"{shift}, which": lambda: save_shift(shift, 0.25),
        "your model no longer trains as it did": lambda: monkeypatch.setenv("NET_GAIN", "3"),
    }
    for number, (words, change) in enumerate(changes.items(), start=1):
        change()
        inline.sweep(*model)
        assert f"cannot be continued: {words}" in inline.printed
        assert f"earlier/{number}" in inline.printed
        assert read_provenance(out).n_test_scorings == number + 1


def test_a_model_carries_what_it_reads_and_names_it(inline, model, tmp_path_factory, monkeypatch):
    out = inline.sweep(*model)
    copied = read_contents(out / "model").copied_from_you
    assert [Path(name).name for name in copied] == [
        "blocks.py",
        "net.json",
        "shift.safetensors",
        "net.py",
    ]
    assert ", ".join(copied) in inline.printed
    assert "to hold a secret: conf/hub.yaml" in inline.printed
    assert not list(out.rglob("hub.yaml"))
    rows = np.random.default_rng(0).random((3, 64)) * 16
    expected = load_model(out).predict(rows)

    elsewhere = tmp_path_factory.mktemp("elsewhere")
    shutil.copytree(out / "model", elsewhere / "copy")
    for name in ("nets/net.py", "conf/net.json", "blocks.py"):
        Path(name).unlink()
    assert "MATCH" in inline.run("replay", out)
    Path(re.search(r"\[(.*)\]", model[1])[1]).unlink()
    shutil.copytree("conf", elsewhere / "conf")  # only the secret is left in it
    monkeypatch.chdir(elsewhere)
    assert load_model("copy").predict(rows).equals(expected)
    assert Path.cwd() == elsewhere
    assert not list(elsewhere.rglob("log.txt"))


def test_an_edit_during_a_study_stops_it_and_its_work_waits_for_the_undoing(inline, model):
    settings = Path("conf/net.json")
    words = (*model, "search.trials=4", "search.round_size=1")

    def edit(job):
        if len(inline.trained) == 3:
            settings.write_text('{"gain": 2}')
            os.utime(settings, (0, 0))

    inline.before_job = edit
    inline.sweep(*words, expect=1)
    assert "conf/net.json changed while the study was running" in inline.printed
    inline.before_job = lambda job: None
    inline.sweep(*words)
    where = re.search(r"conf/net.json, which .* stays in (\S+),", inline.printed)[1]
    assert list(Path(where).glob("members/*.json"))
    settings.write_text('{"gain": 1}')
    inline.sweep(*words)
    assert "Resuming an interrupted study" in inline.printed


def test_a_file_that_a_lightning_module_reads_only_in_training_is_noticed(inline):
    write_lightning(("lr=0.01", "lr=float(open('rate.yaml').read())"))
    words = ("model=lit.py:Classifier", "data=lit.py:Blobs", *SMALL)
    Path("rate.yaml").write_text("0.01")
    out = inline.sweep(*words)
    assert read_contents(out / "model").copied_from_you == ("lit.py", "rate.yaml")
    (out / "model/model.ckpt").write_bytes(b"cut")
    inline.sweep(*words)
    assert "Rebuilt from the study's record: model." in inline.printed
    Path("rate.yaml").write_text("0.02")
    inline.sweep(*words)
    assert "rate.yaml, which your code reads, has changed" in inline.printed


def test_only_a_change_that_decides_results_ends_an_unfinished_study(inline, monkeypatch):
    interrupt_after(inline, n_jobs=1)
    inline.sweep("search.trials=2", expect=130)
    (workspace,) = Path(".regsweep").glob("*/members")
    with monkeypatch.context() as changed:
        changed.setattr(identity, "_digest_deciding_code", lambda: "another")
        changed.setattr(provenance, "package_digest", lambda: "another")
        changed.setitem(provenance.library_versions(), "torch", "9.9")
        inline.sweep("search.trials=2")
    assert "the code of regsweep that decides results has changed; torch was" in inline.printed
    assert f"Its work stays in {workspace.parent}," in inline.printed

    monkeypatch.setattr(provenance, "package_digest", lambda: "a new comment")
    monkeypatch.setitem(provenance.library_versions(), "scipy", "9.9")
    out = inline.sweep("search.trials=2")
    assert "Resuming an interrupted study" in inline.printed
    assert read_provenance(out).n_test_scorings == 2


def test_scorings_are_counted_by_the_rows_and_outlive_either_record(inline):
    def count(*words, out):
        return read_provenance(inline.sweep(*SMALL, *words, out=out)).n_test_scorings

    assert count(out="first") == count(out="again") == 1
    shutil.rmtree("first")
    shutil.rmtree("again")
    assert count("seed=1", out="second") == 2
    shutil.rmtree(".regsweep")
    assert count("seed=2", "data.folds=2", out="third") == 3
    assert count("data.split_seed=1", out="other_rows") == 1


def test_a_study_of_an_earlier_release_is_named_and_its_scoring_counted(inline):
    shutil.copy(ROOT / "tests/formats/rows.csv", ".")
    shutil.copytree(ROOT / "tests/formats/2", "runs/rows-12345678")
    data = ("data=table", "data.path=rows.csv", "data.target=price")
    printed = inline.run("sweep", *TINY, *SMALL, *data, UNTRACKED)
    assert "runs/rows-12345678 cannot be continued" in printed
    assert "trained by an earlier release of regsweep" in printed
    (out,) = (path.parent for path in Path("runs").glob("*/run.json"))
    assert read_provenance(out).n_test_scorings == 2
