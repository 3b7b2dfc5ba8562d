"""The driver's side of Ray: hands jobs to the relay, and its answers to futures."""

import itertools
import logging
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from importlib.util import find_spec
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import joblib

from ...core.errors import InputError, RegsweepError
from ...trainers.jobs import Job
from .launch import choose_address, make_private_folder, plan_cluster, plan_private


class RayExecutor:
    """Workers on a Ray cluster, or on a private Ray that lasts as long as this executor."""

    def __init__(
        self,
        address: str | None,
        workers: int | str,
        device: str,
        code_folders: Sequence[Path],
        user_files: Mapping[str, Path],
    ) -> None:
        if not find_spec("ray"):
            raise InputError("executor=ray: Ray is not installed; run `pip install ray`")
        address = choose_address(address)
        folder = Path(tempfile.mkdtemp(prefix="regsweep-")) if address else make_private_folder()
        self._folder = folder
        if address:
            launch = plan_cluster(folder, user_files, address)
        else:
            launch = plan_private(folder, code_folders, workers)
        self._connection, theirs = Pipe()
        with theirs:
            self._relay = subprocess.Popen(
                [sys.executable, "-m", f"{__package__}.relay", str(theirs.fileno()), folder],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                cwd=folder,
                env=launch.environment,
                start_new_session=True,  # Ctrl-C reaches the driver alone, which then ends it
            )
        self._numbers = itertools.count()
        self._futures: dict[int, Future[Any]] = {}
        self._pool: tuple[int, str] | None = None
        self._error: RegsweepError | None = None
        self._changed = threading.Condition()
        self._sending = threading.Lock()
        self._send(launch.options, launch.setup, workers, device)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def n_workers(self) -> int:
        return self._wait_for_pool()[0]

    @property
    def device(self) -> str:
        return self._wait_for_pool()[1]

    def share(self, value: Any, path: Path) -> int:
        """Has the relay put the value in Ray's object store. Each node fetches it once."""
        key = next(self._numbers)
        joblib.dump(value, path)
        self._send("share", key, path.resolve())
        return key

    def submit(self, job: Job, shared: int) -> Future[Any]:
        number = next(self._numbers)
        future = Future[Any]()
        future.set_running_or_notify_cancel()
        with self._changed:
            if self._error:
                raise self._error
            self._futures[number] = future
        self._send("run", number, pickle.dumps(job), shared)
        return future

    def close(self) -> None:
        """Kills the relay, and a private Ray with it. A cluster then ends the relay's workers."""
        if self._relay.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._relay.pid, signal.SIGKILL)
            self._relay.wait()
        self._listener.join()
        self._connection.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _wait_for_pool(self) -> tuple[int, str]:
        with self._changed:
            self._changed.wait_for(lambda: self._pool or self._error)
        if self._pool is None:
            assert self._error
            raise self._error
        return self._pool

    def _send(self, *message: Any) -> None:
        with self._sending, suppress(OSError):  # if the relay has gone, the listener says why
            self._connection.send(message)

    def _listen(self) -> None:
        error = RegsweepError(
            "lost contact with Ray; once it runs again, the same command resumes the study"
        )
        with suppress(EOFError, OSError):
            while True:
                message = self._connection.recv()
                if isinstance(message, RegsweepError):
                    error = message
                    break
                with self._changed:
                    self._take(message)
                    self._changed.notify_all()
        with self._changed:
            self._error = error
            self._changed.notify_all()
            while self._futures:
                self._futures.popitem()[1].set_exception(error)

    def _take(self, message: tuple[Any, ...]) -> None:
        match message:
            case "result", number, result:
                self._futures[number].set_result(pickle.loads(result))
                del self._futures[number]
            case "pool", n_workers, device:
                self._pool = n_workers, device
            case "note", line:
                logging.getLogger(__name__).warning("regsweep: %s", line)
