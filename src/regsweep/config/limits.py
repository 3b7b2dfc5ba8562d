"""Limits far above any real study, which turn a slip of the finger into an error, not a hang.

They hold for a config as it is composed, and not in the schema, so any stored study still opens.
"""

import itertools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..core.errors import InputError
from .keys import Place, has_key, is_under, lookup, name_place, walk
from .schema import Config
from .section import show
from .space import Choices, Range
from .training import Setting

MOST_CHOICES = 10_000
MOST_WEIGHTS = 500_000_000
MOST_INTERPOLATIONS = 10_000
# The largest number that a key, or any item of it, may hold.
LARGEST = {
    "seed": 2**64 - 1,
    "workers": 10_000,
    "model.hidden": 1_000_000,
    "model.channels": 100_000,
    "model.maxout_pieces": 1_000,
    "reg.dropout.mc_samples": 100_000,
    "train.epochs": 100_000,
    "train.batch_size": 100_000_000,
    "train.patience": 1_000_000_000,
    "search.trials": 100_000,
    "search.baseline_trials": 100_000,
    "search.round_size": 10_000,
    "search.timeout": 366 * 86_400,
    "confirm.seeds": 1_000,
    "confirm.extra_seeds": 1_000,
    "confirm.finalists": 1_000,
    "data.split_seed": 2**64 - 1,
    "data.folds": 1_000,
    "data.bins": 1_000,
    "data.image_size": 8_192,
}
# The most items that a key's list may have.
LONGEST = {
    "model.hidden": 1_000,
    "model.channels": 1_000,
    "search.rungs": 100,
    "compare.arms": 1_000,
    "compare.values": 1_000,
}
_KEY_REFERENCE = re.compile(r"(?<!\\)\$\{\s*(?:oc\.select:)?(\.*)([\w.\[\]-]+)\s*[,}]")
_SIZE_KEYS = ("model", "reg.dropout.widen", "reg.dropout.hidden")


def check_limits(config: Config) -> None:
    """Refuses a value past its limit, whether it is set, searched or compared."""
    tree = config.model_dump(exclude={"space"})
    for key in LARGEST | LONGEST:
        _check_value(key, lookup(tree, key))
    for key, dimension in config.space.dimensions.items():
        n_values = dimension.points if isinstance(dimension, Range) else len(dimension.choices)
        if n_values > MOST_CHOICES:
            raise InputError(
                f"space.{key} has {n_values:,} points or choices; the limit is {MOST_CHOICES:,}"
            )
    for origin, key, values in _alternatives(config):
        for value in values:
            _check_value(key, value, origin)
    _check_local_workers(config)


def check_network_size(config: Config, count_weights: Callable[[Setting], int]) -> None:
    """Refuses a config whose largest built-in network has too many weights.

    Args:
        count_weights: Counts the weights of the network that a setting gives on this data.
    """
    if not config.capabilities.builds_layers:
        return
    largest = config
    # The second turn sees what keys do together, as the activation and its pieces do.
    for _, key, values in 2 * list(_alternatives(config)):
        if is_under(key, *_SIZE_KEYS):
            rivals = [largest, *_variants(largest, key, values)]
            largest = max(rivals, key=lambda rival: count_weights(rival.setting))
    n_weights = count_weights(largest.setting)
    if n_weights > MOST_WEIGHTS:
        sizes = f"model.hidden={show(largest.model.hidden)}"
        if largest.model.channels:
            sizes += f" with model.channels={show(largest.model.channels)}"
        raise InputError(
            f"{sizes} gives a network of at least {n_weights:,} weights, and the limit is "
            f"{MOST_WEIGHTS:,}; use narrower or fewer layers"
        )


def count_hidden_weights(setting: Setting) -> int:
    """Counts the weights between hidden layers, which are there whatever the data."""
    widths = setting.model.channels + setting.model.hidden
    return sum(a * b for a, b in itertools.pairwise(widths))


def check_expansion(tree: dict[str, Any], places: Sequence[Place]) -> None:
    """Refuses interpolations that multiply, as in `a: ${b}${b}`, `b: ${c}${c}` and so on."""
    n_steps = 0
    pending = [(name_place(place), 0) for place in places if has_key(tree, name_place(place))]
    while pending:
        key, depth = pending.pop()
        for place, text in walk(lookup(tree, key), (key,)):
            targets = list(_targets(name_place(place), text))
            n_steps += max(1, len(targets))
            if n_steps > MOST_INTERPOLATIONS or depth > 100:
                raise InputError(
                    f"{key}: interpolations refer to each other in a circle, or repeat more than "
                    f"{MOST_INTERPOLATIONS:,} values"
                )
            pending += [(target, depth + 1) for target in targets if has_key(tree, target)]


def _targets(key: str, text: Any) -> Iterator[str]:
    """Yields the keys that a value refers to. Each leading dot goes up one level."""
    if not isinstance(text, str):
        return
    for dots, target in _KEY_REFERENCE.findall(text):
        parents = key.split(".")[: -len(dots)] if dots else []
        yield ".".join([*parents, *re.findall(r"[\w-]+", target)])


def _alternatives(config: Config) -> Iterator[tuple[str, str, list[Any]]]:
    """Yields the other values that a key may take in a study, and which setting gives them."""
    for key, dimension in config.space.dimensions.items():
        yield "space", key, dimension.choices if isinstance(dimension, Choices) else dimension.ends
    compare = config.compare
    for arm in compare.chosen_arms:
        for key, value in arm.set.items():
            yield f"arm {arm.name}", key, [value]
    if compare.over:
        yield "compare.values", compare.over, compare.values
    for key, values in compare.along.items():
        yield "compare.along", key, values


def _variants(config: Config, key: str, values: list[Any]) -> Iterator[Config]:
    for value in values:
        try:
            yield config.with_values({key: value})
        except (InputError, LookupError, ValueError):
            continue  # it goes only with other values, or another check refuses it


def _check_value(key: str, value: Any, origin: str | None = None) -> None:
    prefix = f"{origin}: " if origin else ""
    items = value if isinstance(value, list | tuple) else [value]
    if len(items) > LONGEST.get(key, len(items)):
        raise InputError(f"{prefix}{key} has {len(items):,} items; the limit is {LONGEST[key]:,}")
    for limited, largest in LARGEST.items():
        numbers = [item for item in items if isinstance(item, int | float)]
        if is_under(key, limited) and max(numbers, default=0) > largest:
            raise InputError(f"{prefix}{key}={show(value)}: the limit is {largest:,}")


def _check_local_workers(config: Config) -> None:
    """Each worker holds a PyTorch of its own, so too many would use up the machine's memory."""
    most = max(32, 4 * (os.cpu_count() or 1))
    is_local = config.executor.name == "local"
    if is_local and config.workers != "auto" and config.workers > most:
        raise InputError(
            f"workers={config.workers}: the limit on this machine is {most}, since each is a "
            "process with its own memory; workers=auto starts one per core"
        )
