"""Members on disk. Every write is atomic, so a kill or a full disk leaves the last good state."""

import json
import shutil
import zlib
from collections.abc import Iterable
from pathlib import Path

from ..config.member import Member
from ..core.files import write_atomically
from ..trainers.jobs import Snapshot
from ..trainers.progress import Progress
from .migrations import migrate_training_record


class MemberStore:
    """A folder with each member's progress, KEY.json, and tensors, KEY.EPOCH.safetensors.

    Waiting for the disk after each of these many writes would stall the workers. Instead, a member
    whose files a power cut has damaged is noticed, and trained again.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def progress(self, key: str) -> Progress:
        try:
            stored = json.loads((self.folder / f"{key}.json").read_bytes())
            return Progress.model_validate(migrate_training_record(stored))
        except (FileNotFoundError, ValueError, TypeError):
            return Progress()

    def load(self, member: Member) -> Snapshot:
        """Returns the member as last saved. One whose tensors are gone or damaged starts again."""
        progress = self.progress(member.key)
        path = self.state_path(member.key, progress)
        state = path.read_bytes() if path.exists() else None
        if state is None or zlib.crc32(state) != progress.checksum:
            return Snapshot(member, Progress(), None)
        return Snapshot(member, progress, state)

    def save(self, snapshot: Snapshot) -> None:
        key = snapshot.member.key
        old = self.state_path(key, self.progress(key))
        new = self.state_path(key, snapshot.progress)
        self.folder.mkdir(parents=True, exist_ok=True)
        if snapshot.state is not None:
            write_atomically(new, snapshot.state, survive_power_cut=False)
        checksum = zlib.crc32(snapshot.state or b"")
        progress = snapshot.progress.model_copy(update={"checksum": checksum})
        write_atomically(
            self.folder / f"{key}.json", progress.model_dump_json(), survive_power_cut=False
        )
        if old != new or snapshot.state is None:
            old.unlink(missing_ok=True)

    def discard_state(self, key: str) -> None:
        self.state_path(key, self.progress(key)).unlink(missing_ok=True)

    def state_path(self, key: str, progress: Progress) -> Path:
        return self.folder / f"{key}.{progress.epochs}.safetensors"

    def copy_to(self, folder: Path, keys: Iterable[str], with_state: Iterable[str]) -> None:
        """Copies the progress of some members, and the tensors of some of those."""
        folder.mkdir(parents=True)
        paths = [self.folder / f"{key}.json" for key in keys]
        paths += [self.state_path(key, self.progress(key)) for key in with_state]
        for path in paths:
            if path.exists():
                shutil.copyfile(path, folder / path.name)
