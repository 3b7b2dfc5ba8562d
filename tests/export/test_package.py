import json
import shutil
import subprocess
import sys
import types

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
import torch
from sklearn import metrics

from export.sweeps import bare_environment, read_tree
from regsweep import InputError, load_model
from regsweep.core.contents import read_contents, write_contents
from regsweep.data.load import load_data
from regsweep.export import bundle
from regsweep.export.package import write_model
from regsweep.results.folder import read_study
from support import read_summary


def assert_is_exported(out, kind, n_networks, scores):
    exported = read_summary(out)["exported"]
    assert (exported["kind"], exported["n_networks"]) == (kind, n_networks)
    assert len(list(out.glob("model/data/weights/*"))) == n_networks
    assert {name: exported["test"][name] for name in scores} == pytest.approx(scores, rel=1e-6)


def class_scores(labels, predicted):
    log_loss = metrics.log_loss(labels, predicted.filter(like="probability_"))
    return {"log_loss": log_loss, "accuracy": np.mean(predicted["prediction"] == labels)}


def regression_scores(y, predicted):
    errors = predicted["prediction"] - y
    return {"rmse": np.sqrt(np.mean(errors**2)), "mae": np.mean(np.abs(errors))}


def test_the_exported_score_is_that_of_the_ensemble_of_all_folds(table_out):
    rows = pd.read_csv(table_out.parent / "churn.csv")
    predicted = load_model(table_out).predict(rows)
    assert list(predicted) == ["prediction", "probability_No", "probability_Yes"]
    assert_is_exported(table_out, "ensemble", 10, class_scores(rows["Churn"], predicted))


def test_the_exported_score_of_a_regression_is_in_the_targets_units(arrays_out):
    with np.load(arrays_out.parent / "signal.npz") as arrays:
        scores = regression_scores(arrays["y"], load_model(arrays_out).predict(arrays["x"]))
    assert_is_exported(arrays_out, "ensemble", 10, scores)


def test_the_exported_score_is_that_of_the_single_network(images_out):
    paths = sorted(images_out.parent.glob("bars/*/*.png"))
    predicted = load_model(images_out).predict(pd.DataFrame({"path": paths}))
    assert_is_exported(
        images_out, "single", 1, class_scores([path.parent.name for path in paths], predicted)
    )


def test_the_exported_score_is_that_of_the_refit(own_out):
    rows = pd.read_csv(own_out.parent / "homes.csv")
    assert_is_exported(
        own_out, "refit", 1, regression_scores(rows["price"], load_model(own_out).predict(rows))
    )


def export_again(out, folder, monkeypatch):
    monkeypatch.chdir(out.parent)
    shutil.copytree(out / "study", folder / "study")
    prepared = load_data(read_study(out).config.data.model_copy(update={"as_stored": False}))
    write_model(folder, prepared.encoders, prepared.dataset.folds)
    write_contents(folder / "model", of=read_contents(out / "model").of)
    return folder / "model"


def test_equal_studies_give_equal_bytes_without_paths_or_pickles(table_out, tmp_path, monkeypatch):
    files = read_tree(export_again(table_out, tmp_path, monkeypatch))
    assert files == read_tree(table_out / "model")
    assert {path.suffix for path in files} == {"", ".yaml", ".txt", ".json", ".safetensors", ".zip"}
    assert not any(
        str(bundle.package_files()["api.py"].parent).encode() in content
        for content in files.values()
    )


def test_models_of_two_releases_each_run_their_own_code(arrays_out, tmp_path, monkeypatch):
    sources = bundle.gather_sources()
    sources["export/layout.py"] += b'PREDICTION = "forecast"\n'
    monkeypatch.setattr("regsweep.export.package.gather_sources", lambda: sources)
    models = [load_model(arrays_out), load_model(export_again(arrays_out, tmp_path, monkeypatch))]
    assert [list(model.predict(np.zeros((1, 30)))) for model in models] == [
        ["prediction"],
        ["forecast"],
    ]


def test_own_modules_of_one_name_are_kept_apart(own_out, tmp_path, monkeypatch):
    callers = types.ModuleType("net")
    monkeypatch.setitem(sys.modules, "net", callers)
    shutil.copytree(own_out / "model", tmp_path / "doubled")
    (tmp_path / "doubled/data/own/nets/gain.py").write_text("GAIN = 2\n")
    write_contents(tmp_path / "doubled", of="an edited model")
    rows = pd.read_csv(own_out.parent / "homes.csv")
    state = torch.get_rng_state()
    models = [load_model(own_out), load_model(tmp_path / "doubled")]
    plain, doubled = (model.predict(rows)["prediction"] - rows["price"].mean() for model in models)
    np.testing.assert_allclose(doubled, 2 * plain, atol=1e-6)
    assert sys.modules["net"] is callers
    assert "gain" not in sys.modules
    assert torch.equal(torch.get_rng_state(), state)


def test_a_model_loads_without_regsweep_and_leaves_its_folder_alone(own_out, tmp_path):
    model = shutil.copytree(own_out / "model", tmp_path / "moved")
    code = (
        "import sys, mlflow.pyfunc, pandas; model = mlflow.pyfunc.load_model('moved');"
        "print(model.predict(pandas.read_csv(sys.argv[1]))['prediction'].tolist())"
    )
    command = [sys.executable, "-c", code, own_out.parent / "homes.csv"]
    before = read_tree(model)
    done = subprocess.run(
        command, cwd=tmp_path, env=bare_environment(tmp_path), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    tested = safetensors.numpy.load_file(own_out / "study/test.safetensors")["exported"]
    np.testing.assert_allclose(json.loads(done.stdout), tested, rtol=1e-6)
    assert read_tree(model) == before
    assert "mismatch" not in done.stderr


def test_the_requirements_cover_every_import_and_are_on_public_indexes(own_out, tmp_path):
    for name, source in bundle.gather_sources().items():
        (tmp_path / name.replace("/", "_")).write_bytes(source)
    needed = bundle.list_requirements(tmp_path)
    assert needed == bundle.list_requirements(tmp_path / "nothing")
    listed = (own_out / "model/requirements.txt").read_text().split()
    assert [line.partition("==")[0] for line in listed if line not in needed] == ["PyYAML"]
    assert f"torch=={torch.__version__.partition('+')[0]}" in listed


def test_a_damaged_model_is_refused_by_name(arrays_out, tmp_path):
    model = shutil.copytree(arrays_out / "model", tmp_path / "copy")
    (model / "data/weights/3.safetensors").unlink()
    with pytest.raises(InputError, match=r"3\.safetensors is missing"):
        load_model(model)
