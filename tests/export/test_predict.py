import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from export.sweeps import read_tree
from regsweep import InputError, load_model
from regsweep.commands.predict import predict_file
from regsweep.core.contents import read_contents, write_contents


def test_rows_come_out_in_order_across_chunks(table_out, tmp_path, monkeypatch):
    monkeypatch.setattr("regsweep.data.read.table_file._CELLS_PER_CHUNK", 1000)
    file = table_out.parent / "churn.csv"
    assert predict_file(table_out, file, tmp_path / "new/p.csv", {}) == 600
    expected = load_model(table_out).predict(pd.read_csv(file))
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "new/p.csv"), expected, atol=1e-6)


@pytest.mark.filterwarnings("ignore:column ")
def test_a_model_folder_on_its_own_reads_files_as_told(table_out, awkward_rows, tmp_path):
    model = shutil.copytree(table_out / "model", tmp_path / "copy")
    awkward_rows.to_csv(tmp_path / "rows.txt", sep="~", index=False, encoding="utf-16")
    predict_file(model, tmp_path / "rows.txt", tmp_path / "p.csv", {"data.separator": "~"})
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "p.csv"), load_model(model).predict(awkward_rows)
    )


def test_a_row_of_blanks_gets_a_prediction_and_no_rows_get_a_header(table_out, tmp_path):
    header = "Joined,Plan,Monthly fee,Support calls,Paperless\n"
    for body, n_rows in (",,,,\n2022-03-01,monthly,20,1,yes\n", 2), ("", 0):
        (tmp_path / "rows.csv").write_text(header + body)
        assert predict_file(table_out, tmp_path / "rows.csv", tmp_path / "p.csv", {}) == n_rows
        assert pd.read_csv(tmp_path / "p.csv").dropna().shape == (n_rows, 3)


def test_arrays_and_image_folders_are_predicted(arrays_out, images_out, tmp_path):
    assert predict_file(arrays_out, arrays_out.parent / "signal.npz", tmp_path / "p.csv", {}) == 500
    with np.load(arrays_out.parent / "signal.npz") as arrays:
        pd.testing.assert_frame_equal(
            pd.read_csv(tmp_path / "p.csv"), load_model(arrays_out).predict(arrays["x"])
        )
    assert predict_file(images_out, images_out.parent / "bars", tmp_path / "p.csv", {}) == 240
    written = pd.read_csv(tmp_path / "p.csv")
    pd.testing.assert_frame_equal(
        written.drop(columns="path"), load_model(images_out).predict(written[["path"]])
    )


@pytest.mark.parametrize(
    ("classes", "cells"),
    [
        (["=1+1", "-x"], {"'=1+1", "'-x"}),
        ([-1, 1], {"-1", "1"}),
        (["-1", "+"], {"-1", "+"}),
        ([False, True], {"False", "True"}),
    ],
)
def test_labels_are_the_users_own_and_never_formulas(table_out, tmp_path, classes, cells):
    record = shutil.copytree(table_out / "model", tmp_path / "copy") / "data/model.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"classes": classes}))
    write_contents(tmp_path / "copy", of=read_contents(tmp_path / "copy").of)
    predict_file(tmp_path / "copy", table_out.parent / "churn.csv", tmp_path / "p.csv", {})
    assert set(pd.read_csv(tmp_path / "p.csv", dtype=str)["prediction"]) == cells


def test_a_late_failure_leaves_the_earlier_output(table_out, tmp_path, monkeypatch):
    monkeypatch.setattr("regsweep.data.read.table_file._CELLS_PER_CHUNK", 1000)
    rows = pd.read_csv(table_out.parent / "churn.csv")
    rows.loc[599, "Joined"] = "01/02/2023"
    rows.to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "p.csv").write_text("earlier")
    with pytest.raises(InputError, match="column Joined: 01/02/2023"):
        predict_file(table_out, tmp_path / "rows.csv", tmp_path / "p.csv", {})
    assert (tmp_path / "p.csv").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["p.csv", "rows.csv"]


@pytest.mark.parametrize(
    ("output", "values", "message"),
    [
        ("p.csv", {}, "missing from the rows: column Plan"),
        ("rows.csv", {}, "would overwrite the input"),
        ("link.csv", {}, "would overwrite the input"),
        (".", {}, "not a regular file"),
        ("copy/MLmodel", {}, "would change the model's folder"),
        ("p.csv", {"data.missing": ["x"]}, "data.missing: .* fixed in training"),
    ],
)
def test_bad_requests_are_refused_by_name(
    table_out, awkward_rows, tmp_path, output, values, message
):
    model = shutil.copytree(table_out / "model", tmp_path / "copy")
    awkward_rows.drop(columns="Plan").to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "link.csv").symlink_to("rows.csv")
    with pytest.raises(InputError, match=message):
        predict_file(model, tmp_path / "rows.csv", tmp_path / output, values)
    assert not (tmp_path / "p.csv").exists()


def test_a_study_of_a_lightning_module_says_that_it_has_only_a_checkpoint(own_out, tmp_path):
    study = json.loads((own_out / "study/study.json").read_text())
    study["config"]["data"]["name"] = "own"
    (tmp_path / "study").mkdir()
    (tmp_path / "study/study.json").write_text(json.dumps(study))
    for out in tmp_path, tmp_path / "model":
        with pytest.raises(InputError, match="exports only a checkpoint"):
            predict_file(out, own_out.parent / "homes.csv", tmp_path / "p.csv", {})


def test_a_model_in_the_first_format_still_predicts(tmp_path):
    """All that later releases may assume of an exported model. Never change it to suit the code."""
    files = {
        "MLmodel": (
            "flavors: {python_function: {code: code, data: data, loader_module: first_format}}"
        ),
        "code/first_format.py": (
            "from types import SimpleNamespace as Bag\n"
            "class InputError(Exception): ...\n"
            "def _load_pyfunc(data):\n"
            "    model = Bag(predict=lambda rows: rows['b'].to_frame('prediction'))\n"
            "    return Bag(get_raw_model=lambda: model)\n"
        ),
        "data/model.json": (
            '{"description": {"target": "y", "columns": {"a": "number", "b": "number"}, '
            '"file_columns": ["a", "y", "b"], "input_shape": [2]}, '
            '"reading": {"data.header": "auto", "data.separator": "~", '
            '"data.encoding": "auto", "data.sheet": null, "data.max_gb": 2.0}}'
        ),
        "rows.txt": "1~2\n3~4\n",
    }
    for name, text in files.items():
        (tmp_path / "model" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "model" / name).write_text(text)
    predict_file(tmp_path, tmp_path / "model/rows.txt", tmp_path / "p.csv", {})
    assert (tmp_path / "p.csv").read_text() == "prediction\n2\n4\n"


def test_unusable_cells_are_named_and_a_column_of_them_is_refused(table_out, tmp_path, capsys):
    rows = pd.read_csv(table_out.parent / "churn.csv", dtype=str)
    rows.loc[[0, 599], "Support calls"] = "many"
    rows.to_csv(tmp_path / "rows.csv", index=False)
    message = "column Support calls: of 600 cells, 2 are no number, such as `many`"
    predict_file(table_out, tmp_path / "rows.csv", tmp_path / "p.csv", {})
    assert capsys.readouterr().out == f"Warning: {message}\n"
    with pytest.warns(UserWarning, match=message):
        load_model(table_out).predict(rows)
    rows.assign(Plan="lifetime").to_csv(tmp_path / "rows.csv", index=False)
    with pytest.raises(InputError, match="column Plan: of 600 cells, 600 are of a level"):
        predict_file(table_out, tmp_path / "rows.csv", tmp_path / "q.csv", {})
    assert not (tmp_path / "q.csv").exists()
    keep = {"data.keep": ["plan"]}
    assert predict_file(table_out, tmp_path / "rows.csv", tmp_path / "q.csv", keep) == 600


@pytest.mark.parametrize(
    ("model", "output", "message"),
    [
        ("out", "out/study/study.json", "a study's own files"),
        ("out", "out/study/new.csv", "a study's own files"),
        ("out", "out/trials.csv", "a study's own files"),
        ("alone", "out/summary.json", "a study's own files"),
        ("out", "churn.csv", "the study's data.path"),
        ("out", "link.csv", "the study's data.path"),
        ("alone", "churn.csv", "a table like the training data"),
        ("alone", "other.parquet", "a .parquet file"),
    ],
)
def test_no_output_replaces_a_study_or_its_data(
    table_out, awkward_rows, tmp_path, monkeypatch, model, output, message
):
    monkeypatch.chdir(shutil.copytree(table_out.parent, tmp_path / "moved"))
    shutil.copytree("out/model", "alone")
    Path("link.csv").symlink_to("churn.csv")
    Path("other.parquet").write_bytes(b"PAR1")
    awkward_rows.to_csv("rows.csv", index=False)
    before = read_tree(tmp_path)
    with pytest.raises(InputError, match=message):
        predict_file(Path(model), Path("rows.csv"), Path(output), {})
    assert read_tree(tmp_path) == before


def test_predictions_may_lie_in_the_results_folder_and_be_replaced(table_out, tmp_path):
    out = shutil.copytree(table_out, tmp_path / "out")
    for _ in range(2):
        assert predict_file(out, table_out.parent / "churn.csv", out / "predictions.csv", {}) == 600
