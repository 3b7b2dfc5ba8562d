"""Spells a config as the settings that would give it, for `--cfg job`."""

from typing import Any

from .interpolation import escape
from .keys import assign
from .links import to_interpolation
from .schema import Config


def to_settings(config: Config) -> dict[str, Any]:
    """Returns the values, with `auto` where a key is left to regsweep, and the space."""
    tree = escape(config.model_dump(mode="json", exclude={"auto", "links", "space"}))
    for key in config.auto:
        assign(tree, key, "auto")
    for key, link in config.links.items():
        assign(tree, key, to_interpolation(link, rename=str))
    tree["space"] = {
        key: dimension.model_dump(mode="json", exclude_defaults=True)
        for key, dimension in config.space.dimensions.items()
    }
    tree["space"]["recipes"] = config.space.recipes
    return tree
