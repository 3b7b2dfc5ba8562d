"""Finds the user's files."""

from pathlib import Path

from ...config.data import DataConfig
from ...core.errors import InputError
from ..source import MAIN, TEST, VAL

KEYS = {MAIN: "path", VAL: "val_path", TEST: "test_path"}


def find(path: str | Path, *, is_folder: bool, prefix: str = "") -> Path:
    """Returns the path if there is such a file or folder."""
    found = Path(path).expanduser()
    if is_folder and not found.is_dir():
        raise InputError(f"{prefix}{path}: there is no such folder")
    if not is_folder and not found.is_file():
        raise InputError(f"{prefix}{path}: there is no such file")
    return found


def find_all(
    config: DataConfig, *, needs_main: bool = True, are_folders: bool = False
) -> dict[int, Path]:
    """Returns the main file, and any validation and test files, by origin."""
    if needs_main and not config.path:
        raise InputError(f"data={config.name} needs data.path; set it to where the data lies")
    paths = {}
    for origin, key in KEYS.items():
        path = getattr(config, key)
        if path and (needs_main or origin != MAIN):
            paths[origin] = find(path, is_folder=are_folders, prefix=f"data.{key}=")
    return paths
