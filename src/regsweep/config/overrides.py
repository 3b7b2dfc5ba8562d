"""Reads `KEY=VALUE` words, and YAML files that stand for a list of them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from ..core.errors import InputError
from .data import LIST_KEYS, TEXT_KEYS
from .keys import flatten

# Hydra's grammar refuses commas, brackets and non-Latin letters, and reads `1e3` as a number.
# These are taken as typed.
_TEXT_KEYS = {
    *("out", "model", "model.source", "data", "space", "tracking.uri", "tracking.experiment"),
    *("export.register_as", "executor.address", *(f"data.{key}" for key in TEXT_KEYS)),
}
_LIST_KEYS = {f"data.{key}" for key in LIST_KEYS}
# In a file, this leaves a key as it was. DVC can only set keys that params.yaml already has.
UNSET = "unset"


def parse_words(words: list[str]) -> dict[str, Any]:
    """Returns the values that command-line words set, by dotted key."""
    values: dict[str, Any] = {}
    for word in words:
        key, equals, text = word.lstrip("+").partition("=")
        if key.startswith("~"):
            values[key[1:]] = None
        elif not equals or not key:
            raise InputError(f"{word}: write settings as KEY=VALUE, such as search.trials=32")
        else:
            values |= spread(key, _parse_value(key, text))
    return values


def spread(key: str, value: Any) -> dict[str, Any]:
    """Returns the dotted keys that one setting stands for. A whole range replaces the old one."""
    is_range = isinstance(value, Mapping) and key.startswith("space.")
    if is_range:
        return {key: None} | flatten({key: value})
    return flatten({key: value})


def is_yaml(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml"))


def read_yaml(path: Path) -> dict[str, Any]:
    """Returns the mapping in a YAML file."""
    try:
        tree = OmegaConf.to_container(OmegaConf.load(path))
    except (OSError, UnicodeError, YAMLError, OmegaConfBaseException) as error:
        raise InputError(f"{path} cannot be read as YAML: {' '.join(str(error).split())}") from None
    if not isinstance(tree, dict):
        raise InputError(f"{path} should map keys to values, as in `seed: 1`")
    return {str(key): value for key, value in tree.items()}


def parse_file(path: Path) -> dict[str, Any]:
    """Returns the values that a config file sets, by dotted key. `defaults` chooses groups."""
    tree = read_yaml(path)
    entries = [entry for entry in tree.pop("defaults", []) if isinstance(entry, dict)]
    groups = {
        key.split()[-1].lstrip("/"): value for entry in entries for key, value in entry.items()
    }
    return groups | {key: value for key, value in flatten(tree).items() if value != UNSET}


def _parse_value(key: str, text: str) -> Any:
    if key in _TEXT_KEYS:
        return None if text == "null" else _unquote(text)
    value = _parse_with_hydra(text)
    if key not in _LIST_KEYS:
        return value
    typed = [_unquote(item.strip()) for item in text.removeprefix("[").removesuffix("]").split(",")]
    items = value if isinstance(value, list) else [value]
    # Hydra knows quoted commas, but would make the names True and 1.0 into the position 1.
    is_as_typed = all(
        isinstance(item, str) or (type(item) is int and str(item) in typed) for item in items
    )
    return items if is_as_typed and value != text else typed


def _parse_with_hydra(text: str) -> Any:
    """Returns the value in Hydra's grammar, or else the text."""
    try:
        override = OverridesParser.create().parse_overrides([f"key={text}"])[0]
    except HydraException:
        return text
    return text if override.is_sweep_override() else override.value()


def _unquote(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
