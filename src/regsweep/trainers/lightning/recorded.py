"""The settings that are true of a LightningModule's run. Nothing here imports PyTorch."""

from collections.abc import Mapping
from typing import Any

from ...config import Config
from .treatment import Treatment

_SECTIONS = {"seed", "metric", "data", "model", "reg", "train", "lightning"}


def true_settings(
    config: Config, params: Mapping[str, Any], used: Mapping[str, Any]
) -> dict[str, Any]:
    """Returns the tree of `best.yaml`, without the keys that never reach the module.

    Args:
        used: As in `Run.used`. It becomes `lightning.used`.
    """
    tree = config.with_values(params).model_dump(mode="json", include=_SECTIONS)
    tree["data"] = _only(tree["data"], {"name", "source", "args"})
    tree["model"] = _only(tree["model"], {"name", "source", "args"})
    train_keys = set(Treatment.model_fields)
    if not is_left_to_module(config, params, "train.batch_size"):
        train_keys.add("batch_size")
    tree["train"] = _only(tree["train"], train_keys)
    if is_left_to_module(config, params, "reg.dropout.hidden"):
        tree["reg"]["dropout"]["hidden"] = "auto"
    tree["lightning"]["used"] = dict(used)
    return tree


def is_left_to_module(config: Config, params: Mapping[str, Any], key: str) -> bool:
    return key in config.auto and not any(f"{name}.".startswith(f"{key}.") for name in params)


def _only(section: dict[str, Any], keys: set[str]) -> dict[str, Any]:
    return {key: value for key, value in section.items() if key in keys}
