"""What an executor offers."""

import pickle
import signal
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from ..core.environment import conceal
from ..core.errors import RegsweepError, is_disk_full
from ..trainers.jobs import Job

WORKER_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    # A step frees and takes the same large blocks. Handed back to the system, each would cost
    # its page faults again.
    "MALLOC_MMAP_THRESHOLD_": str(1 << 30),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
}


@dataclass(frozen=True)
class Failure:
    """The result of a job that raised, or whose worker died.

    Attributes:
        is_lost: The worker died, which need not be the job's fault.
        is_explained: The reason is one of regsweep's own messages, fit to be shown alone.
        is_fatal: No trial is to blame and none can succeed, so the study stops, to be resumed.
    """

    reason: str
    is_lost: bool = False
    is_explained: bool = False
    is_fatal: bool = False


def describe_death(exit_code: int) -> Failure:
    """Explains how a worker process ended. A negative code is that of a signal."""
    if exit_code == -signal.SIGKILL:  # which is how the system takes memory back
        reason = "the worker process was killed, perhaps for lack of memory"
    elif exit_code < 0:
        reason = f"the worker process crashed ({signal.strsignal(-exit_code)})"
    else:
        reason = f"the worker process exited by itself, with code {exit_code}"
    return Failure(reason, is_lost=True)


class Executor(Protocol):
    """A pool of workers."""

    @property
    def n_workers(self) -> int:
        """At least 1. It may change as a cluster grows or shrinks."""

    @property
    def device(self) -> str:
        """`cpu` or `cuda`."""

    def share(self, value: Any, path: Path) -> Any:
        """Makes a large value available to the workers, through a new file if need be.

        Returns a handle for `submit`, which lasts until another value is shared under the same
        file name.
        """

    def submit(self, job: Job, shared: Any) -> Future[Any]:
        """Queues a job. The future gives its result or a `Failure`, or raises if no job can run."""

    def close(self) -> None:
        """Ends the workers at once, whatever they are doing."""


def load_libraries() -> str | None:
    """Makes this process a worker, or returns what keeps it from being one."""
    format_warning = warnings.formatwarning
    warnings.formatwarning = lambda *parts, **named: conceal(format_warning(*parts, **named))
    try:
        from ..trainers.kernels import load_kernels
        from ..trainers.runner import prepare_process

        prepare_process()
        load_kernels()
    except Exception as error:
        # Here it is a library that is broken, so its own frames say the most.
        frame = _frames(error)[-1]
        return f"{_one_line(error)} ({frame.filename}, line {frame.lineno})"
    return None


def pickle_outcome(work: Callable[[], Any]) -> bytes:
    """Returns the work's result or its Failure, pickled. A result that cannot be is a Failure."""
    outcome = capture_failure(lambda: pickle.dumps(work()))
    return pickle.dumps(outcome) if isinstance(outcome, Failure) else outcome


def capture_failure(work: Callable[[], Any]) -> Any:
    """Returns what the work returns, or a Failure that says what it raised and where."""
    try:
        return work()
    except RegsweepError as error:
        return Failure(conceal(str(error)), is_explained=True)
    except (Exception, SystemExit) as error:  # a script may exit as soon as it is imported
        if is_disk_full(error):
            return Failure(
                f"a worker's disk is full ({conceal(str(error))}); "
                "free some space, and the same command resumes",
                is_fatal=True,
            )
        return Failure(describe_error(error))


def describe_error(error: BaseException) -> str:
    """Returns an error's type, message and place, in one line."""
    frames = _frames(error)
    # The innermost frame outside installed libraries is the one that the user can change.
    outside = [
        frame
        for frame in frames
        if "site-packages" not in frame.filename and frame.name != "__torch_function__"
    ]
    frame = (outside or frames)[-1]
    return f"{_one_line(error)} ({Path(frame.filename).name}, line {frame.lineno})"


def _frames(error: BaseException) -> list[traceback.FrameSummary]:
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if not frame.filename.startswith("<frozen ")]


def _one_line(error: BaseException) -> str:
    return " ".join(conceal(f"{type(error).__name__}: {error}").split())
