"""What regsweep can do with each kind of model. Code asks this, and never which kind it is."""

from dataclasses import dataclass
from typing import get_args

from .declarations import Site


@dataclass(frozen=True, eq=False)
class Capabilities:
    """One kind of model. `study.kinds` has what the driver does with it.

    Attributes:
        noun: What messages call it.
        builds_layers: regsweep builds the network, so it can resize it and look inside it.
        splits_data: regsweep reads, splits and encodes the rows, and makes the batches.
        chooses_optimiser: The optimiser and its schedule are those of the `train` section.
        predicts: regsweep runs the network on rows, so it can average networks and export them.
        pauses: Its training can stop after any epoch and go on later, to the same bits.
        sites: Where regsweep's regularisers can act on it.
    """

    noun: str
    builds_layers: bool
    splits_data: bool
    chooses_optimiser: bool
    predicts: bool
    pauses: bool
    sites: tuple[Site, ...]


BUILT_IN = Capabilities(
    noun="a built-in network",
    builds_layers=True,
    splits_data=True,
    chooses_optimiser=True,
    predicts=True,
    pauses=True,
    sites=get_args(Site),
)
USER_MODULE = Capabilities(
    noun="your own model",
    builds_layers=False,
    splits_data=True,
    chooses_optimiser=True,
    predicts=True,
    pauses=True,
    sites=get_args(Site),
)
USER_LIGHTNING = Capabilities(
    noun="your own LightningModule",
    builds_layers=False,
    splits_data=False,
    chooses_optimiser=False,
    predicts=False,
    pauses=False,
    sites=("activations", "gradient", "weights"),
)
