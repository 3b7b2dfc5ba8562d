"""A setting in words, and as the command line takes it."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..config import Config
from ..config.baseline import without_regularisers
from ..config.catalogue import OFF, OPTIONS, REGULARISERS, is_off, regulariser_of
from ..config.keys import flatten, is_under, lookup
from ..config.optimisers import OPTIMISERS
from ..config.section import show
from ..results import folder
from .wording import join_words

_TOLD_AS_OPTIMISER = ("train.optimizer", "train.base_lr", "train.lr_multiplier")


def name_of(key: str) -> str:
    """Returns a regulariser's name. One that lives in a user's model goes by its key."""
    return REGULARISERS[key].name if key in REGULARISERS else key


def regularisers_on(config: Config) -> dict[str, Any]:
    """Returns the strength of each regulariser that is on, by its key."""
    tree = config.model_dump(mode="json")
    on = {}
    for key, off in without_regularisers(config.space)[1].items():
        value = lookup(tree, key)
        by_layer = value if key in OFF and isinstance(value, list) else [value]
        if any(strength != off for strength in by_layer):
            on[key] = value
    return on


def describe_regularisers(strengths: Mapping[str, Any]) -> str:
    named = [f"{name_of(key)} {show(value)}" for key, value in strengths.items()]
    return join_words(named) or "no regulariser"


def describe_optimiser(config: Config, used: Mapping[str, Any]) -> str:
    """Names the optimiser and its real rate. `used` is what a user's module turned out to use."""
    train = config.train
    if config.capabilities.chooses_optimiser:
        return f"{OPTIMISERS[train.optimizer].title} at a learning rate of {train.lr:.3g}"
    if "lr" not in used:
        return f"{train.lr_multiplier:g} times your module's learning rate"
    return f"{used.get('optimizer', 'your optimiser')} at a learning rate of {used['lr']:.3g}"


def list_other_choices(config: Config, params: Mapping[str, Any]) -> list[str]:
    """Spells what else the search chose that is not the default, such as a width or a momentum."""
    on = regularisers_on(config.with_values(params))
    defaults = flatten(config.model_dump(mode="json"))
    others = {}
    for key, value in params.items():
        is_told = key in _TOLD_AS_OPTIMISER or key in on or regulariser_of(key) in OFF
        if not is_told and not _is_idle_option(key, on) and value != defaults.get(key):
            others[key] = value
    return _as_words(others)


def _is_idle_option(key: str, on: Mapping[str, Any]) -> bool:
    return key in OPTIONS and not on.keys() & set(OPTIONS[key].keys)


def spell_overrides(config: Config, params: Mapping[str, Any]) -> str:
    """Spells, for a shell, the settings in which a run differs from training with none given."""
    on = regularisers_on(config.with_values(params))
    # A LightningModule brings regularisers of its own, so there "off" has to be said.
    is_off_by_default = config.capabilities.chooses_optimiser
    values = {key: on[key] for key in on if not any(is_under(name, key) for name in params)}
    for key, value in params.items():
        is_unused = is_off(key, value) and regulariser_of(key) not in on and is_off_by_default
        if not _is_idle_option(key, on) and not is_unused:
            values[key] = value
    return shlex.join(_as_words(values))


def _as_words(values: Mapping[str, Any]) -> list[str]:
    return [f"{key}={show(value)}" for key, value in sorted(values.items())]


def train_command(config: Config, home: Path, changes: Mapping[str, Any] | None = None) -> str:
    """Returns the command that trains what the results folder `home` recommends."""
    words = ["regsweep", "train", "--config", str(home / folder.BEST), *_as_words(changes or {})]
    command = shlex.join(words)
    if config.data.name in ("table", "arrays") and not config.data.path:
        command += " data.path=FILE  # the rows were in memory: save them, and name the file"
    return command
