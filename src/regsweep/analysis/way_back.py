"""Spells a LightningModule's recommended settings for the user's own command or script."""

import shlex
from collections.abc import Mapping
from typing import Any

from ..config import Config
from ..config.catalogue import OFF
from ..config.keys import assign, lookup
from ..config.project_keys import own_overrides
from ..config.targets import has_target
from ..core.usercode import split_source
from ..trainers.lightning.recorded import is_left_to_module
from ..trainers.lightning.treatment import own_argument_values

_DROPOUT = "reg.dropout.hidden"


def describe_way_back(
    config: Config, params: Mapping[str, Any], used: Mapping[str, Any], best_path: str
) -> list[str]:
    """Returns lines for the summary, of which the indented ones are to be copied."""
    if config.capabilities.chooses_optimiser:
        return []
    chosen = config.with_values(params)
    sets_dropout = not is_left_to_module(config, params, _DROPOUT)
    rates = own_argument_values(chosen.setting, config.lightning.arguments, sets_dropout)
    values = dict(params) | {f"model.args.{name}": value for name, value in rates.items()}
    if not is_left_to_module(config, params, "train.batch_size"):
        values["train.batch_size"] = chosen.train.batch_size
    if config.project.path is None:
        lines = _as_python(chosen, values, best_path)
        return ["To train with these settings in your own script:", *(f"  {x}" for x in lines)]
    words = own_overrides(config, values)
    sets_layers = sets_dropout and config.lightning.arguments.get("dropout") not in rates
    if sets_layers or _needs_callback(chosen):
        callback = {"_target_": "regsweep.ApplySettings", "settings": best_path}
        added = {f"lightning.callbacks.regsweep.{key}": value for key, value in callback.items()}
        words = own_overrides(config, values | added)
    if not words:
        return []
    return [
        f"To train with these settings, add this to your own command (with seed {config.seed}, "
        "it repeats the trial):",
        f"  {shlex.join(words)}",
    ]


def _needs_callback(chosen: Config) -> bool:
    """Says whether anything but `reg.dropout.hidden` is left that no argument holds."""
    tree = chosen.model_dump()
    train = chosen.train
    dropout = chosen.reg.dropout
    return any(
        [
            *(lookup(tree, key) != off for key, off in OFF.items() if key != _DROPOUT),
            dropout.layers,
            (dropout.noise, dropout.mask) != ("bernoulli", "example"),
            train.lr_multiplier != 1 and not chosen.lightning.arguments.get("lr"),
            train.backbone_lr != 1,
            train.layer_lr,
            train.patience is not None,
        ]
    )


def _as_python(chosen: Config, values: Mapping[str, Any], best_path: str) -> list[str]:
    tree = chosen.model_dump()
    for key, value in values.items():
        if key.startswith("model.args."):
            assign(tree, key, value)
    if "train.batch_size" in values:
        owner = "data" if chosen.data.source else "model"
        tree[owner]["args"]["batch_size"] = values["train.batch_size"]
    lines = [f"seed_everything({chosen.seed}, workers=True)"]
    for name in ("data", "model"):
        if tree[name]["source"]:
            _, factory = split_source(tree[name]["source"])
            lines.append(f"{name} = {factory}({_spell_arguments(tree[name]['args'])})")
    arguments = _spell_arguments({"max_epochs": chosen.train.epochs} | chosen.lightning.trainer)
    callbacks = [_spell(node) for node in chosen.lightning.callbacks.values() if has_target(node)]
    callbacks.append(f"regsweep.ApplySettings({best_path!r})")
    lines.append(f"trainer = Trainer({arguments}, callbacks=[{', '.join(callbacks)}])")
    lines.append(f"trainer.fit(model{', data' if chosen.data.source else ''})")
    return lines


def _spell_arguments(arguments: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={_spell(value)}" for name, value in arguments.items())


def _spell(value: Any) -> str:
    return f"hydra.utils.instantiate({value!r})" if has_target(value) else repr(value)
