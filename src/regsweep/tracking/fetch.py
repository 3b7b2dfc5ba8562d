"""Rebuilds a results folder from MLflow."""

import re
import zipfile
from pathlib import Path

from ..config.schema import TrackingConfig
from ..core.errors import InputError
from ..results import folder
from .address import locate
from .artifacts import ARCHIVE, FILES
from .connection import connect, failing_in_one_line
from .database import has_content
from .entries import PARENT, PARENT_TAG, RUN_TAG
from .environment import import_mlflow
from .storage import run_storage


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
        storage = run_storage(client, parent_id)
        names = storage.names() & {*FILES, ARCHIVE}
        if ARCHIVE not in names:
            raise InputError(
                f"run {parent_id} has no {ARCHIVE}; "
                "finish its study, or run `regsweep sync` on its folder"
            )
        for name in names:
            storage.get(name, into / name)
        with zipfile.ZipFile(into / ARCHIVE) as archive:
            archive.extractall(into)
    (into / ARCHIVE).unlink()
    trials = {run.name: run.trial for run in folder.read_study(into).runs} | {PARENT: None}
    if tags[RUN_TAG] not in trials:
        raise InputError(
            f"run {run_id} is not part of its study as that last finished; "
            f"its parent is {parent_id}"
        )
    return into, trials[tags[RUN_TAG]]
