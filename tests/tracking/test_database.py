"""What regsweep assumes of MLflow beyond its public calls. These fail when MLflow changes it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from regsweep.tracking.database import LOCATIONS, artifact_root
from regsweep.tracking.sync import sync_folder


def columns_that_hold(text, database):
    found = set()
    with closing(sqlite3.connect(database)) as connection:
        tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        for (table,) in tables.fetchall():
            rows = connection.execute(f'SELECT * FROM "{table}"')
            columns = [column[0] for column in rows.description]
            for row in rows:
                cells = zip(columns, row, strict=True)
                found |= {(table, column) for column, cell in cells if text in str(cell)}
    return found


def test_the_columns_that_a_move_corrects_are_all_that_hold_a_location(project):
    project.keep_runs(project.trials[-1:])
    project.settings["export.register_as"] = "located"
    sync_folder(project.out, project.config, project.said.append)
    database = Path("mlflow.db").resolve()
    assert columns_that_hold(artifact_root(database).as_uri(), database) == set(LOCATIONS)


def test_a_database_that_was_replaced_is_not_read_through_an_old_connection(
    project, empty_database
):
    project.client.create_experiment("before")
    Path("mlflow.db").unlink()
    shutil.copy(empty_database, ".")
    assert project.client.get_experiment_by_name("before") is None
