"""Registers a logged model, in such a way that whoever uses the registry can load it."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import InputError
from .address import Address, locate_registry
from .connection import connect
from .environment import import_mlflow
from .storage import files_under, local_path, place_files

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import LoggedModel
    from mlflow.entities.model_registry import ModelVersion


def register_model(
    client: "MlflowClient",
    address: Address,
    model: "LoggedModel",
    name: str,
    log_copy: Callable[["MlflowClient", Address], "LoggedModel"],
) -> str | None:
    """Makes the model a version of `name`. Returns its number, or None if it was one already.

    Args:
        client: Of the store at `address`, which holds the model.
        log_copy: Logs the same model in another store.
    """
    registry = locate_registry(address)
    source = model.artifact_location
    if registry.is_catalog:
        with _as_catalog_source(source) as source:
            return _add_version(client, name, model, source, by_name=True)
    if registry == address:
        return _add_version(client, name, model, source, model_id=model.model_id)
    client = connect(registry)
    if not (local_path(source) or source.startswith("mlflow-artifacts:")):
        return _add_version(client, name, model, source)  # a bucket, which anyone can be let into
    if not (registry.is_server or registry.database):
        raise InputError(
            f"MLFLOW_REGISTRY_URI={registry} is a database, which cannot hold the model's files; "
            "name an MLflow server there, or unset it"
        )
    copy = log_copy(client, registry)
    return _add_version(client, name, copy, copy.artifact_location, model_id=copy.model_id)


@contextmanager
def _as_catalog_source(location: str) -> Iterator[str]:
    """Yields where a catalog is to copy the model from. It would delete a local original."""
    original = local_path(location)
    if original is None:
        yield location
        return
    with tempfile.TemporaryDirectory() as scratch:
        place_files(files_under(original), Path(scratch))
        yield scratch


def _add_version(
    client: "MlflowClient",
    name: str,
    model: "LoggedModel",
    source: str,
    *,
    model_id: str | None = None,
    by_name: bool = False,
) -> str | None:
    try:
        client.create_registered_model(name)
    except import_mlflow().MlflowException as error:
        if error.error_code not in ("RESOURCE_ALREADY_EXISTS", "ALREADY_EXISTS"):
            raise
    # Unity Catalog searches by name alone. Elsewhere a name may hold quotes, which no filter can.
    query = f"name = '{name}'" if by_name else f"run_id = '{model.source_run_id}'"
    description = f"Logged by regsweep as {model.model_id}."
    for version in _search_versions(client, query):
        is_named = by_name or version.name == name
        is_same = version.source == source or version.description == description
        if is_named and is_same and version.status == "READY":
            return None
    # Given as models:/ID, the source would be looked up in MLflow's default store, not in ours.
    version = client.create_model_version(
        name, source, model.source_run_id, description=description, model_id=model_id
    )
    return str(version.version)


def _search_versions(client: "MlflowClient", query: str) -> Iterator["ModelVersion"]:
    token = None
    while True:
        page = client.search_model_versions(query, max_results=100, page_token=token)
        yield from page
        token = page.token
        if not token:
            return
