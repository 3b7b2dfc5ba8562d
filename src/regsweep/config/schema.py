"""The whole typed config."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from .capabilities import BUILT_IN, USER_LIGHTNING, USER_MODULE, Capabilities
from .compare import CompareConfig
from .data import DataConfig
from .keys import assign
from .links import follow
from .optimisers import OPTIMISERS
from .project_keys import ProjectConfig
from .section import Count, CountOrZero, Fraction, NonNegative, Seconds, Section
from .space import Space
from .training import Setting, TrainingSections


class SearchConfig(Section):
    trials: Count
    baseline_trials: CountOrZero
    timeout: Seconds | None
    sampler: Literal["tpe", "gp", "random", "grid"]
    pruner: Literal["halving", "none"]
    round_size: Count
    rungs: list[Fraction]
    keep: Fraction
    leeway: NonNegative
    check_effect: bool


class ConfirmConfig(Section):
    seeds: CountOrZero
    finalists: Count
    # The defaults here are those of a study that was stored without these keys.
    effects: bool = False
    extra_seeds: CountOrZero = 0

    @model_validator(mode="after")
    def _check_spread_is_measurable(self) -> Self:
        if self.seeds == 1:
            raise ValueError(
                "confirm.seeds=1: one seed shows no spread; "
                "use 2 or more, or 0 to skip confirmation"
            )
        return self


class ExportConfig(Section):
    kind: Literal["ensemble", "single", "refit"]
    register_as: str | None


class LightningConfig(Section):
    direction: Literal["auto", "min", "max"]
    test_metric: str | None
    trainer: dict[str, Any]
    callbacks: dict[str, Any] = Field(default_factory=dict)
    arguments: dict[str, str | None] = Field(default_factory=dict)
    used: dict[str, Any] = Field(default_factory=dict)
    split_args: dict[str, Any] | None = None


class TrackingConfig(Section):
    enabled: bool
    uri: str | None
    experiment: str


class ExecutorConfig(Section):
    name: Literal["local", "ray"]
    address: str | None = None


class Config(TrainingSections):
    """A validated config.

    Attributes:
        auto: The keys that were left to regsweep. Each holds a usable value all the same;
            see `config.auto`.
        links: The keys whose value follows a key that is searched; see `config.links`.
    """

    seed: CountOrZero
    out: str | None
    metric: str
    workers: Literal["auto"] | Count
    device: Literal["auto", "cpu", "cuda"]
    data: DataConfig
    space: Space
    search: SearchConfig
    confirm: ConfirmConfig
    export: ExportConfig
    tracking: TrackingConfig
    executor: ExecutorConfig
    lightning: LightningConfig
    compare: CompareConfig
    project: ProjectConfig = ProjectConfig()
    auto: list[str]
    links: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check_own_data_has_own_model(self) -> Self:
        if self.capabilities is USER_LIGHTNING and not self.model.source:
            raise ValueError(
                "your own data module needs your own LightningModule; add model=FILE.py:CLASS"
            )
        return self

    @property
    def capabilities(self) -> Capabilities:
        """The kind of model. It is decided here, and nowhere else."""
        if self.data.name == "own":
            return USER_LIGHTNING
        return USER_MODULE if self.model.source else BUILT_IN

    @property
    def setting(self) -> Setting:
        return Setting(
            model=self.model,
            reg=self.reg,
            train=self.train,
            data_args=self.data.args,
            trainer_args=self.lightning.trainer,
            callbacks=self.lightning.callbacks,
        )

    def with_values(self, values: Mapping[str, Any]) -> "Config":
        """Returns a validated copy with some dotted keys changed."""
        tree: dict[str, Any] = self.model_dump(exclude={"space", "compare"})
        tree |= {"space": self.space, "compare": self.compare}
        dropout = tree["reg"]["dropout"]
        # Sorted, so that a whole list is set before one of its items.
        for key, value in sorted(values.items()):
            if key.startswith("reg.dropout.hidden.") and not isinstance(dropout["hidden"], list):
                n_layers = len(tree["model"]["channels"] + tree["model"]["hidden"])
                dropout["hidden"] = [dropout["hidden"]] * n_layers
            assign(tree, key, deepcopy(value) if isinstance(value, list | dict) else value)
        optimiser = OPTIMISERS.get(tree["train"]["optimizer"])
        if optimiser and "train.base_lr" in self.auto and "train.base_lr" not in values:
            tree["train"]["base_lr"] = optimiser.base_lr
        tree["links"] = {key: link for key, link in self.links.items() if key not in values}
        for key, link in tree["links"].items():
            assign(tree, key, follow(link, tree))
        return Config.parse(tree)
