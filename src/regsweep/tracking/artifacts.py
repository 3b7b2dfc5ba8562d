"""A results folder's files and model, on the parent run."""

import tempfile
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.provenance import digest_files
from ..results import folder
from ..results.study import Study
from .environment import import_mlflow
from .mirror import Mirror
from .storage import model_storage, run_storage

if TYPE_CHECKING:
    from mlflow.entities import LoggedModel

# study/ has a file for each network, and each file would be a request.
ARCHIVE = "study.zip"
# By name, since `out` may also hold the user's own files.
_COMMON_FILES = (folder.SUMMARY, folder.TRIALS, folder.REPORT, folder.PROVENANCE, folder.JOURNAL)
FILES = (*_COMMON_FILES, *folder.COMPARISON_FILES, folder.BEST)
_FILES_TAG = "regsweep.files"
_MODEL_TAG = "regsweep.model"


def log_files(mirror: Mirror, out: Path, study: Study) -> None:
    """Uploads the folder's files, unless the parent has these very ones."""
    client = mirror.client
    parent = mirror.parent
    if study.comparison:
        names = (*_COMMON_FILES, *folder.COMPARISON_FILES)
    else:
        names = (*_COMMON_FILES, folder.BEST)
    files = {name: out / name for name in names if (out / name).is_file()}
    if folder.read_provenance(out) is None:
        files.pop(folder.PROVENANCE, None)
    digest = digest_files(files | {folder.STUDY: out / folder.STUDY})
    storage = run_storage(client, parent.id)
    if parent.tags.get(_FILES_TAG) == digest and storage.names() >= {*files, ARCHIVE}:
        return
    with tempfile.TemporaryDirectory() as scratch:
        with zipfile.ZipFile(Path(scratch, ARCHIVE), "w", strict_timestamps=False) as archive:
            for path in _files_under((out / folder.STUDY).parent).values():
                archive.write(path, path.relative_to(out))
        storage.put(files | {ARCHIVE: Path(scratch, ARCHIVE)})
    client.set_tag(parent.id, _FILES_TAG, digest)


def log_model(mirror: Mirror, out: Path) -> "LoggedModel | None":
    """Logs `model/` as the parent's output.

    A changed one is logged anew, so that a registered version never changes.
    """
    files = _files_under(out / folder.MODEL)
    if "MLmodel" not in files:
        return None
    client = mirror.client
    parent = mirror.parent
    digest = digest_files(files)
    query = f"source_run_id = '{parent.id}' AND tags.`{_MODEL_TAG}` = '{digest}'"
    found = client.search_logged_models([mirror.experiment_id], query)
    if found:
        model = found[0]
    else:
        model = client.create_logged_model(
            mirror.experiment_id, folder.MODEL, parent.id, {_MODEL_TAG: digest}
        )
    storage = model_storage(client, model.model_id)
    if model.status != "READY" or not storage.names():
        storage.put(files)
        _link_to_parent(mirror, model.model_id)
        client.finalize_logged_model(model.model_id, "READY")
    return model


def _link_to_parent(mirror: Mirror, model_id: str) -> None:
    outputs = mirror.client.get_run(mirror.parent.id).outputs
    if outputs and model_id in [output.model_id for output in outputs.model_outputs]:
        return
    output = import_mlflow().entities.LoggedModelOutput(model_id, 0)
    mirror.client.log_outputs(mirror.parent.id, [output])


def register_model(mirror: Mirror, model: "LoggedModel", name: str) -> str | None:
    """Makes the model a version of `name`. Returns its number, or None if it was one already."""
    client = mirror.client
    run_id = mirror.parent.id
    versions = client.search_model_versions(f"run_id = '{run_id}'")
    if any(
        version.name == name and version.source == model.artifact_location for version in versions
    ):
        return None
    try:
        client.create_registered_model(name)
    except import_mlflow().MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    # Given as models:/ID, the source would be looked up in MLflow's default store instead of ours.
    return client.create_model_version(
        name, model.artifact_location, run_id, model_id=model.model_id
    ).version


def _files_under(root: Path) -> dict[str, Path]:
    """Leaves out the bytecode that loading the code in a folder writes into it."""
    paths = {path.relative_to(root): path for path in sorted(root.rglob("*")) if path.is_file()}
    return {
        name.as_posix(): path for name, path in paths.items() if "__pycache__" not in name.parts
    }
