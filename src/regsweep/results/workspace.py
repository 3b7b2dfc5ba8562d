"""Where an unfinished study lives: `.regsweep/FINGERPRINT/`, outside `out`, which DVC deletes."""

import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..core.errors import InputError, RegsweepError
from ..core.record import Record
from . import folder
from .members import MemberStore
from .study import FORMAT, Study

ROOT = ".regsweep"


class Ledger(Record):
    """What a study must remember across an interruption, besides its members.

    Attributes:
        stopped_at: Where a timeout ended the search. It holds only while the search's settings
            equal `stopped_under`.
    """

    format: int = FORMAT
    id: str
    started: float
    n_test_scorings: int = 0
    scored_under: str | None = None
    stopped_at: dict[str, int] | None = None
    stopped_under: str | None = None


class Workspace:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.members = MemberStore(path / "members")
        self.scratch = path / "scratch"
        self.staging = path / "staging"
        self._ledger_path = path / "ledger.json"
        self.is_resumed = self._ledger_path.exists()
        self.ledger = Ledger(id=uuid.uuid4().hex, started=time.time())
        if self.is_resumed:
            self.ledger = Ledger.model_validate_json(self._ledger_path.read_bytes())

    def begin(self, extended: Path | None) -> None:
        """Makes ready to train, from the members of a finished study if one is being extended."""
        for path in (self.scratch, self.staging):
            shutil.rmtree(path, ignore_errors=True)
        self.scratch.mkdir(parents=True)
        if extended and not self.is_resumed:
            shutil.copytree(extended / folder.MEMBERS, self.members.folder, dirs_exist_ok=True)
            earlier = folder.read_provenance(extended)
            if earlier:
                self.ledger = Ledger(
                    id=earlier.id, started=earlier.started, n_test_scorings=earlier.n_test_scorings
                )
        self.note()

    def note(self, **changes: Any) -> None:
        self.ledger = self.ledger.model_copy(update=changes)
        folder.write_record(self._ledger_path, self.ledger)

    def publish(self, out: Path) -> Path | None:
        """Moves the staged results into `out`; see `folder.publish`."""
        with FileLock(self.path.parent / "publish.lock"):  # different studies may name one `out`
            earlier = folder.publish(self.staging, out)
        self.remove_if_published()
        return earlier

    def remove_if_published(self) -> None:
        if self.staging.is_dir() and not any(self.staging.iterdir()):
            # Renamed first, so that a kill cannot leave half a study to be resumed.
            removed = self.path.with_suffix(".done")
            shutil.rmtree(removed, ignore_errors=True)
            shutil.rmtree(self.path.rename(removed))


def make_root(root: Path | None = None) -> Path:
    """Returns the folder of workspaces, which git ignores."""
    root = root or Path.cwd() / ROOT
    root.mkdir(exist_ok=True)
    (root / ".gitignore").write_text("*\n")
    return root


@contextmanager
def open_workspace(fingerprint: str, root: Path) -> Iterator[Workspace]:
    """Locks a study for this process. The system drops the lock however the process ends."""
    lock = FileLock(root / f"{fingerprint}.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise RegsweepError(
            f"study {fingerprint} is already running in this folder; wait for it, or stop it"
        ) from None
    try:
        workspace = Workspace(root / fingerprint)
        try:
            yield workspace
        finally:
            shutil.rmtree(workspace.scratch, ignore_errors=True)
    finally:
        lock.release()


def finished_study(out: Path, fingerprint: str) -> Study | None:
    """Returns the study that `out` holds, if it is whole and has this fingerprint."""
    if out.exists() and not out.is_dir():
        raise InputError(f"out={out}: that is a file; name a folder")
    if (out / folder.EARLIER).is_file():
        raise InputError(
            f"out={out}: its file `{folder.EARLIER}` is in the way of regsweep's folder; "
            "name another"
        )
    try:
        study = folder.read_study(out)
    except InputError:
        return None
    return study if study.fingerprint == fingerprint and (out / folder.SUMMARY).exists() else None
