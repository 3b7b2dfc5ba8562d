"""One study's runs in MLflow: reads what is there, and writes only what differs."""

import json
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..data.description import DataDescription
from .entries import KILLED, PARENT, PARENT_TAG, RUN_TAG, RUNNING, STUDY_TAG, Entry
from .environment import import_mlflow

if TYPE_CHECKING:
    from mlflow import MlflowClient

_PAGE = 200
# Requests in flight to a server, which hide its latency. SQLite has one writer, so it gets one.
_SERVER_LANES = 8


@dataclass
class Held:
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
        self.client, self.experiment_id, self._study_id = client, experiment_id, study_id
        self.filter = f"tags.`{STUDY_TAG}` = '{study_id}'"
        self._entities = import_mlflow().entities
        self._n_lanes = _SERVER_LANES if client.tracking_uri.startswith("http") else 1
        self.held: dict[str, Held] = {}
        # A request that timed out can arrive after its repeat. Of two copies, the one that was written to is kept.
        for held in sorted(self._search(), key=lambda held: -len(held.params)):
            if self.held.setdefault(held.tags.get(RUN_TAG, ""), held) is not held:
                client.delete_run(held.id)

    def _search(self) -> Iterator[Held]:
        token = None
        while True:
            page = self.client.search_runs(
                [self.experiment_id], self.filter, max_results=_PAGE, page_token=token
            )
            for run in page:
                info, data, has_dataset = (
                    run.info,
                    run.data,
                    bool(run.inputs and run.inputs.dataset_inputs),
                )
                yield Held(
                    info.run_id,
                    info.start_time,
                    info.status,
                    data.tags,
                    data.params,
                    data.metrics,
                    has_dataset,
                )
            if not (token := page.token):
                return

    @property
    def parent(self) -> Held:
        return self.held[PARENT]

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
        """Deletes the children that the study no longer has, such as the finalists that an extension displaced."""
        for key in self.held.keys() - keys - {PARENT}:
            self.client.delete_run(self.held.pop(key).id)

    def kill_open_runs(self) -> None:
        open_runs = [held for held in self.held.values() if held.status == RUNNING]
        open_runs.sort(key=lambda held: held is not self.held.get(PARENT))
        _in_lanes(lambda held: self.set_status(held, KILLED), iter(open_runs), self._n_lanes)

    def set_status(self, held: Held, status: str, ended: float | None = None) -> None:
        if held.status == status:
            return
        if status == RUNNING:
            self.client.update_run(held.id, status)
        else:
            self.client.set_terminated(held.id, status, max(held.start_time, _milliseconds(ended)))
        held.status = status

    def _write_child(self, entry: Entry) -> None:
        if held := self.held.get(entry.key):
            if entry.status == RUNNING and entry.metrics["epochs"] <= held.epochs:
                return  # a resumed study retraces its steps
            if _is_contradicted(held, entry):
                self.client.delete_run(self.held.pop(entry.key).id)
        self._write(entry, entry.tags | {PARENT_TAG: self.parent.id})

    def _write(self, entry: Entry, tags: dict[str, str | None]) -> None:
        present = {key: value for key, value in tags.items() if value is not None}
        held = self.held.get(entry.key) or self._create(entry, present)
        new_tags = {key: value for key, value in present.items() if held.tags.get(key) != value}
        new_params = {key: value for key, value in entry.params.items() if key not in held.params}
        self.client.log_batch(
            held.id,
            self._new_metrics(held, entry),
            [self._entities.Param(*item) for item in new_params.items()],
            [self._entities.RunTag(*item) for item in new_tags.items()],
            synchronous=True,
        )
        held.tags |= new_tags
        held.params |= new_params
        held.metrics |= entry.metrics
        for key in (tags.keys() - present.keys()) & held.tags.keys():
            self.client.delete_tag(held.id, key)
            del held.tags[key]
        self.set_status(held, entry.status, entry.ended)

    def _create(self, entry: Entry, tags: dict[str, str]) -> Held:
        tags = entry.birth_tags | tags | {STUDY_TAG: self._study_id, RUN_TAG: entry.key}
        info = self.client.create_run(self.experiment_id, _milliseconds(entry.started), tags).info
        held = self.held[entry.key] = Held(info.run_id, info.start_time, RUNNING, tags)
        return held

    def _new_metrics(self, held: Held, entry: Entry) -> list[Any]:
        """Returns the curves' new points and then the changed values, so that `epochs` never runs ahead of them."""
        metric, now = self._entities.Metric, _milliseconds(None)
        points = [
            # MLflow drops a point that is sent twice only if its time is the same too.
            metric(key, value, held.start_time, epoch)
            for key, curve in entry.curves.items()
            for epoch, value in enumerate(curve[held.epochs :], held.epochs + 1)
        ]
        return points + [
            metric(key, x, now, 0) for key, x in entry.metrics.items() if held.metrics.get(key) != x
        ]


def _is_contradicted(held: Held, entry: Entry) -> bool:
    """Says whether a run holds what can be neither changed nor removed, as when an extension prunes it earlier."""
    return (
        held.epochs > entry.metrics["epochs"]
        or ("score" in held.metrics and "score" not in entry.metrics)
        or any(held.params.get(key, value) != value for key, value in entry.params.items())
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
