"""The real workflows and trainers, on an executor that runs each job in the caller's process."""

import contextlib
import csv
import importlib
import io
import signal
import sys
from concurrent.futures import Future
from functools import cache, partial
from pathlib import Path
from types import ModuleType

import pytest
import torch

from regsweep.cli import main
from regsweep.commands import compare, replay, sweep
from regsweep.config.sources import user_sources
from regsweep.core.usercode import import_roots
from regsweep.executors.base import capture_failure
from regsweep.export import package
from regsweep.trainers.jobs import TrainJob
from regsweep.trainers.runner import Runner, prepare_process
from regsweep.trainers.watch import WatchedJob
from support import ROOT, TINY, UNTRACKED

# It parses much of the package, with the same result each time.
gather_sources_once = cache(package.gather_sources)
_user_folders = set()


def _forget_user_modules():
    """Makes the next command import the user's files anew, as a fresh worker would."""
    folders = tuple(folder for folder in _user_folders if not str(ROOT).startswith(folder[:-1]))
    if not folders:
        return
    files = {name: str(vars(module).get("__file__")) for name, module in _list_modules()}
    packages = {name.partition(".")[0] for name, file in files.items() if file.startswith(folders)}
    for name in files:
        if name.partition(".")[0] in packages:
            del sys.modules[name]
    importlib.invalidate_caches()


def _list_modules():
    return [item for item in list(sys.modules.items()) if type(item[1]) is ModuleType]


class Inline:
    """Is both the executor and the way to run commands on it.

    Attributes:
        trained: The training jobs of the last command.
        before_job: Called with each training job. What it raises is that job's failure.
        executor: What runs the coming commands' jobs: this object, or real workers put here.
    """

    device = "cpu"

    def __init__(self, monkeypatch):
        prepare_process()
        self.n_workers = 1
        self.trained = []
        self.before_job = lambda job: None
        self.executor = self
        self._monkeypatch = monkeypatch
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
        self._runner = Runner("cpu")
        for source in user_sources(config).values():
            for root in reversed(import_roots(source)):
                self._monkeypatch.syspath_prepend(root)
                _user_folders.add(f"{root}/")
        _forget_user_modules()
        self._monkeypatch.setattr(sys, "dont_write_bytecode", True)
        return self.executor

    def share(self, value, path):
        return value

    def submit(self, job, shared):
        future = Future()
        future.set_result(capture_failure(partial(self._run, job, shared)))
        return future

    def _run(self, job, shared):
        inner = job.job if isinstance(job, WatchedJob) else job
        if isinstance(inner, TrainJob):
            self.trained.append(inner)
            self.before_job(inner)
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


def read_trials(out, arm=None, *, ranked=False):
    """Returns the rows of trials.csv, and only if `ranked` what depends on the other trials."""
    with (out / "trials.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if arm in (None, row["arm"])]
    if not ranked:
        for row in rows:
            del row["rank"], row["chosen"]
    return rows
