"""Switches one regulariser on or off in a setting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ....config import Config
from ....config.baseline import without_regularisers
from ....config.catalogue import REGULARISERS, weak_end
from ....config.keys import is_under, lookup
from ....config.space import Choices, Dimension
from ...search.points import decode

Params = dict[str, Any]

# Where in its range a regulariser that was left off is tried, from the weak end to the strong.
_POSITIONS = (0.5, 0.9)


@dataclass(frozen=True, eq=False)
class Switch:
    """A regulariser: one of regsweep's, or a key of the user's that the baseline holds fixed.

    Attributes:
        dimensions: Those of the space that set its strength: none, its own, or one for each layer.
    """

    key: str
    off: Any
    dimensions: dict[str, Dimension]
    config: Config

    @property
    def is_optional(self) -> bool:
        """Whether the search may switch it off. Otherwise the user has asked for it."""
        return bool(self.dimensions) and all(map(self._may_be_off, self.dimensions.values()))

    def applies_to(self, params: Params) -> bool:
        """False if the space offers it only under a condition that the setting does not meet."""
        tree = self.config.with_values(params).model_dump(mode="json")
        conditions = [
            item for dimension in self.dimensions.values() for item in dimension.when.items()
        ]
        return all(lookup(tree, key) in values for key, values in conditions)

    def strength(self, params: Params) -> Any:
        if list(self.values_in(params)) == [self.key]:
            return params[self.key]
        return lookup(self.config.with_values(params).model_dump(mode="json"), self.key)

    def is_on(self, params: Params) -> bool:
        strength = self.strength(params)
        if isinstance(strength, list) and not isinstance(self.off, list):
            return any(rate != self.off for rate in strength)
        return bool(strength != self.off)

    def values_in(self, params: Params) -> Params:
        """Returns the part of a setting that gives this regulariser its strength."""
        return {key: value for key, value in params.items() if is_under(key, self.key)}

    def set_in(self, params: Params, values: Params) -> Params:
        """Returns a setting with another strength. With no values, that is the config's own."""
        others = {key: value for key, value in params.items() if not is_under(key, self.key)}
        return dict(sorted((others | values).items()))

    def remove_from(self, params: Params) -> Params:
        return self.set_in(params, {self.key: self.off})

    def spread_strengths(self) -> list[Params]:
        """Returns a few strengths from across its range, or the one that the config fixes."""
        strengths = [
            {key: self._value_at(key, position) for key in self.dimensions}
            for position in _POSITIONS
        ]
        return [values for values in strengths if self.is_on(values)]

    def _value_at(self, key: str, position: float) -> Any:
        dimension = self.dimensions[key]
        if isinstance(dimension, Choices):
            choices = [choice for choice in dimension.choices if choice != self.off] or [self.off]
            return choices[int(position * len(choices))]
        if weak_end(key) == "high":
            position = 1 - position
        return decode(key, dimension.model_copy(update={"or_off": False}), position)

    def _may_be_off(self, dimension: Dimension) -> bool:
        if self.key not in REGULARISERS:
            return True
        if isinstance(dimension, Choices):
            return self.off in dimension.choices
        return dimension.or_off or dimension.low == self.off


def find_switches(config: Config) -> list[Switch]:
    """Returns the regularisers that are searched or set."""
    switches = []
    for key, off in without_regularisers(config.space)[1].items():
        dimensions = {
            name: dimension
            for name, dimension in config.space.dimensions.items()
            if is_under(name, key)
        }
        switch = Switch(key, off, dimensions, config)
        if switch.spread_strengths():
            switches.append(switch)
    return switches


def remove_all(switches: Sequence[Switch], params: Params) -> Params:
    for switch in switches:
        params = switch.remove_from(params)
    return params
