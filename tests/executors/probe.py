"""A user's module that misbehaves on request, or reports on its worker through an exception."""

import gc
import os
import signal
import sys
from pathlib import Path

import torch


class Probe(torch.nn.Module):
    def __init__(self, act):
        if act == "crash":
            os.kill(os.getpid(), signal.SIGSEGV)
        if act == "exit":
            sys.exit("usage: train.py")
        if act == "import":
            import a_library_that_is_not_installed  # noqa: F401
        if act == "hang":
            Path("hanging").touch()
            while True:
                pass
        if act == "count":
            gc.collect()
            (rows,) = (
                found for found in gc.get_objects() if type(found).__name__ == "DeviceDataset"
            )
            rows.n_uses = getattr(rows, "n_uses", 0) + 1
            raise ValueError(f"use {rows.n_uses} of {len(rows.y)} rows")
        denormal = (torch.tensor(1e-30) * 1e-10).item()
        raise ValueError(
            f"{torch.get_num_threads()} thread, {denormal}, {os.environ['MALLOC_TRIM_THRESHOLD_']}"
        )
