"""The rule of each optimiser that `config/optimisers.py` declares."""

from .adamw import ADAMW
from .base import UpdateRule
from .sgd import SGD

RULES: dict[str, UpdateRule] = {"sgd": SGD, "adamw": ADAMW}

__all__ = ["RULES", "UpdateRule"]
