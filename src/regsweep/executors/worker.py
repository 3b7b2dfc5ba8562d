"""A local worker process. One process imports PyTorch and Lightning, and then forks the rest."""

import gc
import os
import signal
import threading
from functools import lru_cache, partial
from multiprocessing.connection import Connection

import joblib

from .base import capture_failure


def serve(lifeline: int, devices: dict[int, str]) -> None:
    """Answers jobs on each connection, given by its file descriptor, in a process of its own."""
    _die_with_driver(lifeline)
    gc.disable()  # the imports make many objects and no garbage
    from ..trainers.kernels import load_kernels
    from ..trainers.runner import Runner, prepare_process

    prepare_process()
    load_kernels()
    gc.freeze()
    gc.enable()
    *others, mine = devices
    for descriptor in others:
        if os.fork() == 0:
            mine = descriptor
            _die_with_driver(lifeline)
            break
    # Closed, so that the driver sees the end of a connection whose worker has died.
    for descriptor in devices.keys() - {mine}:
        os.close(descriptor)

    connection = Connection(mine)
    runner = Runner(devices[mine])
    load = lru_cache(maxsize=2)(partial(joblib.load, mmap_mode="c"))
    try:
        while True:
            job, path = connection.recv()
            connection.send(capture_failure(partial(runner.run, job, load(path))))
    except (EOFError, OSError):
        _end_process_group()


def _die_with_driver(lifeline: int) -> None:
    def watch() -> None:
        # Nothing is ever written. This returns when the driver closes its end or dies.
        os.read(lifeline, 1)
        _end_process_group()

    threading.Thread(target=watch, daemon=True).start()


def _end_process_group() -> None:
    # The group is the workers' own, and holds any DataLoader's processes too.
    os.killpg(0, signal.SIGKILL)
