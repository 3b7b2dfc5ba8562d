"""Brings MLflow in line with a finished results folder."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..config import Config
from ..core.errors import InputError
from ..core.files import digest_file
from ..results import folder
from ..results.integrity import verify_model, verify_study
from .address import Address, locate
from .artifacts import log_files
from .connection import connect, failing_in_one_line, open_experiment
from .entries import (
    FINISHED,
    NOTE_TAG,
    PARENT,
    STUDY_TAG,
    Entry,
    final_entries,
    mirrored_runs,
    parent_entry,
)
from .mirror import Mirror
from .models import log_model
from .parameters import ranking_columns
from .registry import register_model
from .retries import retrying
from .snapshot import taking_snapshot
from .views import STUDIES, ranking_tags, ranking_view, save_views, studies_tags, view_link

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import LoggedModel

# The hash of study.json, by which a folder without run.json finds its runs.
_RECORD_TAG = "regsweep.record"


def sync_folder(out: Path, config: Config, say: Callable[[str], None]) -> None:
    """Writes whatever MLflow lacks of a results folder. Raises RegsweepError if it cannot."""
    folder.read_study(out)
    address = locate(config.tracking)
    with ExitStack() as cleanup, failing_in_one_line(address):
        with folder.locked(out):
            snapshot = cleanup.enter_context(taking_snapshot(out, address))
        upload = Upload(snapshot, out, config, say)

        def attempt() -> Mirror:
            client = connect(address)
            mirror = upload.find_mirror(
                client, open_experiment(client, address, config.tracking.experiment)
            )
            upload.complete(mirror)
            return mirror

        mirror = retrying(attempt, lambda: upload.n_reached)
    n_runs = len(mirrored_runs(upload.study))
    say(f"MLflow at {address} has {out} as run {mirror.parent.id}, with {n_runs} runs under it.")


class Upload:
    """Sends a snapshot of a finished results folder to MLflow, in as many attempts as it takes.

    Attributes:
        n_reached: The most children that any attempt has come to.
    """

    def __init__(
        self, snapshot: Path, out: Path, config: Config, say: Callable[[str], None]
    ) -> None:
        self._snapshot = snapshot
        self._out = out
        self._config = config
        self._say = say
        self.study = folder.read_study(snapshot)
        self._provenance = folder.read_provenance(snapshot)
        self._record = digest_file(snapshot / folder.STUDY)
        self._has_begun = False
        self.n_reached = 0

    def can_begin_with(self, mirror: Mirror, experiment_id: str) -> bool:
        if self._has_begun or self._provenance is None:
            return False
        return (mirror.experiment_id, mirror.study_id) == (experiment_id, self._provenance.id)

    def find_mirror(self, client: "MlflowClient", experiment_id: str) -> Mirror:
        if self._provenance:
            return Mirror(client, experiment_id, self._provenance.id)
        query = f"tags.`{_RECORD_TAG}` = '{self._record}'"
        parents = client.search_runs([experiment_id], query, max_results=1)
        study_id = parents[0].data.tags[STUDY_TAG] if parents else self._record[:32]
        return Mirror(client, experiment_id, study_id)

    def complete(
        self, mirror: Mirror, feed: Callable[[Iterable[Entry]], Iterable[Entry]] = iter
    ) -> None:
        """Completes the mirror. The parent is FINISHED only once all of the folder has arrived.

        Args:
            feed: Hands out the children one by one. It may add their times, or raise to stop.
        """
        self._has_begun = True
        self._verify()
        self._write_parent(mirror, self._save_views(mirror))
        mirror.write_children(feed(self._count(final_entries(self.study, self._provenance))))
        mirror.keep_only({run.name for run in mirrored_runs(self.study)})
        model = log_model(mirror, self._snapshot, self.study) if self.study.summary else None
        log_files(mirror, self._snapshot)
        self._finish_parent(mirror)
        name = self._config.export.register_as
        if model and name:
            address = locate(self._config.tracking)
            if version := register_model(mirror.client, address, model, name, self._log_copy):
                self._say(f"Registered the model as {name}, version {version}.")

    def _count(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        for number, entry in enumerate(entries, 1):
            self.n_reached = max(self.n_reached, number)
            yield entry

    def _verify(self) -> None:
        """Refuses a folder with a damaged file, before it replaces a sound one in MLflow."""
        try:
            verify_study(self._snapshot)
            verify_model(self._snapshot)
        except InputError as error:
            reason = str(error).replace(str(self._snapshot), str(self._out))
            raise InputError(f"nothing was logged or registered, since {reason}") from None

    def _save_views(self, mirror: Mirror) -> str:
        """Returns the links to them, in Markdown."""
        tags = studies_tags() | ranking_tags(mirror.study_id, ranking_columns(self.study))
        save_views(mirror.client, mirror.experiment_id, tags)
        ranking = view_link(mirror.experiment_id, ranking_view(mirror.study_id))
        studies = view_link(mirror.experiment_id, STUDIES)
        return f"[Trials by rank]({ranking}) · [All studies]({studies})"

    def _write_parent(self, mirror: Mirror, links: str) -> None:
        parent = parent_entry(self.study, self._provenance)
        status = mirror.parent.status if PARENT in mirror.runs else parent.status
        note = f"{links}  \n{parent.tags[NOTE_TAG]}".strip()  # a line break, which takes less room
        tags = parent.tags | {NOTE_TAG: note, _RECORD_TAG: self._record}
        mirror.write_parent(replace(parent, status=status, tags=tags), self.study.data)

    def _finish_parent(self, mirror: Mirror) -> None:
        ended = (self._snapshot / folder.STUDY).stat().st_mtime
        mirror.set_status(mirror.parent, FINISHED, ended)

    def _log_copy(self, client: "MlflowClient", address: Address) -> "LoggedModel":
        """Logs the model in another store, under a parent run that says where it came from."""
        experiment_id = open_experiment(client, address, self._config.tracking.experiment)
        mirror = self.find_mirror(client, experiment_id)
        self._write_parent(mirror, links="")
        model = log_model(mirror, self._snapshot, self.study)
        self._finish_parent(mirror)
        return model
