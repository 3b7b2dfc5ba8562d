"""What `auto` means for each setting that may be left to regsweep."""

import itertools
import math
from typing import Any

from .catalogue import OFF
from .optimisers import OPTIMISERS
from .schema import Config

# These stand until the space or the data says otherwise.
FALLBACKS: dict[str, Any] = {
    **OFF,
    "reg.dropout.scaling": "inverted",
    "reg.decay_to": "zero",
    "train.optimizer": "sgd",
    "train.base_lr": OPTIMISERS["sgd"].base_lr,
    "train.lr_multiplier": 1.0,
    "train.backbone_lr": 1.0,
    "train.momentum": 0.9,
    "train.epochs": 30,
    "train.batch_size": 128,
    "model.hidden": [256, 256],
    "metric": "log_loss",
    "search.trials": 48,
    "search.round_size": 8,
    "search.baseline_trials": 48,
}
CONVNET_HIDDEN = [128]
# What one run on a table may cost, in floating-point operations: about two seconds of one core.
_TABLE_RUN_FLOPS = 1.8e11
_FEWEST_EPOCHS, _MOST_EPOCHS = 6, 40


def fit_to_data(
    config: Config, task: str, n_train: int, input_shape: tuple[int, ...], n_folds: int
) -> Config:
    """Chooses the `auto` settings that depend on the data's task and sizes, never its contents."""
    is_table = len(input_shape) == 1
    hidden = _choose_hidden(config, is_table, n_train)
    if is_table:
        n_weights = sum(a * b for a, b in itertools.pairwise([*input_shape, *hidden]))
        epochs = _TABLE_RUN_FLOPS / (6 * n_weights * n_train * n_folds)
    else:
        epochs = 4_500 / math.sqrt(n_train)
    trials = _choose_trials(n_train, is_costly=is_table and epochs < 2 * _MOST_EPOCHS)
    baseline_trials = trials if "search.trials" in config.auto else config.search.trials
    chosen = {
        "metric": "log_loss" if task == "classification" else "rmse",
        "model.hidden": hidden,
        "train.batch_size": _choose_batch_size(n_train),
        "train.epochs": max(_FEWEST_EPOCHS, min(_MOST_EPOCHS, round(epochs))),
        "search.trials": trials,
        "search.round_size": 32 if config.device == "cuda" else 8,  # a GPU wants large cohorts
        "search.baseline_trials": baseline_trials,
    }
    if not config.capabilities.builds_layers:
        del chosen["model.hidden"]
    return config.with_values({key: value for key, value in chosen.items() if key in config.auto})


def _choose_hidden(config: Config, is_table: bool, n_train: int) -> list[int]:
    if config.model.name == "convnet":
        return CONVNET_HIDDEN
    if is_table or n_train < 4_000:
        return [128, 128]
    return [256, 256]


def _choose_batch_size(n_train: int) -> int:
    if n_train < 4_000:
        return 64
    if n_train < 60_000:
        return 128
    return 512


def _choose_trials(n_train: int, *, is_costly: bool) -> int:
    if n_train < 30_000 and not is_costly:
        return 48
    if n_train < 100_000:
        return 40
    if n_train < 500_000:
        return 32
    return 16
