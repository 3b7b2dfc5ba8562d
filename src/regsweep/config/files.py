"""Reads a YAML config file into values by dotted key."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from yaml import YAMLError

from ..core.errors import InputError
from .hydra_calls import one_line, parse_yaml
from .keys import ARGUMENT_KEYS, is_under
from .schema import Config
from .yaml_size import read_bounded

# In a file, this leaves a key as it was. DVC can only set keys that params.yaml already has.
UNSET = "unset"
_KEYS = Config.dotted_keys()


@dataclass(frozen=True)
class ConfigFile:
    """What a file sets, with interpolations not yet resolved.

    Attributes:
        defaults: Hydra's list of the files that it builds on, which are looked for beside `path`.
    """

    values: dict[str, Any]
    defaults: list[Any] = field(default_factory=list)
    path: Path | None = None


def is_yaml(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml"))


def read_file(path: Path, package: str = "") -> ConfigFile:
    """Reads a file whose keys lie under `package`."""
    try:
        tree = parse_yaml(read_bounded(path))
    except (OSError, YAMLError, ValueError) as error:
        raise InputError(f"{path} cannot be read as YAML: {one_line(error)}") from None
    if not isinstance(tree, dict):
        raise InputError(f"{path} should map keys to values, as in `seed: 1`")
    defaults = tree.pop("defaults", None) or []
    if not isinstance(defaults, list):
        raise InputError(f"{path}: defaults should be a list, as in `defaults: [common, _self_]`")
    leaves = to_leaves(tree, f"{package}." if package else "")
    values = {key: value for key, value in leaves.items() if value != UNSET}
    return ConfigFile(values, defaults, path)


def to_leaves(tree: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Is `keys.flatten`, but keeps whole a value that dotted keys could not put together."""
    leaves: dict[str, Any] = {}
    for name, value in tree.items():
        key = f"{prefix}{name}"
        if isinstance(value, Mapping) and not _is_indivisible(key, value):
            leaves |= to_leaves(value, f"{key}.")
        else:
            leaves[key] = value
    return leaves


def _is_indivisible(key: str, mapping: Mapping[Any, Any]) -> bool:
    if not mapping:
        return is_under(key, *_KEYS)
    is_argument = is_under(key, *ARGUMENT_KEYS) and key not in ARGUMENT_KEYS
    return is_argument and any(not isinstance(name, str) or "." in name for name in mapping)
