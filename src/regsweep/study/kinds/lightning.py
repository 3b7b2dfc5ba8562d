"""Opens a study of a user's own LightningModule: its settings, its objective and its data."""

import re
from pathlib import Path

from ...config import Config
from ...config.compose import load_config
from ...config.keys import lookup
from ...config.member import Member
from ...core.errors import InputError
from ...core.usercode import split_source
from ...data.description import DataDescription
from ...data.loaders import UserLoaders
from ...executors.base import Executor, Failure
from ...scoring.objective import Objective
from ...trainers.jobs import SampleJob

BUILT_IN_ONLY = ("model.hidden", "model.activation", "model.maxout_pieces", "reg.dropout.widen")
_NOT_FOR_LIGHTNING = (
    *BUILT_IN_ONLY,
    *(
        "reg.dropout.input",
        "reg.dropout.scaling",
        "reg.dropout.mc_samples",
        "train.optimizer",
        "train.base_lr",
    ),
    *(
        "train.momentum",
        "train.schedule",
        "train.warmup",
        "train.label_smoothing",
        "data.path",
        "data.val_path",
    ),
    *(
        "data.test_path",
        "data.folds",
        "data.train_size",
        "data.val_fraction",
        "data.test_fraction",
        "data.split_seed",
    ),
    *("data.class_weights", "train.bootstrap", "compare.refit"),
)
_LOWER = r"loss|err|mse|mae|mape|nll|perplexity|wer|cer"
_HIGHER = r"acc|auc|auroc|f1|r2|iou|dice|precision|recall|bleu|psnr|ssim"
_DEFAULTS = {"metric": "val_loss", "search.trials": 24, "train.epochs": 20}


def refuse_unheeded(config: Config, keys: tuple[str, ...], what: str) -> None:
    """Refuses a search over any of these keys, or a value other than its default."""
    ours, defaults = config.model_dump(), load_config().model_dump()
    for key in keys:
        is_searched = any(f"{name}.".startswith(f"{key}.") for name in config.space.dimensions)
        if is_searched or lookup(ours, key) not in (lookup(defaults, key), config.data.dir):
            raise InputError(
                f"{key} is {'searched' if is_searched else 'set'}, but has no effect on {what}; leave it out, and give "
                "your constructors' arguments as model.args.NAME or data.args.NAME"
            )


def settle_own(config: Config) -> Config:
    """Refuses what would have no effect on the module, and chooses the `auto` settings."""
    refuse_unheeded(config, _NOT_FOR_LIGHTNING, "your own LightningModule")
    if config.export.kind == "refit":
        raise InputError(
            "export.kind=refit needs regsweep's own splits; your LightningModule exports its checkpoint"
        )
    config = config.with_values(
        {key: value for key, value in _DEFAULTS.items() if key in config.auto}
    )
    follows = (
        {"search.baseline_trials": config.search.trials}
        if "search.baseline_trials" in config.auto
        else {}
    )
    return config.with_values(follows | {"export.kind": "single"})


def own_objective(config: Config) -> Objective:
    direction = config.lightning.direction
    if direction == "auto":
        is_lower, is_higher = (
            bool(re.search(words, config.metric, re.IGNORECASE)) for words in (_LOWER, _HIGHER)
        )
        if is_lower == is_higher:
            raise InputError(
                f"metric={config.metric}: is lower or higher better? Set lightning.direction=min or max"
            )
        direction = "min" if is_lower else "max"
    return Objective(name=config.metric, higher_is_better=direction == "max")


def open_own_data(
    config: Config, executor: Executor, scratch: Path
) -> tuple[UserLoaders, DataDescription]:
    sets_batch_size = (
        "train.batch_size" in config.space.dimensions or "train.batch_size" not in config.auto
    )
    data = UserLoaders(
        config.data.source,
        config.data.args,
        sets_batch_size,
        config.lightning.trainer,
        config.lightning.test_metric,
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
