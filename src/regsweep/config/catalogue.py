"""The regularisers by key, as the settings declare them."""

from typing import Any, Literal

from .declarations import OptionOf, Regulariser
from .training import Setting

REGULARISERS = Setting.declared(Regulariser)
OPTIONS = Setting.declared(OptionOf)
OFF: dict[str, float | None] = {key: Setting.dotted_fields()[key].default for key in REGULARISERS}
# A limit is off when there is none. One that never binds has done nothing; see `Run.bound`.
LIMITS = tuple(key for key, off in OFF.items() if off is None)


def regulariser_of(key: str) -> str:
    """Returns a key without its layer number, as `REGULARISERS` lists it."""
    head, _, last = key.rpartition(".")
    return head if last.isdigit() else key


def weak_end(key: str) -> Literal["low", "high"]:
    """Returns the end of a regulariser's range beyond which it is off."""
    return "high" if regulariser_of(key) in LIMITS else "low"


def is_off(key: str, value: Any) -> bool:
    name = regulariser_of(key)
    return name in OFF and value == OFF[name]
