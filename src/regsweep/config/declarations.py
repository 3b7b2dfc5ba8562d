"""What a setting may declare about itself, inside its `Annotated` type."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

# Where in a training step a regulariser acts.
Site = Literal["batch", "inputs", "activations", "gradient", "weights", "average"]


@dataclass(frozen=True)
class Regulariser:
    """Declares a setting to be a regulariser's strength.

    The baseline, the default space, the checks, the report and the manual's table all follow from
    this. The setting's default switches it exactly off, also in a stored study that is older
    than the regulariser.

    Attributes:
        label: What the number is, as in "λ of L2".
        definition: Its line in docs/method.md.
        usual_range: What `auto` stands for in a space.
    """

    name: str
    label: str
    definition: str
    acts_on: Site
    usual_range: Mapping[str, Any]


@dataclass(frozen=True)
class OptionOf:
    """Declares a setting to matter only while one of these regularisers is on."""

    keys: tuple[str, ...]


class PerMember:
    """Declares that members of one cohort may differ in a setting. All others must be equal.

    Add it only once training reads the setting from each member.
    """


PER_MEMBER = PerMember()
