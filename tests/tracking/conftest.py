import shutil
import time
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import pytest

from regsweep.config.compose import load_config
from regsweep.core.contents import write_contents
from regsweep.results import folder
from regsweep.results.integrity import name_model
from regsweep.tracking import description
from regsweep.tracking.address import locate
from regsweep.tracking.connection import connect
from regsweep.tracking.database import create_database
from regsweep.tracking.storage import run_storage
from regsweep.tracking.tracker import Tracker


class Project:
    """A working directory with a finished study in `out`, which MLflow has not heard of."""

    def __init__(self, results, monkeypatch):
        self._monkeypatch = monkeypatch
        self.out = shutil.copytree(results, Path("out"))
        self.study = folder.read_study(self.out)
        self.provenance = folder.read_provenance(self.out)
        self.settings = {}
        self.said = []

    @property
    def config(self):
        return load_config(self.settings)

    @property
    def client(self):
        return connect(locate(self.config.tracking))

    def start_tracker(self):
        unfinished = self.study.model_copy(update={"runs": [], "summary": None})
        return Tracker(self.config, unfinished, self.provenance, self.said.append)

    @property
    def trials(self):
        return [run for run in self.study.runs if run.kind == "trial"]

    def keep_runs(self, runs):
        """Makes the study one of these runs alone, which is quicker to mirror."""
        summary = self.study.summary
        answer = description.answer_for(self.study)  # which reads the runs that are to go
        self._monkeypatch.setattr(description, "answer_for", lambda study: answer)
        kept = tuple(run.name for run in runs if run.name in summary.exported.runs)
        exported = summary.exported.model_copy(update={"runs": kept})
        self.change_study(runs=runs, summary=summary.model_copy(update={"exported": exported}))

    def change_study(self, **changes):
        """Rewrites the study's record, and the hashes that vouch for it and for its model."""
        self.study = self.study.model_copy(update=changes)
        folder.write_record(self.out / folder.STUDY, self.study)
        write_contents(self.out / folder.RECORD, of=self.study.fingerprint)
        if self.study.summary:
            write_contents(self.out / folder.MODEL, of=name_model(self.study))

    def tracked(self, client=None):
        """Returns the parent and the children by name. None may be doubled or astray."""
        client = client or self.client
        experiment = client.get_experiment_by_name(self.config.tracking.experiment)
        runs = client.search_runs([experiment.experiment_id]) if experiment else []
        children = {run.data.tags["regsweep.run"]: run for run in runs}
        assert len(children) == len(runs)
        parent = children.pop("parent", None)
        assert all(
            run.data.tags["mlflow.parentRunId"] == parent.info.run_id for run in children.values()
        )
        return SimpleNamespace(parent=parent, children=children)

    def assert_mirrored(self, client=None):
        client = client or self.client
        tracked = self.tracked(client)
        assert tracked.parent.info.status == "FINISHED"
        chosen = self.study.chosen_runs()
        runs = [run for run in self.study.runs if run.kind != "variant" or run.name in chosen]
        assert tracked.children.keys() == {run.name for run in runs}
        for run in runs:
            child = tracked.children[run.name]
            assert child.info.status == ("FAILED" if run.value is None else "FINISHED")
            assert child.data.tags["state"] == run.state
            assert child.data.tags["trial"] == str(run.trial)
            assert child.data.metrics.get("score") == run.value
            curve = client.get_metric_history(child.info.run_id, "curve/val_log_loss")
            points = sorted((point.step, point.value) for point in curve)
            assert points == list(enumerate(run.val, 1))
        files = run_storage(client, tracked.parent.info.run_id).names()
        assert files >= {"summary.json", "trials.csv", "best.yaml", "report.html", "study.zip"}
        return tracked


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "mlflow.db"
    create_database(path)
    return path


@pytest.fixture
def project(tiny_sweep, empty_database, tmp_path, monkeypatch):
    is_new = metadata.version("sqlalchemy") >= "2.1"  # 2.0 cannot spell a ? in a path
    home = tmp_path / ("my projéct 100%41?" if is_new else "my projéct 100%41")
    home.mkdir()
    monkeypatch.chdir(home)
    monkeypatch.delenv("DVC_ROOT", raising=False)
    shutil.copy(empty_database, home)
    return Project(tiny_sweep, monkeypatch)


@pytest.fixture(scope="session")
def wait_for():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not (result := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.2)
        return result

    return wait
