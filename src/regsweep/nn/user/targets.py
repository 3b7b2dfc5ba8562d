"""Builds the `_target_` nodes among a module's arguments. An exported model has no Hydra."""

import pkgutil
from functools import partial
from typing import Any

from ...core.errors import InputError

_OF_HYDRA = ("_target_", "_partial_", "_args_", "_convert_", "_recursive_")


def build_targets(tree: Any) -> Any:
    if isinstance(tree, list):
        return [build_targets(item) for item in tree]
    if not isinstance(tree, dict):
        return tree
    if "_target_" not in tree:
        return {key: build_targets(value) for key, value in tree.items()}
    try:
        factory = pkgutil.resolve_name(tree["_target_"])
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"model.args: _target_={tree['_target_']} is not found: {error}") from None
    positional = tree.get("_args_", [])
    named = {key: value for key, value in tree.items() if key not in _OF_HYDRA}
    if tree.get("_recursive_", True):
        positional, named = build_targets([positional, named])
    call = partial(factory, *positional, **named)
    return call if tree.get("_partial_") else call()
