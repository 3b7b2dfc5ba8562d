import base64
import html
import io
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from regsweep.core.errors import InputError
from regsweep.report.page import write_report
from regsweep.scoring.objective import Objective

SECTIONS = ["answer", "scores", "diagnosis", "audit", "search", "rule", "inside", "reproduce"]


def build(sweep):
    """Returns each section's HTML."""
    page = write_report(sweep.write()).read_text()
    sections = dict(re.findall(r'<section id="(\w+)"[^>]*>(.*?)</section>', page, re.DOTALL))
    assert list(sections) == [name for name in SECTIONS if name in sections]
    assert not re.search(r"\b(nan|inf|None)\b", re.sub(r"base64,[^\"]+", "", page))
    return sections


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())


def markers(markup, title, series):
    """Returns the pixels of a series in the first chart with this title."""
    chart = markup.partition(f"<title>{title}</title>")[2].partition("</figure>")[0]
    steps = "".join(re.findall(rf'<path d="([^"]+)"[^>]*data-series="{series}"', chart))
    return [(float(x), float(y)) for x, y in re.findall(r"M([-\d.]+) ([-\d.]+)", steps)]


def picture(markup):
    return np.asarray(
        Image.open(io.BytesIO(base64.b64decode(re.search(r'base64,([^"]+)', markup)[1])))
    )


def test_the_answer_has_the_gain_the_effects_and_a_command_that_names_the_folder(sweep):
    sweep.add_effect("reg.dropout.hidden", "helps", (-0.3, -0.1), strength=0.3, is_on=True)
    sections = build(sweep)
    assert list(sections) == SECTIONS
    answer = words(sections["answer"])
    assert "a difference of -0.1 (95% interval -0.15 to -0.05" in answer
    assert f"regsweep train --config {sweep.out}/best.yaml" in answer
    assert "dropout on at 0.3 helps -0.20 (-0.30 to -0.10)" in answer
    assert "reg.dropout.hidden 0.3 off" in words(sections["scores"])
    # The scale runs from -0.3 to a third of that beyond zero, with a twentieth more at each end.
    assert "--zero: 72.7%" in sections["answer"]
    assert "left: 4.5%; right: 50.0%" in sections["answer"]


def test_the_best_trials_are_ranked_over_both_arms_and_the_chosen_one_is_marked(make_sweep):
    sweep = make_sweep(30)
    sweep.trials[0]["value"] = 0.9
    rows = re.findall(r"<tr( class=\"marked\")?><th scope(.*?)</tr>", build(sweep)["search"], re.S)
    cells = [words(f"<th{row}").split() for _, row in rows]
    assert cells[0][:5] == ["1.", "1", "baseline", "0.501", "0.5"]
    assert cells[1][:5] == ["2.", "2", "regularised", "0.502", "–"]
    assert cells[-1][:6] == ["30.", "chosen", "0", "regularised", "0.9", "0.5"]
    assert [bool(mark) for mark, _ in rows] == [False] * 10 + [True]


@pytest.mark.parametrize(
    ("sizes", "rows"),
    [
        ({}, "1,500 rows: 1,000 for training, 200 for validation, 300 for testing"),
        (
            {
                "n_train": 660,
                "n_val": 824,
                "n_test": 206,
                "n_folds": 5,
                "class_counts": (800, 20, 4),
            },
            "1,030 rows: 824 for 5-fold cross-validation, 206 for testing",
        ),
    ],
)
def test_the_header_counts_each_row_once(sweep, sizes, rows):
    sweep.data |= sizes
    assert rows in write_report(sweep.write()).read_text()


def test_the_inside_is_that_of_the_exported_arm(sweep):
    sweep.add_weights({"0.weight": np.ones((2, 4), np.float32)})
    assert "has 8 weights" in build(sweep)["inside"]
    sweep.exported_arm = "baseline"
    assert "no weights" in build(sweep)["inside"]


@pytest.mark.parametrize(
    ("name", "higher_is_better", "epoch"), [("log_loss", False, 3), ("accuracy", True, 1)]
)
def test_the_best_epoch_is_marked(sweep, name, higher_is_better, epoch):
    sweep.objective = Objective(name=name, higher_is_better=higher_is_better)
    assert words(build(sweep)["diagnosis"]).count(f"best epoch: {epoch}") == 2


def test_each_side_is_diagnosed_with_the_numbers_of_its_chart(sweep):
    sweep.fresh["baseline"] |= {"val": (0.9, 0.7, 0.8, 0.9, 1), "train": (0.8, 0.3, 0.1, 0, 0)}
    diagnosis = words(build(sweep)["diagnosis"])
    assert "regularised network still overfits: at epoch 3, log_loss is 0.2 on the" in diagnosis
    assert (
        "baseline overfits: at epoch 2, log_loss is 0.3 on the training rows and 0.7" in diagnosis
    )
    assert "Baseline at epoch 2: training 0.3, validation 0.7" in diagnosis

    for run in [*sweep.trials, *sweep.fresh.values()]:
        run |= {"val": (0.9, 0.6, 0.5, 0.5, 0.5), "train": (0.9, 0.6, 0.5, 0.5, 0.5)}
    assert words(build(sweep)["diagnosis"]).count("underfits") == 2


def test_scores_of_different_epochs_never_share_a_scale(sweep):
    sweep.end([4], "pruned", value=0.001, val=(0.002, 0.001))
    sweep.end([6], "pruned", value=0.7, val=(0.8, 0.7))
    sweep.end([8], "diverged")
    final, _, early = build(sweep)["search"].partition("<details>")
    assert len(markers(final, "Score against reg.l2", "ran to the end")) == 3
    assert not markers(final, "Score against reg.l2", "pruned")

    # At epoch 2, the three complete trials all scored 0.6, between the pruned ones.
    assert "all 5 at epoch 2" in early
    (level,) = {y for _, y in markers(early, "Score against reg.l2", "ran to the end")}
    (_, low), (_, high) = markers(early, "Score against reg.l2", "pruned")
    assert high < level < low

    history = "History of the regularised arm"
    (lane,) = {y for _, y in markers(early, history, "pruned")}
    ((_, diverged),) = markers(early, history, "diverged")
    assert diverged < lane < min(y for _, y in markers(early, history, "ran to the end"))


def test_the_band_runs_from_ten_to_a_hundred(sweep):
    for number, multiplier in [(1, 10.0), (3, 100.0)]:
        sweep.trials[number]["params"] |= {
            "train.lr_multiplier": multiplier,
            "train.optimizer": "sgd",
        }
    rule = build(sweep)["rule"]
    (start, _), (end, _), *_ = markers(rule, "Score against the multiplier under SGD", "baseline")
    assert re.search(rf'<path d="M{start} 0.0L{end} 0.0[^>]*data-series="10–100×"', rule)


def test_weights_are_counted_and_held_against_c(sweep):
    weight = np.array([[2, 0, 0, 0], [0.6, 0.8, 0, 0]], dtype=np.float32)
    sweep.add_weights({"0.weight": weight, "0.bias": np.zeros((1, 2), np.float32)})
    inside = words(build(sweep)["inside"])
    assert "8 weights, of which 62.5% are exactly zero" in inside
    assert "units within 1% of c = 2 0.weight 2 × 4 62.5% 1.5 2 50%" in inside


@pytest.mark.parametrize(
    ("model", "name", "lay_out"),
    [
        ("mlp", "0.weight", lambda image: image.reshape(1, -1)),
        ("convnet", "0.weight", lambda image: image.transpose(1, 2, 0).reshape(1, -1)),
        ("net.py:Net", "stem.weight", lambda image: image[None]),
    ],
)
def test_first_layer_features_keep_their_colour_and_place(make_sweep, model, name, lay_out):
    sweep = make_sweep(values={"model": model})
    sweep.data["input_shape"] = (3, 3, 3)
    image = np.zeros((3, 3, 3), np.float32)
    image[0, 0, 2] = 1  # red, at the top right
    sweep.add_weights({name: np.ascontiguousarray(lay_out(image))})
    tile = picture(build(sweep)["inside"])[5:30:10, 5:30:10]
    assert np.argwhere(tile != 128).tolist() == [[0, 2, 0]]


def test_the_confusion_matrix_has_a_row_for_each_true_class(sweep):
    sweep.data["classes"] = ("a", "b", "c")
    sweep.add_predictions([0, 0, 0, 1, 2], np.eye(3)[[0, 1, 1, 1, 2]])
    assert words(build(sweep)["inside"]).endswith("a b c a 1 2 0 b 0 1 0 c 0 0 1")


def test_a_hundred_classes_give_a_picture_and_the_commonest_confusions(sweep):
    sweep.data |= {"classes": [f"k{number}" for number in range(100)], "class_counts": [12] * 100}
    sweep.add_predictions([*range(100), 7, 7], np.eye(100)[[*range(100), 93, 93]])
    inside = build(sweep)["inside"]
    assert picture(inside).shape == (100, 100, 3)
    assert words(inside).endswith("k7 k93 2")


def test_regression_gets_residuals(sweep):
    sweep.data |= {"task": "regression", "target": "price", "classes": (), "class_counts": ()}
    sweep.add_predictions([2.0, 5.0], [1.0, 2.0])
    inside = words(build(sweep)["inside"])
    assert "predicted price" in inside
    assert "mean +2, standard deviation 1" in inside


def test_one_trained_setting_of_one_epoch(make_sweep):
    sweep = make_sweep(1, {"train.epochs": 1, "confirm.seeds": 0})
    sweep.command, sweep.fresh = "train", {"regularised": {"val": (0.5,), "train": (0.2,)}}
    sections = build(sweep)
    assert "<h2>Trained with " in sections["answer"]
    assert "search" not in sections
    assert "train.epochs=2" in sections["audit"]


def test_no_baseline_and_no_confirmation_give_no_verdict(make_sweep):
    sweep = make_sweep(values={"search.baseline_trials": 0, "confirm.seeds": 0})
    sweep.trials = sweep.trials[::2]
    del sweep.fresh["baseline"]
    sections = build(sweep)
    assert "No verdict" in sections["answer"]
    assert "search.baseline_trials=" in sections["audit"]
    assert "confirm.seeds=5" in sections["audit"]


def test_searched_lists_and_text_are_categories(make_sweep):
    choices = {"space.model.hidden": [[8], [16, 16]], "space.model.activation": ["relu", "tanh"]}
    effects = words(build(make_sweep(40, choices))["search"])
    assert "Score against model.hidden [8] [16,16]" in effects
    assert "Score against model.activation relu tanh" in effects


def test_a_lightning_module_needs_no_curves_weights_or_predictions(make_sweep):
    sweep = make_sweep(
        values={"model": "lit.py:Net", "data": "lit.py:Rows", "metric": "val/reward"}
    )
    sweep.objective, sweep.summary = (
        Objective(name="val/reward", higher_is_better=True),
        {"rule": None},
    )
    sweep.data |= {
        "task": "own",
        "classes": (),
        "input_shape": (),
        "n_train": 0,
        "n_val": 0,
        "n_test": 0,
    }
    for run in [*sweep.trials, *sweep.fresh.values()]:
        run |= {"train": (), "value": -3.0}
    sweep.add_weights({"best.ckpt": np.zeros(9, np.uint8)})
    sections = build(sweep)
    assert "has no training scores" in sections["diagnosis"]
    assert "underfitting" not in sections["audit"]  # a check that could not look has not passed
    assert "no weights" in sections["inside"]
    assert "no test predictions" in sections["inside"]
    assert "SGD" not in sections["answer"] + sections["scores"]


def test_two_thousand_trials_make_a_small_page_without_heavy_libraries(make_sweep):
    out = make_sweep(2000).write()
    code = (
        "import sys, pathlib, regsweep.report.page as page; "
        "page.write_report(pathlib.Path(sys.argv[1])); print(*sys.modules)"
    )
    modules = subprocess.run(
        [sys.executable, "-c", code, out], capture_output=True, text=True, check=True
    ).stdout
    assert {"torch", "matplotlib", "sklearn", "pandas", "mlflow"}.isdisjoint(modules.split())
    assert (out / "report.html").stat().st_size < 2_000_000


def test_a_folder_without_a_study_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no finished study"):
        write_report(tmp_path)
