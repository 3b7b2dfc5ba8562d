from pathlib import Path
from types import SimpleNamespace

import pytest

from regsweep.results.portable import absolute_paths, locate_files, make_portable
from support import default_config


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "project/data").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def test_a_portable_config_has_nothing_of_this_machine(project):
    local = {
        "data.name": "table",
        "data.path": str(project / "data/rows.csv"),
        "data.test_path": "../test.csv",
        "out": "here",
        "workers": 7,
        "tracking.uri": "http://127.0.0.1:1",
    }
    config = default_config().with_values(local)
    portable = make_portable(config)
    assert (portable.data.path, portable.data.test_path) == ("data/rows.csv", "test.csv")
    assert (portable.out, portable.workers, portable.tracking.uri) == (None, "auto", None)
    assert make_portable(portable) == portable
    assert absolute_paths(config)["data.test_path"] == str(project.parent / "test.csv")


def test_a_file_is_sought_where_it_was_unless_it_moved_with_its_project(project):
    old = project.parent / "old"
    old.mkdir()
    for path in (old / "rows.csv", old / "val.csv", project.parent / "test.csv"):
        path.touch()
    for name in ("rows.csv", "test.csv"):
        Path(name).touch()
    paths = {
        "data.path": str(old / "rows.csv"),
        "data.val_path": str(old / "val.csv"),
        "data.test_path": str(project.parent / "test.csv"),
    }
    values = {key: Path(path).name for key, path in paths.items()}
    located = locate_files(values, SimpleNamespace(paths=paths, folder=str(old)))
    assert located == {key: paths[key] for key in ("data.val_path", "data.test_path")}
