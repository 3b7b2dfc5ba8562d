"""Writes, copies and hashes files."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Up to this size a second copy costs little, and outlives damage to the first.
LARGE_BYTES = 4 << 20


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields the path of a draft, which takes the file's place if the block ends without an error.

    Each draft has a name of its own, so that two writers never mix their bytes.
    """
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes | str, *, survive_power_cut: bool = True) -> None:
    if isinstance(content, str):
        content = content.encode()
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(content)
        if survive_power_cut:
            file.flush()
            os.fsync(file.fileno())


def link_or_copy(source: Path | str, target: Path | str) -> None:
    """Gives a large file a second name, so that it is stored once, and copies a small one."""
    source = Path(source).resolve()
    if source.stat().st_size > LARGE_BYTES:
        with suppress(OSError):  # another disk, or one without hard links
            Path(target).hardlink_to(source)
            return
    shutil.copyfile(source, target)


def absolute(path: Path | str) -> Path:
    """Returns a path in full. Unlike `resolve` it keeps links, which may be redirected later."""
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111 (any text)


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def list_files(folder: Path) -> list[str]:
    """Returns the paths, from a folder, of all the files below it, in order."""
    paths = (path for path in folder.rglob("*") if not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in paths)
