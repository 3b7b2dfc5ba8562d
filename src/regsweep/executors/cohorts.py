"""Who may share a cohort, and how large one should be."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

from ..config.member import Member

# A CPU cohort holds about this many weights and activations: a larger one spills out of the cache.
_CPU_VALUES = 1 << 19
_GPU_VALUES = 1 << 27
_CPU_MOST_MEMBERS = 32
_GPU_MOST_MEMBERS = 512


@dataclass(frozen=True)
class CohortNeeds:
    """What one member asks of its cohort.

    Attributes:
        key: Members with equal keys may be trained together.
        n_values: The weights and activations that it holds in a step.
    """

    key: Hashable
    n_values: int

    @classmethod
    def alone(cls, member: Member) -> Self:
        return cls(key=member.key, n_values=_GPU_VALUES)

    def best_size(self, device: str) -> int:
        if device == "cpu":
            return max(1, min(_CPU_MOST_MEMBERS, _CPU_VALUES // self.n_values))
        return max(1, min(_GPU_MOST_MEMBERS, _GPU_VALUES // self.n_values))
