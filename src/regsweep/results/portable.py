"""A study's config without what belongs to one machine, and the fingerprint of that."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..config import Config
from ..config.data import PATH_KEYS
from ..config.keys import flatten
from ..core.provenance import NUMERIC_LIBRARIES, library_versions
from ..core.usercode import split_source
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


def fingerprint(portable: Config, data_digest: str, code: Mapping[str, str]) -> str:
    """Returns a hash of all that decides a trial's result: settings, data, code and libraries."""
    leaves = flatten(portable.model_dump(mode="json"))
    settings = {
        key: value
        for key, value in leaves.items()
        if not key.startswith(BUDGET_KEYS) and key not in FILE_KEYS
    }
    classes = [
        leaves[key].rpartition(":")[2]
        for key in FILE_KEYS
        if key.endswith("source") and leaves.get(key)
    ]
    versions = {name: library_versions()[name] for name in NUMERIC_LIBRARIES}
    follows_optimiser = "train.base_lr" in portable.auto
    identity = [settings, classes, follows_optimiser, data_digest, dict(code), versions]
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:16]
