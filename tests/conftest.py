import os

import pytest
from hypothesis import settings

from support import TINY, regsweep

os.environ |= {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "1",
    "DVC_NO_ANALYTICS": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "OMP_NUM_THREADS": "1",
}
os.environ.pop("MLFLOW_TRACKING_URI", None)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tiny_sweep(tmp_path_factory):
    """The results folder of a finished, tracked sweep of digits. Its parent was the working directory. Read only."""
    folder = tmp_path_factory.mktemp("tiny")
    done = regsweep("sweep", *TINY, "out=out", "workers=2", cwd=folder)
    (folder / "stdout.txt").write_text(done.stdout)
    (folder / "stderr.txt").write_text(done.stderr)
    return folder / "out"


@pytest.fixture
def inline(tmp_path, monkeypatch):
    """Runs commands in this process, in an empty folder, to save the seconds that starting workers takes."""
    import torch

    from inline import Inline

    monkeypatch.chdir(tmp_path)
    yield Inline(monkeypatch)
    torch.set_flush_denormal(False)  # it made this process a worker
