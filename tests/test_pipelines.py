"""The experiments in pipelines/, with real DVC. `make pipelines-check` runs the long ones."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml

from regsweep.config.compose import load_config
from regsweep.config.files import read_file
from regsweep.study.compare_arms import compare_arms
from regsweep.tracking.environment import import_mlflow
from support import ROOT
from test_dvc import make_repository, run

NAMES = sorted(path.parent.name for path in ROOT.glob("pipelines/*/dvc.yaml"))


@pytest.mark.parametrize("scale", ["laptop", "paper"])
def test_the_larger_scales_compose_on_mnist(scale):
    assert len(NAMES) == 8
    for name in NAMES:
        files = [
            ROOT / "pipelines" / file
            for file in (f"{name}/config.yaml", f"{name}/{scale}.yaml", "params.yaml")
        ]
        config = load_config(
            {"scale": scale}, files=[read_file(file) for file in files if file.exists()]
        )
        assert (config.data.name, config.train.optimizer) == ("mnist", "sgd")
        assert config.confirm.seeds >= (3 if scale == "laptop" else 2)
        assert compare_arms(config)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = make_repository(tmp_path_factory.mktemp("pipelines"))
    params = folder / "pipelines/params.yaml"
    params.write_text(yaml.safe_dump(yaml.safe_load(params.read_text()) | {"scale": "smoke"}))
    return folder


@pytest.mark.pipelines
def test_every_pipeline_runs_and_gives_metrics_a_plot_and_tracked_runs(repository):
    run(repository, "dvc", "repro", "--recursive", "pipelines")
    assert json.loads(run(repository, "dvc", "status", "--json", "--recursive", "pipelines")) == {}
    shown = json.loads(run(repository, "dvc", "metrics", "show", "--json"))[""]["data"]
    for name in NAMES:
        files = [file for file in shown if file.startswith(f"pipelines/{name}/results/smoke/")]
        assert files
        for file in files:
            table = pd.read_csv((repository / file).with_name("comparison.csv"))
            accuracies = [numbers["accuracy"] for numbers in shown[file]["data"].values()]
            assert accuracies == pytest.approx(table["mean"].tolist(), rel=1e-5)
            assert max(accuracies) > 0.5
            assert (repository / file).with_name("comparison.svg").read_text().startswith("<svg")
        assert str(repository) not in (repository / "pipelines" / name / "dvc.lock").read_text()
    client = import_mlflow().MlflowClient(f"sqlite:///{repository}/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("regsweep").experiment_id])
    assert sum("mlflow.parentRunId" not in tracked.data.tags for tracked in runs) >= len(NAMES)


@pytest.mark.pipelines
def test_an_override_runs_the_laptop_scale_on_the_users_own_table(repository):
    x = np.random.default_rng(0).standard_normal((150, 2))
    pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "is high": x[:, 0] > 0}).to_csv(
        repository / "my rows.csv", index=False
    )
    override = "pipelines/params.yaml:data={path:my rows.csv,target:is high}"
    words = ["-S", override, "-S", "pipelines/params.yaml:scale=laptop", "pipelines/mnist/dvc.yaml"]
    run(repository, "dvc", "exp", "run", *words)
    study = json.loads((repository / "pipelines/mnist/results/laptop/study/study.json").read_text())
    assert (study["data"]["name"], study["data"]["target"]) == ("my rows", "is high")
    assert study["comparison"]["rows"][0]["mean"] > 0.8
