"""Shows once what a user's module prints or warns of, although it is built anew for each job."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

_shown: set[str] = set()


def _is_new(text: str) -> bool:
    is_new = text not in _shown
    _shown.add(text)
    return is_new


class _NewLines:
    """Stands in for a stream, and passes on only lines that this process has not yet written."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._unfinished = ""

    def write(self, text: str) -> int:
        *lines, self._unfinished = (self._unfinished + text).split("\n")
        for line in filter(_is_new, lines):
            print(line, file=self._stream, flush=True)
        return len(text)

    def flush(self) -> None:
        self._stream.write(self._unfinished)
        self._stream.flush()
        self._unfinished = ""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    line = f"{category.__name__}: {message}"
    if _is_new(line):
        print(line, file=sys.stderr, flush=True)


@contextmanager
def without_repeats() -> Iterator[None]:
    with warnings.catch_warnings(), redirect_stdout(_NewLines(sys.stdout)):
        warnings.showwarning = _show_warning
        # The device is regsweep's choice.
        warnings.filterwarnings("ignore", "'pin_memory' argument is set")
        yield
