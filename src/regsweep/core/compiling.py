"""Compiles loops with Numba, and keeps them in its cache on disk."""

import hashlib
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numba


def compile_cached(
    function: Callable[..., None], calls: Sequence[Callable[..., Any]] = (), **options: Any
) -> Callable[..., None]:
    """Returns the function, compiled on its first call.

    Args:
        calls: A function from each other file whose code is compiled into this one. Numba's cache
            notices edits to the function's own file alone, so these files' hash joins its name.
    """
    if calls:
        digest = hashlib.sha256()
        for called in calls:
            digest.update(called.__name__.encode() + Path(inspect.getfile(called)).read_bytes())
        function.__qualname__ = f"{function.__name__}{digest.hexdigest()[:16]}"
    return numba.njit(cache=True, **options)(function)
