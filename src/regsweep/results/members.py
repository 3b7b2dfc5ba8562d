"""Members on disk. Every write is atomic, so a kill or a full disk leaves the last good state."""

import json
import zlib
from collections.abc import Iterable
from pathlib import Path

from ..config.member import Member
from ..core.files import link_or_copy, write_atomically
from ..trainers.jobs import Snapshot
from ..trainers.progress import Progress
from .migrations import migrate_training_record

_TENSORS = ".safetensors"
_CHECKPOINT = ".ckpt"
_ZIP_START = b"PK\x03\x04"  # `torch.save` writes a zip file


class MemberStore:
    """A folder with each member's progress, KEY.json, and tensors, KEY.EPOCH.safetensors.

    A LightningModule's tensors are its checkpoint, KEY.EPOCH.ckpt.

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
        is_checkpoint = snapshot.state is not None and snapshot.state.startswith(_ZIP_START)
        suffix = _CHECKPOINT if is_checkpoint else _TENSORS
        new = self.folder / f"{key}.{snapshot.progress.epochs}{suffix}"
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
        checkpoint = self.folder / f"{key}.{progress.epochs}{_CHECKPOINT}"
        return checkpoint if checkpoint.exists() else checkpoint.with_suffix(_TENSORS)

    def size(self, key: str) -> int:
        """Returns the bytes of a member's tensors, or 0 if they are not kept."""
        path = self.state_path(key, self.progress(key))
        return path.stat().st_size if path.exists() else 0

    def total_size(self) -> int:
        return sum(path.stat().st_size for path in self.folder.glob("*"))

    def copy_to(self, folder: Path, keys: Iterable[str], with_state: Iterable[str]) -> None:
        """Copies the progress of some members, and the tensors of some of those."""
        folder.mkdir(parents=True)
        paths = [self.folder / f"{key}.json" for key in keys]
        paths += [self.state_path(key, self.progress(key)) for key in with_state]
        for path in paths:
            if path.exists():
                link_or_copy(path, folder / path.name)
