"""Brings MLflow in line with a finished results folder."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..config import Config
from ..results import folder
from .address import locate
from .artifacts import log_files, log_model, register_model
from .connection import connect, failing_in_one_line, open_experiment
from .description import link_ranking
from .entries import FINISHED, NOTE_TAG, PARENT, STUDY_TAG, Entry, final_entries, parent_entry
from .mirror import Mirror

if TYPE_CHECKING:
    from mlflow import MlflowClient

# The hash of study.json, by which a folder without run.json finds its runs.
_RECORD_TAG = "regsweep.record"


def sync_folder(out: Path, config: Config, say: Callable[[str], None]) -> None:
    """Writes whatever MLflow lacks of a results folder. Raises RegsweepError if it cannot."""
    n_runs = len(folder.read_study(out).runs)
    address = locate(config.tracking)
    with failing_in_one_line(address):
        client = connect(address)
        experiment_id = open_experiment(client, address, config.tracking.experiment)
        mirror = find_mirror(client, experiment_id, out)
        mirror_folder(mirror, out, config.export.register_as, say)
    say(f"MLflow at {address} has {out} as run {mirror.parent.id}, with {n_runs} runs under it.")


def find_mirror(client: "MlflowClient", experiment_id: str, out: Path) -> Mirror:
    if provenance := folder.read_provenance(out):
        return Mirror(client, experiment_id, provenance.id)
    record = _digest_record(out)
    parents = client.search_runs(
        [experiment_id], f"tags.`{_RECORD_TAG}` = '{record}'", max_results=1
    )
    study_id = parents[0].data.tags[STUDY_TAG] if parents else record[:32]
    return Mirror(client, experiment_id, study_id)


def mirror_folder(
    mirror: Mirror,
    out: Path,
    register_as: str | None,
    say: Callable[[str], None],
    feed: Callable[[list[Entry]], Iterable[Entry]] = iter,
) -> None:
    """Completes the mirror. The parent is FINISHED only once all of the folder has arrived.

    Args:
        feed: Hands out the children one by one. It may add their times, or raise to stop the work.
    """
    study = folder.read_study(out)
    provenance = folder.read_provenance(out)
    parent = parent_entry(study, provenance)
    status = mirror.parent.status if PARENT in mirror.runs else parent.status
    note = f"{link_ranking(mirror.experiment_id, mirror.filter)}\n\n{parent.tags[NOTE_TAG]}"
    tags = parent.tags | {NOTE_TAG: note, _RECORD_TAG: _digest_record(out)}
    mirror.write_parent(replace(parent, status=status, tags=tags), study.data)
    mirror.write_children(feed(final_entries(study, provenance)))
    mirror.keep_only({run.name for run in study.runs})
    log_files(mirror, out, study)
    # A comparison has no model, though `out` may have an old one.
    model = log_model(mirror, out) if study.summary else None
    mirror.set_status(mirror.parent, FINISHED, ended=(out / folder.STUDY).stat().st_mtime)
    if model and register_as:
        version = register_model(mirror, model, register_as)
        if version:
            say(f"Registered the model as {register_as}, version {version}.")


def _digest_record(out: Path) -> str:
    return hashlib.sha256((out / folder.STUDY).read_bytes()).hexdigest()
