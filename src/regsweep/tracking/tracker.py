"""Mirrors a running study to MLflow from a thread, so that training neither waits nor fails."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..config import Config
from ..core.errors import InputError
from ..results.runs import Run
from ..results.study import Provenance, Study
from .address import locate, spell_command
from .backlog import Backlog
from .connection import connect, explain, open_experiment
from .entries import Entry, child_entry, parent_entry
from .environment import import_mlflow
from .mirror import Mirror
from .sync import find_mirror, mirror_folder

if TYPE_CHECKING:
    from mlflow import MlflowClient

# All in seconds.
_TICK = 0.25
_LONGEST_RETRY = 15.0
_PATIENCE = 4.0  # with a store that is silent
_LAST_WRITES = 1.0
_CLOSING = 1.8

# The failures in a row that count as trouble. The first may be only an idle connection's end.
_TRIES_IN_TRAINING = 2
_TRIES_AT_THE_END = 3


class _Interrupted(Exception):
    """The work in hand gives way to `finish` or `close`."""


class Tracker:
    """Keeps a parent run for `provenance.id`, and a child for each run. It raises no error."""

    def __init__(
        self, config: Config, study: Study, provenance: Provenance, say: Callable[[str], None]
    ) -> None:
        self._config = config
        self._study = study
        self._provenance = provenance
        self._say = say
        self._address = locate(config.tracking)
        self._backlog = Backlog()
        self._out: Path | None = None
        self._mirror: Mirror | None = None
        self._trouble: str | None = None
        self._is_mirrored = False
        self._closed_at: float | None = None
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._work, name="regsweep-tracking", daemon=True)
        if config.tracking.enabled:
            self._thread.start()

    def update(self, run: Run) -> None:
        if self._config.tracking.enabled:
            self._backlog.add(run)

    def finish(self, out: Path) -> None:
        """Waits until MLflow holds all of the finished folder, or says how to catch up."""
        if not self._config.tracking.enabled:
            return
        self._out = out
        self._wake.set()
        self._thread.join(_PATIENCE)
        while self._thread.is_alive() and not self._trouble:
            self._thread.join(_TICK)
        if not self._is_mirrored:
            tracking = self._config.tracking
            words = ["sync", str(out), f"tracking.experiment={tracking.experiment}"]
            if self._config.export.register_as:
                words.append(f"export.register_as={self._config.export.register_as}")
            self._say(
                f"MLflow at {self._address} is not up to date ({self._trouble}). "
                f"The results are safe in {out}; "
                f"to catch up, run: {spell_command(words, tracking.uri)}"
            )

    def close(self) -> None:
        """Returns within 2 s, having marked the open runs as KILLED if the store allows."""
        self._closed_at = time.monotonic()
        self._wake.set()
        if self._mirror:  # else it is importing or connecting, and has no run to mark
            self._thread.join(_CLOSING)

    def _work(self) -> None:
        n_failures = 0
        out = None
        is_finished = self._study.summary or self._study.comparison
        while self._closed_at is None and not self._is_mirrored:
            self._wake.clear()
            if out != self._out:
                out = self._out
                n_failures = 0
            pause = _TICK
            try:
                if out:
                    self._write_folder(out)
                elif not is_finished:
                    self._write_progress()
                n_failures = 0
                self._trouble = None
            except _Interrupted:
                continue
            except Exception as error:  # whatever goes wrong in MLflow, the study must go on
                self._mirror = None
                n_failures += 1
                pause = min(_TICK * 2 ** min(n_failures, 10), _LONGEST_RETRY)
                n_tries = _TRIES_AT_THE_END if out else _TRIES_IN_TRAINING
                if n_failures >= n_tries or isinstance(error, InputError):
                    self._complain(explain(error))
                    if out:
                        return
            if not self._is_mirrored and self._closed_at is None and self._out == out:
                self._wake.wait(pause)
        if self._mirror and not self._is_mirrored:
            with suppress(Exception):  # resuming puts right what is left
                self._mirror.kill_open_runs()
                self._mirror.write_children(self._last_words())

    def _open(self) -> tuple["MlflowClient", str]:
        import_mlflow()
        alarm = threading.Timer(_PATIENCE, self._complain, ["no answer"])
        alarm.daemon = True
        if self._address.database is None:
            alarm.start()
        try:
            client = connect(self._address)
            experiment_id = open_experiment(client, self._address, self._config.tracking.experiment)
        finally:
            alarm.cancel()
        return client, experiment_id

    def _adopt(self, mirror: Mirror) -> Mirror:
        """Keeps a mirror where `close` sees it, or gives up if `close` has already looked."""
        self._mirror = mirror
        if self._closed_at is not None:
            raise _Interrupted
        return mirror

    def _write_progress(self) -> None:
        if self._mirror is None:
            self._mirror = self._adopt(Mirror(*self._open(), self._provenance.id))
            self._mirror.write_parent(parent_entry(self._study, self._provenance), self._study.data)
            self._backlog.reopen()
        if due := self._backlog.take_due():
            entries = (child_entry(timed.run, self._study, self._provenance) for timed in due)
            self._mirror.write_children(self._feed(entries, until_finish=True))
        if self._trouble:
            self._say(f"MLflow at {self._address} is working again.")

    def _write_folder(self, out: Path) -> None:
        client, experiment_id = self._open()
        self._trouble = None
        # Read afresh, since runs can be deleted at any time.
        mirror = self._adopt(find_mirror(client, experiment_id, out))
        mirror_folder(mirror, out, self._config.export.register_as, self._say, self._feed)
        self._is_mirrored = True

    def _feed(self, entries: Iterable[Entry], until_finish: bool = False) -> Iterator[Entry]:
        for entry in entries:
            if self._closed_at is not None or (until_finish and self._out):
                if until_finish:
                    self._backlog.reopen()
                raise _Interrupted
            yield self._timed(entry)

    def _last_words(self) -> Iterator[Entry]:
        """Yields the ended runs that there is time for. If all trials failed, they tell why."""
        for timed in self._backlog.take_due():
            if time.monotonic() > (self._closed_at or 0) + _LAST_WRITES:
                return
            if timed.run.state != "running":
                yield self._timed(child_entry(timed.run, self._study, self._provenance))

    def _timed(self, entry: Entry) -> Entry:
        timed = self._backlog.latest.get(entry.key)
        if timed is None:
            return entry
        return replace(entry, started=timed.first, ended=timed.latest)

    def _complain(self, trouble: str) -> None:
        is_first = self._trouble is None
        self._trouble = trouble
        if is_first and self._out is None and self._closed_at is None:
            self._say(
                f"Warning: cannot write to MLflow at {self._address} ({trouble}). "
                "Training goes on, and tracking keeps trying."
            )
