"""regsweep on the lowest version of each library that pyproject.toml allows."""

import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest

from support import ROOT, TINY

pytestmark = pytest.mark.floors

# What the sweep below does not reach.
TESTS = [
    "tests/data",
    "tests/config",
    "tests/formats",
    "tests/regularisers",
    "tests/tracking/test_sync.py",
    "tests/export/test_predict.py",
]


def floors():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = [re.sub(r">=([^,]+).*", r"==\1", line) for line in project["dependencies"]]
    return [pin for pin in pins if not pin.startswith("torch==")]  # only one release is allowed


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """An environment with the floors, which takes all else, PyTorch included, from this one."""
    folder = Path(os.environ.get("REGSWEEP_FLOORS") or tmp_path_factory.mktemp("floors"))
    venv.create(folder)
    packages = next(folder.glob("lib/*/site-packages"))
    (packages / "rest.pth").write_text(f"{ROOT / 'src'}\n{sysconfig.get_path('purelib')}\n")
    python = folder / "bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    subprocess.run([*pip, "install", "--quiet", *floors()], check=True)
    return python


def run(python, *words, cwd):
    done = subprocess.run([python, *words], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_a_table_is_swept_tracked_and_predicted(python, tmp_path):
    home = tmp_path / "my projéct 100%41"
    home.mkdir()
    run(python, ROOT / "examples/table/make_data.py", cwd=home)
    words = [*TINY, "data=churn.csv", "data.target=Churn", "export.register_as=churn", "out=out"]
    swept = run(python, "-m", "regsweep", "sweep", *words, cwd=home)
    assert swept.stderr == ""
    assert "Registered the model as churn, version 1." in swept.stdout
    assert [path.name for path in tmp_path.iterdir()] == [home.name]
    run(python, "-m", "regsweep", "predict", "out", "churn.csv", "-o", "predicted.csv", cwd=home)
    n_lines = len((home / "churn.csv").read_text().splitlines())
    assert len((home / "predicted.csv").read_text().splitlines()) == n_lines


def test_a_lightning_module_is_swept(python, tmp_path):
    lit = ROOT / "examples/own_lightning/lit.py"
    words = [word for word in TINY if not word.startswith("model.")]
    words += [f"model={lit}:Classifier", f"data={lit}:Blobs", "tracking.enabled=false"]
    assert run(python, "-m", "regsweep", "sweep", *words, cwd=tmp_path).stderr == ""


def test_the_tests_closest_to_the_libraries_pass(python, tmp_path):
    run(python, "-m", "pytest", "-q", f"--basetemp={tmp_path / 'inner'}", *TESTS, cwd=ROOT)
