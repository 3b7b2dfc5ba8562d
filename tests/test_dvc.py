"""The root pipeline, with real DVC, in a repository made from the project's files."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from dvc.repo import Repo

from regsweep.cli.dvc_stage import guard_stage
from regsweep.config.compose import compose
from regsweep.config.files import read_file
from regsweep.core.errors import InputError, RegsweepError
from regsweep.tracking.environment import import_mlflow
from support import ROOT, read_summary

ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    **{
        f"GIT_{role}_{field}": "test"
        for role in ("AUTHOR", "COMMITTER")
        for field in ("NAME", "EMAIL")
    },
}
FILES = (
    "src",
    "conf",
    "pipelines",
    "dvc.yaml",
    "params.yaml",
    "requirements.lock",
    ".gitignore",
    ".dvcignore",
)


def run(folder, *words):
    done = subprocess.run(
        words, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make_repository(folder):
    for name in (*FILES, ".dvc/config", ".dvc/.gitignore", "data/.gitkeep", "models/.gitkeep"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy2
        copy(ROOT / name, folder / name)
    params = yaml.safe_load((folder / "params.yaml").read_text())
    params["search"]["trials"] = 2
    params["train"]["epochs"] = 2
    params["model"]["hidden"] = [8]
    params["confirm"] = {"seeds": 2, "finalists": 1}
    (folder / "params.yaml").write_text(yaml.safe_dump(params))
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        run(folder, "git", *words)
    return folder


def run_stage(values, files=(), meanwhile=lambda: None):
    with guard_stage(compose(values, None, [read_file(Path(name)) for name in files])):
        meanwhile()


def stale_after_edit(repository, name):
    path = repository / name
    before = path.read_bytes()
    path.write_bytes(before + b"\n# edited\n")
    status = run(repository, "dvc", "status", "--json", "dvc.yaml")
    path.write_bytes(before)
    return status.strip() != "{}"


@pytest.mark.system
def test_the_pipeline_reruns_when_it_should_and_reproduces_its_hashes(tmp_path):
    repository = make_repository(tmp_path / "first")
    run(repository, "dvc", "repro")
    lock = (repository / "dvc.lock").read_text()
    assert str(read_summary(repository / "results")["best"]["search_value"]) in run(
        repository, "dvc", "metrics", "show", "--json"
    )
    for name, is_used in (
        ("conf/space/default.yaml", True),
        ("src/regsweep/scoring/intervals.py", True),
        ("conf/experiment/quick.yaml", True),
        ("conf/scale/base.yaml", True),
        ("conf/executor/local.yaml", True),
        ("data/.gitkeep", True),
        ("models/.gitkeep", True),
        ("conf/space/dropout_rule.yaml", False),
    ):
        assert stale_after_edit(repository, name) == is_used

    assert "Expected time" in run(repository, "dvc", "repro", "-f")
    assert (repository / "dvc.lock").read_text() == lock

    run(repository, "dvc", "exp", "run", "--temp", "-S", "reg.l2=0.0123")
    client = import_mlflow().MlflowClient(f"sqlite:///{repository}/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("regsweep").experiment_id])
    parents = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    assert len(parents) == 3
    assert all(
        "summary.json" in [file.path for file in client.list_artifacts(run.info.run_id)]
        for run in parents
    )
    assert (
        sum(run.data.params.get("reg.l2") == "0.0123" for run in runs if run not in parents)
        == 2 + 2
    )


@pytest.mark.filterwarnings("ignore::DeprecationWarning:dvc")
def test_a_file_that_the_stage_would_not_follow_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(make_repository(tmp_path))
    monkeypatch.setenv("DVC_STAGE", "sweep")
    for name in ("data/train.csv", "data/test.csv", "test.csv", "models/layers.py", "helper.py"):
        Path(name).touch()
    Path("models/net.py").write_text("import layers")
    Path("models/other.py").write_text("import helper")
    followed = {"data": "table", "data.path": "data/train.csv", "data.test_path": "data/test.csv"}
    run_stage(followed | {"model": "models/net.py:Net"})
    for key, value, name in (
        ("data.test_path", "test.csv", "test.csv"),
        ("data.val_path", "test.csv", "test.csv"),
        ("model", "models/other.py:Net", "helper.py"),
    ):
        with pytest.raises(
            InputError, match=f"miss a change to {name}; add it to the deps of the stage sweep"
        ):
            run_stage(followed | {key: value})


@pytest.mark.filterwarnings("ignore::DeprecationWarning:dvc")
def test_data_can_be_added_to_dvc_and_is_then_found_for_pushing(tmp_path, monkeypatch):
    monkeypatch.chdir(make_repository(tmp_path))
    Path("data/churn.csv").write_text("a,b")
    with Repo() as repository:
        repository.add("data/churn.csv")
        assert "data/churn.csv.dvc" in [stage.addressing for stage in repository.index.stages]
    assert run(tmp_path, "git", "status", "--porcelain").split() == ["??", "data/churn.csv.dvc"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning:dvc")
def test_only_the_running_pipelines_deps_count(tmp_path, monkeypatch):
    monkeypatch.chdir(make_repository(tmp_path))
    Path("rows.csv").touch()
    stages = Path("pipelines/ensemble/dvc.yaml")
    stages.write_text(stages.read_text().replace("- src\n", "- src\n      - rows.csv\n"))
    monkeypatch.setenv("DVC_STAGE", "pipelines/ensemble/dvc.yaml:compare")
    run_stage({"data": "rows.csv"})
    monkeypatch.setenv("DVC_STAGE", "../mnist/dvc.yaml:compare")
    with pytest.raises(InputError, match="miss a change"):
        run_stage({"data": "rows.csv"})


@pytest.fixture
def stage(tmp_path, monkeypatch):
    """A stage of the user's own, whose data lies in DVC's cache behind symbolic links."""
    monkeypatch.chdir(tmp_path)
    for name in ("rows.csv", "more/test.csv", "images/a/0.png", "net.py", "notes.txt"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"# {name}")
    Path("params.yaml").write_text("seed: 1")
    deps = ["rows.csv", "more", "images", "net.py", "notes.txt"]
    stages = {"mine": {"cmd": "true", "deps": deps, "params": ["seed"]}}
    Path("dvc.yaml").write_text(yaml.safe_dump({"stages": stages}))
    Repo.init(no_scm=True).close()
    with Repo(config={"cache": {"type": "symlink"}}) as repository:
        repository.add(["rows.csv", "more"])
    assert Path("more/test.csv").is_symlink()
    monkeypatch.setenv("DVC_STAGE", "mine")


@pytest.mark.filterwarnings("ignore::DeprecationWarning:dvc")
def test_an_input_that_changes_while_the_stage_runs_fails_it(stage):
    values = {"data": "images", "data.path": "images", "data.test_path": "more/test.csv"}
    values |= {"data.val_path": "rows.csv", "model": "net.py:Net"}
    run_stage(values, ["params.yaml"], Path("more/downloaded.bin").touch)
    run_stage(values, ["params.yaml"], Path("net.py").touch)
    inputs = ("more/test.csv", "images/a/new.png", "net.py", "params.yaml")
    for name in (*inputs, "notes.txt", "more/downloaded.bin"):

        def edit(path=Path(name)):
            path.unlink(missing_ok=True)
            path.write_text("seed: 2")

        with pytest.raises(RegsweepError, match=f"{name} changed while the stage mine ran"):
            run_stage(values, ["params.yaml"], edit)


@pytest.mark.filterwarnings("ignore::DeprecationWarning:dvc")
def test_a_config_file_that_the_stage_does_not_list_is_refused(stage):
    Path("params.yaml").write_text("defaults: [common]")
    Path("common.yaml").write_text("seed: 1")
    with pytest.raises(InputError, match=r"miss a change to common\.yaml"):
        run_stage({}, ["params.yaml"])


@pytest.mark.filterwarnings("ignore::DeprecationWarning:dvc")
def test_a_file_that_the_users_code_read_must_be_listed_too(inline, stage):
    net = (ROOT / "examples/own_module/net.py").read_text()
    Path("net.py").write_text(net + "\nwith open('sizes.txt') as file:\n    file.read()\n")
    Path("sizes.txt").write_text("8")
    inline.sweep("model=net.py:Net", "confirm.seeds=0", "data.folds=1", command="train", expect=2)
    assert "DVC would miss a change to sizes.txt" in inline.printed
