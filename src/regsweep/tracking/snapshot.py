"""A private copy of a results folder, which no other sweep can replace while it is uploaded."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..results import folder
from .address import Address
from .storage import files_under, place_files

_FIRST_FORMAT_WITH_BEST_OF_COMPARISON = 3

_PREFIX = ".regsweep-upload-"
_LOCK = "in-use.lock"


@contextmanager
def taking_snapshot(out: Path, address: Address) -> Iterator[Path]:
    """Yields a results folder with regsweep's own files of `out`. Nothing may change `out` yet."""
    study = folder.read_study(out)
    # By name, since `out` may also hold the user's own files.
    names = set(folder.COMPARISON_NAMES if study.comparison else folder.SWEEP_NAMES)
    if folder.read_provenance(out) is None:
        names.remove(folder.PROVENANCE)
    if study.comparison and folder.read_format(out) < _FIRST_FORMAT_WITH_BEST_OF_COMPARISON:
        names.remove(folder.BEST)
    files: dict[str, Path] = {}
    for name in sorted(names):
        if name in (folder.RECORD, folder.MODEL):
            files |= {f"{name}/{inner}": path for inner, path in files_under(out / name).items()}
        elif (out / name).is_file():
            files[name] = out / name
    with _scratch_folder(address) as snapshot:
        place_files(files, snapshot)
        yield snapshot


@contextmanager
def _scratch_folder(address: Address) -> Iterator[Path]:
    # Beside a local store, large files can be linked from the results into the store.
    parent = address.database.parent if address.database else Path(tempfile.gettempdir())
    parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(parent)
    scratch = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        with FileLock(scratch / _LOCK):
            (scratch / "results").mkdir()
            yield scratch / "results"
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _remove_abandoned(parent: Path) -> None:
    """Removes the snapshots of processes that were killed, whose locks the system has dropped."""
    for results in parent.glob(f"{_PREFIX}*/results"):
        with suppress(Timeout, OSError), FileLock(results.parent / _LOCK, timeout=0):
            shutil.rmtree(results.parent)
