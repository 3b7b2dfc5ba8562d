"""What is logged and registered is this study's model, whole, and stored once."""

import json
import os
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from regsweep.core import files
from regsweep.core.errors import InputError
from regsweep.results import folder
from regsweep.tracking import storage
from regsweep.tracking.address import locate
from regsweep.tracking.environment import import_mlflow
from regsweep.tracking.fetch import fetch_study
from regsweep.tracking.registry import register_model
from regsweep.tracking.snapshot import taking_snapshot
from regsweep.tracking.sync import sync_folder
from regsweep.tracking.tracker import Tracker


@pytest.fixture
def project(project, request):
    if "variables" not in request.node.name:  # that test's own process needs the whole study
        project.keep_runs(project.trials[-1:])
    project.settings["export.register_as"] = "digits"
    return project


def sync(project):
    sync_folder(project.out, project.config, project.said.append)


def weights(root):
    return sorted(root.rglob("*.safetensors"))


@pytest.mark.parametrize("where", ["model", "study/members"])
@pytest.mark.parametrize("damage", ["cut", "zeroed", "deleted"])
def test_damaged_weights_are_neither_logged_nor_registered(project, where, damage):
    path = weights(project.out / where)[0]
    content = path.read_bytes()
    path.unlink()
    if damage != "deleted":
        path.write_bytes(content[:-400] + (b"" if damage == "cut" else bytes(400)))
    with pytest.raises(InputError, match=f"nothing was logged or registered, since {path} is"):
        sync(project)
    assert project.client.search_model_versions() == []
    assert not Path("mlruns").exists()


def test_what_was_kept_is_uploaded_though_the_folder_has_gone(project):
    with closing(project.start_tracker()) as tracker:
        tracker.keep(project.out)
        project.out.rename("earlier")
        tracker.finish(project.out)
    project.assert_mirrored()
    assert project.said == ["Registered the model as digits, version 1."]
    assert sorted(path.name for path in Path().iterdir()) == ["earlier", "mlflow.db", "mlruns"]


def test_another_studys_folder_is_not_uploaded_as_this_ones(project):
    mine = project.study.model_copy(update={"fingerprint": "0" * 16})
    with closing(Tracker(project.config, mine, project.provenance, project.said.append)) as tracker:
        tracker.finish(project.out)
    assert project.said == ["MLflow was not updated, since out now holds another study."]
    assert project.client.search_model_versions() == []


def test_a_killed_uploads_snapshot_is_cleared_and_a_live_ones_is_not(project):
    abandoned = Path(".regsweep-upload-killed/results")
    abandoned.mkdir(parents=True)
    with taking_snapshot(project.out, locate(project.config.tracking)) as live:
        sync(project)
        assert (live / folder.STUDY).exists()
    assert not abandoned.parent.exists()


def test_large_weights_take_no_more_space_and_come_back_by_run_id(project, tmp_path, monkeypatch):
    size = weights(project.out / "model")[0].stat().st_size
    for module in (files, storage):
        monkeypatch.setattr(module, "LARGE_BYTES", size - 1)
    sync(project)
    originals = {path.stat().st_ino for path in weights(project.out)}
    stored = [path for path in weights(Path("mlruns")) if storage.is_large(path)]
    assert {path.stat().st_ino for path in stored} <= originals
    assert len({path.read_bytes() for path in stored}) == len({p.stat().st_ino for p in stored}) > 2
    with zipfile.ZipFile(next(Path("mlruns").rglob("study.zip"))) as archive:
        assert not [name for name in archive.namelist() if "members" in name and ".safe" in name]

    expected = [path.read_bytes() for path in weights(project.out / "study")]
    for path in weights(project.out):
        path.unlink()
    run_id = project.tracked().parent.info.run_id
    fetched, _ = fetch_study(run_id, project.config.tracking, tmp_path / "fetched")
    assert [path.read_bytes() for path in weights(fetched)] == expected


def test_sync_mends_a_stored_model_that_was_damaged(project):
    sync(project)
    stored = weights(Path("mlruns"))[0]
    content = stored.read_bytes()
    stored.write_bytes(bytes(len(content)))
    sync(project)
    assert stored.read_bytes() == content
    assert len(project.client.search_model_versions()) == 1


def test_variables_meant_for_the_users_own_logging_change_nothing(project):
    foreign = {
        "MLFLOW_ACTIVE_MODEL_ID": "m-somebody-elses",
        "_MLFLOW_ACTIVE_MODEL_ID": "m-somebody-elses",
        "MLFLOW_RUN_ID": "somebody-elses",
        "MLFLOW_EXPERIMENT_ID": "99",
        "MLFLOW_EXPERIMENT_NAME": "somebody else's",
        "MLFLOW_ENABLE_ASYNC_LOGGING": "true",
        "MLFLOW_ENABLE_SYSTEM_METRICS_LOGGING": "true",
        "MLFLOW_TRUNCATE_LONG_VALUES": "false",
        "MLFLOW_RUN_CONTEXT": '{"team": "theirs"}',
        "MLFLOW_WORKSPACE": "theirs",
        "MLFLOW_REGISTRY_URI": "sqlite:///mlflow.db",
    }
    command = [sys.executable, "-m", "regsweep", "sync", "out", "export.register_as=digits"]
    done = subprocess.run(command, env=os.environ | foreign, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "regsweep.files" in project.assert_mirrored().parent.data.tags
    assert len(project.client.search_model_versions()) == 1
    assert b"somebody" not in Path("mlflow.db").read_bytes()


def test_unity_catalog_is_searched_by_name_and_cannot_delete_the_stored_model(project, monkeypatch):
    """MLflow's own client for it runs. Only the requests to the catalog are stood in for."""
    import_mlflow()
    from mlflow.protos import unity_catalog_messages_pb2 as messages
    from mlflow.store._unity_catalog.registry.uc_oss_rest_store import UnityCatalogOssStore

    del project.settings["export.register_as"]
    sync(project)
    (model,) = project.client.search_logged_models([project.tracked().parent.info.experiment_id])
    versions = []
    uploaded = []

    def answer(self, proto_name, req_body, **_):
        if proto_name is messages.CreateRegisteredModel:
            return messages.RegisteredModelInfo()
        if proto_name is messages.ListModelVersions:
            return SimpleNamespace(model_versions=versions, next_page_token="")
        if proto_name is messages.CreateModelVersion:
            fields = {key: json.loads(req_body)[key] for key in ("source", "comment")}
            versions.append(messages.ModelVersionInfo(version=1, status="READY", **fields))
        return versions[-1]

    def upload(local_dir, artifact_path):
        uploaded.extend(storage.files_under(Path(local_dir)))

    repository = SimpleNamespace(log_artifacts=upload)
    monkeypatch.setattr(UnityCatalogOssStore, "_call_endpoint", answer)
    monkeypatch.setattr(UnityCatalogOssStore, "_edit_endpoint_and_call", answer)
    monkeypatch.setattr(UnityCatalogOssStore, "_get_artifact_repo", lambda *_: repository)
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", "uc:http://catalog.invalid")
    address = locate(project.config.tracking)
    numbers = [
        register_model(project.client, address, model, "main.models.digits", log_copy=None)
        for _ in range(2)
    ]
    assert numbers == ["1", None]
    exported = storage.files_under(project.out / "model")
    assert uploaded == list(exported)
    assert storage.model_storage(project.client, model.model_id).holds(exported)
