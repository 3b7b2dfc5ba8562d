"""The real workflows and trainers, on an executor that runs each job in the caller's process."""

import contextlib
import csv
import io
import signal
import sys
from concurrent.futures import Future
from functools import cache, partial
from pathlib import Path

import pytest
import torch

from regsweep.cli import main
from regsweep.commands import compare, replay, sweep
from regsweep.config.sources import user_sources
from regsweep.core.usercode import import_roots, split_source
from regsweep.executors.base import capture_failure
from regsweep.export import package
from regsweep.trainers.jobs import TrainJob
from regsweep.trainers.runner import Runner, prepare_process
from support import TINY, UNTRACKED

gather_sources_once = cache(
    package.gather_sources
)  # it parses much of the package, with the same result each time


class Inline:
    """Is both the executor and the way to run commands on it.

    Attributes:
        trained: The training jobs of the last command.
        before_job: Called with each training job. What it raises is that job's failure.
        executor: What runs the jobs of the coming commands: this object, unless a test puts real workers here.
    """

    device = "cpu"

    def __init__(self, monkeypatch):
        prepare_process()
        self.n_workers, self.trained, self.before_job = 1, [], lambda job: None
        self.executor, self._monkeypatch, self._runner = self, monkeypatch, Runner("cpu")
        for workflow in (sweep, compare, replay):
            monkeypatch.setattr(workflow, "start_executor", self._start)
        monkeypatch.setattr(package, "gather_sources", gather_sources_once)
        monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(self, *words, expect=0):
        """Runs a command line, and returns all that it printed."""
        self.trained = []
        with (
            contextlib.redirect_stdout(io.StringIO()) as printed,
            contextlib.redirect_stderr(printed),
        ):
            exit_code = main([str(word) for word in words])
        assert exit_code == expect, printed.getvalue()
        return printed.getvalue()

    def sweep(self, *words, out="out", expect=0, command="sweep"):
        """Runs a tiny untracked sweep, and returns its results folder."""
        is_own = any(str(word).startswith("model=") and ":" in word for word in words)
        tiny = [word for word in TINY if not (is_own and word.startswith("model."))]
        self.printed = self.run(command, *tiny, UNTRACKED, f"out={out}", *words, expect=expect)
        return Path(out)

    def _start(self, config):
        for source in user_sources(config).values():
            file = split_source(source)[0]
            for root in reversed(import_roots(source)):
                self._monkeypatch.syspath_prepend(root)
            sys.modules.pop(file.stem, None)
        self._monkeypatch.setattr(sys, "dont_write_bytecode", True)
        return self.executor

    def share(self, value, path):
        return value

    def submit(self, job, shared):
        future = Future()
        future.set_result(capture_failure(partial(self._run, job, shared)))
        return future

    def _run(self, job, shared):
        if isinstance(job, TrainJob):
            self.trained.append(job)
            self.before_job(job)
        return self._runner.run(job, shared)

    def close(self):
        pass


@contextlib.contextmanager
def inline_in(folder):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.chdir(folder)
        try:
            yield Inline(monkeypatch)
        finally:
            torch.set_flush_denormal(False)  # it made this process a worker


def read_trials(out, arm=None):
    with (out / "trials.csv").open() as file:
        return [row for row in csv.DictReader(file) if arm in (None, row["arm"])]
