"""A user's own LightningModule, which brings its data, loss and optimiser."""

import re
from pathlib import Path

from ...config import Config
from ...config.member import Member
from ...core.errors import InputError
from ...core.usercode import split_source
from ...data.description import DataDescription
from ...data.load import Given
from ...data.loaders import UserLoaders
from ...executors.base import Executor, Failure
from ...executors.cohorts import CohortNeeds
from ...executors.scheduler import Scheduler
from ...results import folder
from ...results.study import Study
from ...scoring.objective import Objective
from ...trainers.jobs import SampleJob
from ...trainers.lightning.checkpoints import unpack_files
from ..confirm.held_out import HeldOutRows, LoggedRows
from .base import ModelKind, refuse_unheeded

_LOWER = r"loss|err|mse|mae|mape|nll|perplexity|wer|cer"
_HIGHER = r"acc|auc|auroc|f1|r2|iou|dice|precision|recall|bleu|psnr|ssim"
_DEFAULTS = {"metric": "val_loss", "search.trials": 24, "train.epochs": 20}


class UserLightning(ModelKind):
    data: UserLoaders

    def __init__(self, config: Config, given: Given, executor: Executor, scratch: Path) -> None:
        self.config = _settle(config)
        self.objective = _find_objective(self.config)
        self.data = _name_loaders(self.config)
        member = Member(run="sample", setting=self.config.setting, seed=0, fold=0)
        result = executor.submit(SampleJob(member), executor.share(self.data, scratch)).result()
        if isinstance(result, Failure):
            raise InputError(result.reason)
        self.description = _describe(self.config, *result)

    def cohort_needs(self, member: Member) -> CohortNeeds:
        return CohortNeeds.alone(member)

    def open_test_rows(self, scheduler: Scheduler, scratch: Path) -> HeldOutRows:
        return LoggedRows(scheduler)

    def export(self, out: Path, study: Study) -> None:
        assert study.summary
        key = next(run.members[0] for run in study.runs if run.name in study.summary.exported.runs)
        members = folder.open_members(out)
        state = members.state_path(key, members.progress(key)).read_bytes()
        (checkpoint,) = unpack_files(state).values()
        (out / folder.MODEL).mkdir()
        (out / folder.MODEL / "model.ckpt").write_bytes(checkpoint)


def _settle(config: Config) -> Config:
    """Refuses what would have no effect on the module, and chooses the `auto` settings."""
    refuse_unheeded(config)
    if config.export.kind == "refit":
        raise InputError(
            "export.kind=refit needs regsweep's own splits; "
            "your LightningModule exports its checkpoint"
        )
    chosen = {key: value for key, value in _DEFAULTS.items() if key in config.auto}
    if "search.baseline_trials" in config.auto:
        chosen["search.baseline_trials"] = chosen.get("search.trials", config.search.trials)
    return config.with_values(chosen | {"export.kind": "single"})


def _find_objective(config: Config) -> Objective:
    name = config.metric
    if config.lightning.direction != "auto":
        return Objective(name=name, higher_is_better=config.lightning.direction == "max")
    is_lower = bool(re.search(_LOWER, name, re.IGNORECASE))
    is_higher = bool(re.search(_HIGHER, name, re.IGNORECASE))
    if is_lower == is_higher:
        raise InputError(
            f"metric={name}: is lower or higher better? Set lightning.direction=min or max"
        )
    return Objective(name=name, higher_is_better=is_higher)


def _name_loaders(config: Config) -> UserLoaders:
    is_searched = "train.batch_size" in config.space.dimensions
    return UserLoaders(
        source=config.data.source,
        args=config.data.args,
        sets_batch_size=is_searched or "train.batch_size" not in config.auto,
        trainer_args=config.lightning.trainer,
        test_metric=config.lightning.test_metric,
    )


def _describe(config: Config, digest: str, sizes: dict[str, int]) -> DataDescription:
    counts = ", ".join(f"{count:,} {split} rows" for split, count in sizes.items() if count)
    _, name = split_source(config.data.source or config.model.source or "")
    return DataDescription(
        name=name,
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
