"""regsweep: which regularisers help, how much of each, and whether the gain is real."""

import importlib
from typing import TYPE_CHECKING, Any

from .core.errors import InputError, RegsweepError

if TYPE_CHECKING:
    from .api import Model, Result, load, load_model, sweep
    from .trainers.lightning.applying import ApplySettings, apply_settings

__all__ = [
    "ApplySettings",
    "InputError",
    "Model",
    "RegsweepError",
    "Result",
    "apply_settings",
    "load",
    "load_model",
    "sweep",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `regsweep --help` and each worker start without them.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    is_for_training = name in ("ApplySettings", "apply_settings")
    module = ".trainers.lightning.applying" if is_for_training else ".api"
    return getattr(importlib.import_module(module, __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
