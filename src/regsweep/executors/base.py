"""What an executor offers."""

import traceback
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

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


WORKER_DIED = Failure("the worker process died, perhaps for lack of memory", is_lost=True)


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


def capture_failure(work: Callable[[], Any]) -> Any:
    """Returns what the work returns, or a Failure that says what it raised and where."""
    try:
        return work()
    except RegsweepError as error:
        return Failure(str(error), is_explained=True)
    except Exception as error:
        if is_disk_full(error):
            return Failure(
                f"a worker's disk is full ({error}); free some space, and the same command resumes",
                is_fatal=True,
            )
        return Failure(describe_error(error))


def describe_error(error: BaseException) -> str:
    """Returns an error's type, message and place, in one line."""
    frames = traceback.extract_tb(error.__traceback__)
    # The innermost frame outside installed libraries is the one that the user can change.
    outside = [
        frame
        for frame in frames
        if "site-packages" not in frame.filename and frame.name != "__torch_function__"
    ]
    frame = (outside or frames)[-1]
    message = " ".join(str(error).split())
    return f"{type(error).__name__}: {message} ({Path(frame.filename).name}, line {frame.lineno})"
