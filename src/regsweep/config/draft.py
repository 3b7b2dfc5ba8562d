"""A config in the making: the layers' values merged, with nothing resolved or validated yet."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from ..core.errors import InputError
from .auto import FALLBACKS
from .keys import assign, flatten, has_key, is_under, lookup
from .layers import Layer
from .overrides import amend
from .section import show
from .space import describe_dimensions

_MISSING = "???"  # OmegaConf's mark for a value that a later layer must give


@dataclass
class Draft:
    """The merged layers.

    Attributes:
        tree: All but the space.
        space: The space's leaves, in the order in which they amend each other.
        by_hand: What the `--config` files and the command line set, in order.
    """

    tree: dict[str, Any] = field(default_factory=dict)
    space: dict[str, Any] = field(default_factory=dict)
    by_hand: dict[str, Any] = field(default_factory=dict)

    def add(self, layer: Layer) -> None:
        for key, value in layer.values.items():
            if key.startswith("space."):
                amend(self.space, {key.removeprefix("space."): value})
            elif is_under(key, "hydra"):
                raise InputError(
                    f"{key}: regsweep starts no Hydra jobs; out=FOLDER names the results folder, "
                    "space.KEY=[a,b] searches a key, and workers=N or executor=ray runs in parallel"
                )
            elif not (_is_placeholder(value) and self.get(key) is not None):
                self._assign(key, value)
        if layer.is_by_hand:
            values = layer.values.items()
            amend(self.by_hand, {key: value for key, value in values if not _is_placeholder(value)})

    def get(self, key: str) -> Any:
        return lookup(self.tree, key) if has_key(self.tree, key) else None

    @property
    def auto(self) -> list[str]:
        """The keys that are left to regsweep."""
        return [key for key in FALLBACKS if self.get(key) == "auto"]

    def searched(self) -> list[str]:
        """Returns the space's keys that no value has fixed. The last word by hand decides."""
        words = [key for key, value in self.by_hand.items() if value != "auto"]
        fixed = [*words, *(key for key in FALLBACKS if self.get(key) != "auto")]
        return [
            key
            for key in describe_dimensions(self.space)
            if not is_under(key, *fixed) or _is_searched_by_hand(key, words)
        ]

    def compared(self) -> list[str]:
        """Returns the keys that `regsweep compare` gives other values."""
        keys = [self.get("compare.over")]
        arms = self.get("compare.arms")
        mappings = [self.get("compare.along")]
        if isinstance(arms, list):
            mappings += [arm.get("set") for arm in arms if isinstance(arm, dict)]
        for mapping in mappings:
            if isinstance(mapping, dict):
                keys += flatten(mapping)
        return [key for key in keys if isinstance(key, str)]

    def _assign(self, key: str, value: Any) -> None:
        parent_key = key.rpartition(".")[0]
        parent = self.get(parent_key)
        if isinstance(parent, str) and "${" in parent:
            raise InputError(f"{key}: {parent_key} is {parent}; set the key that it refers to")
        no_such_item = InputError(
            f"{key}={show(value)}: there is no such item; set the whole list, as in [1,2]"
        )
        if parent_key == "reg.dropout.hidden" and not isinstance(parent, list):
            raise no_such_item
        try:
            assign(self.tree, key, deepcopy(value))
        except (AttributeError, LookupError, ValueError):
            raise no_such_item from None


def _is_placeholder(value: Any) -> bool:
    return isinstance(value, str | dict) and value in (_MISSING, {})


def _is_searched_by_hand(key: str, words: Iterable[str]) -> bool:
    about_key = [word for word in words if word == key or is_under(word, f"space.{key}")]
    return bool(about_key) and about_key[-1] != key
