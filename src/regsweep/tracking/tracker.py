"""Mirrors a running study to MLflow from a thread, so that training neither waits nor fails."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..config import Config
from ..core.errors import RegsweepError
from ..results import folder
from ..results.runs import Run
from ..results.study import Provenance, Study
from .address import locate, spell_command
from .backlog import Backlog
from .connection import connect, explain, open_experiment
from .entries import Entry, child_entry, parent_entry
from .environment import import_mlflow
from .mirror import Mirror
from .retries import retrying
from .snapshot import taking_snapshot
from .sync import Upload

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


class _Interrupted(RegsweepError):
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
        self._cleanup = ExitStack()
        self._snapshot: Path | None = None
        self._upload: Upload | None = None
        self._is_refused = False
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
            # Few variants are mirrored, and which is known only at the end.
            self._backlog.add(run, is_wanted=run.kind != "variant")

    def keep(self, results: Path) -> None:
        """Takes the snapshot that `finish` uploads, from a folder that nothing else can change."""
        if not self._config.tracking.enabled:
            return
        try:
            self._snapshot = self._cleanup.enter_context(taking_snapshot(results, self._address))
        except (OSError, RegsweepError) as error:
            self._trouble = explain(error)

    def finish(self, out: Path, deadline: float = math.inf) -> None:
        """Waits until MLflow holds all of the finished folder, or says how to catch up.

        Args:
            deadline: When to stop waiting, on the clock of `time.monotonic`.
        """
        if not self._config.tracking.enabled:
            return
        if self._snapshot is None:
            with folder.locked(out):
                self.keep(out)
        if self._snapshot:
            upload = Upload(self._snapshot, out, self._config, self._say)
            if upload.study.fingerprint != self._study.fingerprint:
                self._say(f"MLflow was not updated, since {out} now holds another study.")
                return
            self._upload = upload
            self._wake.set()
            self._wait_for_upload(deadline)
        if not self._is_mirrored:
            self._say_how_to_catch_up(out)

    def close(self) -> None:
        """Returns within 2 s, having marked the open runs as KILLED if the store allows."""
        self._closed_at = time.monotonic()
        self._wake.set()
        if self._mirror:  # else it is importing or connecting, and has no run to mark
            self._thread.join(_CLOSING)
        self._cleanup.close()

    def _wait_for_upload(self, deadline: float) -> None:
        # A store that was in trouble during the training gets a moment to answer again.
        patient_until = time.monotonic() + _PATIENCE
        while self._thread.is_alive():
            now = time.monotonic()
            if self._trouble and now > patient_until:
                return
            if now > deadline:
                self._trouble = self._trouble or "the time limit came first"
                return
            self._thread.join(_TICK)

    def _say_how_to_catch_up(self, out: Path) -> None:
        tracking = self._config.tracking
        words = ["sync", str(out), f"tracking.experiment={tracking.experiment}"]
        if self._config.export.register_as:
            words.append(f"export.register_as={self._config.export.register_as}")
        when = "once that is put right" if self._is_refused else "to catch up"
        self._say(
            f"MLflow at {self._address} is not up to date ({self._trouble}). "
            f"The results are in {out}; {when}, run: {spell_command(words, tracking.uri)}"
        )

    def _work(self) -> None:
        self._follow_training()
        if self._upload and self._closed_at is None:
            self._finish_upload(self._upload)
        if self._mirror and not self._is_mirrored and self._closed_at is not None:
            with suppress(Exception):  # resuming puts right what is left
                self._mirror.kill_open_runs()
                self._mirror.write_children(self._last_words())

    def _follow_training(self) -> None:
        """Writes the runs as they train, until `finish` or `close` is called."""
        n_failures = 0
        is_finished = self._study.summary or self._study.comparison
        while self._closed_at is None and self._upload is None:
            pause = _TICK
            try:
                if not (is_finished or self._is_refused):
                    self._write_progress()
                    n_failures = 0
                    self._trouble = None
            except _Interrupted:
                return
            except Exception as error:  # whatever goes wrong in MLflow, the study must go on
                self._mirror = None
                self._is_refused = isinstance(error, RegsweepError)
                n_failures += 1
                pause = min(_TICK * 2 ** min(n_failures, 10), _LONGEST_RETRY)
                if n_failures >= _TRIES_IN_TRAINING or self._is_refused:
                    self._complain(explain(error))
            self._wake.wait(pause)

    def _finish_upload(self, upload: Upload) -> None:
        try:
            retrying(lambda: self._write_folder(upload), lambda: upload.n_reached)
        except _Interrupted:
            pass
        except Exception as error:
            self._is_refused = isinstance(error, RegsweepError)
            self._complain(explain(error))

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

    def _write_folder(self, upload: Upload) -> None:
        if self._closed_at is not None:
            raise _Interrupted
        client, experiment_id = self._open()
        self._trouble = None
        mirror = self._mirror
        if mirror and upload.can_begin_with(mirror, experiment_id):
            # The training's mirror saves reading every run again. If a run has been deleted
            # since, writing to it fails.
            with suppress(import_mlflow().MlflowException):
                upload.complete(self._adopt(mirror), self._feed)
                self._is_mirrored = True
                return
        upload.complete(self._adopt(upload.find_mirror(client, experiment_id)), self._feed)
        self._is_mirrored = True

    def _feed(self, entries: Iterable[Entry], until_finish: bool = False) -> Iterator[Entry]:
        for entry in entries:
            if self._closed_at is not None or (until_finish and self._upload):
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
        if is_first and self._upload is None and self._closed_at is None:
            outlook = "untracked" if self._is_refused else "and tracking keeps trying"
            self._say(
                f"Warning: cannot write to MLflow at {self._address} ({trouble}). "
                f"Training goes on, {outlook}."
            )
