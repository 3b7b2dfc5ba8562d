import gc
import os
from copy import deepcopy

import pytest
from hypothesis import settings

from regsweep.config import compose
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
gc.set_threshold(
    50_000
)  # as the command line does; collections take much of the time of importing the libraries

COMPOSED = {}


@pytest.fixture(autouse=True)
def compose_each_choice_of_groups_once(request, monkeypatch):
    """Hydra takes a third of a tiny sweep's time. Settings are applied after it, and the config's tests run it anew."""
    real = compose._compose

    def remembering(folders, *choices):
        if folders != [compose.builtin_conf()]:
            return real(folders, *choices)
        if repr(choices) not in COMPOSED:
            COMPOSED[repr(choices)] = real(folders, *choices)
        return deepcopy(COMPOSED[repr(choices)])

    if request.path.parent.name != "config":
        monkeypatch.setattr(compose, "_compose", remembering)


@pytest.fixture(scope="session")
def tiny_sweep(tmp_path_factory):
    """The results folder of a finished, tracked sweep of digits. Its parent was the working directory. Read only."""

    def fill(folder):
        done = regsweep("sweep", *TINY, "out=out", "workers=2", cwd=folder)
        (folder / "stdout.txt").write_text(done.stdout)
        (folder / "stderr.txt").write_text(done.stderr)

    return made_once(tmp_path_factory, "tiny", fill) / "out"


@pytest.fixture
def inline(tmp_path):
    """Runs commands in this process, in an empty folder, to save the seconds that starting workers takes."""
    from inline import inline_in

    with inline_in(tmp_path) as commands:
        yield commands
