"""Declares every regulariser, and with that the `reg` section."""

from typing import Annotated, Literal

from pydantic import Field

from .declarations import PER_MEMBER, OptionOf, Regulariser
from .section import CountOrZero, NonNegative, Positive, Probability, Section

INPUT_DROPOUT = Regulariser(
    name="input dropout",
    label="p at the input",
    definition="zeroes each input with probability p",
    acts_on="inputs",
    usual_range={"low": 0.02, "high": 0.5},
)
HIDDEN_DROPOUT = Regulariser(
    name="dropout",
    label="p in hidden layers",
    definition="zeroes each hidden unit with probability p. The output layer is never dropped",
    acts_on="activations",
    usual_range={"low": 0.05, "high": 0.6},
)
L1 = Regulariser(
    name="L1",
    label="λ of L1",
    definition="adds λ·Σ|w| to the loss, in one of the two forms below",
    acts_on="gradient",
    usual_range={"low": 1e-7, "high": 1e-3, "log": True},
)
L2 = Regulariser(
    name="L2",
    label="λ of L2",
    definition="adds (λ/2)·Σw² to the loss, so λw to g",
    acts_on="gradient",
    usual_range={"low": 1e-6, "high": 1e-2, "log": True},
)
WEIGHT_DECAY = Regulariser(
    name="weight decay",
    label="λ of decoupled decay",
    definition=(
        "w ← (1 − ηλ)·w, apart from the gradient. It equals L2 only under SGD without momentum"
    ),
    acts_on="weights",
    usual_range={"low": 1e-3, "high": 1.0, "log": True},
)
MAX_NORM = Regulariser(
    name="max-norm",
    label="c",
    definition=(
        "after each step, a unit whose incoming weights have a norm above c is scaled back to c. "
        "A unit is a row of a dense layer, a whole filter, or one piece of a maxout unit"
    ),
    acts_on="weights",
    usual_range={"low": 0.7, "high": 5.0, "log": True},
)
LABEL_SMOOTHING = Regulariser(
    name="label smoothing",
    label="ε of label smoothing",
    definition="spreads a share ε of each target evenly over all classes",
    acts_on="batch",
    usual_range={"low": 0.01, "high": 0.3, "log": True},
)

_OF_DROPOUT = OptionOf(("reg.dropout.input", "reg.dropout.hidden"))
_OF_PENALTIES = OptionOf(("reg.l1", "reg.l2", "reg.weight_decay"))
_OF_ANY = OptionOf(("reg.dropout.hidden", "reg.max_norm", *_OF_PENALTIES.keys))


class DropoutConfig(Section):
    """p is the probability of dropping a unit, as in PyTorch. The paper's is of keeping one."""

    input: Annotated[Probability, INPUT_DROPOUT, PER_MEMBER] = 0.0
    hidden: Annotated[Probability | list[Probability], HIDDEN_DROPOUT, PER_MEMBER] = 0.0
    noise: Annotated[Literal["bernoulli", "gaussian"], _OF_DROPOUT]
    mask: Annotated[Literal["example", "batch"], _OF_DROPOUT]
    scaling: Annotated[Literal["inverted", "original"], _OF_DROPOUT, PER_MEMBER]
    # It acts through the layers' sizes alone, which a cohort shares in any case.
    widen: Annotated[bool, _OF_DROPOUT, PER_MEMBER]
    mc_samples: Annotated[CountOrZero, _OF_DROPOUT]
    layers: Annotated[dict[str, Probability], _OF_DROPOUT] = Field(default_factory=dict)

    def hidden_rate(self, layer: int) -> float:
        """Returns p for the output of one hidden layer."""
        return self.hidden[layer] if isinstance(self.hidden, list) else self.hidden

    @property
    def is_on(self) -> bool:
        hidden = self.hidden if isinstance(self.hidden, list) else [self.hidden]
        return any([self.input, *hidden, *self.layers.values()])


class RegConfig(Section):
    dropout: DropoutConfig
    l1: Annotated[NonNegative, L1, PER_MEMBER] = 0.0
    l1_form: Annotated[Literal["proximal", "plain"], OptionOf(("reg.l1",)), PER_MEMBER]
    l2: Annotated[NonNegative, L2, PER_MEMBER] = 0.0
    weight_decay: Annotated[NonNegative, WEIGHT_DECAY, PER_MEMBER] = 0.0
    max_norm: Annotated[Positive | None, MAX_NORM, PER_MEMBER] = None
    penalise_biases: Annotated[bool, _OF_PENALTIES, PER_MEMBER]
    decay_to: Annotated[Literal["zero", "start"], _OF_PENALTIES] = "zero"
    # Patterns of the names of the layers that regularisers reach. None included means all.
    include: Annotated[list[str], _OF_ANY] = Field(default_factory=list)
    exclude: Annotated[list[str], _OF_ANY] = Field(default_factory=list)
