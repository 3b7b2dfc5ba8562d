"""Replaces a file whole, or not at all."""

import os
from pathlib import Path


def write_atomically(path: Path, content: bytes | str, survive_power_cut: bool = True) -> None:
    """Replaces a file with all of the content, or not at all."""
    draft = path.with_name(f"{path.name}.part")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            if survive_power_cut:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
