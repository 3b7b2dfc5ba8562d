"""A study's config without what belongs to one machine."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..config import Config
from ..config.data import PATH_KEYS
from ..config.keys import flatten
from ..core.usercode import name_source, split_source
from .study import Provenance

FILE_KEYS = (
    *(f"data.{key}" for key in PATH_KEYS if key != "mirror"),
    "model.source",
    "data.source",
)
_LOCAL = {
    "out": None,
    "workers": "auto",
    "data.mirror": None,
    "executor": {"name": "local"},
    "export.register_as": None,
    "tracking": {"enabled": True, "uri": None, "experiment": "regsweep"},
}
# Raising one of these extends a study instead of starting another.
BUDGET_KEYS = (
    "search.trials",
    "search.baseline_trials",
    "search.timeout",
    "search.check_effect",
    "confirm.",
    "export.",
    "auto",
)


def absolute_paths(config: Config) -> dict[str, str]:
    leaves = flatten(config.model_dump(include={"data", "model"}))
    paths = {key: Path(leaves[key]).expanduser() for key in FILE_KEYS if leaves.get(key)}
    return {key: os.path.abspath(path) for key, path in paths.items()}  # noqa: PTH100 (keeps links)


def make_portable(config: Config) -> Config:
    """Returns the config with paths from the working directory, or bare names outside it."""
    names = {}
    for key, text in absolute_paths(config).items():
        path = Path(text)
        if path.is_relative_to(Path.cwd()):
            names[key] = path.relative_to(Path.cwd()).as_posix()
        elif key.endswith(".source"):
            names[key] = name_source(text)
        else:
            names[key] = path.name
    return config.with_values(_LOCAL | names)


def locate_files(values: Mapping[str, Any], recorded: Provenance) -> dict[str, str]:
    """Returns the recorded path of each file that lay outside the working folder or is not here."""
    located = {}
    for key, path in recorded.paths.items():
        if not values.get(key):
            continue
        here = _file_of(key, values[key])
        there = _file_of(key, path)
        has_moved_here = here.exists() and there.is_relative_to(recorded.folder)
        if there.exists() and not has_moved_here:
            located[key] = path
    return located


def _file_of(key: str, value: str) -> Path:
    return split_source(value)[0] if key.endswith(".source") else Path(value)
