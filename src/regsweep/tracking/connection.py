"""Opens a tracking store and its experiment."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..core.errors import RegsweepError
from .address import Address, locate_registry
from .database import artifact_root, close_connections, create_database, follow_move, has_content
from .environment import import_mlflow, make_requests_impatient
from .redact import redact

if TYPE_CHECKING:
    from mlflow import MlflowClient

# MLflow's longest messages end with their advice. Longer still is a page that a proxy sent.
_MAX_MESSAGE = 800
# Without this, the UI takes an experiment for a language model's, and opens on its traces.
_EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}


def connect(address: Address) -> "MlflowClient":
    address.check()
    mlflow = import_mlflow()
    make_requests_impatient()
    if address.database and not has_content(address.database):
        create_database(address.database)
    # MLflow knows how to reach a catalog. Any other registry is a store with a client of its own.
    registry_uri = None if locate_registry(address).is_catalog else address.uri
    client = mlflow.MlflowClient(address.uri, registry_uri)
    if address.database is None:
        return client
    close_connections(client)
    follow_move(address.database)
    return client


def open_experiment(client: "MlflowClient", address: Address, name: str) -> str:
    """Returns the experiment's id, having made or restored it if need be."""
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        location = artifact_root(address.database).as_uri() if address.database else None
        try:
            return client.create_experiment(name, location, _EXPERIMENT_TAGS)
        except import_mlflow().MlflowException:
            experiment = client.get_experiment_by_name(name)  # another sweep may have come first
            if experiment is None:
                raise
    if experiment.lifecycle_stage == "deleted":  # which blocks its name
        client.restore_experiment(experiment.experiment_id)
    return experiment.experiment_id


def first_cause(error: BaseException) -> BaseException:
    while not isinstance(error, RegsweepError):
        cause = error.__cause__ or error.__context__
        if cause is None:
            break
        error = cause
    return error


def explain(error: BaseException) -> str:
    """Returns the first cause of an error in one line, without credentials."""
    cause = first_cause(error)
    return textwrap.shorten(redact(str(cause)), _MAX_MESSAGE) or type(cause).__name__


@contextmanager
def failing_in_one_line(address: Address) -> Iterator[None]:
    try:
        yield
    except RegsweepError:
        raise
    except Exception as error:  # each store and artifact backend has errors of its own
        raise RegsweepError(f"MLflow at {address}: {explain(error)}") from None
