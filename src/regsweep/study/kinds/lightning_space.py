"""Fits the built-in spaces to a LightningModule. A range that the user has changed is kept."""

from typing import Any

from ...config import Config
from ...config.compose import load_config
from ...config.space import Dimension, Range, Space
from ...core.errors import InputError
from ...data.loaders import Survey
from ...nn.user.names import NO_LAYER_FOR_MAX_NORM

_DROPOUT = "reg.dropout.hidden"
_MULTIPLIER = "train.lr_multiplier"
_HIGHEST_PRETRAINED_MULTIPLIER = 5.0
# The rates for which conf/space/finetune.yaml is written.
_FINETUNE_RATES = {"Adam": 1e-3, "AdamW": 1e-3, "NAdam": 1e-3, "RAdam": 1e-3, "SGD": 1e-2}


def fit_space(config: Config, survey: Survey) -> Space:
    dimensions = dict(config.space.dimensions)
    recipes = config.space.recipes
    general = _unchanged_keys(config, "lightning")
    finetune = _unchanged_keys(config, "finetune")
    if _DROPOUT in dimensions and (survey.dropout is None or survey.dropout_keys):
        if _DROPOUT in general | finetune:
            del dimensions[_DROPOUT]
        elif survey.dropout_keys:
            raise InputError(
                f"space.{_DROPOUT} would override the rates that space.{survey.dropout_keys[0]} "
                "sets; search one of them"
            )
    if "reg.max_norm" in general and survey.largest_norm is None:
        del dimensions["reg.max_norm"]
    elif "reg.max_norm" in general:
        # No limit in the range touches the starting weights.
        factor = max(1.0, 1.01 * (survey.largest_norm or 0))
        dimensions["reg.max_norm"] = _scaled(dimensions["reg.max_norm"], factor)
    elif survey.largest_norm is None and (config.reg.max_norm or "reg.max_norm" in dimensions):
        raise InputError(NO_LAYER_FOR_MAX_NORM)
    if _MULTIPLIER in general and survey.backbone:
        highest = {"high": _HIGHEST_PRETRAINED_MULTIPLIER}
        dimensions[_MULTIPLIER] = dimensions[_MULTIPLIER].model_copy(update=highest)
    if _MULTIPLIER in finetune and survey.used["optimizer"] in _FINETUNE_RATES:
        factor = _FINETUNE_RATES[survey.used["optimizer"]] / survey.used["lr"]
        dimensions[_MULTIPLIER] = _scaled(dimensions[_MULTIPLIER], factor)
        recipes = [_with_scaled_multiplier(recipe, factor) for recipe in recipes]
    return Space(dimensions=dimensions, recipes=recipes)


def _unchanged_keys(config: Config, space: str) -> set[str]:
    if not config.space.dimensions:
        return set()
    built_in = load_config({"space": space}).space.dimensions
    return {key for key, found in config.space.dimensions.items() if found == built_in.get(key)}


def _scaled(dimension: Dimension, factor: float) -> Dimension:
    assert isinstance(dimension, Range)
    ends = {"low": _rounded(dimension.low * factor), "high": _rounded(dimension.high * factor)}
    return dimension.model_copy(update=ends)


def _with_scaled_multiplier(recipe: dict[str, Any], factor: float) -> dict[str, Any]:
    if _MULTIPLIER not in recipe:
        return recipe
    return recipe | {_MULTIPLIER: _rounded(recipe[_MULTIPLIER] * factor)}


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
