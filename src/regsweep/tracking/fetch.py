"""Rebuilds a results folder from MLflow."""

import re
from pathlib import Path

from ..config.schema import TrackingConfig
from ..core.errors import InputError
from ..results import folder
from .address import Address, locate
from .artifacts import ARCHIVE, fetch_files
from .connection import connect, failing_in_one_line
from .database import has_content
from .entries import PARENT, PARENT_TAG, RUN_TAG
from .environment import import_mlflow
from .retries import retrying


def fetch_study(run_id: str, tracking: TrackingConfig, into: Path) -> tuple[Path, int | None]:
    """Fills `into` with a run's results folder, less `model/`.

    Returns that folder and, for a child run, its trial's number.
    """
    address = locate(tracking)
    if not re.fullmatch(r"\w[\w-]*", run_id):
        raise InputError(f"{run_id} is neither a results folder nor an MLflow run id")
    if address.database and not has_content(address.database):
        raise InputError(
            f"there is no MLflow database at {address} to find run {run_id} in; set tracking.uri"
        )
    with failing_in_one_line(address):
        parent_id, name = retrying(lambda: _fetch(address, run_id, into))
    trials = {run.name: run.trial for run in folder.read_study(into).runs} | {PARENT: None}
    if name not in trials:
        raise InputError(
            f"run {run_id} is not part of its study as that last finished; "
            f"its parent is {parent_id}"
        )
    return into, trials[name]


def _fetch(address: Address, run_id: str, into: Path) -> tuple[str, str]:
    """Returns the id of the study's parent run, and the run's name in the study."""
    client = connect(address)
    try:
        tags = client.get_run(run_id).data.tags
    except import_mlflow().MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        raise InputError(
            f"MLflow at {address} has no run {run_id}; check the id and tracking.uri"
        ) from None
    if RUN_TAG not in tags:
        raise InputError(f"run {run_id} is not one of regsweep's")
    parent_id = run_id if tags[RUN_TAG] == PARENT else tags[PARENT_TAG]
    if not fetch_files(client, parent_id, into):
        raise InputError(
            f"run {parent_id} has no {ARCHIVE}; "
            "finish its study, or run `regsweep sync` on its folder"
        )
    return parent_id, tags[RUN_TAG]
