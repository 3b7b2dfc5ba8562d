"""Where the artifacts of a run or of a logged model lie."""

import filecmp
import os
import shutil
import tempfile
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ..core.files import LARGE_BYTES, link_or_copy, replacing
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

    def holds(self, files: Mapping[str, Path]) -> bool:
        """Compares local files by their bytes, and others by the names at the top."""
        folder = local_path(self.uri)
        if folder is None:
            return self.names() >= {name.partition("/")[0] for name in files}
        return all(_is_copy(folder / name, path) for name, path in files.items())

    def put(self, files: Mapping[str, Path]) -> None:
        if folder := local_path(self.uri):
            place_files(files, folder)
            return
        with tempfile.TemporaryDirectory() as scratch:
            place_files(files, Path(scratch))
            self.upload(scratch)

    def remove_others(self, name: str, keep: Container[str]) -> None:
        """Deletes the files of a subfolder that are not to be kept. No client can, on a server."""
        if folder := local_path(self.uri):
            for inner, path in files_under(folder / name).items():
                if f"{name}/{inner}" not in keep:
                    path.unlink()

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


def files_under(root: Path) -> dict[str, Path]:
    """Leaves out the bytecode that loading the code in a folder writes into it."""
    paths = {path.relative_to(root): path for path in sorted(root.rglob("*")) if path.is_file()}
    return {
        name.as_posix(): path for name, path in paths.items() if "__pycache__" not in name.parts
    }


def is_large(path: Path) -> bool:
    return path.stat().st_size > LARGE_BYTES


def place_files(files: Mapping[str, Path], folder: Path) -> None:
    """Puts files in a folder under the given names. A large one takes no space, if it can."""
    for name, path in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        # By way of a draft, since writing into a linked file would change its other names too.
        with replacing(folder / name) as draft:
            link_or_copy(path, draft)
            if not draft.samefile(path):
                times = path.stat()
                os.utime(draft, ns=(times.st_atime_ns, times.st_mtime_ns))


def _is_copy(copy: Path, original: Path) -> bool:
    if not copy.is_file():
        return False
    return copy.samefile(original) or filecmp.cmp(copy, original, shallow=False)
