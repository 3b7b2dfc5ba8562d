"""Runs jobs in worker processes on this machine."""

import os
import queue
import subprocess
import sys
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from importlib import metadata
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import joblib

from ..core.errors import InputError
from ..trainers.jobs import Job
from .base import WORKER_DIED, WORKER_ENVIRONMENT, Failure


def count_gpus() -> int:
    if metadata.version("torch").endswith("+cpu"):
        return 0  # known without the second that importing it takes
    import torch

    return torch.cuda.device_count()


class LocalExecutor:
    """Starts workers as plain commands, so a caller needs no `__main__` guard."""

    def __init__(
        self,
        workers: int | str,
        device: str,
        code_folders: Sequence[Path],
        code_files: Iterable[Path] = (),
    ) -> None:
        n_gpus = 0 if device == "cpu" else count_gpus()
        if device == "cuda" and not n_gpus:
            raise InputError(
                "device=cuda: PyTorch finds no CUDA device here; use device=cpu or device=auto"
            )
        self.device = "cuda" if n_gpus else "cpu"
        if isinstance(workers, int):
            self.n_workers = workers
        else:
            # joblib's count heeds CPU affinity and container quotas.
            self.n_workers = n_gpus or joblib.cpu_count()
        self._path = [*map(str, code_folders), *sys.path]
        self._code = {path: path.read_bytes() for path in code_files}
        self._lifeline = Pipe(duplex=False)
        self._processes: list[subprocess.Popen[bytes]] = []
        self._idle: queue.SimpleQueue[tuple[Connection, str]] = queue.SimpleQueue()
        self._threads = ThreadPoolExecutor(self.n_workers)
        self._starting = threading.Lock()
        if n_gpus:
            self._start([f"cuda:{index % n_gpus}" for index in range(self.n_workers)])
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
            self._idle.get()[0].close()

    def _start(self, devices: list[str]) -> None:
        pipes = [Pipe() for _ in devices]
        assigned = {
            theirs.fileno(): device for (_, theirs), device in zip(pipes, devices, strict=True)
        }
        with self._starting:
            if not self._lifeline[0].closed:
                lifeline = self._lifeline[0].fileno()
                code = (
                    f"import sys; sys.path[:] = {self._path!r}; "
                    f"from {__package__}.worker import serve; serve({lifeline}, {assigned!r})"
                )
                process = subprocess.Popen(
                    [sys.executable, "-c", code],
                    stdin=subprocess.DEVNULL,
                    pass_fds=[lifeline, *assigned],
                    env=os.environ | WORKER_ENVIRONMENT,
                    start_new_session=True,  # Ctrl-C reaches the driver alone, which then ends them
                )
                self._processes.append(process)
        for (ours, theirs), device in zip(pipes, devices, strict=True):
            theirs.close()
            self._idle.put((ours, device))

    def _run(self, job: Job, shared: str) -> Any:
        connection, device = self._idle.get()
        try:
            connection.send((job, shared))
            result = connection.recv()
        except (EOFError, OSError):
            connection.close()
            if edited := self._find_edited_file():
                self._idle.put((connection, device))  # so that no other job waits in vain
                return Failure(
                    f"a worker died, and {edited} has been edited since; undo that to resume",
                    is_fatal=True,
                )
            self._start([device])
            return WORKER_DIED
        self._idle.put((connection, device))
        return result

    def _find_edited_file(self) -> Path | None:
        for path, code in self._code.items():
            if not path.exists() or path.read_bytes() != code:
                return path
        return None
