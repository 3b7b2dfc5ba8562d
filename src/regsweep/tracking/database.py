"""Makes a SQLite store whole or not at all, and keeps its artifacts working when it moves."""

import sqlite3
import uuid
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from .address import sqlite_uri
from .environment import import_mlflow
from .storage import local_path

if TYPE_CHECKING:
    from mlflow import MlflowClient

_ARTIFACTS = "mlruns/regsweep"
# MLflow stores these as absolute locations, and has no call that changes them.
LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def artifact_root(database: Path) -> Path:
    return database.parent / _ARTIFACTS


def has_content(database: Path) -> bool:
    return database.is_file() and database.stat().st_size > 0


def create_database(database: Path) -> None:
    """Makes a database, unless another process just has.

    MLflow's migrations are not atomic: one that is cut short, or meets another, leaves a file
    that never opens again.
    """
    database.parent.mkdir(parents=True, exist_ok=True)
    lock = Path(f"{database}.lock")
    with FileLock(lock):
        if has_content(database):
            return
        prefix = f"{database.name}.draft-"
        for path in database.parent.iterdir():
            if path.name.startswith(prefix):
                path.unlink()
        # A new name each time, since MLflow remembers which names it has set up.
        draft = database.with_name(prefix + uuid.uuid4().hex)
        close_connections(import_mlflow().MlflowClient(sqlite_uri(draft)))
        draft.replace(database)
    lock.unlink(missing_ok=True)  # whoever still holds or takes it finds the database made


def close_connections(client: "MlflowClient") -> None:
    """Closes MLflow's pooled connections, which would go on writing to a file that is deleted.

    No public call does this, and the setting that turns pooling off would slow every write.
    """
    client._tracking_client.store.engine.dispose()


def follow_move(database: Path) -> None:
    """Points regsweep's artifacts at the database's folder, if they came along with it."""
    root = artifact_root(database)
    with closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        query = "SELECT DISTINCT artifact_location FROM experiments WHERE artifact_location LIKE ?"
        for (old,) in connection.execute(query, [f"file://%/{_ARTIFACTS}"]).fetchall():
            old_root = local_path(old)
            was_left_behind = old_root and old_root.exists() and not root.exists()
            if old == root.as_uri() or was_left_behind:
                continue
            for table, column in LOCATIONS:
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE instr({column} || '/', :old || '/') = 1",
                    {"old": old, "new": root.as_uri()},
                )
