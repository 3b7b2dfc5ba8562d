"""The optimisers that `train.optimizer` may name. Their rules are in `nn/optimisers/`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias


@dataclass(frozen=True)
class Optimiser:
    """`base_lr` is its customary rate, which `train.lr_multiplier` multiplies."""

    title: str
    base_lr: float


OPTIMISERS = {
    "sgd": Optimiser(title="SGD", base_lr=0.01),
    "adamw": Optimiser(title="AdamW", base_lr=0.0003),
}

if TYPE_CHECKING:
    OptimiserName: TypeAlias = str
else:
    OptimiserName = Literal[tuple(OPTIMISERS)]
