"""Refuses a space that holds a value which the config refuses, before a trial meets it."""

import math
from typing import Any

from ..core.errors import InputError
from .catalogue import OFF, regulariser_of
from .keys import TRIAL_KEYS, has_key, is_under
from .schema import Config
from .section import show, suggest
from .space import Choices, Dimension, Space


def check_space(config: Config) -> None:
    known = Config.dotted_keys()
    for recipe in config.space.recipes:
        for key in recipe:
            if not is_under(key, *known):
                raise InputError(f"space.recipes: there is no setting {key}; {suggest(key, known)}")
    for key, dimension in config.space.dimensions.items():
        if not is_under(key, *TRIAL_KEYS):
            raise InputError(
                f"space.{key}: only model.*, reg.*, train.* and the arguments of your own classes "
                "can be searched, since trials must share their rows and metric; "
                "`regsweep compare` repeats a search over any other key"
            )
        for value in _extremes(key, dimension):
            _check_value(config, key, value)


def check_conditions(space: Space, config: Config) -> None:
    """Refuses a `when` that could never be decided, or never hold. `space` has no key fixed yet."""
    tree = config.model_dump(exclude={"space"})
    for key, dimension in space.dimensions.items():
        for parent, allowed in dimension.when.items():
            rival = space.dimensions.get(parent)
            if rival is None and not has_key(tree, parent):
                advice = suggest(parent, [*space.dimensions, *Config.dotted_keys()])
                raise InputError(f"space.{key}.when: there is no setting {parent}; {advice}")
            if rival is None:
                continue
            if not isinstance(rival, Choices):
                raise InputError(f"space.{key}.when: {parent} is a range; name a key with choices")
            for value in allowed:
                if value not in rival.choices:
                    raise InputError(
                        f"space.{key}.when: {parent} is never {show(value)}; "
                        f"its choices are {show(rival.choices)}"
                    )
        _check_no_circle(space, [key])


def _check_no_circle(space: Space, chain: list[str]) -> None:
    for parent in space.dimensions[chain[-1]].when:
        if parent in chain:
            raise InputError(f"space.{parent}.when: the conditions go round in a circle")
        if parent in space.dimensions:
            _check_no_circle(space, [*chain, parent])


def _extremes(key: str, dimension: Dimension) -> list[Any]:
    if isinstance(dimension, Choices):
        return dimension.choices
    if dimension.or_off and regulariser_of(key) not in OFF:
        raise InputError(f"space.{key}.or_off=true: only these can be off: {', '.join(OFF)}")
    if dimension.integer:
        return dimension.ends
    # A point that is no whole number shows up a key that takes only those.
    return [*dimension.ends, dimension.low + (dimension.high - dimension.low) / math.pi]


def _check_value(config: Config, key: str, value: Any) -> None:
    try:
        config.with_values({key: value})
    except InputError as error:
        advice = "; give the range integer: true" if "valid integer" in str(error) else ""
        raise InputError(f"space: {error}{advice}") from None
    except (AttributeError, IndexError, ValueError):
        raise InputError(
            f"space.{key}: there is no such item; set the whole list first, and count from 0"
        ) from None
