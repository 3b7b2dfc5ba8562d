"""The kinds of model that train on regsweep's rows: a built-in network, and a user's module."""

from pathlib import Path

from ...config import Config, Setting
from ...config.auto import fit_to_data
from ...config.cohort import shared_settings
from ...config.limits import check_network_size
from ...config.member import Member
from ...config.space_checks import check_space
from ...core.errors import InputError
from ...data.dataset import Dataset
from ...data.load import IMAGE_KINDS, Given, Prepared, load_data
from ...executors.base import Executor
from ...executors.cohorts import CohortNeeds
from ...executors.scheduler import Scheduler
from ...export.package import write_model
from ...nn.plan import count_values, plan_layers
from ...results.study import Study
from ...scoring.metrics import check_metric, find_metric
from ...scoring.objective import Objective
from ..confirm.held_out import HeldOutRows, PredictedRows
from .base import ModelKind, refuse_unheeded


class _OnOurRows(ModelKind):
    data: Dataset

    def __init__(self, config: Config, given: Given, executor: Executor, scratch: Path) -> None:
        self._prepared = _load(config, given)
        self.data = self._prepared.dataset
        self.description = self._prepared.description
        self.config = _settle(config, self.data)
        metric = find_metric(self.config.metric)
        self.objective = Objective(
            name=self.config.metric, higher_is_better=metric.higher_is_better
        )

    def open_test_rows(self, scheduler: Scheduler, scratch: Path) -> HeldOutRows:
        return PredictedRows(self._prepared.held_out, self.data, scheduler, scratch)

    def export(self, out: Path, study: Study) -> None:
        write_model(out, self._prepared.encoders, self.data.folds)


class BuiltIn(_OnOurRows):
    def cohort_needs(self, member: Member) -> CohortNeeds:
        return built_in_needs(member, self.data)


class UserModule(_OnOurRows):
    def cohort_needs(self, member: Member) -> CohortNeeds:
        return CohortNeeds.alone(member)


def built_in_needs(member: Member, dataset: Dataset) -> CohortNeeds:
    plan = plan_layers(member.setting, dataset.input_shape, dataset.n_outputs)
    is_refit = member.fold >= dataset.n_folds  # it has more rows in an epoch
    return CohortNeeds(
        key=(plan, shared_settings(member.setting), is_refit),
        n_values=count_values(plan, member.setting.train.batch_size),
    )


def _load(config: Config, given: Given) -> Prepared:
    data = config.data
    task = find_metric(config.metric).task
    if data.task == "auto" and "metric" not in config.auto and data.name not in IMAGE_KINDS:
        data = data.model_copy(update={"task": task})
    return load_data(
        data,
        given,
        refit=config.export.kind == "refit" or config.compare.refit,
        for_own_model=not config.capabilities.builds_layers,
    )


def _settle(config: Config, dataset: Dataset) -> Config:
    shape = dataset.input_shape
    config = fit_to_data(config, dataset.task, dataset.n_train(), shape, dataset.n_folds_per_run)
    check_metric(config.metric, dataset.task)
    check_space(config)
    refuse_unheeded(config)
    if config.model.channels and len(shape) != 3:
        raise InputError(
            f"model={config.model.name} needs images, but a row has the shape {shape}; "
            "use model=mlp"
        )

    def count_weights(setting: Setting) -> int:
        plan = plan_layers(setting, shape, dataset.n_outputs)
        return sum(layer.n_rows * layer.fan_in for layer in plan)

    check_network_size(config, count_weights)
    return config
