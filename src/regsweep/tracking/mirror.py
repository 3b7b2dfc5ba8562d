"""One study's runs in MLflow: reads what is there, and writes only what differs."""

import json
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..data.description import DataDescription
from .entries import KILLED, PARENT, PARENT_TAG, RUN_TAG, RUNNING, STUDY_TAG, Entry
from .environment import ignore_active_model, import_mlflow

if TYPE_CHECKING:
    from mlflow import MlflowClient

_PAGE = 200
# Requests in flight to a server, which hide its latency. SQLite has one writer, so it gets one.
_SERVER_LANES = 8


@dataclass
class StoredRun:
    """One run as MLflow holds it. `metrics` has the latest value of each."""

    id: str
    start_time: int
    status: str
    tags: dict[str, str]
    params: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    has_dataset: bool = False

    @property
    def epochs(self) -> int:
        return int(self.metrics.get("epochs", 0))


class Mirror:
    """After any error, make a new one: a request that failed may have arrived all the same."""

    def __init__(self, client: "MlflowClient", experiment_id: str, study_id: str) -> None:
        self.client = client
        self.experiment_id = experiment_id
        self.study_id = study_id
        self._entities = import_mlflow().entities
        self._n_lanes = _SERVER_LANES if client.tracking_uri.startswith("http") else 1
        self.runs: dict[str, StoredRun] = {}
        # A request that timed out can arrive after its repeat. Of two copies, the one that was
        # written to is kept.
        for stored in sorted(self._search(), key=lambda stored: -len(stored.params)):
            key = stored.tags.get(RUN_TAG, "")
            if key in self.runs:
                client.delete_run(stored.id)
            else:
                self.runs[key] = stored

    def _search(self) -> Iterator[StoredRun]:
        query = f"tags.`{STUDY_TAG}` = '{self.study_id}'"
        token = None
        while True:
            page = self.client.search_runs(
                [self.experiment_id], query, max_results=_PAGE, page_token=token
            )
            for run in page:
                yield StoredRun(
                    id=run.info.run_id,
                    start_time=run.info.start_time,
                    status=run.info.status,
                    tags=run.data.tags,
                    params=run.data.params,
                    metrics=run.data.metrics,
                    has_dataset=bool(run.inputs and run.inputs.dataset_inputs),
                )
            token = page.token
            if not token:
                return

    @property
    def parent(self) -> StoredRun:
        return self.runs[PARENT]

    def write_parent(self, entry: Entry, data: DataDescription) -> None:
        self._write(entry, entry.tags)
        if not self.parent.has_dataset:
            profile = data.model_dump_json(
                include={"task", "target", "n_train", "n_val", "n_test", "split"}
            )
            source = json.dumps({"tags": {"sha256": data.digest}})
            dataset = self._entities.Dataset(
                data.name[:500], data.digest[:8], "code", source, profile=profile
            )
            self.client.log_inputs(self.parent.id, [self._entities.DatasetInput(dataset)])
            self.parent.has_dataset = True

    def write_children(self, entries: Iterable[Entry]) -> None:
        _in_lanes(self._write_child, iter(entries), self._n_lanes)

    def keep_only(self, keys: set[str]) -> None:
        """Deletes the children that the study no longer has, such as displaced finalists."""
        for key in self.runs.keys() - keys - {PARENT}:
            self.client.delete_run(self.runs.pop(key).id)

    def kill_open_runs(self) -> None:
        open_runs = [stored for stored in self.runs.values() if stored.status == RUNNING]
        open_runs.sort(key=lambda stored: stored is not self.runs.get(PARENT))
        _in_lanes(lambda stored: self.set_status(stored, KILLED), iter(open_runs), self._n_lanes)

    def set_status(self, stored: StoredRun, status: str, ended: float | None = None) -> None:
        if stored.status == status:
            return
        if status == RUNNING:
            self.client.update_run(stored.id, status)
        else:
            self.client.set_terminated(
                stored.id, status, max(stored.start_time, _milliseconds(ended))
            )
        stored.status = status

    def _write_child(self, entry: Entry) -> None:
        if stored := self.runs.get(entry.key):
            if entry.status == RUNNING and entry.metrics["epochs"] <= stored.epochs:
                return  # a resumed study retraces its steps
            if _is_contradicted(stored, entry):
                self.client.delete_run(self.runs.pop(entry.key).id)
        self._write(entry, entry.tags | {PARENT_TAG: self.parent.id})

    def _write(self, entry: Entry, tags: dict[str, str | None]) -> None:
        present = {key: value for key, value in tags.items() if value is not None}
        stored = self.runs.get(entry.key) or self._create(entry, present)
        new_tags = {key: value for key, value in present.items() if stored.tags.get(key) != value}
        new_params = {key: value for key, value in entry.params.items() if key not in stored.params}
        ignore_active_model()
        self.client.log_batch(
            stored.id,
            self._new_metrics(stored, entry),
            [self._entities.Param(*item) for item in new_params.items()],
            [self._entities.RunTag(*item) for item in new_tags.items()],
            synchronous=True,
        )
        stored.tags |= new_tags
        stored.params |= new_params
        stored.metrics |= entry.metrics
        for key in (tags.keys() - present.keys()) & stored.tags.keys():
            self.client.delete_tag(stored.id, key)
            del stored.tags[key]
        self.set_status(stored, entry.status, entry.ended)

    def _create(self, entry: Entry, tags: dict[str, str]) -> StoredRun:
        tags = entry.birth_tags | tags | {STUDY_TAG: self.study_id, RUN_TAG: entry.key}
        info = self.client.create_run(self.experiment_id, _milliseconds(entry.started), tags).info
        stored = StoredRun(info.run_id, info.start_time, RUNNING, tags)
        self.runs[entry.key] = stored
        return stored

    def _new_metrics(self, stored: StoredRun, entry: Entry) -> list[Any]:
        """Returns the curves' new points first, so that `epochs` never runs ahead of them."""
        metrics = []
        for key, curve in entry.curves.items():
            for epoch, value in enumerate(curve[stored.epochs :], stored.epochs + 1):
                # MLflow drops a point that is sent twice only if its time is the same too.
                metrics.append(self._entities.Metric(key, value, stored.start_time, epoch))
        now = _milliseconds(None)
        for key, value in entry.metrics.items():
            if stored.metrics.get(key) != value:
                metrics.append(self._entities.Metric(key, value, now, 0))
        return metrics


def _is_contradicted(stored: StoredRun, entry: Entry) -> bool:
    """Says whether a run holds what is wrong and cannot be changed, such as too many epochs."""
    return (
        stored.epochs > entry.metrics["epochs"]
        or ("score" in stored.metrics and "score" not in entry.metrics)
        or any(stored.params.get(key, value) != value for key, value in entry.params.items())
    )


def _milliseconds(seconds: float | None) -> int:
    return int(1000 * (time.time() if seconds is None else seconds))


def _in_lanes(act: Callable[[Any], None], items: Iterator[Any], n_lanes: int) -> None:
    """Acts on the items, several at once, until the first error.

    A ThreadPoolExecutor would not do: its threads keep the process alive while a server hangs.
    """
    errors: list[Exception] = []
    taking = threading.Lock()

    def work() -> None:
        try:
            while not errors:
                with taking:
                    item = next(items, None)
                if item is None:
                    return
                act(item)
        except Exception as error:
            errors.append(error)

    others = [threading.Thread(target=work, daemon=True) for _ in range(n_lanes - 1)]
    for thread in others:
        thread.start()
    work()
    for thread in others:
        thread.join()
    if errors:
        raise errors[0]
