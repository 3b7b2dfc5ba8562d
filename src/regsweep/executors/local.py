"""Runs jobs in worker processes on this machine."""

import logging
import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import joblib

from ..trainers.jobs import Job
from .base import WORKER_ENVIRONMENT, Failure, describe_death
from .gpus import NO_GPUS, Gpus, find_gpus, refuse_or_explain

# Even regsweep's own import can fail, as when a file of the user's has the name of a library.
_PROGRAM = """\
import sys, traceback
from multiprocessing.connection import Connection
sys.path[:] = {path!r}
try:
    from {package}.worker import serve
except Exception as error:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    fault = f"{{type(error).__name__}}: {{error}} ({{frame.filename}}, line {{frame.lineno}})"
    for _, _, ending in {posts!r}:
        Connection(ending).send(" ".join(fault.split()))
else:
    serve({lifeline}, {posts!r})
"""


@dataclass
class _Worker:
    """The driver's hold on one worker.

    Attributes:
        jobs: Takes a job, and gives its result.
        ending: Gives the worker's exit code, or the error that kept it from starting.
        parent: The process that imports the libraries, forks the workers and sees them end.
        death: Why it is gone, once that is known.
    """

    device: str
    jobs: Connection
    ending: Connection
    parent: "subprocess.Popen[bytes]"
    death: Failure | None = None

    def close(self) -> None:
        self.jobs.close()
        self.ending.close()

    def explain_death(self) -> Failure:
        try:
            ending = self.ending.recv()
        except (EOFError, OSError):
            return self._explain_parents_death()
        if isinstance(ending, str):
            return Failure(f"a worker cannot start: {ending}", is_fatal=True)
        return describe_death(ending)

    def _explain_parents_death(self) -> Failure:
        exit_code = self.parent.wait()
        death = describe_death(exit_code)
        if exit_code in (-signal.SIGKILL, -signal.SIGTERM):
            return death
        return Failure(f"while importing PyTorch and Numba, {death.reason}", is_fatal=True)


class LocalExecutor:
    """Starts workers as plain commands, so a caller needs no `__main__` guard."""

    def __init__(
        self,
        workers: int | str,
        device: str,
        code_folders: Sequence[Path],
        code_files: Iterable[Path] = (),
    ) -> None:
        gpus = Gpus() if device == "cpu" else find_gpus()
        if note := refuse_or_explain(gpus, device, "here"):
            logging.getLogger(__name__).warning("regsweep: %s", note)
        n_gpus = len(gpus.usable)
        self.device = "cuda" if n_gpus else "cpu"
        self._environment = WORKER_ENVIRONMENT if n_gpus else WORKER_ENVIRONMENT | NO_GPUS
        if isinstance(workers, int):
            self.n_workers = workers
        else:
            # joblib's count heeds CPU affinity and container quotas.
            self.n_workers = n_gpus or joblib.cpu_count()
        self._path = [*map(str, code_folders), *sys.path]
        self._code = {path: path.read_bytes() for path in code_files}
        self._lifeline = Pipe(duplex=False)
        self._processes: list[subprocess.Popen[bytes]] = []
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        self._threads = ThreadPoolExecutor(self.n_workers)
        self._starting = threading.Lock()
        if n_gpus:
            self._start([f"cuda:{gpus.usable[index % n_gpus]}" for index in range(self.n_workers)])
        else:
            self._start(["cpu"] * self.n_workers)

    def share(self, value: Any, path: Path) -> str:
        """Writes the value to a file that all workers map, so that they share one copy."""
        joblib.dump(value, path)
        return str(path)

    def submit(self, job: Job, shared: str) -> Future[Any]:
        return self._threads.submit(self._run, job, shared)

    def close(self) -> None:
        with self._starting:
            for end in self._lifeline:
                end.close()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes:
            process.wait()
        while not self._idle.empty():
            self._idle.get().close()

    def _start(self, devices: list[str]) -> None:
        pipes = [(device, Pipe(), Pipe()) for device in devices]
        posts = [(device, jobs[1].fileno(), ending[1].fileno()) for device, jobs, ending in pipes]
        with self._starting:
            if not self._lifeline[0].closed:
                self._processes.append(self._launch(posts))
        for device, jobs, ending in pipes:
            jobs[1].close()
            ending[1].close()
            self._idle.put(_Worker(device, jobs[0], ending[0], self._processes[-1]))

    def _launch(self, posts: list[tuple[str, int, int]]) -> "subprocess.Popen[bytes]":
        lifeline = self._lifeline[0].fileno()
        descriptors = [lifeline]
        for _, jobs, ending in posts:
            descriptors += [jobs, ending]
        code = _PROGRAM.format(path=self._path, package=__package__, lifeline=lifeline, posts=posts)
        return subprocess.Popen(
            [sys.executable, "-c", code],
            stdin=subprocess.DEVNULL,
            pass_fds=descriptors,
            env=os.environ | self._environment,
            start_new_session=True,  # Ctrl-C reaches the driver alone, which then ends them
        )

    def _run(self, job: Job, shared: str) -> Any:
        worker = self._idle.get()
        if worker.death:
            self._idle.put(worker)
            return worker.death
        try:
            worker.jobs.send((job, shared))
            result = worker.jobs.recv()
        except (EOFError, OSError):
            return self._replace(worker)
        self._idle.put(worker)
        return result

    def _replace(self, worker: _Worker) -> Failure:
        """Returns why a worker died, having started another if that can help."""
        death = worker.explain_death()
        worker.close()
        if edited := self._find_edited_file():
            reason = f"a worker died, and {edited} has been edited since; undo that to resume"
            death = Failure(reason, is_fatal=True)
        if death.is_fatal:
            worker.death = death
            self._idle.put(worker)  # so that no other job waits for a worker in vain
        else:
            self._start([worker.device])
        return death

    def _find_edited_file(self) -> Path | None:
        for path, code in self._code.items():
            if not path.exists() or path.read_bytes() != code:
                return path
        return None
