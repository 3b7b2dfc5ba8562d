"""The package as it is installed elsewhere. Its dependencies are this environment's."""

import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest

from support import ROOT, TINY, result_bytes

pytestmark = pytest.mark.wheel


def run(*words, cwd=None):
    return subprocess.run(words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_an_installed_wheel_runs_the_checkouts_job_and_has_no_src(tmp_path):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0].split("-")[0] for name in names} == {"regsweep"}

    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps", wheel)
    # A path in a .pth file is searched, but its own .pth files, with the checkout's, are not.
    packages = next(tmp_path.glob("env/lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    assert str(tmp_path) in run(
        python, "-c", "import regsweep; print(regsweep.__file__)", cwd=tmp_path
    )

    run(tmp_path / "env/bin/regsweep", "sweep", *TINY, "out=installed", cwd=tmp_path)
    run(
        sys.executable,
        "-m",
        "src.sweep",
        *TINY,
        "tracking.enabled=false",
        f"out={tmp_path / 'checkout'}",
        cwd=ROOT,
    )
    assert result_bytes(tmp_path / "installed") == result_bytes(tmp_path / "checkout")
