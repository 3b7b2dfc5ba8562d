"""Gathers, from every job of a user's model, the files and the first scores that it depended on."""

import hashlib
import math
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from ..config import Config
from ..config.member import Member
from ..config.sources import user_files, user_sources
from ..core.errors import RegsweepError
from ..core.files import digest_file, list_files
from ..core.usercode import name_copy, name_copy_of_argument
from ..executors.base import Executor, Failure
from ..results.inputs import FirstEpoch, Inputs, list_named_paths
from ..results.portable import absolute_paths
from ..results.runs import REGULARISED
from ..trainers.jobs import Job, TrainJob
from ..trainers.progress import Progress
from ..trainers.watch import Watched, WatchedJob
from .secret_files import holds_secret

_SETTINGS_SUFFIXES = (".yaml", ".yml", ".toml", ".ini", ".cfg")


class WatchingExecutor:
    """An executor that passes jobs on to another, and keeps the `Inputs` of their results.

    Attributes:
        on_change: Is given the inputs whenever they grow, before the job's result is seen.
    """

    def __init__(self, executor: Executor, config: Config) -> None:
        self.on_change: Callable[[Inputs], None] = lambda inputs: None
        self._executor = executor
        self._config = config
        self._sources = list(user_sources(config).values())
        self._lock = threading.Lock()
        self._ignored = {_name(path) for path in user_files(config).values()}
        self._files: dict[str, str] = {}
        self._carried: dict[str, str] = {}
        self._withheld: set[str] = set()
        self._stamps: dict[str, tuple[int, int]] = {}
        self._modules: dict[str, bytes] = {}
        self._first_epoch: FirstEpoch | None = None
        self._model_folders: list[Path] = []
        paths = absolute_paths(config)
        self._data_paths = [path for key, path in paths.items() if key.endswith("path")]
        self._note_named_paths()

    @property
    def n_workers(self) -> int:
        return self._executor.n_workers

    @property
    def device(self) -> str:
        return self._executor.device

    def share(self, value: Any, path: Path) -> Any:
        return self._executor.share(value, path)

    def close(self) -> None:
        self._executor.close()

    def submit(self, job: Job, shared: Any) -> Future[Any]:
        outer: Future[Any] = Future()

        def relay(inner: Future[Any]) -> None:
            try:
                outer.set_result(self._unwrap(job, inner.result()))
            except BaseException as error:
                outer.set_exception(error)

        watched: Any = WatchedJob(job)
        self._executor.submit(watched, shared).add_done_callback(relay)
        return outer

    @property
    def inputs(self) -> Inputs:
        return Inputs(
            files=dict(sorted(self._files.items())),
            carried=dict(sorted(self._carried.items())),
            withheld=tuple(sorted(self._withheld)),
            first_epoch=self._first_epoch,
        )

    def adopt(self, earlier: Inputs) -> None:
        """Takes over the inputs of earlier work that is reused, which will not be seen again."""
        self._files |= earlier.files
        self._carried |= earlier.carried
        self._withheld.update(earlier.withheld)
        self._keep_first(earlier.first_epoch)

    def read(self, name: str) -> bytes:
        """Returns a file as it was when the study used it."""
        content = self._modules[name] if name in self._modules else Path(name).read_bytes()
        self._record(name, hashlib.sha256(content).hexdigest())
        return content

    def _unwrap(self, job: Job, watched: Watched | Failure) -> Any:
        if isinstance(watched, Failure):
            return watched
        with self._lock:
            before = (len(self._files), self._first_epoch)
            try:
                self._note_files(watched)
            except RegsweepError as error:
                return Failure(str(error), is_fatal=True)
            if isinstance(job, TrainJob):
                for snapshot in watched.result:
                    self._keep_first(describe_first_epoch(snapshot.member, snapshot.progress))
            if (len(self._files), self._first_epoch) != before:
                self.on_change(self.inputs)
        return watched.result

    def _note_named_paths(self) -> None:
        """Notes the files that arguments name, which compiled code may read unseen."""
        for path in list_named_paths(self._config, "data.args"):
            if path.is_file():
                self._note_file(path)
        for path in list_named_paths(self._config, "model.args"):
            if path.is_file():
                self._note_argument_file(path)
            elif not Path.cwd().is_relative_to(path):
                self._model_folders.append(path)

    def _note_files(self, watched: Watched) -> None:
        for name in map(_name, watched.written):
            self._ignored.add(name)
            self._files.pop(name, None)
            self._carried.pop(name, None)
        for module, digest in watched.modules.items():
            self._note_module(Path(module), digest)
        for path in map(Path, sorted(watched.read)):
            if self._note_file(path) and self._is_needed_to_predict(path):
                self._carry(path, name_copy(path, self._sources))
        # An argument may name a folder by chance. It counts once the code reads anything in it.
        for folder in list(self._model_folders):
            if any(path.startswith(f"{folder}/") for path in watched.read):
                self._model_folders.remove(folder)
                self._note_model_folder(folder)

    def _note_module(self, path: Path, digest: str) -> None:
        name = _name(path)
        if name in self._ignored or not path.is_file():
            return
        self._record(name, digest)
        if name not in self._modules:
            self._modules[name] = self.read(name)
            self._carry(path, name_copy(path, self._sources))

    def _note_file(self, path: Path) -> bool:
        """Hashes a file, unless its time and size are as before. Returns whether it did."""
        name = _name(path)
        if name in self._ignored or name in self._modules or not path.is_file():
            return False
        status = path.stat()
        stamp = (status.st_mtime_ns, status.st_size)
        if self._stamps.get(name) == stamp:
            return False
        self._stamps[name] = stamp
        self._record(name, digest_file(path))
        return True

    def _note_argument_file(self, path: Path, within: Path | None = None) -> None:
        self._note_file(path)
        named = within or path
        copy = Path(name_copy_of_argument(named), path.relative_to(named))
        self._carry(path, copy.as_posix())

    def _note_model_folder(self, folder: Path) -> None:
        if not self._config.capabilities.splits_data and not self._config.data.source:
            return  # the module loads its own rows, which this may be
        for name in list_files(folder):
            if "/." not in f"/{name}" and "__pycache__" not in name:
                self._note_argument_file(folder / name, within=folder)

    def _is_needed_to_predict(self, path: Path) -> bool:
        # Code that makes its own batches reads rows too, and they must not travel with a model.
        return self._config.capabilities.splits_data or path.suffix in _SETTINGS_SUFFIXES

    def _carry(self, path: Path, copy: str | None) -> None:
        name = _name(path)
        is_data = any(path.is_relative_to(data) for data in self._data_paths)
        if copy is None or is_data or name not in self._files:
            return
        if holds_secret(path):
            self._withheld.add(name)
        else:
            self._carried.setdefault(name, copy)

    def _record(self, name: str, digest: str) -> None:
        if self._files.setdefault(name, digest) != digest:
            raise RegsweepError(
                f"{name} changed while the study was running, so its trials would not be "
                "comparable; undo that to resume, or run the command again to start anew"
            )

    def _keep_first(self, candidate: FirstEpoch | None) -> None:
        """Keeps the member that sorts first, which does not depend on which job ended first."""
        known = [first for first in (self._first_epoch, candidate) if first]
        if known:
            self._first_epoch = min(known, key=lambda first: _order(first.member))


def describe_first_epoch(member: Member, progress: Progress) -> FirstEpoch | None:
    scores = (*progress.val[:1], *progress.train[:1])
    finite = tuple(score for score in scores if math.isfinite(score))
    return FirstEpoch(member=member, scores=finite) if finite else None


def _order(member: Member) -> tuple[bool, str, int]:
    # A run with dropout shows more of the code than the baseline's does.
    return not member.run.startswith(REGULARISED), member.run, member.fold


def _name(path: Path | str) -> str:
    path = Path(path)
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
