"""Opens a study of a user's own LightningModule: its settings, its objective and its data."""

import re
from pathlib import Path

from ..config import Config
from ..data.description import DataDescription
from ..data.own import OwnData
from ..errors import InputError
from ..executors.base import Executor, Failure
from ..jobs import SampleJob
from ..records import Member, Objective
from ..usercode import split_source

_SEARCHABLE = (
    *("model.args.", "reg.dropout.hidden", "reg.dropout.noise", "reg.dropout.mask", "reg.l1", "reg.l2"),
    *("reg.weight_decay", "reg.max_norm", "reg.penalise_biases"),
    *("train.lr_multiplier", "train.epochs", "train.batch_size", "train.patience", "train.restore_best"),
)
_LOWER = r"loss|err|mse|mae|mape|nll|perplexity|wer|cer"
_HIGHER = r"acc|auc|auroc|f1|r2|iou|dice|precision|recall|bleu|psnr|ssim"
_DEFAULTS = {"metric": "val_loss", "search.trials": 24, "train.epochs": 20}


def settle_own(config: Config) -> Config:
    """Refuses what would have no effect on the module, and chooses the `auto` settings."""
    for key in config.space.dimensions:
        if not key.startswith(_SEARCHABLE):
            raise InputError(
                f"{key} is searched, but has no effect on your own LightningModule; use space=lightning, or search "
                "its constructor's arguments as model.args.NAME"
            )
    dropout = config.reg.dropout
    unheeded = {
        "reg.dropout.input": dropout.input,
        "reg.dropout.scaling": dropout.scaling == "original",
        "reg.dropout.widen": dropout.widen,
        "reg.dropout.mc_samples": dropout.mc_samples,
        "train.label_smoothing": config.train.label_smoothing,
        "export.kind": config.export.kind == "refit",
    }
    for key in (key for key, is_set in unheeded.items() if is_set):
        raise InputError(f"{key} cannot be applied to your own LightningModule; see docs/own-models.md for what can")
    config = config.with_values({key: value for key, value in _DEFAULTS.items() if key in config.auto})
    follows = {"search.baseline_trials": config.search.trials} if "search.baseline_trials" in config.auto else {}
    return config.with_values(follows | {"export.kind": "single"})


def own_objective(config: Config) -> Objective:
    direction = config.lightning.direction
    if direction == "auto":
        is_lower, is_higher = (bool(re.search(words, config.metric, re.IGNORECASE)) for words in (_LOWER, _HIGHER))
        if is_lower == is_higher:
            raise InputError(f"metric={config.metric}: is lower or higher better? Set lightning.direction=min or max")
        direction = "min" if is_lower else "max"
    return Objective(name=config.metric, higher_is_better=direction == "max")


def open_own_data(config: Config, executor: Executor, scratch: Path) -> tuple[OwnData, DataDescription]:
    sets_batch_size = "train.batch_size" in config.space.dimensions or "train.batch_size" not in config.auto
    data = OwnData(
        config.data.source, config.data.args, sets_batch_size, config.lightning.trainer, config.lightning.test_metric
    )
    job = SampleJob(Member(run="sample", setting=config.setting, seed=0, fold=0))
    result = executor.submit(job, executor.share(data, scratch)).result()
    if isinstance(result, Failure):
        raise InputError(result.reason)
    digest, sizes = result
    counts = ", ".join(f"{count:,} {split} rows" for split, count in sizes.items() if count)
    return data, DataDescription(
        name=split_source(config.data.source or config.model.source or "")[1],
        task="own",
        digest=digest,
        class_counts=(),
        input_shape=(),
        n_train=sizes["train"],
        n_val=sizes["val"],
        n_test=sizes["test"],
        n_folds=1,
        split=f"{counts or 'rows'}, from its own dataloaders",
        n_duplicates=0,
        leaks=(),
    )
