"""Compiles loops with Numba, and keeps them in its cache on disk."""

import hashlib
import inspect
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numba


def compile_cached(
    function: Callable[..., None], calls: Sequence[Callable[..., Any]] = (), **options: Any
) -> Callable[..., None]:
    """Returns the function, compiled on its first call, and cached if there is anywhere to write.

    Args:
        calls: A function from each other file whose code is compiled into this one. Numba's cache
            notices edits to the function's own file alone, so these files' hash joins its name.
    """
    if calls:
        digest = hashlib.sha256()
        for called in calls:
            source = inspect.getsource(sys.modules[called.__module__])
            digest.update((called.__name__ + source).encode())
        function.__qualname__ = f"{function.__name__}{digest.hexdigest()[:16]}"
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    try:
        compiled = numba.njit(cache=True, **options)(function)
        # For an exported model, whose code is in a zip, Numba names a folder without trying it.
        folder = Path(compiled.stats.cache_path)
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):
        return numba.njit(**options)(function)
    return compiled
