"""Where the artifacts of a run or of a logged model lie."""

import shutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from urllib.request import url2pathname

from .environment import import_mlflow

if TYPE_CHECKING:
    from mlflow import MlflowClient


@dataclass(frozen=True)
class Storage:
    """A folder of artifacts, found by its URI.

    MLflow's client finds one by a run's id, and remembers the answer even if the project moves.

    Attributes:
        upload: Sends a local folder's contents there, if the storage is on another machine.
    """

    uri: str
    tracking_uri: str
    upload: Callable[[str], None]

    def names(self) -> set[str]:
        """Returns the names at the top of the folder."""
        if folder := local_path(self.uri):
            return {path.name for path in folder.glob("*")}
        found = import_mlflow().artifacts.list_artifacts(self.uri, tracking_uri=self.tracking_uri)
        return {Path(file.path).name for file in found}

    def put(self, files: Mapping[str, Path]) -> None:
        if folder := local_path(self.uri):
            _copy(files, folder)
            return
        with tempfile.TemporaryDirectory() as scratch:
            _copy(files, Path(scratch))
            self.upload(scratch)

    def get(self, name: str, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        if folder := local_path(self.uri):
            shutil.copyfile(folder / name, target)
            return
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            fetched = import_mlflow().artifacts.download_artifacts(
                f"{self.uri}/{name}", dst_path=scratch, tracking_uri=self.tracking_uri
            )
            Path(fetched).replace(target)


def run_storage(client: "MlflowClient", run_id: str) -> Storage:
    uri = client.get_run(run_id).info.artifact_uri
    return Storage(uri, client.tracking_uri, lambda folder: client.log_artifacts(run_id, folder))


def model_storage(client: "MlflowClient", model_id: str) -> Storage:
    uri = client.get_logged_model(model_id).artifact_location
    return Storage(
        uri, client.tracking_uri, lambda folder: client.log_model_artifacts(model_id, folder)
    )


def local_path(uri: str) -> Path | None:
    """Returns the path that a location names, or None if it is on another machine."""
    parts = urlsplit(uri)
    if parts.scheme == "file":
        return Path(url2pathname(parts.path))
    return None if parts.scheme else Path(uri)


def _copy(files: Mapping[str, Path], folder: Path) -> None:
    for name, path in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)  # without its mode, which DVC may have made read-only
