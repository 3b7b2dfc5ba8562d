"""Runs a command, and turns every foreseen ending into one line and an exit code."""

import atexit
import gc
import shlex
import signal
import sys
import time
from importlib.util import find_spec

from ..core.errors import RegsweepError, is_disk_full
from .parser import parse_arguments

_DEPENDENCIES = (
    "hydra",
    "mlflow",
    "numba",
    "optuna",
    "pandas",
    "pydantic",
    "pytorch_lightning",
    "rich",
    "torch",
)
_RESUMABLE = ("sweep", "train", "compare")


class _Stopped(KeyboardInterrupt):
    def __init__(self, signal_number: int) -> None:
        self.exit_code = 128 + signal_number


def _stop(signal_number: int, frame: object) -> None:
    raise _Stopped(signal_number)


def main(words: list[str] | None = None) -> int:
    started = time.monotonic()
    words = sys.argv[1:] if words is None else words
    arguments = parse_arguments(words)
    arguments.started = started
    missing = [name for name in _DEPENDENCIES if not find_spec(name)]
    if missing:
        advice = "run `make sweep`, or `make setup` and then `source .venv/bin/activate`"
        return _fail(f"this Python lacks {', '.join(missing)}; {advice}", 1)
    resume = "; the same command resumes it" if arguments.command in _RESUMABLE else ""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    _tune_interpreter()
    try:
        from . import dispatch

        command = getattr(dispatch, arguments.command)
        exit_code = command(arguments, shlex.join(["regsweep", *words]))
        return exit_code or 0
    except _Stopped as stop:
        return _fail(f"stopped{resume}", stop.exit_code)
    except RegsweepError as error:
        return _fail(f"error: {error}", error.exit_code)
    except OSError as error:
        if is_disk_full(error):
            advice = "free some space" + resume.replace(";", ", and")
            return _fail(f"error: the disk is full ({error}); {advice}", 1)
        return _fail(f"error: {error}", 1)


def _tune_interpreter() -> None:
    # A worker's result is read in pieces, and each waits for MLflow's thread to yield.
    sys.setswitchinterval(0.001)
    # Importing MLflow would otherwise spend a third of its time in collections.
    gc.set_threshold(50_000)
    # The last collection, at exit, would take a second.
    atexit.register(gc.freeze)


def _fail(message: str, exit_code: int) -> int:
    print(f"regsweep: {message}", file=sys.stderr)
    return exit_code
