"""The local workers. One process imports PyTorch and Lightning, forks them, and sees them end."""

import gc
import os
import pickle
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache, partial
from multiprocessing.connection import Connection
from typing import Any, NoReturn

import joblib

from .base import Failure, load_libraries, pickle_outcome


def serve(lifeline: int, posts: list[tuple[str, int, int]]) -> None:
    """Forks a worker for each post.

    Args:
        posts: Each has a device, the file descriptor on which jobs come, and the one on which
            the worker's exit code goes to the driver.
    """
    _die_with_driver(lifeline)
    gc.disable()  # the imports make many objects and no garbage
    fault = load_libraries()
    gc.freeze()
    gc.enable()
    # The driver sees a worker die only if no other process holds its connection open.
    descriptors = {descriptor for _, *pair in posts for descriptor in pair}
    endings = {}
    for device, jobs, ending in posts:
        pid = os.fork()
        if pid == 0:
            _die_with_driver(lifeline)
            for descriptor in descriptors - {jobs}:
                os.close(descriptor)
            _answer_jobs(Connection(jobs), device, fault)
        os.close(jobs)
        descriptors.remove(jobs)
        endings[pid] = ending
    while endings:
        pid, status = os.wait()
        if pid in endings:
            with suppress(OSError), Connection(endings.pop(pid)) as connection:
                connection.send(os.waitstatus_to_exitcode(status))
    _end_process_group()


def _answer_jobs(connection: Connection, device: str, fault: str | None) -> NoReturn:
    load = lru_cache(maxsize=2)(partial(joblib.load, mmap_mode="c"))

    @cache
    def start_runner() -> Callable[[Any, Any], Any]:
        from ..trainers.runner import Runner

        return Runner(device).run

    def answer(message: bytes) -> Any:
        if fault:
            return Failure(f"a worker cannot start: {fault}", is_fatal=True)
        job, path = pickle.loads(message)
        return start_runner()(job, load(path))

    with suppress(EOFError, OSError):
        while True:
            connection.send_bytes(pickle_outcome(partial(answer, connection.recv_bytes())))
    _end_process_group()


def _die_with_driver(lifeline: int) -> None:
    def watch() -> None:
        # Nothing is ever written. This returns when the driver closes its end or dies.
        os.read(lifeline, 1)
        _end_process_group()

    threading.Thread(target=watch, daemon=True).start()


def _end_process_group() -> NoReturn:
    # The group is the workers' own, and holds any DataLoader's processes too.
    os.killpg(0, signal.SIGKILL)
    raise SystemExit
