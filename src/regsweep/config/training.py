"""The sections that say how one network is built and trained: `model`, `reg` and `train`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from .declarations import PER_MEMBER
from .optimisers import OptimiserName
from .regularisers import LABEL_SMOOTHING, RegConfig
from .section import Count, Positive, Probability, Section, show


class ModelConfig(Section):
    name: Literal["mlp", "convnet", "own"]
    hidden: list[Count]
    activation: Literal["relu", "maxout", "sigmoid", "tanh", "gelu", "silu"]
    maxout_pieces: Count
    channels: list[Count]
    source: str | None
    args: dict[str, Any]

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if (self.name == "own") != (self.source is not None):
            raise ValueError(
                f"model.source={show(self.source)}: name your own model as in model=net.py:Net"
            )
        if self.args and not self.source:
            raise ValueError(
                f"model.args={show(self.args)}: "
                "only your own model (model=net.py:Net) takes arguments"
            )
        if (self.name == "convnet") != bool(self.channels):
            raise ValueError(
                f"model.channels={show(self.channels)}: "
                "give channels for model=convnet, and only for it"
            )
        return self


class TrainConfig(Section):
    optimizer: OptimiserName
    base_lr: Annotated[Positive, PER_MEMBER]
    lr_multiplier: Annotated[Positive, PER_MEMBER]
    momentum: Annotated[Probability, PER_MEMBER]
    schedule: Annotated[Literal["linear", "cosine", "constant"], PER_MEMBER]
    warmup: Annotated[Probability, PER_MEMBER]
    epochs: Count
    batch_size: Count
    patience: Annotated[Count | None, PER_MEMBER]
    restore_best: Annotated[bool, PER_MEMBER]
    label_smoothing: Annotated[Probability, LABEL_SMOOTHING, PER_MEMBER] = 0.0
    bootstrap: Annotated[bool, PER_MEMBER]
    backbone: list[str] = Field(default_factory=list)
    backbone_lr: Positive = 1.0
    layer_lr: dict[str, Positive] = Field(default_factory=dict)

    @property
    def lr(self) -> float:
        """The peak learning rate."""
        return self.base_lr * self.lr_multiplier


class TrainingSections(Section):
    """The sections that a config and a member's setting both have."""

    model: ModelConfig
    reg: RegConfig
    train: TrainConfig

    @model_validator(mode="after")
    def _check_one_rate_per_layer(self) -> Self:
        rates = self.reg.dropout.hidden
        n_layers = len(self.model.channels) + len(self.model.hidden)
        if isinstance(rates, list) and not self.model.source and len(rates) != n_layers:
            raise ValueError(
                f"reg.dropout.hidden={show(rates)}: "
                f"give one p, or one for each of {n_layers} hidden layers"
            )
        return self


class Setting(TrainingSections):
    """Everything that decides how a network trains, apart from its rows and seed.

    Attributes:
        data_args: `data.args`, for the user's own data module.
        trainer_args: `lightning.trainer`.
        callbacks: `lightning.callbacks`.
    """

    data_args: dict[str, Any] = Field(default_factory=dict)
    trainer_args: dict[str, Any] = Field(default_factory=dict)
    callbacks: dict[str, Any] = Field(default_factory=dict)
