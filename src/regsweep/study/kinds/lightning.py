"""A user's own LightningModule, which brings its data, loss and optimiser."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...config import Config
from ...config.catalogue import OFF
from ...config.keys import is_under, lookup
from ...config.member import Member
from ...config.space import Choices, Range
from ...config.targets import needs_hydra
from ...core.errors import InputError, RegsweepError
from ...core.files import link_or_copy
from ...core.usercode import split_source
from ...data.description import DataDescription
from ...data.load import Given
from ...data.loaders import Survey, UserLoaders
from ...executors.base import Executor, Failure
from ...executors.cohorts import CohortNeeds
from ...executors.scheduler import Scheduler
from ...results import folder
from ...results.study import Study
from ...scoring.objective import Objective
from ...trainers.jobs import SampleJob
from ...trainers.lightning.logged import is_higher_better
from ..confirm.held_out import HeldOutRows, LoggedRows
from .base import ModelKind, refuse_unheeded
from .lightning_space import fit_space

_DEFAULTS = {
    "metric": "val_loss",
    "train.epochs": 20,
    "search.trials": 24,
    # A trial is pruned only against the rounds that ended before it began.
    "search.round_size": 2,
}
_DROPOUT = "reg.dropout.hidden"
# With these, and its own dropout rates, regsweep does nothing to a module's training.
_UNTOUCHED = OFF | {
    "reg.dropout.layers": {},
    "reg.dropout.noise": "bernoulli",
    "reg.dropout.mask": "example",
    "train.lr_multiplier": 1.0,
    "train.backbone_lr": 1.0,
    "train.layer_lr": {},
}


class UserLightning(ModelKind):
    data: UserLoaders

    def __init__(self, config: Config, given: Given, executor: Executor, scratch: Path) -> None:
        config = _with_defaults(config)
        loaders = _name_loaders(config)
        survey = executor.submit(_survey_job(config), executor.share(loaders, scratch)).result()
        if isinstance(survey, Failure):
            error = InputError if survey.is_explained else RegsweepError
            raise error(survey.reason)
        self._own_dropout = survey.dropout or 0.0
        self.config = _settle(config, survey)
        self.objective = Objective(
            name=config.metric, higher_is_better=self.config.lightning.direction == "max"
        )
        self.data = replace(
            loaders,
            sets_batch_size=loaders.sets_batch_size or _is_searched(config, "train.batch_size"),
            draws=survey.draws,
            own_dropout=self._own_dropout if _DROPOUT in config.auto else None,
            arguments=self.config.lightning.arguments,
        )
        self.description = _describe(self.config, survey)

    def as_written(self) -> dict[str, Any]:
        values = _UNTOUCHED | {_DROPOUT: self._own_dropout}
        tree = self.config.model_dump()
        return {
            key: value
            for key, value in values.items()
            if value != lookup(tree, key) or key in self.config.space.dimensions
        }

    def cohort_needs(self, member: Member) -> CohortNeeds:
        return CohortNeeds.alone(member)

    def open_test_rows(self, scheduler: Scheduler, scratch: Path) -> HeldOutRows:
        return LoggedRows(scheduler)

    def export(self, out: Path, study: Study) -> None:
        assert study.summary
        key = next(run.members[0] for run in study.runs if run.name in study.summary.exported.runs)
        members = folder.open_members(out)
        (out / folder.MODEL).mkdir()
        checkpoint = members.state_path(key, members.progress(key))
        link_or_copy(checkpoint, out / folder.MODEL / "model.ckpt")


def _is_searched(config: Config, key: str) -> bool:
    return any(is_under(name, key) for name in config.space.dimensions)


def _with_defaults(config: Config) -> Config:
    """Refuses what would have no effect, and chooses the settings that need no look at the code."""
    refuse_unheeded(config)
    if config.export.kind == "refit":
        raise InputError(
            "export.kind=refit needs regsweep's own splits; "
            "your LightningModule exports its checkpoint"
        )
    chosen: dict[str, Any] = {key: value for key, value in _DEFAULTS.items() if key in config.auto}
    epochs = config.space.dimensions.get("train.epochs")
    if "train.epochs" in chosen and isinstance(epochs, Range):
        chosen["train.epochs"] = min(chosen["train.epochs"], round(epochs.high))
    if "search.baseline_trials" in config.auto:
        chosen["search.baseline_trials"] = chosen.get("search.trials", config.search.trials)
    for section, arguments in (("model", config.model.args), ("data", config.data.args)):
        is_nested = any(isinstance(value, dict | list) for value in arguments.values())
        if config.project.path and is_nested and not needs_hydra(arguments):
            # The class expects Hydra's containers, also when it is trained from best.yaml.
            chosen[f"{section}.args._convert_"] = "none"
    return config.with_values(chosen | {"export.kind": "single", "lightning.used": {}})


def _name_loaders(config: Config) -> UserLoaders:
    """Returns them as the survey needs them, with dropout and batch size left to the module."""
    split = config.lightning.split_args
    return UserLoaders(
        source=config.data.source,
        metric=config.metric,
        test_metric=config.lightning.test_metric,
        sets_batch_size="train.batch_size" not in config.auto,
        split_seed=split.get("seed", config.seed) if split else config.seed,
        split_args=split.get("model", {}) if split else None,
        own_dropout=0.0,
        arguments=config.lightning.arguments,
    )


def _survey_job(config: Config) -> SampleJob:
    def member_with(values: dict[str, Any]) -> Member:
        setting = config.with_values(values).with_values(_UNTOUCHED).setting
        return Member(run="sample", setting=setting, seed=config.seed, fold=0)

    variations = {}
    for key, dimension in config.space.dimensions.items():
        if is_under(key, "model.args", "data.args", "project.args"):
            values = dimension.choices if isinstance(dimension, Choices) else dimension.ends
            needed = {parent: allowed[0] for parent, allowed in dimension.when.items()}
            variations[key] = tuple(member_with(needed | {key: value}) for value in values)
    return SampleJob(member_with({}), variations)


def _settle(config: Config, survey: Survey) -> Config:
    """Chooses the settings that depend on the module."""
    backbone = _choose_backbone(config, survey)
    left: dict[str, Any] = {
        _DROPOUT: survey.dropout or 0.0,
        "reg.decay_to": "start" if backbone else "zero",
        "train.batch_size": survey.batch_size or config.train.batch_size,
    }
    max_steps = config.lightning.trainer.get("max_steps") or -1
    if max_steps > 0:
        left["train.epochs"] = math.ceil(max_steps / survey.steps_per_epoch)
    values = {key: value for key, value in left.items() if key in config.auto}
    values["space"] = fit_space(config, survey)
    values["lightning.direction"] = _choose_direction(config, survey)
    values["lightning.arguments"] = _choose_arguments(config, survey)
    if config.train.backbone_lr != 1 or _is_searched(config, "train.backbone_lr"):
        values["train.backbone"] = backbone
    if values["lightning.arguments"]["lr"]:
        values |= {f"model.args.{name}": value for name, value in survey.defaults.items()}
    config = config.with_values(values)
    if survey.draws_split and config.lightning.split_args is None:
        split = {"seed": config.seed, "model": config.model.args}
        config = config.with_values({"lightning.split_args": split})
    return config


def _choose_backbone(config: Config, survey: Survey) -> list[str]:
    backbone = config.train.backbone or survey.backbone
    if not backbone and (
        config.train.backbone_lr != 1 or _is_searched(config, "train.backbone_lr")
    ):
        raise InputError(
            f"train.backbone_lr has no effect: no pretrained layers were found in "
            f"{config.model.source}; name them, as in train.backbone=[encoder]"
        )
    return backbone


def _choose_arguments(config: Config, survey: Survey) -> dict[str, str | None]:
    arguments = dict(survey.arguments)
    for role, name in config.lightning.arguments.items():
        if role not in arguments:
            raise InputError(f"lightning.arguments.{role}: give {' or '.join(arguments)}")
        if name != arguments[role]:
            raise InputError(
                f"lightning.arguments.{role}={name}: changing model.args.{name} does not change "
                f"every such rate alike; set lightning.arguments.{role}=null"
            )
    # The key that is searched holds the rate, then.
    if f"model.args.{arguments['dropout']}" in config.space.dimensions:
        arguments["dropout"] = None
    return arguments


def _choose_direction(config: Config, survey: Survey) -> str:
    if config.lightning.direction != "auto":
        return config.lightning.direction
    is_higher = is_higher_better(config.metric)
    if is_higher is None:
        is_higher = survey.higher_is_better
    if is_higher is None:
        raise InputError(
            f"metric={config.metric}: is lower or higher better? Set lightning.direction=min or max"
        )
    return "max" if is_higher else "min"


def _describe(config: Config, survey: Survey) -> DataDescription:
    sizes = survey.sizes
    counts = ", ".join(f"{count:,} {split} rows" for split, count in sizes.items() if count)
    _, name = split_source(config.data.source or config.model.source or "")
    return DataDescription(
        name=name,
        task="own",
        digest=survey.digest,
        test_digest=survey.test_digest,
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
