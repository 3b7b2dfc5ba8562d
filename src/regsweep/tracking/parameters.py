"""The settings that MLflow shows as parameters: those that were really used, by dotted key."""

from collections.abc import Mapping
from typing import Any

from ..config import Config
from ..config.keys import flatten, is_under
from ..results.study import Study
from ..trainers.lightning.recorded import true_settings

LEARNING_RATE = "train.lr"
_LAYER_KEYS = ("model.hidden", "model.activation", "model.maxout_pieces", "model.channels")
_OPTIONAL_KEYS = ("model.source", "model.args", "model.channels")
_OWN_DATA_KEYS = ("data.name", "data.source")
_NETWORK_SECTIONS = ("model", "reg", "train")


def network_settings(
    config: Config, params: Mapping[str, Any], used: Mapping[str, Any]
) -> dict[str, Any]:
    """Returns what a network with these searched values trained with, and its real rate.

    Args:
        used: What a user's LightningModule turned out to use, as in `Run.used`.
    """
    if not config.capabilities.chooses_optimiser:
        return _module_settings(config, params, used)
    config = config.with_values(params)
    settings = flatten(config.setting.model_dump(mode="json"))
    unused = {key for key in _OPTIONAL_KEYS if not settings.get(key)}
    if not config.capabilities.builds_layers:
        unused.update(_LAYER_KEYS)
    if config.model.activation != "maxout":
        unused.add("model.maxout_pieces")
    settings = {key: value for key, value in settings.items() if key not in unused}
    return settings | dict(params) | {LEARNING_RATE: float(f"{config.train.lr:.12g}")}


def _module_settings(
    config: Config, params: Mapping[str, Any], used: Mapping[str, Any]
) -> dict[str, Any]:
    """A LightningModule has an optimiser and loaders of its own, which most of `train` misses."""
    settings = {}
    for key, value in flatten(true_settings(config, params, used)).items():
        is_left_to_module = key == "reg.dropout.hidden" and value == "auto"
        is_wanted = is_under(key, *_NETWORK_SECTIONS, "data.args", "lightning.used")
        if is_wanted and not is_left_to_module and value != {}:
            settings[key] = value
    if "lr" in used:
        settings[LEARNING_RATE] = used["lr"]
    return settings


def recommended_settings(study: Study) -> dict[str, Any]:
    assert study.summary
    exported = study.summary.exported
    used = next((run.used for run in study.runs if run.name in exported.runs), {})
    return network_settings(study.config, exported.params, used)


def study_settings(study: Study) -> dict[str, Any]:
    """Returns what all of a study's runs have in common, and `space.KEY` for each searched key."""
    config = study.config
    left_out = {"space", "auto", "out", "workers", "tracking", "executor", *_NETWORK_SECTIONS}
    if study.command != "compare":
        left_out.add("compare")
    if config.capabilities.chooses_optimiser:
        left_out.add("lightning")
    if config.project.path is None:
        left_out.add("project")
    settings = flatten(config.model_dump(mode="json", exclude=left_out))
    unused = ["lightning.used"]  # it differs from run to run
    if not config.capabilities.splits_data:
        unused += [key for key in settings if is_under(key, "data") and key not in _OWN_DATA_KEYS]
    settings = {key: value for key, value in settings.items() if not is_under(key, *unused)}
    settings |= network_settings(config, {}, {})
    varying = _varying_keys(study)
    settings = {key: value for key, value in settings.items() if key not in varying}
    for key, dimension in config.space.dimensions.items():
        settings[f"space.{key}"] = dimension.model_dump(mode="json", exclude_defaults=True)
    return settings


def ranking_columns(study: Study) -> list[str]:
    """Returns the keys that tell trials apart, less the two factors of the learning rate."""
    keys = {key for run in study.runs if run.kind == "trial" for key in run.params}
    keys -= {"train.base_lr", "train.lr_multiplier"}
    return sorted(keys, key=lambda key: (key != "train.optimizer", key))


def _varying_keys(study: Study) -> set[str]:
    config = study.config
    keys = set(config.space.dimensions)
    if study.command == "compare":
        keys.update(config.compare.along)
        keys.update(key for arm in config.compare.chosen_arms for key in arm.set)
        if config.compare.over:
            keys.add(config.compare.over)
    if "train.optimizer" in keys and "train.base_lr" in config.auto:
        keys.add("train.base_lr")  # each optimiser has its own
    if keys & {"train.base_lr", "train.lr_multiplier"}:
        keys.add(LEARNING_RATE)
    if any(is_under(key, "reg.dropout.hidden") for key in keys):
        keys.add("reg.dropout.hidden")
    return keys
