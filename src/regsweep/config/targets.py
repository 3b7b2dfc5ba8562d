"""Builds the objects that a config describes with `_target_`, as Hydra does in a user's project."""

from typing import Any

from ..core.errors import InputError


def has_target(tree: Any) -> bool:
    if isinstance(tree, list):
        return any(map(has_target, tree))
    if isinstance(tree, dict):
        return "_target_" in tree or has_target(list(tree.values()))
    return False


def needs_hydra(arguments: dict[str, Any]) -> bool:
    return has_target(arguments) or not {"_convert_", "_recursive_", "_args_"}.isdisjoint(arguments)


def instantiate_arguments(key: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """Returns what Hydra would pass to a class that had these arguments."""
    # Imported here, since most workers never need it.
    from hydra.errors import InstantiationException
    from hydra.utils import instantiate

    try:
        return instantiate({**arguments, "_target_": _collect})
    except InstantiationException as error:
        raise InputError(f"{key}: {' '.join(str(error).split())}") from error


def _collect(**arguments: Any) -> dict[str, Any]:
    return arguments
