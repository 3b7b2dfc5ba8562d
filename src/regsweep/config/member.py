"""A member: the one network that a setting, a seed and a fold name."""

import hashlib
from functools import cached_property

from ..core.record import Record
from .training import Setting


class Member(Record):
    """One network: a setting, with a seed and a fold."""

    run: str
    setting: Setting
    seed: int
    fold: int

    @cached_property
    def key(self) -> str:
        """Names this member's files. Any change to the member changes it."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:20]
