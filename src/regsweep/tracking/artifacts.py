"""A results folder's files, on the parent run."""

import json
import tempfile
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.files import digest_file
from ..core.provenance import digest_files
from ..results import folder
from .mirror import Mirror
from .storage import files_under, is_large, run_storage

if TYPE_CHECKING:
    from mlflow import MlflowClient

# study/ has a file for each network, and each file would be a request.
ARCHIVE = "study.zip"
# Large files stay out of the archive, where they would be second copies. This member of it says
# which of the run's artifacts each one is: a file of the model, or else one in `_LARGE`.
_ELSEWHERE = "elsewhere.json"
_LARGE = "weights"
_FILES_TAG = "regsweep.files"


def log_files(mirror: Mirror, snapshot: Path) -> None:
    """Uploads the snapshot's files, unless the parent has these very ones.

    `model/` is among them, so that runs:/ID/model loads it whatever the logged model is called.
    """
    files = files_under(snapshot)
    digest = digest_files(files)
    archived = {
        name: files.pop(name) for name in list(files) if name.startswith(f"{folder.RECORD}/")
    }
    by_content = {digest_file(path): name for name, path in files.items() if is_large(path)}
    elsewhere = {}
    for name in [name for name, path in archived.items() if is_large(path)]:
        path = archived.pop(name)
        content = digest_file(path)
        elsewhere[name] = by_content.get(content, f"{_LARGE}/{content}{path.suffix}")
        files.setdefault(elsewhere[name], path)

    storage = run_storage(mirror.client, mirror.parent.id)
    is_current = mirror.parent.tags.get(_FILES_TAG) == digest
    if is_current and storage.holds(files) and ARCHIVE in storage.names():
        return
    with tempfile.TemporaryDirectory(dir=snapshot.parent) as scratch:
        with zipfile.ZipFile(Path(scratch, ARCHIVE), "w", strict_timestamps=False) as archive:
            for name, path in archived.items():
                archive.write(path, name)
            if elsewhere:
                archive.writestr(_ELSEWHERE, json.dumps(elsewhere))
        storage.put(files | {ARCHIVE: Path(scratch, ARCHIVE)})
    for subfolder in (_LARGE, folder.MODEL):
        storage.remove_others(subfolder, keep=files)
    mirror.client.set_tag(mirror.parent.id, _FILES_TAG, digest, synchronous=True)


def fetch_files(client: "MlflowClient", run_id: str, into: Path) -> bool:
    """Fills a folder with what `log_files` uploaded. Returns False if the run has no study."""
    storage = run_storage(client, run_id)
    names = storage.names() & ({*folder.COMPARISON_NAMES, ARCHIVE} - {folder.RECORD})
    if ARCHIVE not in names:
        return False
    for name in names:
        storage.get(name, into / name)
    with zipfile.ZipFile(into / ARCHIVE) as archive:
        archive.extractall(into)
    (into / ARCHIVE).unlink()
    if (into / _ELSEWHERE).exists():
        for name, artifact in json.loads((into / _ELSEWHERE).read_bytes()).items():
            if not all(_is_inside(into, path) for path in (name, artifact)):
                raise ValueError(f"{ARCHIVE} of run {run_id} names a file outside it: {name}")
            storage.get(artifact, into / name)
        (into / _ELSEWHERE).unlink()
    return True


def _is_inside(root: Path, name: str) -> bool:
    return (root / name).resolve().is_relative_to(root.resolve())
