"""regsweep: which regularisers help, how much of each, and whether the gain is real."""

from typing import TYPE_CHECKING, Any

from .core.errors import InputError, RegsweepError

if TYPE_CHECKING:
    from .api import Model, Result, load, load_model, sweep

__all__ = ["InputError", "Model", "RegsweepError", "Result", "load", "load_model", "sweep"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `regsweep --help` and each worker start without it.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
