import gc
import os

import pytest
from hypothesis import settings

from support import TINY, made_once, regsweep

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
# As the command line does: collections take much of the time of importing the libraries.
gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def tiny_sweep(tmp_path_factory):
    """The results of a finished, tracked sweep of digits, run in the parent folder. Read only."""

    def fill(folder):
        done = regsweep("sweep", *TINY, "out=out", "workers=2", cwd=folder)
        (folder / "stdout.txt").write_text(done.stdout)
        (folder / "stderr.txt").write_text(done.stderr)

    return made_once(tmp_path_factory, "tiny", fill) / "out"


@pytest.fixture
def inline(tmp_path):
    """Runs commands in this process, in an empty folder, since workers take seconds to start."""
    from inline import inline_in

    with inline_in(tmp_path) as commands:
        yield commands
