"""Where an unfinished study lives: `.regsweep/FINGERPRINT/`, outside `out`, which DVC deletes."""

import json
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import Field

from ..core.contents import read_contents
from ..core.errors import RegsweepError
from ..core.files import link_or_copy
from ..core.record import Record
from . import folder
from .members import MemberStore
from .publishing import publish
from .study import FORMAT, Study

ROOT = ".regsweep"
_LEDGER = "ledger.json"
_GLANCE_SECONDS = 0.2  # another study may hold the lock this long, to see whether this one runs


class Ledger(Record):
    """What a study must remember across an interruption, besides its members.

    Attributes:
        out: As the user gave it, if they did.
        scored_under: The budgets under which the test rows were last scored.
        stopped_at: Where a timeout ended the search. It holds only while the search's settings
            equal `stopped_under`.
        decisions: What a time limit decided. They hold as long as `stopped_at` does.
    """

    format: int = FORMAT
    id: str
    started: float
    out: str | None = None
    scored_under: str | None = None
    stopped_at: dict[str, int] | None = None
    stopped_under: str | None = None
    decisions: dict[str, int] = Field(default_factory=dict)


class Workspace:
    """A study in the making. It describes itself in the same files as a results folder does."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.members = MemberStore(path / "members")
        self.scratch = path / "scratch"
        self.staging = path / "staging"
        self._read_ledger()

    def begin(self, extended: Path | None) -> None:
        """Makes ready to train, from the members of a finished study if one is being extended."""
        for path in (self.scratch, self.staging):
            shutil.rmtree(path, ignore_errors=True)
        self.scratch.mkdir(parents=True)
        if extended and not self.is_resumed:
            self._take_members(extended)
            earlier = folder.read_provenance(extended)
            if earlier:
                self.ledger = Ledger(id=earlier.id, started=earlier.started)
        self.note()

    def note(self, **changes: Any) -> None:
        self.ledger = self.ledger.model_copy(update=changes)
        folder.write_record(self.path / _LEDGER, self.ledger)

    def publish(self, out: Path) -> Path | None:
        """Moves the staged results into `out`, and returns where an earlier study went."""
        earlier = publish(self.staging, out)
        self.remove()
        return earlier

    def remove_if_published(self, published: Study, study_id: str) -> None:
        """Removes what a kill has left of a study that did reach its results folder."""
        begun = folder.find_study(self.path)
        if begun and begun.config == published.config and self.ledger.id == study_id:
            self.remove()

    def remove(self) -> None:
        # Renamed first, so that a kill cannot leave half a study to be resumed.
        removed = self.path.with_suffix(".done")
        shutil.rmtree(removed, ignore_errors=True)
        shutil.rmtree(self.path.rename(removed))

    def set_aside(self) -> Path:
        """Empties the workspace of work that cannot be resumed now, and returns where that went."""
        aside = self.path.rename(f"{self.path}-{uuid.uuid4().hex[:8]}")
        self._read_ledger()
        return aside

    def list_set_aside(self) -> list[Path]:
        return sorted(self.path.parent.glob(f"{self.path.name}-*"))

    def take_back(self, aside: Path) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        aside.rename(self.path)
        self._read_ledger()

    def _read_ledger(self) -> None:
        self.is_resumed = (self.path / _LEDGER).exists()
        if self.is_resumed:
            self.ledger = Ledger.model_validate_json((self.path / _LEDGER).read_bytes())
        else:
            self.ledger = Ledger(id=uuid.uuid4().hex, started=time.time())

    def _take_members(self, out: Path) -> None:
        """Takes a finished study's members, except damaged ones, which are then trained again."""
        record = out / folder.RECORD
        contents = read_contents(record)
        damaged = {record / name for name in contents.find_damaged(record)} if contents else set()
        shutil.rmtree(self.members.folder, ignore_errors=True)
        self.members.folder.mkdir()
        for path in (out / folder.MEMBERS).glob("*"):
            if path not in damaged and path.is_file():
                link_or_copy(path, self.members.folder / path.name)


def list_other_workspaces(workspace: Workspace) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Yields each other unfinished study that is not running, latest first, with its ledger."""
    found = []
    for path in workspace.path.parent.glob(f"*/{_LEDGER}"):
        if path.parent.name.startswith(workspace.path.name) or path.parent.suffix:
            continue
        with suppress(OSError, ValueError), FileLock(f"{path.parent}.lock", timeout=0):
            found.append((path.stat().st_mtime, path.parent, json.loads(path.read_bytes())))
    for _, path, ledger in sorted(found, reverse=True):
        yield path, ledger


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
        lock.acquire(timeout=_GLANCE_SECONDS)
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
