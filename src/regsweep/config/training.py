"""The sections that say how one network is built and trained: `model`, `reg` and `train`."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from .section import Count, CountOrZero, NonNegative, Positive, Probability, Section, show


def _regulariser(label: str, off: float | None = 0.0) -> Any:
    """Declares a regulariser's strength, with its name in the report and the value that switches it exactly off.

    That value is also what a stored study gets that is older than the regulariser.
    """
    return Field(default=off, title=label)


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
        if self.args and self.name != "own":
            raise ValueError(
                f"model.args={show(self.args)}: only your own model (model=net.py:Net) takes arguments"
            )
        if (self.name == "convnet") != bool(self.channels):
            raise ValueError(
                f"model.channels={show(self.channels)}: give channels for model=convnet, and only for it"
            )
        return self


class DropoutConfig(Section):
    """p is the probability of dropping a unit, as in PyTorch; the paper's p is that of keeping one."""

    input: Probability = _regulariser("p at the input")
    hidden: Probability | list[Probability] = _regulariser("p in hidden layers")
    noise: Literal["bernoulli", "gaussian"]
    mask: Literal["example", "batch"]
    scaling: Literal["inverted", "original"]
    widen: bool
    mc_samples: CountOrZero

    def hidden_rate(self, layer: int) -> float:
        """Returns p for the output of one hidden layer."""
        return self.hidden[layer] if isinstance(self.hidden, list) else self.hidden

    @property
    def is_on(self) -> bool:
        return bool(
            self.input or (any(self.hidden) if isinstance(self.hidden, list) else self.hidden)
        )


class RegConfig(Section):
    dropout: DropoutConfig
    l1: NonNegative = _regulariser("λ of L1")
    l1_form: Literal["proximal", "plain"]
    l2: NonNegative = _regulariser("λ of L2")
    weight_decay: NonNegative = _regulariser("λ of decoupled decay")
    max_norm: Positive | None = _regulariser("c", off=None)
    penalise_biases: bool


class TrainConfig(Section):
    optimizer: Literal["sgd", "adamw"]
    base_lr: Positive
    lr_multiplier: Positive
    momentum: Probability
    schedule: Literal["linear", "cosine", "constant"]
    warmup: Probability
    epochs: Count
    batch_size: Count
    patience: Count | None
    restore_best: bool
    label_smoothing: Probability
    bootstrap: bool

    @property
    def lr(self) -> float:
        """The peak learning rate."""
        return self.base_lr * self.lr_multiplier


class Setting(Section):
    """Everything that decides how a network trains, apart from its data and seed."""

    model: ModelConfig
    reg: RegConfig
    train: TrainConfig

    @model_validator(mode="after")
    def _check_one_rate_per_layer(self) -> Self:
        rates, n_layers = self.reg.dropout.hidden, len(self.model.channels) + len(self.model.hidden)
        if isinstance(rates, list) and self.model.name != "own" and len(rates) != n_layers:
            raise ValueError(
                f"reg.dropout.hidden={show(rates)}: give one p, or one for each of {n_layers} hidden layers"
            )
        return self


_REGULARISERS = {key: field for key, field in Setting.dotted_fields().items() if field.title}
OFF: dict[str, float | None] = {key: field.default for key, field in _REGULARISERS.items()}
LABELS = {key: str(field.title) for key, field in _REGULARISERS.items()}


def regulariser_of(key: str) -> str:
    """Returns a key without its layer number, as `OFF` lists it."""
    head, _, last = key.rpartition(".")
    return head if last.isdigit() else key


def weak_end(key: str) -> Literal["low", "high"]:
    """Returns the end of a regulariser's range beyond which it is off. Max-norm is off without a limit."""
    return "high" if OFF[regulariser_of(key)] is None else "low"


def is_off(key: str, value: Any) -> bool:
    return regulariser_of(key) in OFF and value == OFF[regulariser_of(key)]
