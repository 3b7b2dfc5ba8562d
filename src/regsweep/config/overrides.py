"""Reads `KEY=VALUE` words."""

from collections.abc import Mapping
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException

from ..core.errors import InputError
from .data import LIST_KEYS, TEXT_KEYS
from .files import to_leaves
from .multirun import read_sweep
from .yaml_size import MOST_LEVELS

# Hydra's grammar refuses commas, brackets and non-Latin letters, and reads `1e3` as a number.
# These are taken as typed.
_TEXT_KEYS = {
    *("out", "model", "model.source", "data", "space", "tracking.uri", "tracking.experiment"),
    *("export.register_as", "executor.address", "project", "project.path", "project.resolvers"),
    *(f"data.{key}" for key in TEXT_KEYS),
}
_LIST_KEYS = {f"data.{key}" for key in LIST_KEYS}


def parse_words(words: list[str]) -> dict[str, Any]:
    """Returns the values that command-line words set, by dotted key, in the order of their turn."""
    values: dict[str, Any] = {}
    for word in words:
        key, equals, text = word.lstrip("+").partition("=")
        if key.startswith("~"):
            amend(values, {key[1:]: None})
        elif not equals or not key:
            raise InputError(f"{word}: write settings as KEY=VALUE, such as search.trials=32")
        else:
            amend(values, spread(key, _parse_value(key, text)))
    return values


def amend(values: dict[str, Any], later: Mapping[str, Any]) -> None:
    """Is `dict.update`, but a key that is set again moves to the end."""
    for key, value in later.items():
        values.pop(key, None)
        values[key] = value


def spread(key: str, value: Any) -> dict[str, Any]:
    """Returns the dotted keys that one setting stands for. A whole range replaces the old one."""
    is_range = isinstance(value, Mapping) and key.startswith("space.")
    if is_range:
        return {key: None} | to_leaves({key: value})
    return to_leaves({key: value})


def _parse_value(key: str, text: str) -> Any:
    if key in _TEXT_KEYS:
        return None if text == "null" else _unquote(text)
    override = _parse_with_hydra(key, text)
    if key in _LIST_KEYS:
        return _parse_names(text, override)
    if override is None:
        return text
    if override.is_sweep_override():
        return read_sweep(key, text, override)
    return override.value()


def _parse_names(text: str, override: Override | None) -> list[Any]:
    typed = [_unquote(item.strip()) for item in text.removeprefix("[").removesuffix("]").split(",")]
    if override is None or override.is_sweep_override() or override.value() == text:
        return typed
    value = override.value()
    items = value if isinstance(value, list) else [value]
    # Hydra knows quoted commas, but would make the names True and 1.0 into the position 1.
    is_as_typed = all(
        isinstance(item, str) or (type(item) is int and str(item) in typed) for item in items
    )
    return items if is_as_typed else typed


def _parse_with_hydra(key: str, text: str) -> Override | None:
    """Returns None for a text that is not in Hydra's grammar."""
    try:
        return OverridesParser.create().parse_override(f"key={text}")
    except HydraException:
        return None
    except RecursionError:
        raise InputError(f"{key} is nested more than {MOST_LEVELS} deep") from None
    except ValueError:  # Python reads no whole number of thousands of digits
        raise InputError(f"{key} holds a number of too many digits") from None


def _unquote(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
