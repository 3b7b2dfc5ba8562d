"""Replaces a file whole, or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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
