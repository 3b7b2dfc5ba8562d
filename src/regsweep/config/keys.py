"""Dotted keys, such as `reg.dropout.input`, over nested dictionaries."""

from collections.abc import Iterator, Mapping
from typing import Any

# The names and positions that lead to a value. Unlike in a key, a name may hold dots.
Place = tuple[Any, ...]

# The settings that hold arguments for the user's own code.
ARGUMENT_KEYS = (
    "model.args",
    "data.args",
    "lightning.trainer",
    "lightning.callbacks",
    "project.args",
)
# Trials may differ in these. They must share the rest, such as their rows and their metric.
TRIAL_KEYS = ("model", "reg", "train", *ARGUMENT_KEYS)
# Below each of these comes one layer's name, which may hold dots.
_BY_LAYER = ("train.layer_lr", "reg.dropout.layers")


def flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Returns the leaves of a nested mapping by dotted key. A list is a leaf."""
    leaves: dict[str, Any] = {}
    for name, value in tree.items():
        if isinstance(value, Mapping):
            leaves |= flatten(value, f"{prefix}{name}.")
        else:
            leaves[f"{prefix}{name}"] = value
    return leaves


def walk(tree: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Yields every value inside nested mappings and lists, with its place."""
    if isinstance(tree, Mapping):
        for name, value in tree.items():
            yield from walk(value, (*place, name))
    elif isinstance(tree, list):
        for position, value in enumerate(tree):
            yield from walk(value, (*place, position))
    else:
        yield place, tree


def name_place(place: Place) -> str:
    return ".".join(map(str, place))


def is_under(key: str, *prefixes: str) -> bool:
    """Says whether a key is one of some others, or below one: `a.bc` is under `a`, not `a.b`."""
    return any(f"{key}.".startswith(f"{prefix}.") for prefix in prefixes)


def _split(key: str) -> list[str]:
    for prefix in _BY_LAYER:
        if key.startswith(f"{prefix}."):
            return [*prefix.split("."), key.removeprefix(f"{prefix}.")]
    return key.split(".")


def lookup(tree: Any, key: str) -> Any:
    """Returns the value at a dotted key. A number indexes a list."""
    for name in _split(key):
        tree = tree[int(name)] if isinstance(tree, list) else tree[name]
    return tree


def has_key(tree: Any, key: str) -> bool:
    try:
        lookup(tree, key)
    except (LookupError, TypeError, ValueError):
        return False
    return True


def assign(tree: Any, key: str, value: Any) -> None:
    """Sets the value at a dotted key, making the mappings on the way."""
    *parents, last = _split(key)
    for name in parents:
        if isinstance(tree, list):
            tree = tree[int(name)]
            continue
        if not isinstance(tree.get(name), dict | list):
            tree[name] = {}
        tree = tree[name]
    tree[int(last) if isinstance(tree, list) else last] = value
