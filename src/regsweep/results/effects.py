"""What a sweep's experiments show of each regulariser."""

from typing import Any, Literal

from ..core.record import Record

EffectVerdict = Literal["helps", "hurts", "no effect", "unclear"]


class Effect(Record):
    """The test score with one regulariser minus that without it, for single networks.

    Attributes:
        low: With `high`, its interval. All of a study's hold together with 95%.
        validation: The same difference on the validation rows, which decided whether it is on.
        strength: The regulariser's value in that experiment.
        is_on: Whether the settings that were examined have it, or it was only tried.
    """

    mean: float
    low: float
    high: float
    verdict: EffectVerdict
    validation: float
    strength: Any
    is_on: bool


class StandIn(Record):
    """A regulariser that is left off, and does most of another's work once that one is taken out.

    Attributes:
        effect: Its effect in the absence of the one that it `replaces`.
    """

    key: str
    replaces: str
    effect: Effect
